"""copies: what else holds a note's words, and so would outlive its being forgotten."""

import json
from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np
from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.review.records import CANDIDATES, candidates_of, find_review
from threadnote.operations.fields import Ref
from threadnote.operations.notes.links import SUCCESSIONS
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.copies import Copy
from threadnote.pure.memory.journal import replay
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import NoteNotFound
from threadnote.pure.memory.summary import opening
from threadnote.pure.search.query import words_of
from threadnote.pure.search.segment import COUNT_BITS

# A word or two turns up in other notes by chance.
_FEWEST_WORDS = 3
_WORDS_SOUGHT = 24


@frozen
class FindCopies:
    ref: Ref


@frozen
class Copies:
    copies: tuple[Copy, ...]


@operation(FindCopies, "reads")
@fallible
async def copies(ok: Ok[NoteNotFound | StoreProblem], env: Env, request: FindCopies) -> Copies:
    """List the notes and records that hold a note's words too.

    $ threadnote forget tn_5f0c2a9be1d34c77 --with-copies
    """

    def look(tx: Transaction) -> Copies | None:
        note = tx.notes.find(request.ref)
        return Copies(tuple(copies_of(tx, note))) if note else None

    return ok(await env.store.read(look)) or ok.fail(NoteNotFound(request.ref))


def copies_of(tx: Transaction, note: Note) -> list[Copy]:
    """Those merged with it, those that have the whole of any of its texts, and its closeout."""
    texts = {text for text in _texts(tx, note) if text.count(" ") + 1 >= _FEWEST_WORDS}
    merged = [*_merged(tx, note.id, upward=True), *_merged(tx, note.id, upward=False)]
    quoting = tx.notes.get_many(_with_the_words_of(tx, texts)).values()
    others = tx.notes.get_many(merged) | {
        each.id: each
        for each in quoting
        if any(text in theirs for theirs in _texts(tx, each) for text in texts)
    }
    others.pop(note.id, None)
    found = [Copy("note", each.id, opening(each.title)) for each in others.values()]
    return found + list(_records(tx, [note.id, *others], texts))


def erase_proposals(tx: Transaction, ids: Sequence[str]) -> list[str]:
    return [each for each in ids if tx.records.delete(CANDIDATES, each)]


def _texts(tx: Transaction, note: Note) -> set[str]:
    return {_plain(version.text) for version in replay(tx.notes.journal(note.id))}


def _plain(text: str) -> str:
    return " ".join(text.split()).rstrip(".").casefold()


def _merged(tx: Transaction, note_id: str, *, upward: bool) -> set[str]:
    """The notes that one went into, or else those that went into it, at any remove."""
    found, edge = set[str](), {note_id}
    while edge:
        links = tx.records.about(SUCCESSIONS, edge).values()
        steps = {
            link.source if upward else link.target
            for link in links
            if (link.target if upward else link.source) in edge
            and any(entry.action == "merged" for entry in tx.notes.journal(link.target))
        }
        found, edge = found | steps, steps - found
    return found


def _with_the_words_of(tx: Transaction, texts: set[str]) -> set[str]:
    """The index has every version of every note, so only these need be read."""
    reader, ids = tx.index.reader(), set[str]()
    for text in texts:
        words = [
            it for chunk in text.split() if chunk.isalnum() for it in words_of(chunk[:100])[:1]
        ]
        postings = reader.postings([word.term for word in words[:_WORDS_SOUGHT]])
        # A stop word has no postings.
        if slots := [each >> COUNT_BITS for each in postings if len(each)]:
            ids |= {note_id for note_id, _ in reader.rows(reduce(np.intersect1d, slots).tolist())}
    return ids


def _records(tx: Transaction, ids: Sequence[str], texts: set[str]) -> Iterator[Copy]:
    """A record that is about one of the notes goes with it, and is left out."""
    own = tx.records.about(CANDIDATES, ids[:1])
    reviews = (find_review(tx, key) for key, it in own.items() if it.note_id == ids[0])
    siblings = {it.id for review in reviews if review for it in candidates_of(tx, review)}
    for key, candidate in tx.records.scan(CANDIDATES).items():
        said = _plain(
            f"{candidate.proposal.text} {candidate.origin.task} {candidate.origin.outcome}"
        )
        if key not in own and (key in siblings or any(text in said for text in texts)):
            yield Copy("proposal", key, opening(candidate.proposal.text))
    quoted = [json.dumps(text, ensure_ascii=False)[1:-1] for text in texts]
    for raw in tx.records.each_raw() if quoted else ():
        if raw.collection != CANDIDATES.name and set(ids).isdisjoint(raw.about):
            body = _plain(raw.body.replace("\\n", " "))
            if any(text in body for text in quoted):
                yield Copy("record", f"{raw.collection} {opening(raw.key, 80)}", "")
