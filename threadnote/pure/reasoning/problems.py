"""Why a change to a reasoning graph can be refused."""

from collections.abc import Sequence

from attrs import frozen

from threadnote.pure.outcome import Blame, Problem

_MOST_NAMED = 12


def _named(ids: Sequence[str], between: str = ", ") -> str:
    return between.join([*ids[:_MOST_NAMED], "…"] if len(ids) > _MOST_NAMED else ids)


@frozen
class GraphNotFound(Problem):
    code = "graph_not_found"
    blame = Blame.MISSING

    graph: str

    @property
    def message(self) -> str:
        return (
            f"There is no reasoning session {self.graph!r}. "
            "See those there are with list_sessions or `threadnote reason list`."
        )


@frozen
class GraphTaken(Problem):
    """The graph id is already in use. `project` is set if it belongs to another project."""

    code = "graph_taken"
    blame = Blame.CONFLICT

    graph: str
    project: str | None = None

    @property
    def message(self) -> str:
        how = f"belongs to the project {self.project}" if self.project else "already exists"
        return f"The reasoning session {self.graph!r} {how}. Choose another id."


@frozen
class AtomsNotFound(Problem):
    code = "atoms_not_found"
    blame = Blame.MISSING

    graph: str
    missing: tuple[str, ...]
    latest: tuple[str, ...]

    @property
    def message(self) -> str:
        there = f"Its latest are {_named(self.latest)}." if self.latest else "It is empty."
        return (
            f"The session {self.graph!r} has no atom {_named(self.missing)}. {there} "
            "Add what is missing first, or name the session that has it."
        )


@frozen
class GraphChanged(Problem):
    """The atoms that a request rests on are not those that its sender saw. Nothing was done."""

    code = "graph_changed"
    blame = Blame.CONFLICT

    graph: str

    @property
    def message(self) -> str:
        return f"The session {self.graph!r} has changed since you saw it. Look at it again."


@frozen
class Circular(Problem):
    code = "circular"
    blame = Blame.REQUEST

    path: tuple[str, ...]

    @property
    def message(self) -> str:
        return f"The dependencies would form a cycle: {_named(self.path, ' -> ')}. Drop one."
