"""The layout of a Threadnote 3 or 4 home, and the note that each of its files stands for.

    3.x  data/viking/<account>/user/<user>/memories/...   team notes in memories/shared/<team>/
    4.x  data/<account>/user/<user>/memories/...          team notes in share/worktrees/<team>/

Seeded files are in `resources/`, beside `user/`.
"""

import re
from collections.abc import Sequence
from hashlib import sha256
from pathlib import PurePath
from typing import Any, NamedTuple

from attrs import evolve

from threadnote.pure.decoding import decode
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.malformed import Malformed
from threadnote.pure.formats.markdown import is_markdown, is_summary, read_markdown
from threadnote.pure.formats.text import decode_text
from threadnote.pure.memory.draft import Draft, Vetted, vet
from threadnote.pure.memory.uri import SCHEME, root_of
from threadnote.pure.outcome import Invalid
from threadnote.pure.paths import as_unicode
from threadnote.pure.seeding.addresses import RESOURCES, file_uri

_KINDS = {
    "handoffs": "handoff",
    "incidents": "incident",
    "preferences": "preference",
    "smoke": "smoke",
}
_INACTIVE = ("archived", "superseded", "expired")
_ID = re.compile(r"tn_[A-Za-z0-9_-]{1,77}")
_PLACES = re.compile(
    r"data/(?:viking/)?(?P<account>[^/]+)/"
    r"(?:user/(?P<user>[^/]+)/memories/(?P<memory>.+)|resources/(?P<resource>.+))"
    r"|share/worktrees/(?P<shared>[^/]+/.+)"
)


class OldFile(NamedTuple):
    """A file in an old home, and the URI of the note that it holds.

    `below` is its path under the memories or resources folder. `key` is unique in the home.
    """

    what: str
    uri: str
    below: PurePath
    key: str


def identify(relative: PurePath, user: str) -> OldFile | None:
    """What a file is, from its place in the home. Team notes of 4.x are put under `user`.

    >>> identify(PurePath("data/viking/local/user/ann/memories/preferences/tabs.md"), "me").uri
    'threadnote://user/ann/memories/preferences/tabs.md'
    """
    path = as_unicode(relative.as_posix())
    if not (found := _PLACES.fullmatch(path)) or not is_markdown(relative) or is_summary(relative):
        return None
    if found["resource"]:
        what, below = "seeded files", PurePath(found["resource"])
        uri = file_uri(RESOURCES.rstrip("/"), below)
    else:
        below = PurePath(found["memory"] or f"shared/{found['shared']}")
        what = "team notes" if below.parts[0] == "shared" else "notes"
        # A team's repository also has a README, and skills.
        if what == "team notes" and below.parts[2:3] != ("durable",):
            return None
        uri = f"{SCHEME}user/{found['user'] or user}/memories/{below.as_posix()}"
    return OldFile(what, uri, below, digest(f"{found['account'] or 'local'} {uri}".encode()))


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]


@fallible
def read_old_file(ok: Ok[Malformed | Invalid], file: OldFile, data: bytes, user: str) -> Vetted:
    """Read a file as a draft, which keeps its old URI as an alias, and its old id if it had one."""
    fields = _implied(file, user) | ok(read_markdown(ok(decode_text(data)), file.below.stem))
    if "id" in fields and not _ID.fullmatch(fields["id"]):
        fields["extra"] = {**fields.get("extra", {}), "memory_id": fields.pop("id")}
    fields["aliases"] = [file.uri]
    fields.pop("uri", None)
    return ok(vet(ok(decode(Draft, fields))))


def with_id(vetted: Vetted, note_id: str) -> Vetted:
    return evolve(vetted, draft=evolve(vetted.draft, id=note_id))


def _implied(file: OldFile, user: str) -> dict[str, Any]:
    """The fields that a file's path implies. Its headers override them."""
    folders = file.below.parts[:-1]
    if file.what == "seeded files":
        seeded = folders[:1] in (("repos",), ("agent-skills",))
        return {
            "fixed_uri": file.uri,
            "project": folders[1] if folders[:1] == ("repos",) and folders[1:] else None,
            # With this source, the next seed takes these notes over, and drops those whose files
            # are gone.
            "source": "seed" if seeded else None,
            "authority": "canonical_repo" if seeded else "external",
        }
    if file.what == "team notes":
        uri = file_uri(root_of(user).rstrip("/"), file.below)
        return _filed(folders[2:], file) | {"fixed_uri": uri, "authority": "reviewed_shared"}
    return _filed(folders, file)


def _filed(folders: Sequence[str], file: OldFile) -> dict[str, Any]:
    """The kind, status, project and topic that a memory's folders and file name imply."""
    kind, status, project, *_ = (*folders, "", "", "")
    named = status not in _INACTIVE and not file.below.stem.startswith("threadnote-")
    return {
        "kind": _KINDS.get(kind, "durable"),
        "status": status if status in _INACTIVE else "active",
        "project": project if project not in ("", "general") and kind != "events" else None,
        "topic": file.below.stem if named and kind in ("durable", *_KINDS) else None,
    }
