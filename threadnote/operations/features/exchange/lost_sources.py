"""Detecting imported files and entities that have since been moved or deleted."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from attrs import evolve

from threadnote.effects.env import Env
from threadnote.effects.files import FileMissing
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.exchange.identities import external_key
from threadnote.operations.notes.receipts import (
    RECEIPTS,
    Offer,
    receipts_by_text,
    withdraw,
)
from threadnote.operations.notes.write import revise
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.labels import alias_label
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Failure, Success


def _files_of(note: Note) -> list[str]:
    return [alias for alias in note.aliases if alias.startswith("file:")]


async def missing_files(env: Env, uris: Iterable[str]) -> set[str]:
    """Return the file URIs whose files do not exist. An inaccessible file is not missing."""
    paths = {uri: Path(unquote(urlsplit(uri).path, errors="surrogateescape")) for uri in uris}
    stats = zip(paths, await env.files.stat_many(paths.values()), strict=True)
    return {
        uri
        for uri, it in stats
        if isinstance(it, Failure) and isinstance(it.failure(), FileMissing)
    }


def files_with_text(tx: Transaction, text_keys: Iterable[str]) -> dict[str, tuple[str, str]]:
    """For each text that was imported before, the URI of its file and the key of its receipt."""
    twins = receipts_by_text(tx, text_keys)
    notes = tx.notes.get_many({receipt.note for _, receipt in twins.values()})
    return {
        text_key: (note.external_id, key)
        for text_key, (key, receipt) in twins.items()
        if (note := notes.get(receipt.note)) and note.external_id in _files_of(note)
        if note.external_id
    }


def follow_moves(
    env: Env, tx: Transaction, offers: Sequence[Offer], missing: Collection[str]
) -> None:
    """Treat a new document with the same text as a `missing` file as a move of that file."""
    if not missing:
        return
    new = [each for each in offers if each.text_key and each.vetted.draft.replace is None]
    twins = files_with_text(tx, [each.text_key for each in new])
    for offer in new:
        if (twin := twins.get(offer.text_key)) and twin[0] in missing:
            _move(env, tx, *twin, offer)


def _move(env: Env, tx: Transaction, old_uri: str, old_key: str, offer: Offer) -> None:
    """Give a moved file its old note and receipt, and leave the old path free for another file."""
    receipt, note = tx.records.get(RECEIPTS, old_key), tx.notes.find(old_uri)
    if receipt is None or note is None:
        return
    draft = offer.vetted.draft
    aliases = (*(each for each in note.aliases if each != old_uri), *(draft.aliases or ()))
    moved = evolve(note, external_id=draft.external_id, aliases=tuple(dict.fromkeys(aliases)))
    if isinstance(revise(env, tx, note, moved, "moved"), Success):
        tx.records.delete(RECEIPTS, old_key)
        tx.records.put(RECEIPTS, offer.key, receipt)


@fallible
async def expire_deleted(
    ok: Ok[StoreProblem],
    env: Env,
    paths: Sequence[Path],
    seen: Collection[str],
    emptied: Collection[str],
) -> int:
    """Expire the notes of the files under `paths` that are gone or `emptied`, and count them.

    `seen` are the ids of the notes that this import has met.
    """
    starts = [(await env.files.resolve(path)).value_or(path.absolute()).as_uri() for path in paths]

    def unseen(tx: Transaction) -> list[Note]:
        ids = {it for start in starts for it in tx.notes.ids_under(alias_label(f"{start}/"))}
        ids |= {note.id for uri in emptied if (note := tx.notes.find(uri))}
        notes = tx.notes.get_many(each for each in ids if each not in seen).values()
        return [note for note in notes if note.status != "expired"]

    notes = ok(await env.store.read(unseen))
    lost = {*emptied, *await missing_files(env, [it for note in notes for it in _files_of(note)])}
    gone = [note.id for note in notes if lost.issuperset(_files_of(note))]
    return ok(await env.store.write(lambda tx: _expire(env, tx, gone))) if gone else 0


def expire_entities(
    env: Env, tx: Transaction, places: Collection[str], seen: Collection[str]
) -> Success[int]:
    """Expire the entities that are gone from a memory server's file (its whole graph)."""
    known = [it for place in places for it in tx.records.newest(RECEIPTS, place).values()]
    return _expire(env, tx, [each.note for each in known if each.note not in seen])


def _expire(env: Env, tx: Transaction, ids: Sequence[str]) -> Success[int]:
    notes = tx.notes.get_many(ids).values()
    keys = (external_key(note.project, note.external_id or "") for note in notes)
    return Success(sum(withdraw(env, tx, key, note) for key, note in zip(keys, notes, strict=True)))
