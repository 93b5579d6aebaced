"""Hypothesis strategies for what programs send to threadnote.

Names and words come mostly from small sets, because bugs live where two notes meet: on one topic,
in one project, or with one text.
"""

from collections.abc import Sequence
from typing import Any, get_args

from attrs import frozen
from hypothesis import strategies as st

from threadnote.pure.memory.note import Kind
from threadnote.pure.patch import Patch, path_of
from threadnote.pure.reasoning.graph import AtomType
from threadnote.pure.redaction import redact
from threadnote.pure.workflow.context import Context, propose
from threadnote.pure.workflow.graph import Graph

__all__ = ["atom_graphs", "json_values", "memories", "patches", "queries", "workflows"]

_WORDS = ("helm", "pnpm", "cache", "deploys", "getUserById", "src/cart.py", "C++", "Größe", "缓存")
# Some differ only in case or in what a URI drops; one is a path out of its folder.
_PROJECTS = ("shop", "Shop", "缓存")
_NAMES = ("deploys", "C++", "C#", "../x")
_OPERATORS = ('"', "AND", "NOT", "-", "*", "(", "%", "last week", "2026-01-01")

_words = st.sampled_from(_WORDS)
_names = st.sampled_from(_NAMES)
_any_text = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1).filter(
    lambda text: text.strip() and not redact(text)[1]
)


def memories() -> st.SearchStrategy[dict[str, Any]]:
    """Arguments that `remember` accepts and stores unredacted: `tn.remember(**memory)`."""
    text = _words | st.lists(_words, min_size=2, max_size=6).map(" ".join) | _any_text
    usual: dict[str, st.SearchStrategy[Any]] = {
        "project": st.sampled_from(_PROJECTS),
        "kind": st.sampled_from(get_args(Kind)),
        "tags": st.lists(_names, max_size=3, unique=True),
    }
    identities: list[dict[str, Any]] = [{}, {"topic": _names}, {"external_id": _names}]
    return st.one_of(
        [st.fixed_dictionaries({"text": text, **each}, optional=usual) for each in identities]
    )


def queries() -> st.SearchStrategy[str]:
    """Queries for `recall`: the words of `memories`, other engines' syntax, and any text."""
    mixed = st.lists(_words | st.sampled_from(_OPERATORS), min_size=1, max_size=5)
    return _words | mixed.map(" ".join) | _any_text


def json_values(keys: Sequence[str] = ("a", "b", "c.d", "")) -> st.SearchStrategy[Any]:
    """Small JSON values, rich in those that Python confuses, such as 1, 1.0 and True."""
    return st.recursive(
        st.none() | st.booleans() | st.integers(0, 2) | st.sampled_from([1.0, 0.5, "", "a", "$é"]),
        lambda inner: (
            st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(keys), inner, max_size=3)
        ),
        max_leaves=4,
    )


def patches(
    values: st.SearchStrategy[Any] | None = None, *, valid: bool = True
) -> st.SearchStrategy[Patch]:
    """Patches to a workflow's state, which apply in any order from an empty one.

    Without `valid`, any operation meets any path and value, so that many must be refused.
    """
    values = json_values() if values is None else values
    if valid:
        return _patches_under("data", values)
    keys = st.lists(st.sampled_from(["a", "b", "0", "c.d"]), min_size=1, max_size=3)
    operations = st.sampled_from(["set", "del", "inc", "push-uniq", "append"])
    return st.builds(Patch, operations, keys.map(lambda them: path_of("data", *them)), values)


def _patches_under(root: str, values: st.SearchStrategy[Any]) -> st.SearchStrategy[Patch]:
    def at(*paths: str) -> st.SearchStrategy[str]:
        return st.sampled_from([f"{root}.{path}" for path in paths])

    return st.one_of(
        st.builds(Patch, st.just("set"), at("v", r"m.a\.b"), values),
        st.builds(Patch, st.just("del"), at("v", "m", "n", "log")),
        st.builds(Patch, st.just("inc"), at("n"), st.integers(-2, 2) | st.just(0.1)),
        st.builds(Patch, st.sampled_from(["push-uniq", "append"]), at("log"), values),
    )


@st.composite
def atom_graphs(draw: st.DrawFn, *, max_size: int = 12, valid: bool = True) -> list[dict[str, Any]]:
    """The atoms of an argument, to send in order: `tn.reason_add(**atom, graph="g")`.

    An id that comes again edits its atom. Without `valid`, an atom may depend on a missing one
    or close a circle, and must then be refused.
    """
    ids: list[str] = []
    atoms: list[dict[str, Any]] = []
    for _ in range(draw(st.integers(1, max_size))):
        new = f"A{len(ids) + 1}"
        name = draw(st.just(new) | st.sampled_from([new, *ids]))
        if name == new:
            ids.append(new)
        grounds = ids[: ids.index(name)] if valid else [*ids, "missing"]
        some = st.lists(st.sampled_from(grounds), max_size=2, unique=True)
        dependencies = draw(some) if grounds else []
        kind = draw(st.sampled_from(get_args(AtomType)))
        atoms.append(
            {
                "id": name,
                "type": kind,
                "content": draw(_words),
                "dependencies": dependencies,
                "confidence": draw(st.floats(0, 1)),
                "verified": draw(st.booleans()),
                "refutes": kind == "verification" and bool(dependencies) and draw(st.booleans()),
            }
        )
    return atoms


# These are classes and not closures, so that a failing graph has a readable repr.
@frozen
class _Proposes:
    patches: tuple[Patch, ...]

    def __call__(self, ctx: Context) -> Context:
        return propose(ctx, *self.patches)


@frozen
class _Before:
    version: int

    def __call__(self, ctx: Context) -> bool:
        return ctx.version < self.version


def workflows() -> st.SearchStrategy[Graph]:
    """Graphs with loops, subgraphs and parallel branches, which run from no data to their end."""
    return _graphs(nested=True)


def _actions(root: str) -> st.SearchStrategy[_Proposes]:
    return st.lists(_patches_under(root, json_values()), max_size=3).map(tuple).map(_Proposes)


@st.composite
def _graphs(draw: st.DrawFn, *, nested: bool) -> Graph:
    graph = Graph("outer" if nested else "inner")
    names = [f"n{number}" for number in range(draw(st.integers(1, 4 if nested else 2)))]
    kinds = ["action", "parallel", "subgraph"] if nested else ["action", "parallel"]
    for place, name in enumerate(names):
        match draw(st.sampled_from(kinds)):
            case "action":
                graph = graph.node(name, draw(_actions("data")))
            case "parallel":
                # Each branch keeps to a place of its own, or two could conflict.
                branches = {side: draw(_actions(f"data.{side}")) for side in ("left", "right")}
                graph = graph.parallel(name, branches)
            case "subgraph":
                graph = graph.node(name, draw(_graphs(nested=False)))
        if nested and draw(st.booleans()):
            earlier = draw(st.sampled_from(names[: place + 1]))
            graph = graph.edge(name, earlier, when=_Before(draw(st.integers(1, 8))))
        if name != names[-1]:
            graph = graph.edge(name, names[place + 1])
    return graph
