"""Doubted notes, gathered by the change behind them."""

from collections.abc import Iterable, Sequence

from attrs import frozen

from threadnote.operations.doubt.checked import CheckedNote
from threadnote.surfaces.web.wording import needs_a_run


@frozen
class Group:
    cause: str
    notes: Sequence[CheckedNote]

    @property
    def can_confirm(self) -> bool:
        """A test must be run, and dropping a citation is decided note by note."""
        states = {each.state for note in self.notes for each in note.evidence}
        return "missing" not in states and not any(map(needs_a_run, self.notes))


def by_cause(notes: Iterable[CheckedNote]) -> list[Group]:
    """In the order of each group's most doubted note."""
    groups: dict[str, list[CheckedNote]] = {}
    for note in notes:
        groups.setdefault(_cause(note), []).append(note)
    return [Group(*each) for each in groups.items()]


def _cause(note: CheckedNote) -> str:
    if not note.changes:
        return "Other doubts"
    change = note.changes[0]
    if change.is_test:
        return f"Tests in `{change.path}`"
    return f"Since the commit `{change.commit}`" if change.commit else f"Changes to `{change.path}`"
