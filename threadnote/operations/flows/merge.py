"""merge: make one note of several."""

from collections.abc import Sequence
from typing import Annotated, Literal

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.feedback import inherit_marks
from threadnote.operations.features.knowledge.guide_records import GUIDE_NOTES, tie
from threadnote.operations.fields import BY_USER, ByUser, Ref
from threadnote.operations.flows.writing import commit_note
from threadnote.operations.notes import links as records
from threadnote.operations.notes import scope
from threadnote.operations.notes.merges import MERGED
from threadnote.operations.notes.write import WriteProblem, revise, write_draft
from threadnote.operations.operation import operation
from threadnote.pure.code.citation import joined
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.links.links import Link
from threadnote.pure.links.rival import Rival
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import Draft, vet
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.quote import joined_quotes
from threadnote.pure.memory.summary import Summary, summarise
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, flattened, invalid
from threadnote.pure.shape import Spec


@frozen(kw_only=True)
class Merge:
    refs: Annotated[Sequence[Ref], Spec("The notes' ids or URIs.", minimum=2, maximum=100)] = field(
        kw_only=False
    )
    text: Annotated[str | None, Spec("By default, their texts in turn.", minimum=1)] = None
    title: Annotated[
        str | None, Spec("By default, the start of the text.", maximum=limits.MAX_TITLE)
    ] = None
    project: Annotated[str | None, Spec("By default, the notes' own.", maximum=limits.MAX_NAME)] = (
        None
    )
    all_projects: Annotated[bool, Spec("Make it global.")] = False
    retire_as: Annotated[
        Literal["superseded", "archived"], Spec("The status that the sources are left with.")
    ] = "superseded"
    by_user: ByUser = False
    dry_run: Annotated[bool, Spec("Only give the draft; change nothing.")] = False


@frozen(kw_only=True)
class Merged:
    """The result of a merge. A dry run has no `note`, only the `text` that would be written."""

    note: Summary | None
    text: str
    sources: tuple[Summary, ...]
    redacted: tuple[str, ...]
    conflicts: tuple[Rival, ...] = ()


@operation(Merge, "writes")
async def merge(env: Env, request: Merge) -> Outcome[Merged, Invalid | WriteProblem | StoreProblem]:
    """Make one note of several. It takes over their tags, citations, links, guides and marks.

    The sources leave recall and keep their history; restore brings one back.

    $ threadnote merge tn_5f0c2a9be1d34c77 tn_77c43d1eb9a2c0f5 --text "Deploys go through helm"
    """

    @fallible
    def store(ok: Ok[Invalid | WriteProblem], tx: Transaction) -> Merged:
        sources = ok(scope.find_all(tx, request.refs))
        draft = _draft(request, sources)
        vetted = ok(draft if isinstance(draft, Failure) else vet(draft.unwrap()))
        planned = Merged(
            note=None,
            text=vetted.draft.text,
            sources=tuple(map(summarise, sources)),
            redacted=vetted.redacted,
        )
        if request.dry_run:
            return planned
        for source in sources:
            ok(_still_its_own(tx, source))
        # Retire the sources first, so that a merged text equal to a source's is not a duplicate.
        retired = []
        for source in sources:
            done = ok(revise(env, tx, source, evolve(source, status=request.retire_as), MERGED))
            retired.append(summarise(done))
        written = ok(write_draft(env, tx, vetted))
        note = written.note
        _inherit(env, tx, note, [source.id for source in sources])
        inherit_marks(tx, note, sources, env.time.now())
        rivals = records.rivals_of(tx, note)
        return evolve(planned, note=summarise(note), sources=tuple(retired), conflicts=rivals)

    if request.dry_run:
        return flattened(await env.store.read(store))
    return await commit_note(env, store, lambda done: done.note.id if done.note else None)


def _still_its_own(tx: Transaction, source: Note) -> Outcome[None, Invalid]:
    """Refuse a source that an active note has already replaced.

    Merging it a second time would leave two successors that each claim its place.
    """
    links = tx.records.about(records.SUCCESSIONS, [source.id]).values()
    heirs = tx.notes.get_many(link.source for link in links if link.target == source.id).values()
    heir = next((each for each in heirs if each.status == "active"), None)
    if heir and source.status != "active":
        return invalid("refs", f"{source.id} has been replaced by {heir.id}; edit that one")
    return Success(None)


def _draft(request: Merge, sources: Sequence[Note]) -> Outcome[Draft, Invalid]:
    if len(sources) < 2:
        return invalid("refs", "must name at least two different notes")
    # Global is a separate scope: moving a global note into one project hides it from the rest.
    projects = {source.project for source in sources}
    if len(projects) > 1 and not (request.project or request.all_projects):
        places = ", ".join(sorted(each or "global" for each in projects))
        return invalid("project", f"must be given, or all_projects, as the notes are in: {places}")
    kinds, types = {each.kind for each in sources}, {each.type for each in sources}

    def union(lists: list[tuple[str, ...]]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(item for each in lists for item in each))[: limits.MAX_LIST]

    return Success(
        Draft(
            text=request.text or "\n\n".join(dict.fromkeys(s.text.strip() for s in sources)),
            title=request.title,
            **BY_USER if request.by_user else {},
            project=None if request.all_projects else request.project or projects.pop(),
            kind=kinds.pop() if len(kinds) == 1 else None,
            type=types.pop() if len(types) == 1 else None,
            cites=joined((), (each for source in sources for each in source.cites)),
            quotes=joined_quotes(*(source.quotes for source in sources)),
            tags=union([source.tags for source in sources]),
            files=union([source.files for source in sources]),
            when=union([source.when for source in sources])[: limits.MAX_CUES],
            references=union([source.references for source in sources]),
        )
    )


def _inherit(env: Env, tx: Transaction, note: Note, ids: Sequence[str]) -> None:
    for link in records.links_of(tx, ids):
        source, target = (note.id if end in ids else end for end in (link.source, link.target))
        if source != target:
            records.add_link(tx, evolve(link, source=source, target=target))
    for held in tx.records.about(GUIDE_NOTES, ids).values():
        tie(tx, evolve(held, note=note.id, learning=None))
    for source_id in ids:
        records.add_link(
            tx, Link(source=note.id, target=source_id, type="supersedes", at=env.time.now())
        )
