"""Changing someone else's text file, while keeping its encoding and its line endings."""

import json
from collections.abc import Callable
from difflib import unified_diff
from typing import NamedTuple, TypeAlias

from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.redaction import redact

# A function from a file's text to its new text. To refuse the file, it raises ValueError with the
# reason.
Edit: TypeAlias = Callable[[str], str]

_BOM = "\ufeff"
_MAX_COLUMNS = 240


class Edited(NamedTuple):
    """A file's text before and after an edit, and the bytes to write."""

    before: str
    after: str
    data: bytes


def edited(data: bytes, edit: Edit) -> Outcome[Edited, str]:
    r"""Apply an edit to a file's bytes.

    The edit sees no BOM, and sees `\n` for line endings if the file uses CRLF throughout.

    >>> edited(b"a\r\n", lambda text: text + "b\n").unwrap().data
    b'a\r\nb\r\n'
    """
    encoding = json.detect_encoding(data).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if data.startswith(b"\xff") else "-be"
    try:
        raw = data.decode(encoding)
        crlf = raw.count("\r\n") == raw.count("\n") > 0
        before = raw.removeprefix(_BOM).replace("\r\n", "\n") if crlf else raw.removeprefix(_BOM)
        after = edit(before)
        bom = _BOM if raw.startswith(_BOM) else ""
        text = bom + (after.replace("\n", "\r\n") if crlf else after)
        return Success(Edited(before, after, text.encode(encoding)))
    except UnicodeError:
        return Failure("it is not UTF-8 or UTF-16 text")
    except RecursionError:
        return Failure("it is nested too deep")
    except ValueError as error:
        return Failure(redact(str(error))[0])


def diff_of(change: Edited) -> tuple[str, ...]:
    """List the removed and added lines, redacted.

    Context lines are omitted, since they may hold other programs' keys.
    """
    lines = unified_diff(change.before.splitlines(), change.after.splitlines(), n=0, lineterm="")
    shown = [redact(line)[0] for line in list(lines)[2:] if not line.startswith("@@")]
    return tuple(it if len(it) <= _MAX_COLUMNS else f"{it[:_MAX_COLUMNS]}…" for it in shown)
