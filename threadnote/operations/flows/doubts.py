"""doubts: a page of the notes that changes to the code put in doubt."""

from typing import Annotated

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.checked import CheckedNote, most_doubted_first, tied_notes
from threadnote.operations.doubt.judge import NoteRecords, judge_all, look_up
from threadnote.operations.fields import AllProjects, Cwd, Offset, Project, as_optional_path
from threadnote.operations.operation import operation
from threadnote.operations.project_names import project_asked
from threadnote.operations.repository.branches import as_here, versions_here
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.summary import DOUBTED
from threadnote.pure.paging import next_offset, page_of
from threadnote.pure.shape import Spec

MAX_EXAMINED = 5000


@frozen(kw_only=True)
class ListDoubts:
    project: Project = None
    all_projects: AllProjects = False
    limit: Annotated[int, Spec("How many to give at most.", minimum=1, maximum=200)] = 20
    offset: Offset = 0
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Doubts:
    """`total` are doubted among the `examined`, of the `citing` notes that are tied to code."""

    memories: tuple[CheckedNote, ...]
    total: int
    examined: int
    citing: int
    next_offset: int | None
    project: str | None


@operation(ListDoubts, "reads", local=True)
@fallible
async def doubts(ok: Ok[StoreProblem], env: Env, request: ListDoubts) -> Doubts:
    """List a page of the notes that changes to the code put in doubt, the most doubted first.

    It examines the latest 5,000 notes with citations or anchors, and runs nothing. It has no
    command of its own: on the command line, use `threadnote check`.
    """
    repository = env.repository
    versions = await versions_here(env, repository)

    def window(tx: Transaction) -> tuple[str | None, NoteRecords, int]:
        project = project_asked(tx, env, request)
        notes, left = tied_notes(tx, project, MAX_EXAMINED)
        return project, look_up(tx, as_here(tx, notes, versions), project, env.time.now()), left

    project, recorded, left = ok(await env.store.read(window))
    judged = await judge_all(env, recorded, repository)
    # A test that waits to be run is no great doubt, but only a person can allow the run.
    doubted = [
        note
        for note in recorded.notes
        if (code := judged[note.id].code).doubt >= DOUBTED or any(it.is_test for it in code.changes)
    ]
    doubted.sort(key=lambda note: -judged[note.id].doubt)
    page = page_of(doubted, request.offset, request.limit)
    judged = await judge_all(env, recorded._replace(notes=page), repository, diffs=True)
    return Doubts(
        memories=tuple(most_doubted_first((note, judged[note.id]) for note in page)),
        total=len(doubted),
        examined=len(recorded.notes),
        citing=len(recorded.notes) + left,
        next_offset=next_offset(request.offset, len(page), len(doubted)),
        project=project,
    )
