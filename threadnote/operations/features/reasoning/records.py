"""Graphs in the store: one record for the heading and two for each atom.

An atom's text is stored apart from its place in the graph, so that forgetting a note erases the
text that quotes it and keeps the structure of the argument. A change writes only the atoms it
touched.
"""

from typing import NamedTuple
from urllib.parse import quote, unquote

from attrs import evolve, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.pure.reasoning.approval import ApprovalStatus, status_of
from threadnote.pure.reasoning.graph import (
    CLAIMS,
    FORGOTTEN,
    Atom,
    CitedNote,
    Graph,
    Heading,
    title_of,
)
from threadnote.pure.reasoning.views import GraphSummary

_GRAPHS_CACHED = 8


@frozen(kw_only=True)
class GraphRecord:
    """A graph's stored record: its heading, and the summary fields that lists need.

    `stamp` changes on every write.
    """

    heading: Heading
    stamp: str
    atom_count: int = 0
    first_atom: str | None = None
    approval: ApprovalStatus = "PENDING"

    @property
    def awaits_approval(self) -> bool:
        return self.heading.under_review and self.approval == "PENDING"


@frozen(kw_only=True)
class AtomText:
    content: str
    comment: str = ""
    notes: tuple[CitedNote, ...] = ()
    quotes: tuple[str, ...] = ()


GRAPHS = Collection("reasoning.graphs", GraphRecord)
AWAITING = Collection("reasoning.awaiting", bool)
ATOMS = Collection("reasoning.atoms", Atom)
WORDS = Collection("reasoning.words", AtomText)
COUNTERS = Collection("reasoning.counters", int)


class _Cached(NamedTuple):
    """A cached graph, valid while its stamp and its number of `WORDS` records are unchanged.

    The count is needed because forgetting a note deletes such records without changing the stamp.
    """

    stamp: str
    words: int
    graph: Graph


def _prefix(graph: str) -> str:
    return f"{quote(graph, safe='')}/"


def graph_of_key(key: str) -> str:
    """The graph that a key of ATOMS or WORDS is in."""
    return unquote(key.partition("/")[0])


def claims_scope(project: str | None) -> str:
    """Return the scope that makes first atoms, hypotheses and conclusions searchable."""
    return f"claims:{project or ''}"


def _cache(env: Env, stamp: str, graph: Graph) -> None:
    """Cache a graph under its stamp.

    This is safe even if the transaction rolls back, since no stored graph then has this stamp.
    """
    cache: dict[str, _Cached] = env.shared(_Cached, dict)
    if len(cache) >= _GRAPHS_CACHED and graph.heading.id not in cache:
        cache.clear()
    words = sum(not each.forgotten for each in graph.atoms.values())
    cache[graph.heading.id] = _Cached(stamp, words, graph)


def load(env: Env, tx: Transaction, name: str) -> Graph | None:
    if (filed := tx.records.get(GRAPHS, name)) is None:
        return None
    prefix = _prefix(name)
    cache: dict[str, _Cached] = env.shared(_Cached, dict)
    if (it := cache.get(name)) and it[:2] == (filed.stamp, tx.records.count(WORDS, prefix)):
        return it.graph
    words = tx.records.scan(WORDS, prefix)
    atoms = [
        _with_words(atom, words.get(key)) for key, atom in tx.records.scan(ATOMS, prefix).items()
    ]
    graph = Graph(filed.heading, {it.id: it for it in sorted(atoms, key=lambda it: it.added)})
    _cache(env, filed.stamp, graph)
    return graph


def _with_words(atom: Atom, words: AtomText | None) -> Atom:
    if words is None:
        return evolve(atom, content=FORGOTTEN, forgotten=True)
    verdict = evolve(atom.verdict, comment=words.comment) if atom.verdict else None
    return evolve(
        atom, content=words.content, notes=words.notes, quotes=words.quotes, verdict=verdict
    )


def save(env: Env, tx: Transaction, before: Graph | None, after: Graph) -> GraphRecord:
    """Store a graph's changes. `before` must be what `load` returned in this transaction."""
    heading, old = after.heading, before.atoms if before else {}
    first = next(iter(after.atoms), None)
    if old and not after.atoms:
        _delete_atoms(tx, heading.id)
    for atom in after.atoms.values():
        if old.get(atom.id) is not atom:
            _save_atom(tx, heading, atom, findable=atom.id == first or atom.type in CLAIMS)
    filed = GraphRecord(
        heading=heading,
        stamp=env.ids.hex(16),
        atom_count=len(after.atoms),
        first_atom=first,
        approval=status_of(after),
    )
    scope, at = heading.project, heading.updated_at
    tx.records.put(GRAPHS, heading.id, filed, scope=scope, at=at)
    if filed.awaits_approval:
        tx.records.put(AWAITING, heading.id, True, scope=scope, at=at)
    elif before and before.heading.under_review:
        tx.records.delete(AWAITING, heading.id)
    _cache(env, filed.stamp, after)
    return filed


def _save_atom(tx: Transaction, heading: Heading, atom: Atom, *, findable: bool) -> None:
    key = _prefix(heading.id) + atom.id
    verdict = evolve(atom.verdict, comment="") if atom.verdict else None
    tx.records.put(ATOMS, key, evolve(atom, content="", notes=(), quotes=(), verdict=verdict))
    if not atom.forgotten:
        comment = atom.verdict.comment if atom.verdict else ""
        words = AtomText(
            content=atom.content, comment=comment, notes=atom.notes, quotes=atom.quotes
        )
        scope = claims_scope(heading.project) if findable else None
        tx.records.put(WORDS, key, words, scope=scope, at=atom.edited_at, about=atom.quotes)


def _delete_atoms(tx: Transaction, name: str) -> None:
    tx.records.delete_under(ATOMS, _prefix(name))
    tx.records.delete_under(WORDS, _prefix(name))


def erase(tx: Transaction, name: str) -> None:
    _delete_atoms(tx, name)
    tx.records.delete(AWAITING, name)
    tx.records.delete(GRAPHS, name)


def free_name(tx: Transaction) -> str:
    """Allocate a graph name that was never used: `default`, then `default-2` and so on."""
    number = tx.records.get(COUNTERS, "default") or 0
    while True:
        number += 1
        name = f"default-{number}" if number > 1 else "default"
        if tx.records.get(GRAPHS, name) is None:
            tx.records.put(COUNTERS, "default", number)
            return name


def summary_of(tx: Transaction, filed: GraphRecord) -> GraphSummary:
    heading = filed.heading
    words = tx.records.get(WORDS, _prefix(heading.id) + (filed.first_atom or ""))
    first_atom = words.content if words else FORGOTTEN if filed.first_atom else ""
    return GraphSummary(
        id=heading.id,
        title=title_of(heading, first_atom),
        project=heading.project,
        status=heading.status,
        atom_count=filed.atom_count,
        approval=filed.approval,
        awaits_approval=filed.awaits_approval,
        created_at=heading.created_at,
        updated_at=heading.updated_at,
    )
