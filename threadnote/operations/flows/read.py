"""read, list and history: look at notes without searching."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, TypeAlias

from attrs import asdict, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.judge import NoteRecords, judge_all, judge_notes, look_up
from threadnote.operations.doubt.shown import remember_shown
from threadnote.operations.fields import (
    AllProjects,
    Cwd,
    Limit,
    Offset,
    Project,
    Ref,
    as_optional_path,
)
from threadnote.operations.notes.scope import ProjectScope, scope_of
from threadnote.operations.operation import operation
from threadnote.operations.project_names import project_of
from threadnote.operations.repository.branches import versions_here, versions_in_force
from threadnote.pure.code.assessment import Assessment, CodeChange
from threadnote.pure.code.rulings import Ruling
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import Name, tidy_name
from threadnote.pure.memory.journal import Entry, replay
from threadnote.pure.memory.note import EvidenceState, Kind, Note, Status, Verdict
from threadnote.pure.memory.problems import NoteNotFound
from threadnote.pure.memory.summary import (
    JudgedNote,
    Judgement,
    judged_fields,
    judged_fingerprint,
    origin_of,
)
from threadnote.pure.memory.uri import folder_prefix
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, flattened
from threadnote.pure.paging import next_offset, page_of
from threadnote.pure.shape import Spec


@frozen
class Read:
    ref: Ref
    cwd: Cwd = field(default=None, kw_only=True, converter=as_optional_path)


@frozen(kw_only=True)
class ReadNote(Note):
    """A note, how far it is doubted, and what has become of the code that it is tied to."""

    doubt: float = 0.0
    verdict: Verdict = "untied"
    warnings: tuple[str, ...] = ()
    evidence_state: EvidenceState = "none"
    evidence: tuple[Assessment, ...] = ()
    anchors: tuple[str, ...] = ()
    changes: tuple[CodeChange, ...] = ()
    seen: str = ""
    origin: str | None = None
    changed_lines: str | None = None
    ruling: Ruling | None = None


ReadProblem: TypeAlias = Invalid | NoteNotFound | StoreProblem


@operation(Read, "reads")
@fallible
async def read(ok: Ok[ReadProblem], env: Env, request: Read) -> ReadNote:
    """Show one note, whole.

    Any id or URI that the note has ever had will do.

    $ threadnote read threadnote://user/me/memories/durable/projects/shop/deploys.md
    """
    [(note, judged)] = ok(await read_judged(env, [request.ref]))[0]
    return ReadNote(
        **asdict(note, recurse=False),
        doubt=judged.doubt,
        verdict=judged.verdict,
        warnings=judged.warnings,
        evidence_state=judged.evidence_state,
        evidence=judged.evidence,
        anchors=judged.code.anchors,
        changes=judged.code.changes,
        seen=judged_fingerprint(note, judged),
        origin=origin_of(note),
        changed_lines=judged.changed_lines,
        ruling=judged.ruling,
    )


@fallible
async def read_judged(
    ok: Ok[NoteNotFound | StoreProblem], env: Env, refs: Sequence[str]
) -> tuple[list[tuple[Note, Judgement]], list[str]]:
    """Find and judge notes in order to show them. Also returns the refs that name no note.

    It fails if none is found.
    """
    found = ok(await env.store.read(lambda tx: {ref: tx.notes.find(ref) for ref in refs}))
    for ref in refs:
        if found[ref] is None and ref.startswith("viking://"):
            from threadnote.operations.features.viking.lookup import read_outside

            found[ref] = await read_outside(env, ref)
    notes = list({note.id: note for note in found.values() if note}.values())
    if not notes:
        ok.fail(NoteNotFound(refs[0]))
    judged = ok(await judge_notes(env, notes, diffs=True))
    await remember_shown(env, judged)
    return judged, [ref for ref, note in found.items() if note is None]


@frozen(kw_only=True)
class List:
    uri: Annotated[
        str | None, Spec("Only notes under this folder URI.", maximum=limits.MAX_REF)
    ] = field(default=None, kw_only=False)
    project: Project = None
    kind: Annotated[Kind | None, Spec("Only notes of this kind.")] = None
    status: Annotated[Status | None, Spec("Only notes with this status.")] = None
    tags: Annotated[
        Sequence[Name], Spec("Only notes with every tag.", maximum=limits.MAX_LIST)
    ] = ()
    include_archived: Annotated[bool, Spec("Also give notes that are not active.")] = False
    doubted: Annotated[bool, Spec("Only notes in doubt, the most doubted first.")] = False
    all_projects: AllProjects = False
    limit: Limit = 50
    offset: Offset = 0
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Listed:
    """One page of notes. `total` counts every match, and `next_offset` starts any next page.

    `doubted` says that only notes in doubt were asked for. `unchecked` then counts the further
    notes whose code has changed.
    """

    memories: tuple[JudgedNote, ...]
    total: int
    next_offset: int | None
    project: str | None
    unchecked: int = 0
    doubted: bool = False


@operation(List, "reads")
@fallible
async def list_notes(ok: Ok[StoreProblem], env: Env, request: List) -> Listed:
    """List notes, most recently changed first.

    In a git repository it gives that project's notes and the global ones; a named project gives
    only its own.

    $ threadnote list --project shop --kind incident --limit 20
    $ threadnote list --doubted
    """
    scope = ok(await env.store.read(lambda tx: _scope(tx, env, request)))
    selection, unchecked = _selection(request, scope), 0
    if request.doubted:
        from threadnote.operations.doubt.survey import doubt_in

        found = ok(await doubt_in(env, scope, selection))
        total, unchecked = len(found.doubted), len(found.unchecked)
        notes = page_of(found.doubted, request.offset, request.limit)
        page = [(note, found.judged[note.id]) for note in notes]
    else:
        page, total = ok(await newest_judged(env, scope, selection, request.limit, request.offset))
    return Listed(
        memories=tuple(JudgedNote(**judged_fields(*each)) for each in page),
        total=total,
        next_offset=next_offset(request.offset, len(page), total),
        project=scope.project,
        unchecked=unchecked,
        doubted=request.doubted,
    )


@fallible
async def newest_judged(
    ok: Ok[StoreProblem],
    env: Env,
    scope: ProjectScope,
    selection: Selection,
    limit: int,
    offset: int,
) -> tuple[list[tuple[Note, Judgement]], int]:
    """Read and judge a page of a selection, newest first. Also returns the selection's size."""
    versions, now = await versions_here(env, env.repository), env.time.now()

    def gather(tx: Transaction) -> tuple[NoteRecords, int]:
        page = versions_in_force(tx, tx.notes.newest(selection, limit, offset), versions)
        return look_up(tx, page, scope.project, now, here=scope.here), tx.notes.count(selection)

    recorded, total = ok(await env.store.read(gather))
    judged = await judge_all(env, recorded, env.repository)
    return [(note, judged[note.id]) for note in recorded.notes], total


def _scope(tx: Transaction, env: Env, request: List) -> ProjectScope:
    """Resolve a listing's projects. A folder URI takes the place of the repository's project."""
    scope = scope_of(tx, env, request)
    if request.uri and scope.is_here:
        return scope._replace(project=project_of(tx, None, None))
    return scope


def _selection(request: List, scope: ProjectScope) -> Selection:
    prefix = folder_prefix(request.uri) if request.uri else None
    statuses: list[Status] | None = [request.status or "active"]
    # A folder such as durable/archived/ asks for inactive notes by its name.
    inactive = prefix and {"archived", "superseded", "expired"} & set(prefix.split("/"))
    if not request.status and (request.include_archived or inactive):
        statuses = None
    return Selection(
        projects=scope.active.projects,
        kind=request.kind,
        statuses=statuses,
        tags=[tidy_name(tag) for tag in request.tags],
        uri_prefix=prefix,
    )


@frozen
class History:
    ref: Ref


@frozen(kw_only=True)
class Revision:
    """One version of a note, written at `at`. `changed` names the fields that it changed."""

    version: int
    at: datetime
    action: str
    by: str
    changed: tuple[str, ...]
    text: str
    title: str
    status: Status
    tags: tuple[str, ...]


@frozen(kw_only=True)
class Revisions:
    id: str
    uri: str
    revisions: tuple[Revision, ...]


@operation(History, "reads")
async def history(env: Env, request: History) -> Outcome[Revisions, NoteNotFound | StoreProblem]:
    """Show every version of a note, oldest first.

    $ threadnote history tn_5f0c2a9be1d34c77
    """

    def replayed(tx: Transaction) -> Outcome[Revisions, NoteNotFound]:
        if (note := tx.notes.find(request.ref)) is None:
            return Failure(NoteNotFound(request.ref))
        entries = tx.notes.journal(note.id)
        revisions = tuple(map(_revision, entries, replay(entries)))
        return Success(Revisions(id=note.id, uri=note.uri, revisions=revisions))

    found = await env.store.read(replayed)
    return flattened(found)


def _revision(entry: Entry, note: Note) -> Revision:
    bookkeeping = ("", "version", "updated_at", "aliases")
    changed = dict.fromkeys(patch.path for patch in entry.patches if patch.path not in bookkeeping)
    return Revision(
        version=note.version,
        at=note.updated_at,
        action=entry.action,
        by=entry.by,
        changed=tuple(changed),
        text=note.text,
        title=note.title,
        status=note.status,
        tags=note.tags,
    )
