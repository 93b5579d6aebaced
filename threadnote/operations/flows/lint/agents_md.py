"""export --agents-md: write a project's best notes to AGENTS.md, for agents without threadnote."""

from pathlib import Path
from typing import Annotated, TypeAlias

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileMissing, FileProblem
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.feedback import pinned_notes
from threadnote.operations.doubt.judge import judge_notes
from threadnote.operations.edits import link_out_of
from threadnote.operations.fields import Cwd, Project, as_optional_path
from threadnote.operations.flows.lint.lint import NotInRepository
from threadnote.operations.operation import operation
from threadnote.operations.project_names import project_of
from threadnote.pure.code.baseline import is_anchorable
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.markdown import MAX_MARKDOWN_BYTES
from threadnote.pure.lint.agents_md import block_of, with_block
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Failure, Invalid, invalid
from threadnote.pure.shape import Spec

# Agents read the file whole in every conversation, and Codex cuts it at 32 KiB.
MAX_BLOCK_CHARS = 16_000
_VOUCHED = ("user_approved", "reviewed_shared")

_Problem: TypeAlias = NotInRepository | Invalid | FileProblem | StoreProblem


@frozen(kw_only=True)
class ExportAgentsMd:
    path: Annotated[Path | None, Spec("By default, AGENTS.md at the repository's root.")] = field(
        default=None, kw_only=False, converter=as_optional_path
    )
    project: Project = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class ExportedAgentsMd:
    """How many pinned and approved notes were exported, and how many were left out.

    `doubted` counts those left out as not sound, and `no_room` those that did not fit.
    """

    path: Path
    exported: int
    doubted: int
    no_room: int
    changed: bool


@operation(ExportAgentsMd, "reads", local=True)
@fallible
async def export_agents_md(ok: Ok[_Problem], env: Env, request: ExportAgentsMd) -> ExportedAgentsMd:
    """Keep a marked block of a project's pinned and approved notes in AGENTS.md.

    Doubted notes and global ones are left out. The rest of the file stays byte for byte.

    $ threadnote export --agents-md
    """
    repository = env.repository or ok.fail(NotInRepository())
    path = (request.cwd or Path()) / (request.path or repository.root / "AGENTS.md")
    if target := await link_out_of(env, repository.root, path):
        return ok(invalid("path", f"{path} is a link to {target}, outside the repository"))

    def chosen(tx: Transaction) -> list[Note]:
        project = project_of(tx, request.project, repository)
        every = tx.notes.each(Selection(projects=[project], statuses=["active"]))
        approved = (
            note for note in every if note.trust == "approved" or note.authority in _VOUCHED
        )
        pinned = (note for note in pinned_notes(tx, project) if note.project == project)
        by_age = (
            sorted(it, key=lambda note: (note.created_at, note.id)) for it in (pinned, approved)
        )
        return list({it.id: it for each in by_age for it in each if is_anchorable(it)}.values())

    notes = ok(await env.store.read(chosen))
    judged = ok(await judge_notes(env, notes, project=request.project))
    sound, kept, room = [note for note, it in judged if it.is_sound], [], MAX_BLOCK_CHARS
    for note in sound:
        if len(note.text) <= room:
            kept.append(note)
            room -= len(note.text)
    read = await env.files.read_bytes(path, MAX_MARKDOWN_BYTES)
    before = b"" if read == Failure(FileMissing(path)) else ok(read)
    try:
        after = (
            with_block(before, block_of(kept)) if kept or b"THREADNOTE NOTES" in before else before
        )
    except ValueError as error:
        return ok(invalid("path", f"{path} {error}"))
    if after != before:
        ok(await env.files.write_bytes(path, after, in_place=True))
    return ExportedAgentsMd(
        path=path,
        exported=len(kept),
        doubted=len(judged) - len(sound),
        no_room=len(sound) - len(kept),
        changed=after != before,
    )
