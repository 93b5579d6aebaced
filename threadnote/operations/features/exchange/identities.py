"""Matching each imported record to the same note from one import to the next."""

from attrs import define, evolve, field

from threadnote.operations.features.exchange.sources import Entry
from threadnote.operations.notes.receipts import Offer, key_of, text_key_of
from threadnote.pure.formats.agent_memory import ENTITY, joined_observations
from threadnote.pure.memory.draft import Draft, Vetted
from threadnote.pure.search.terms import packed_terms


def receipt_key(draft: Draft) -> str:
    """Return the key that identifies a record: its id, file, external id, topic or else text."""
    if draft.id or draft.fixed_uri:
        return key_of(draft.id or draft.fixed_uri)
    if draft.external_id:
        return external_key(draft.project, draft.external_id)
    if draft.topic and not draft.replace and draft.status in (None, "active"):
        return key_of("topic", draft.project, draft.kind or "durable", draft.topic)
    return key_of("text", draft.project, draft.topic, draft.status, draft.replace, draft.text)


def external_key(project: str | None, external_id: str) -> str:
    """Return the receipt key for an external id. A file's key is the same in every project."""
    return key_of(None if external_id.startswith("file:") else project, external_id)


def is_entity(entry: Entry) -> bool:
    return bool(entry.names) and (entry.vetted.draft.external_id or "").startswith(ENTITY)


def joined_entities(first: Entry, second: Entry) -> Entry:
    """One entry for an entity that was listed twice, with the observations of both."""
    one, other = first.vetted.draft, second.vetted.draft
    text = joined_observations(one.text, other.text)
    tags = tuple(dict.fromkeys((*(one.tags or ()), *(other.tags or ()))))
    redacted = (*first.vetted.redacted, *second.vetted.redacted)
    vetted = Vetted(evolve(one, text=text, tags=tags), redacted)
    return first._replace(vetted=vetted, terms=packed_terms(text))


@define
class Identities:
    """Makes the offers of one import, and keeps its rows from replacing each other.

    `places` maps the key of each source of entities to its file.
    """

    places: dict[str, str] = field(factory=dict)
    _first_on_topic: dict[tuple[object, ...], int] = field(factory=dict)

    def offer(self, entry: Entry, vetted: Vetted) -> Offer:
        """Build the offer for an entry. `vetted` is the entry's draft with its project set."""
        draft = vetted.draft
        if draft.topic and self._would_displace(draft):
            draft = evolve(draft, external_id=f"row:{key_of(draft.topic, draft.text)}")
            vetted = evolve(vetted, draft=draft)
        text_key = text_key_of(entry.vetted.draft) if entry.origin else ""
        place = entry.place and key_of(entry.place, draft.project)
        if place:
            self.places[place] = entry.file
        return Offer(receipt_key(draft), vetted, text_key, place)

    def _would_displace(self, draft: Draft) -> bool:
        if draft.id or draft.external_id or draft.fixed_uri or draft.replace:
            return False
        if draft.status not in (None, "active"):
            return False
        topic = (draft.project or None, draft.kind or "durable", draft.topic)
        return self._first_on_topic.setdefault(topic, hash(draft.text)) != hash(draft.text)
