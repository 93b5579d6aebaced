"""doubts: a page of the notes that their citations put in doubt, at a bounded cost."""

from typing import Annotated

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.code.check import CheckedNote, check_notes
from threadnote.operations.code.checkouts import Checkouts
from threadnote.operations.code.evidence import assess_all
from threadnote.operations.fields import AllProjects, Cwd, Offset, Project, as_optional_path
from threadnote.operations.memory.project_names import project_of, repository_at
from threadnote.operations.operation import operation
from threadnote.pure.code.assessment import DOUBTFUL, overall
from threadnote.pure.code.citation import CITING
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.shape import Spec

WINDOW = 200


@frozen(kw_only=True)
class ListDoubts:
    project: Project = None
    all_projects: AllProjects = False
    limit: Annotated[int, Spec("How many to give at most.", minimum=1, maximum=WINDOW)] = 20
    offset: Offset = 0
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Doubts:
    """`total` are doubtful among the `examined`, which are some of the `citing` notes.

    Offsets count citing notes, doubtful or not.
    """

    memories: tuple[CheckedNote, ...]
    total: int
    examined: int
    citing: int
    next_offset: int | None
    project: str | None


@operation(ListDoubts, "reads", local=True)
@fallible
async def doubts(ok: Ok[StoreProblem], env: Env, request: ListDoubts) -> Doubts:
    """List a page of the stale, missing and refuted notes, most recently changed first.

    A call examines at most 200 notes with citations, and runs nothing. To examine all, use check.

    $ threadnote check
    """
    repository = repository_at(env, request.cwd)

    def window(tx: Transaction) -> tuple[str | None, list[Note], int]:
        project = None if request.all_projects else project_of(tx, request.project, repository)
        citing = Selection(
            projects=[project, None] if project else None, statuses=["active"], labels=[CITING]
        )
        return project, tx.notes.newest(citing, WINDOW, request.offset), tx.notes.count(citing)

    project, notes, citing = ok(await env.store.read(window))
    checkouts = Checkouts(env, repository)
    assessed = await assess_all(checkouts, [(note.cites, note.project) for note in notes])
    places = [place for place, each in enumerate(assessed) if overall(each) in DOUBTFUL]
    shown, rest = places[: request.limit], places[request.limit :]
    following = request.offset + (rest[0] if rest else len(notes))
    return Doubts(
        memories=tuple(await check_notes(checkouts, [notes[place] for place in shown])),
        total=len(places),
        examined=len(notes),
        citing=citing,
        next_offset=following if following < citing else None,
        project=project,
    )
