"""Views: which slots of the index a search may see, and the prior score of each.

A view is grown a segment at a time. After a write it is extended by the new slots alone.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from operator import itemgetter, or_
from typing import Any, Protocol

import numpy as np
from attrs import evolve, frozen
from numpy.typing import NDArray

from threadnote.pure.memory.note import Kind
from threadnote.pure.memory.uri import SCHEME
from threadnote.pure.search import segment as columns
from threadnote.pure.search.priors import prior, priors
from threadnote.pure.search.segment import DAY, KINDS, NEVER, Ints, Mask, Postings
from threadnote.pure.search.terms import digest, label

_plainness = itemgetter(columns.REPLACES, columns.SESSION, columns.VALID_FROM, columns.VALID_TO)
_SEEDED = [label("in", f"{SCHEME}resources/")]
_PLAIN = (-1, 0, -NEVER, NEVER)


class Corpus(Protocol):
    """The index as of one transaction."""

    def postings(self, terms: Sequence[int]) -> list[Postings]:
        """For each term, its postings in slot order, whether visible or not."""

    def sizes(self, terms: Sequence[int]) -> list[int]:
        """How many postings each term has, without reading them."""

    def rows(self, slots: Iterable[int]) -> list[tuple[str, list[int]]]:
        """The note id and the facts of each of a few slots."""

    def facts(self, slots: Ints) -> Ints:
        """The facts of many slots, which must be in ascending order."""

    def column(self, column: int) -> Ints:
        """One fact of every slot."""


@frozen(kw_only=True)
class Scope:
    """Which notes to search. `projects` of None means all; `with_global` adds the global notes."""

    projects: frozenset[str] | None = None
    with_global: bool = True
    kind: Kind | None = None
    include_archived: bool = False
    as_of: int | None = None


@frozen(eq=False)
class Conversations:
    """Visible slots that have a session, each session's together and in the order spoken."""

    slots: Ints
    sessions: Ints
    traits: Ints

    @property
    def starts(self) -> Ints:
        """Where each session begins."""
        return columns.run_starts(self.sessions)

    def only(self, kept: Mask) -> "Conversations":
        return Conversations(self.slots[kept], self.sessions[kept], self.traits[kept])


@frozen(eq=False, kw_only=True)
class View:
    """A scope applied to the index at the instant `now`.

    It is valid from `holds_from` until `expires`. No note's validity starts or ends in that span.
    """

    scope: Scope
    now: int
    holds_from: int
    expires: int
    visible: Mask
    lengths: NDArray[np.uint16]
    priors: NDArray[np.uint16]
    count: int
    total_length: int
    conversations: Conversations


def empty_view(scope: Scope, now: int) -> View:
    """Make a view with no slots. Freshness changes once a day, so that views can be cached."""
    none = np.empty(0, np.int64)
    return View(
        scope=scope,
        now=now if scope.as_of is None else scope.as_of,
        holds_from=now // DAY * DAY,
        expires=(now // DAY + 1) * DAY,
        visible=np.empty(0, np.bool_),
        lengths=np.empty(0, np.uint16),
        priors=np.empty(0, np.uint16),
        count=0,
        total_length=0,
        conversations=Conversations(none, none, none),
    )


def extended(view: View, facts: Ints, corpus: Corpus, now: int) -> View:
    """Extend a view with new slots, whose rows are `facts`. The view must be valid at `now`."""
    first = len(view.visible)
    scope = view.scope
    replaced = facts[:, columns.REPLACES]
    now = now if scope.as_of is None else scope.as_of
    if len(facts) == 1 and _plainness(row := facts[0].tolist()) == _PLAIN:
        return _with_plain_row(view, row, now)
    admitted = _admitted(facts.T, scope, now)
    if scope.as_of is not None:
        replaced = replaced[facts[:, columns.SINCE] <= scope.as_of]
    visible = np.concatenate([view.visible, admitted])
    lengths = np.concatenate([view.lengths, facts[:, columns.LENGTH].astype(np.uint16)])
    replaced = replaced[replaced >= 0]
    retired = replaced[visible[replaced]]
    visible[retired] = False
    speaking = (visible[first:] & (facts[:, columns.SESSION] != 0)).nonzero()[0]
    conversations = view.conversations
    if len(speaking) or len(retired):
        conversations = _regrouped(conversations, visible, speaking + first, corpus)
    gained = int(facts[:, columns.LENGTH] @ admitted)
    boundaries = facts[:, columns.VALID_FROM : columns.VALID_TO + 1]
    return View(
        scope=scope,
        now=now,
        holds_from=int(boundaries.max(where=boundaries <= now, initial=view.holds_from)),
        expires=int(boundaries.min(where=boundaries > now, initial=view.expires)),
        visible=visible,
        lengths=lengths,
        priors=np.concatenate([view.priors, priors(facts, now, scope.projects is not None)]),
        count=view.count + int(np.count_nonzero(admitted)) - len(retired),
        total_length=view.total_length + gained - int(lengths[retired].sum()),
        conversations=conversations,
    )


def narrowed(view: View, slots: Ints) -> View:
    """Restrict a view to `slots`. Slots that were hidden stay hidden."""
    visible = np.zeros_like(view.visible)
    visible[slots] = view.visible[slots]
    kept = visible[view.conversations.slots]
    return evolve(
        view,
        visible=visible,
        count=int(np.count_nonzero(visible)),
        total_length=int(view.lengths[visible].sum()),
        conversations=view.conversations.only(kept),
    )


def seeded_slots(corpus: Corpus) -> Ints:
    """The slots of the notes that were made from documents and commits."""
    return slots_with(corpus, _SEEDED)


def without_seeds(view: View, corpus: Corpus) -> View:
    """The view of the notes that someone wrote, without those made from documents and commits."""
    written = view.visible.copy()
    written[seeded_slots(corpus)] = False
    return narrowed(view, written.nonzero()[0])


def at_versions(view: View, corpus: Corpus, versions: Mapping[str, int]) -> View:
    """The view with some of its notes as they were at earlier versions."""
    visible = view.visible.copy()
    for note_id, version in versions.items():
        slots = slots_with(corpus, [label("id", note_id)])
        earlier = slots[corpus.facts(slots)[:, columns.VERSION] <= version]
        if len(earlier) and visible[slots].any():
            visible[slots], visible[earlier[-1]] = False, True
    return narrowed(evolve(view, visible=visible), visible.nonzero()[0])


def slots_with(corpus: Corpus, terms: Sequence[int]) -> Ints:
    """The slots that have any of some terms, with repeats."""
    if not terms:
        return np.empty(0, np.int64)
    return (np.concatenate(corpus.postings(terms)) >> columns.COUNT_BITS).astype(np.int64)


def _with_plain_row(view: View, row: list[int], now: int) -> View:
    """The fast path of `extended`, for one new note with no session and no validity dates."""
    admitted, in_project = bool(_admitted(row, view.scope, now)), view.scope.projects is not None
    return View(
        scope=view.scope,
        now=now,
        holds_from=view.holds_from,
        expires=view.expires,
        visible=_appended(view.visible, admitted),
        lengths=_appended(view.lengths, row[columns.LENGTH]),
        priors=_appended(view.priors, prior(row, now, in_project)),
        count=view.count + admitted,
        total_length=view.total_length + (row[columns.LENGTH] if admitted else 0),
        conversations=view.conversations,
    )


def _appended(values: NDArray[Any], value: int) -> NDArray[Any]:
    longer = np.empty(len(values) + 1, values.dtype)
    longer[:-1], longer[-1] = values, value
    return longer


def _admitted(facts: Any, scope: Scope, now: int) -> Any:
    """Whether a row is in scope. Given the columns of many rows, it returns a mask."""
    traits = facts[columns.TRAITS]
    admitted = facts[columns.SINCE] <= (NEVER if scope.as_of is None else scope.as_of)
    if not scope.include_archived:
        admitted &= traits & 0xF0 == 0
        admitted &= (facts[columns.VALID_FROM] <= now) & (now < facts[columns.VALID_TO])
    if scope.kind is not None:
        admitted &= traits & 0xF == KINDS.index(scope.kind)
    if scope.projects is not None:
        wanted = (facts[columns.PROJECT] == digest(each) for each in scope.projects)
        admitted &= reduce(or_, wanted, (facts[columns.PROJECT] == 0) & scope.with_global)
    return admitted


def _regrouped(old: Conversations, visible: Mask, added: Ints, corpus: Corpus) -> Conversations:
    """Add new turns to the conversations and drop hidden ones, sorting only sessions that grew."""
    stays = visible[old.slots]
    if not len(added):
        return old.only(stays)
    touched = np.isin(old.sessions, corpus.facts(added)[:, columns.SESSION])
    slots = np.sort(np.concatenate([old.slots[stays & touched], added]))
    facts = corpus.facts(slots)
    # Turns that carry the same time stay in the order they were stored.
    order = np.lexsort(facts[:, [columns.ORIGIN, columns.CREATED, columns.SESSION]].T)
    stays &= ~touched
    return Conversations(
        np.concatenate([old.slots[stays], slots[order]]),
        np.concatenate([old.sessions[stays], facts[order, columns.SESSION]]),
        np.concatenate([old.traits[stays], facts[order, columns.TRAITS]]),
    )
