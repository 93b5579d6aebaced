"""The URIs of seeded notes: a file's first section has the file's URI; others add `#heading`."""

import re
import unicodedata
from pathlib import PurePath
from urllib.parse import quote

from threadnote.pure.memory.uri import SCHEME, is_safe

RESOURCES = f"{SCHEME}resources/"

_AWKWARD = re.compile(r"[%#\\\s\x00-\x1f\x7f\udc80-\udcff]")


def is_resource(uri: str) -> bool:
    return uri.startswith(RESOURCES) and is_safe(uri) and "#" not in uri


def file_uri(folder: str, relative: PurePath) -> str:
    """The URI of a file, which is one word in a shell, and the same on every file system.

    >>> file_uri("threadnote://resources/repos/shop", PurePath("docs/C# café.md"))
    'threadnote://resources/repos/shop/docs/C%23%20café.md'
    """
    path = unicodedata.normalize("NFC", relative.as_posix())
    return f"{folder}/{_AWKWARD.sub(lambda it: quote(it[0], errors='surrogateescape'), path)}"


def file_of(section_uri: str) -> str:
    return section_uri.partition("#")[0]
