"""Detecting seeded notes whose sections are no longer in their source files."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from threadnote.effects.env import Env
from threadnote.effects.sources import Sources, exists
from threadnote.effects.store.records import Collection
from threadnote.pure.code.assessment import CodeChange, CodeEvidence
from threadnote.pure.doubt.source import Source
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.repository import Repository
from threadnote.pure.redaction import redact
from threadnote.pure.seeding.addresses import RESOURCES, file_of

# The folder that each URI mirrors, quoted, since it need not be Unicode.
FOLDERS = Collection("local.seeding.folders", str)

_CHANGED, _GONE = 0.7, 0.9


async def outdated(
    env: Env, notes: Sequence[Note], repository: Repository | None, here: str | None
) -> dict[str, CodeEvidence]:
    """Return evidence, by id, for the seeded notes whose source has changed or is gone.

    `here` is the project of `repository`. In a worktree, notes are compared with that worktree's
    files.
    """
    stored = (await env.store.read(lambda tx: tx.records.scan(FOLDERS))).value_or({})
    folders = {uri: Path(unquote(it, errors="surrogateescape")) for uri, it in stored.items()}
    found = {}
    for note in notes:
        uri = max((it for it in folders if note.uri.startswith(f"{it}/")), key=len, default=None)
        root = folders[uri] if uri else None
        if repository and note.project == here:
            seeded = env.repositories.find(root) if root else None
            if root and seeded and seeded.common_dir == repository.common_dir:
                root = repository.root / root.relative_to(seeded.root)
            elif not root and note.uri.startswith(usual := f"{RESOURCES}repos/{here}/"):
                uri, root = usual[:-1], repository.root
        path = unquote(file_of(note.uri).removeprefix(f"{uri}/"))
        if root and (change := await _change(env, note, root, path)):
            warning = f"{change.reason}; run `threadnote seed`"
            found[note.id] = CodeEvidence(change.doubt, warning, changes=(change,))
    return found


async def _change(env: Env, note: Note, root: Path, path: str) -> CodeChange | None:
    source = await env.shared(Sources, Sources).read(root, path)
    if not isinstance(source, Source):
        # If the whole folder is missing, as on an unmounted disk, its files were not deleted.
        is_gone = source.reason == "does not exist" and exists(root, ".")
        reason = f"{path} is gone since this was seeded"
        return CodeChange(doubt=_GONE, reason=reason, path=path) if is_gone else None
    # A first section may open with a description, which is not in the file as it stands.
    body = note.text if "#" in note.uri else note.text.partition("\n\n")[2] or note.text
    text = source.text or ""
    if f"{body}\n" in f"{text}\n" or " ".join(body.split()) in " ".join(redact(text)[0].split()):
        return None
    reason = f"this section of {path} has changed since it was seeded"
    return CodeChange(doubt=_CHANGED, reason=reason, path=path)
