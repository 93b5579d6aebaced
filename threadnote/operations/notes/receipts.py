"""Import notes from a source, such as a file, without undoing people's later edits to them.

Each imported item leaves a receipt: which note it became, and checksums of its lines. When the item
is imported again, the note keeps what people changed, and gains what changed in the source. A
receipt outlives a forgotten note, so that the note stays forgotten. It therefore holds no text or
names.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import Literal, NamedTuple, TypeAlias

from attrs import evolve, fields, frozen

from threadnote.effects.needs import WritesNotes
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.operations.notes.write import (
    WriteProblem,
    WriteResult,
    identified,
    revise,
    write_drafts,
)
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory import revision
from threadnote.pure.memory.draft import Draft, Vetted
from threadnote.pure.memory.journal import replay
from threadnote.pure.memory.merging import Merged, line_checksums, merge_text, without_lines
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Failure, Outcome, Success

# A note's other fields follow from these, or only say where it came from.
_EDITABLE = tuple(
    each.name
    for each in fields(Note)
    if each.name not in ("id", "uri", "version", "created_at", "updated_at")
    and each.name not in ("aliases", "external_id")
)


@frozen
class Receipt:
    """A record of an item's last import: checksums of its `lines`, and the note's `version` then.

    `kept` names the fields in which that version had people's changes. `forgotten` holds checksums
    of the lines that must never be imported again. `place` identifies the source, where several may
    add to one note.
    """

    note: str
    lines: str
    version: int = 1
    kept: tuple[str, ...] = ()
    forgotten: str = ""
    place: str = ""


RECEIPTS = Collection("local.receipts", Receipt)
# Maps the hash of a document's text to its receipt's key, to recognise a document after a move.
_BY_TEXT = Collection("local.receipts.by_text", str)


class Offer(NamedTuple):
    """A draft from a source, under a `key` that is the same each time that it is offered.

    A document, which can be moved or renamed, has a `text_key` too.
    """

    key: str
    vetted: Vetted
    text_key: str = ""
    place: str = ""


ImportStatus: TypeAlias = Literal["taken", "kept", "clashed", "forgotten"]


class Accepted(NamedTuple):
    """The result of an offer. `written` is None if the note was forgotten and stays forgotten."""

    written: WriteResult | None
    standing: ImportStatus = "taken"


Result: TypeAlias = Outcome[Accepted, WriteProblem]


def key_of(*names: str | None) -> str:
    """Hash some names into a key that does not reveal them."""
    joined = "\0".join([name or "" for name in names])
    return blake2b(joined.encode(errors="replace"), digest_size=8).hexdigest()


def text_key_of(draft: Draft) -> str:
    """A key of a document's text that leaves out its heading, which a rename changes."""
    first, _, rest = draft.text.partition("\n")
    return key_of(draft.project, rest.strip() if first.startswith("#") and rest else draft.text)


def clash_message(note: Note) -> str:
    return f"changed in the lines that were corrected in {note.id}, which keeps its own"


def receipts_by_text(tx: Transaction, text_keys: Iterable[str]) -> dict[str, tuple[str, Receipt]]:
    """For each text that was taken before, its receipt and that receipt's key."""
    keys = tx.records.get_many(_BY_TEXT, text_keys)
    found = tx.records.get_many(RECEIPTS, keys.values())
    return {text_key: (key, found[key]) for text_key, key in keys.items() if key in found}


def accept(
    env: WritesNotes,
    tx: Transaction,
    offers: Sequence[Offer],
    source: str | None = None,
    *,
    overwrite: bool = False,
) -> list[Result]:
    """Write offers in order, merging those whose notes people have changed, unless `overwrite`."""
    offers = _numbered(offers)
    receipts = {} if overwrite else _receipts_for(tx, offers)
    notes = tx.notes.get_many({each.note for each in receipts.values()})
    results: list[Result] = []
    waiting: list[Offer] = []
    issued: dict[str, Receipt] = {}

    def write_waiting() -> None:
        written = write_drafts(env, tx, [each.vetted for each in waiting], source)
        for offer, outcome in zip(waiting, written, strict=True):
            if isinstance(outcome, Failure):
                results.append(outcome)
                continue
            note = outcome.unwrap().note
            notes.pop(note.id, None)
            issued[offer.key] = _receipt(offer, note)
            results.append(Success(Accepted(outcome.unwrap())))
        waiting.clear()

    for offer in offers:
        receipt = receipts.get(offer.key)
        if receipt is None:
            waiting.append(offer)
            continue
        if waiting:
            write_waiting()
        note = notes.pop(receipt.note, None) or tx.notes.get(receipt.note)
        if note and _is_settled(offer, receipt, note):
            results.append(Success(Accepted(WriteResult(note, "duplicate", changed=False))))
            continue
        again = _reimport(env, tx, offer, receipt, note, source)
        if isinstance(again, Failure):
            results.append(again)
            continue
        accepted, renewed = again.unwrap()
        results.append(Success(accepted))
        if renewed != receipt or offer.text_key:
            issued[offer.key] = renewed
    write_waiting()
    tx.records.put_many(RECEIPTS, issued, scope_of=lambda receipt: receipt.place or None)
    documents = (each for each in offers if each.text_key and each.key in issued)
    tx.records.put_many(_BY_TEXT, {each.text_key: each.key for each in documents})
    return results


def withdraw(env: WritesNotes, tx: Transaction, key: str, note: Note) -> bool:
    """Expire a note whose source is gone, unless people have reworded it or set its status."""
    receipt = tx.records.get(RECEIPTS, key)
    edited = _edited(tx, note, receipt) if receipt and receipt.note == note.id else ()
    if note.status == "expired" or "text" in edited or "status" in edited:
        return False
    gone = revise(env, tx, note, evolve(note, status="expired"), "dropped").value_or(note)
    known = receipt or Receipt(note.id, " ".join(line_checksums(note.text)))
    tx.records.put(RECEIPTS, key, evolve(known, version=gone.version, kept=edited))
    return gone is not note


def _is_settled(offer: Offer, receipt: Receipt, note: Note) -> bool:
    """Whether both the note and its source are unchanged, the usual case, which needs no merge."""
    draft = offer.vetted.draft
    is_untouched = note.version == receipt.version and not receipt.kept
    is_same = is_untouched and offer.place == receipt.place and draft.text == note.text
    return is_same and not receipt.forgotten and _as_offered(note, draft) == note


def _numbered(offers: Sequence[Offer]) -> Sequence[Offer]:
    """Give offers that repeat a key distinct keys, so that each has its own receipt."""
    if len({each.key for each in offers}) == len(offers):
        return offers
    seen: Counter[str] = Counter()
    numbered = []
    for offer in offers:
        count = seen[offer.key]
        seen[offer.key] += 1
        numbered.append(offer._replace(key=key_of(offer.key, str(count))) if count else offer)
    return numbered


def _receipts_for(tx: Transaction, offers: Sequence[Offer]) -> dict[str, Receipt]:
    """Find each offer's receipt, by key.

    If none is stored, derive one from the note's journal, or use the receipt of a forgotten
    document that has the same text and so has moved.
    """
    receipts = tx.records.get_many(RECEIPTS, [each.key for each in offers])
    unknown = [each for each in offers if each.key not in receipts]
    twins = receipts_by_text(tx, [each.text_key for each in unknown if each.text_key])
    external_ids = {name for each in unknown if (name := each.vetted.draft.external_id)}
    in_use = {name for _, name in tx.notes.external_ids_among(external_ids)}
    for offer in unknown:
        draft = offer.vetted.draft
        named = draft.replace or draft.id or draft.fixed_uri or draft.external_id in in_use
        if named and (note := identified(tx, draft)):
            if receipt := _from_history(tx, note, draft):
                receipts[offer.key] = receipt
        elif (twin := twins.get(offer.text_key)) and not tx.notes.get(twin[1].note):
            receipts[offer.key] = evolve(twin[1], forgotten=f"{twin[1].forgotten} {_marks(offer)}")
    return receipts


def _from_history(tx: Transaction, note: Note, draft: Draft) -> Receipt | None:
    """Derive a missing receipt from the journal, if the draft has an earlier version's text."""
    if note.version == 1:
        return None
    if (journal := tx.notes.journal(note.id))[-1].action == "dropped":
        return None
    alike = [past for past in replay(journal) if past.text == draft.text]
    same = [past for past in alike if revision.replaced(past, draft) == past]
    if not alike or (base := (same or alike)[-1]).version == note.version:
        return None
    return Receipt(note.id, " ".join(line_checksums(base.text)), base.version)


@fallible
def _reimport(
    ok: Ok[WriteProblem],
    env: WritesNotes,
    tx: Transaction,
    offer: Offer,
    receipt: Receipt,
    note: Note | None,
    source: str | None,
) -> tuple[Accepted, Receipt]:
    draft = offer.vetted.draft
    forgotten = {*receipt.forgotten.split(), *(() if note else receipt.lines.split())}
    if forgotten:
        draft = evolve(draft, text=without_lines(draft.text, forgotten))
    marks = " ".join(sorted(forgotten))
    # A heading alone says nothing new.
    if forgotten and all(line.startswith("#") for line in filter(None, draft.text.split("\n"))):
        return Accepted(None, "forgotten"), evolve(receipt, forgotten=marks)
    offer = offer._replace(vetted=evolve(offer.vetted, draft=draft)) if forgotten else offer
    if note is None:
        written = ok(write_drafts(env, tx, [offer.vetted], source)[0])
        return Accepted(written), _receipt(offer, written.note, forgotten=marks)
    # An export that has the note's latest date was made after every change to it.
    edited = () if draft.id and draft.updated_at == note.updated_at else _edited(tx, note, receipt)
    merged = _merged(note, offer, receipt, is_reworded="text" in edited)
    wanted, kept = _with_edits(note, draft, merged.text, edited)
    at = draft.updated_at or draft.created_at
    at = at if at and at > note.updated_at else None
    after = ok(revise(env, tx, note, wanted, "replaced", at))
    changed = after is not note
    written = WriteResult(after, "replaced" if changed else "duplicate", changed, before=note)
    standing: ImportStatus = "clashed" if merged.clashed else "kept" if kept else "taken"
    return Accepted(written, standing), _receipt(offer, after, kept, marks)


def _with_edits(
    note: Note, draft: Draft, text: str, edited: Sequence[str]
) -> tuple[Note, tuple[str, ...]]:
    """Combine the merged text, the source's fields and the note's own `edited` fields.

    Also returns the names of the fields in which the result differs from the source.
    """
    is_merged = text != draft.text
    theirs = _as_offered(note, evolve(draft, text=text) if is_merged else draft)
    # An approval applies only to the text that was approved.
    ours = note if text == note.text or not edited else revision.unendorsed(note)
    if text != note.text and not is_merged:
        edited = [name for name in edited if name not in ("authority", "trust")]
    kept = {name: getattr(ours, name) for name in edited if name != "text"}
    kept = {name: value for name, value in kept.items() if value != getattr(theirs, name)}
    differing = sorted([*kept, "text"] if is_merged else kept)
    return evolve(theirs, **kept) if kept else theirs, tuple(differing)


def _merged(note: Note, offer: Offer, receipt: Receipt, *, is_reworded: bool) -> Merged:
    text, base = offer.vetted.draft.text, receipt.lines.split()
    if offer.place != receipt.place:
        # A different source never had some of the base lines, so their absence is not a deletion.
        offered = set(line_checksums(text))
        return merge_text([each for each in base if each in offered], note.text, text)
    return merge_text(base, note.text, text) if is_reworded else Merged(text)


def _as_offered(note: Note, draft: Draft) -> Note:
    """Apply the source's draft to a note, ignoring local edits. An expired note is reactivated."""
    is_named = draft.id or draft.external_id or draft.fixed_uri or draft.replace
    if not is_named and draft.text == note.text:
        return revision.repeated(note, draft)
    theirs = revision.replaced(note, draft)
    if note.status == "expired" and draft.status is None:
        return evolve(theirs, status="active")
    return theirs


def _edited(tx: Transaction, note: Note, receipt: Receipt) -> tuple[str, ...]:
    """The fields that were changed by something other than this source."""
    then = None if note.version == receipt.version else tx.notes.at(note.id, receipt.version)
    if then is None:
        return receipt.kept
    changed = (name for name in _EDITABLE if getattr(note, name) != getattr(then, name))
    return tuple(sorted({*receipt.kept, *changed}))


def _marks(offer: Offer) -> str:
    return " ".join(line_checksums(offer.vetted.draft.text))


def _receipt(offer: Offer, note: Note, kept: tuple[str, ...] = (), forgotten: str = "") -> Receipt:
    return Receipt(note.id, _marks(offer), note.version, kept, forgotten, offer.place)
