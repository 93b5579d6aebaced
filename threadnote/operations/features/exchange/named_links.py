"""The links that imported notes make to each other by name."""

from datetime import datetime

from attrs import define, field

from threadnote.effects.store.service import Transaction
from threadnote.operations.notes.links import add_link
from threadnote.pure.formats.agent_memory import Relation, link_key
from threadnote.pure.links.links import Link
from threadnote.pure.outcome import Success
from threadnote.pure.redaction import redact


@define
class NamedLinks:
    """They are made at the end, since a note may name one that comes after it."""

    relations: list[Relation] = field(factory=list)
    _ids: dict[str, str] = field(factory=dict)

    def name(self, note_id: str, names: tuple[str, ...]) -> None:
        """The first name is the note's own. The others count only where they are free."""
        self._ids[note_id] = self._ids[link_key(names[0])] = note_id
        for name in names[1:]:
            self._ids.setdefault(link_key(name), note_id)

    def ends(self, relation: Relation) -> tuple[str, str] | None:
        source, target = (self._ids.get(it) or self._ids.get(link_key(it)) for it in relation[:2])
        return (source, target) if source and target else None

    def store(self, tx: Transaction, now: datetime) -> Success[int]:
        """A wiki may link to a page that nobody has written yet: that stays text."""
        made = 0
        for relation in self.relations:
            if (ends := self.ends(relation)) and ends[0] != ends[1]:
                comment = relation.comment and redact(relation.comment)[0][:200]
                made += add_link(tx, Link(source=ends[0], target=ends[1], comment=comment, at=now))
        return Success(made)
