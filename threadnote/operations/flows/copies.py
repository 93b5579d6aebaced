"""copies: find the notes and records that would still hold a note's text after `forget`."""

import json
from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np
from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features import in_use
from threadnote.operations.fields import Ref
from threadnote.operations.notes.merges import merged_from, merged_into, orphaned_by
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.copies import Copy, holds_any, wordings
from threadnote.pure.memory.journal import replay
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import NoteNotFound
from threadnote.pure.memory.summary import opening
from threadnote.pure.search.segment import COUNT_BITS
from threadnote.pure.search.terms import word_terms

# A word or two turns up in other notes by chance.
_FEWEST_WORDS = 3
_WORDS_SOUGHT = 24


@frozen
class FindCopies:
    ref: Ref


@frozen(kw_only=True)
class Copies:
    """What forgetting a note would touch.

    `copies` are erased only on request. `attached` describes what is always erased with the note.
    `restored` are the notes that become active again if the copies are erased too.
    """

    copies: tuple[Copy, ...]
    attached: tuple[str, ...] = ()
    restored: tuple[Copy, ...] = ()


@operation(FindCopies, "reads")
@fallible
async def copies(ok: Ok[NoteNotFound | StoreProblem], env: Env, request: FindCopies) -> Copies:
    """List the notes and records that hold a note's words too.

    $ threadnote forget tn_5f0c2a9be1d34c77 --with-copies
    """
    from threadnote.operations.features.attachments import attached_to

    def look(tx: Transaction) -> Copies | None:
        if (note := tx.notes.find(request.ref)) is None:
            return None
        found = copies_of(tx, note)
        orphans = orphaned_by(tx, [note.id, *(each.id for each in found if each.kind == "note")])
        return Copies(
            copies=tuple(found),
            attached=tuple(attached_to(tx, note)),
            restored=tuple(map(_as_copy, orphans)),
        )

    return ok(await env.store.read(look)) or ok.fail(NoteNotFound(request.ref))


def copies_of(tx: Transaction, note: Note) -> list[Copy]:
    """Find a note's copies: the notes merged with it, and anything that quotes it.

    To quote it is to contain the whole text of any version of the note or of its merge sources.
    """
    sources = tx.notes.get_many(merged_from(tx, note.id))
    texts = {
        wording
        for each in (note, *sources.values())
        for text in _texts(tx, each)
        for wording in wordings(text)
        if max(len(wording.split()), len(word_terms(wording))) >= _FEWEST_WORDS
    }
    quoting = {
        each.id: each
        for each in tx.notes.get_many(_with_the_words_of(tx, texts)).values()
        if any(holds_any(theirs, texts) for theirs in _texts(tx, each))
    }
    others = tx.notes.get_many(merged_into(tx, note.id)) | sources | quoting
    others.pop(note.id, None)
    return [
        *map(_as_copy, others.values()),
        *_proposals(tx, note, texts),
        *_records(tx, {note.id, *others}, texts),
    ]


def erase_proposals(tx: Transaction, ids: Sequence[str]) -> list[str]:
    """Erase the proposals that have any of these ids, and give their ids."""
    if not in_use.proposals(tx):
        return []
    from threadnote.operations.features.review.records import CANDIDATES

    return [each for each in ids if tx.records.delete(CANDIDATES, each)]


def _as_copy(note: Note) -> Copy:
    return Copy("note", note.id, opening(note.title))


def _texts(tx: Transaction, note: Note) -> set[str]:
    return {version.text for version in replay(tx.notes.journal(note.id))}


def _with_the_words_of(tx: Transaction, texts: set[str]) -> set[str]:
    """Use the search index to find the ids of the notes that may contain one of `texts`.

    The index covers every version of every note, so no other note needs to be read.
    """
    reader, ids = tx.index.reader(), set[str]()
    for text in texts:
        postings = reader.postings(word_terms(text)[:_WORDS_SOUGHT])
        if slots := [each >> COUNT_BITS for each in postings if len(each)]:
            ids |= {note_id for note_id, _ in reader.rows(reduce(np.intersect1d, slots).tolist())}
    return ids


def _proposals(tx: Transaction, note: Note, texts: set[str]) -> Iterator[Copy]:
    """Yield the proposals that duplicate or quote a note.

    The proposal that became the note is part of its history, and is left out.
    """
    if not in_use.proposals(tx):
        return
    from threadnote.operations.features.review.records import CANDIDATES

    for key, it in tx.records.scan(CANDIDATES).items():
        said = f"{it.proposal.text}\n{it.origin.task}\n{it.origin.outcome}"
        repeats = it.comparison == "duplicate" and it.target and it.target.id == note.id
        if it.note_id != note.id and (repeats or holds_any(said, texts)):
            yield Copy("proposal", key, opening(it.proposal.text))


def _records(tx: Transaction, note_ids: set[str], texts: set[str]) -> Iterator[Copy]:
    """Yield the other records that quote one of `texts`.

    A record filed under one of the notes is erased with that note, so it is left out.
    """
    quoted = [json.dumps(text, ensure_ascii=False)[1:-1] for text in texts]
    for raw in tx.records.each_raw() if quoted else ():
        is_apart = raw.collection != in_use.CANDIDATES_NAME and note_ids.isdisjoint(raw.about)
        if is_apart and holds_any(raw.body.replace("\\n", "\n"), quoted):
            yield Copy("record", f"{raw.collection} {opening(raw.key, 80)}", "")
