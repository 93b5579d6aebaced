"""relate, unrelate and relations: typed links between notes."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal, TypeAlias

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.fields import Offset, Ref
from threadnote.operations.notes import links, scope, usage
from threadnote.operations.notes.versions import Seen, unchanged
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.links.links import Link, LinkType, Origin, pair_key
from threadnote.pure.memory import limits
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import NoteChanged, NoteNotFound
from threadnote.pure.memory.summary import Summary, summarise
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, flattened, invalid
from threadnote.pure.paging import next_offset, page_of
from threadnote.pure.scrubbing import scrub
from threadnote.pure.shape import Spec

_MOST_FOLLOWED = 200

_Refusal: TypeAlias = Invalid | NoteChanged | NoteNotFound


@frozen
class Relate:
    source: Ref
    target: Ref
    type: Annotated[LinkType, Spec("What the source is to the target.")] = field(
        default="related_to", kw_only=True
    )
    comment: Annotated[str | None, Spec("Why.", maximum=limits.MAX_TITLE)] = field(
        default=None, kw_only=True
    )
    seen: Seen = field(default=(), kw_only=True)


@frozen(kw_only=True)
class Related:
    """The result of linking two notes. `created` is false if the link was already stated."""

    source: str
    target: str
    type: LinkType
    created: bool
    redacted: tuple[str, ...]


@operation(Relate, "writes")
async def relate(env: Env, request: Relate) -> Outcome[Related, _Refusal | StoreProblem]:
    """Link two notes.

    Recall lifts a note that is related to its first hit or supports it, and marks one that is
    superseded or contradicted.

    $ threadnote relate tn_5f0c2a9be1d34c77 tn_77c43d1eb9a2c0f5 --type supersedes
    """
    comment, redacted = scrub(request.comment)

    @fallible
    def store(ok: Ok[_Refusal], tx: Transaction) -> Related:
        ok(unchanged(tx, request.seen))
        source, target = ok(_ends(tx, request.source, request.target))
        link = Link(
            source=source.id,
            target=target.id,
            type=request.type,
            comment=comment,
            at=env.time.now(),
        )
        created = links.state_link(tx, link, source, target)
        return Related(
            source=source.id,
            target=target.id,
            type=link.type,
            created=created,
            redacted=redacted,
        )

    return await env.store.write(store)


@frozen
class Unrelate:
    source: Ref
    target: Ref
    type: Annotated[LinkType | None, Spec("Only a link of this type.")] = field(
        default=None, kw_only=True
    )
    seen: Seen = field(default=(), kw_only=True)


@frozen
class Unrelated:
    removed: int


@operation(Unrelate, "writes")
async def unrelate(env: Env, request: Unrelate) -> Outcome[Unrelated, _Refusal | StoreProblem]:
    """Remove the links between two notes.

    $ threadnote unrelate tn_5f0c2a9be1d34c77 tn_77c43d1eb9a2c0f5
    """

    @fallible
    def remove(ok: Ok[_Refusal], tx: Transaction) -> Unrelated:
        ok(unchanged(tx, request.seen))
        ends = ok(_ends(tx, request.source, request.target))
        pair = pair_key(*(note.id for note in ends))
        conflict = tx.records.get(links.CONFLICTS, pair)
        if conflict and conflict.kind == "stated" and request.type in (None, "contradicts"):
            tx.records.delete(links.CONFLICTS, pair)
        prefix = f"{pair}\t{request.type or ''}"
        link_collections = (links.LINKS, links.SUCCESSIONS)
        return Unrelated(sum(tx.records.delete_under(each, prefix) for each in link_collections))

    return await env.store.write(remove)


def _ends(tx: Transaction, source: str, target: str) -> Outcome[list[Note], Invalid | NoteNotFound]:
    found = scope.find_all(tx, (source, target))
    if isinstance(found, Success) and len(found.unwrap()) == 1:
        return invalid("target", "is the same note as the source")
    return found


@frozen(kw_only=True)
class ListRelations:
    ref: Ref = field(kw_only=False)
    depth: Annotated[int, Spec("How many links to follow.", minimum=1, maximum=3)] = 1
    limit: scope.PageSize = 50
    offset: Offset = 0


@frozen(kw_only=True)
class Relation:
    """One link, which reads as "`source` `type` `note`".

    `source` is `depth` - 1 links away from the note that was asked for.
    """

    source: str
    type: Literal["related_to", "supports", "contradicts", "supersedes", "superseded_by"]
    note: Summary
    origin: Origin
    comment: str | None
    at: datetime
    depth: int


@frozen(kw_only=True)
class Relations:
    note: Summary
    relations: tuple[Relation, ...]
    total: int
    next_offset: int | None


@operation(ListRelations, "reads")
async def relations(
    env: Env, request: ListRelations
) -> Outcome[Relations, NoteNotFound | StoreProblem]:
    """Show what a note is linked with: the nearest first, and stated links before automatic ones.

    $ threadnote relations tn_5f0c2a9be1d34c77 --depth 2
    """

    def page(tx: Transaction) -> Outcome[Relations, NoteNotFound]:
        if (note := tx.notes.find(request.ref)) is None:
            return Failure(NoteNotFound(request.ref))
        steps = _walk(tx, note.id, request.depth)
        shown = relations_along(tx, page_of(steps, request.offset, request.limit))
        following = next_offset(request.offset, len(shown), len(steps))
        return Success(
            Relations(
                note=summarise(note), relations=shown, total=len(steps), next_offset=following
            )
        )

    await usage.flush_reads(env)
    return flattened(await env.store.read(page))


def _walk(tx: Transaction, start: str, most: int) -> list[tuple[int, str, Link]]:
    """Walk the links breadth first. Return each once, with its depth and the note it came from."""
    steps: dict[str, tuple[int, str, Link]] = {}
    frontier, reached = [start], {start}
    for depth in range(1, most + 1):
        around = [*links.links_of(tx, frontier), *links.conflicts_as_links(tx, frontier)]
        around.sort(key=lambda link: (link.origin != "stated", link.type == "related_to"))
        onward = []
        for link in around:
            near = link.source if link.source in frontier else link.target
            steps.setdefault(link.key, (depth, near, link))
            if link.other(near) not in reached:
                reached.add(link.other(near))
                onward.append(link.other(near))
        frontier = onward[:_MOST_FOLLOWED]
    return list(steps.values())


def relations_along(
    tx: Transaction, steps: Sequence[tuple[int, str, Link]]
) -> tuple[Relation, ...]:
    notes = tx.notes.get_many({link.other(near) for _, near, link in steps})
    return tuple(
        Relation(
            source=near,
            type="superseded_by"
            if link.type == "supersedes" and near == link.target
            else link.type,
            note=summarise(notes[link.other(near)]),
            origin=link.origin,
            comment=link.comment,
            at=link.at,
            depth=depth,
        )
        for depth, near, link in steps
        if link.other(near) in notes
    )
