"""Taking a note's baseline, from the work tree or from the commit at which it was written."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from datetime import datetime
from functools import partial
from typing import NamedTuple

from attrs import evolve

from threadnote.effects.store.service import Transaction
from threadnote.effects.time import move_on_after
from threadnote.operations.doubt.baselines import (
    BASELINES,
    add_baseline,
    baselines_of,
    carried_baselines,
    put_baselines,
)
from threadnote.operations.doubt.quotes import expect_texts, pin_quotes
from threadnote.operations.notes.usage import write_if_free
from threadnote.operations.notes.versions import uncorrected_versions, written_at
from threadnote.operations.repository.checkouts import Checkout, Checkouts
from threadnote.operations.repository.views import tree_at
from threadnote.pure.code.baseline import Baseline, key_of
from threadnote.pure.doubt import rules
from threadnote.pure.doubt.anchors import (
    anchor_claims,
    claims_of,
    is_current,
    rebuild_anchors,
    unknown_in,
)
from threadnote.pure.memory.draft import Draft
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Success

_MANY = 50
# A command that only reads must not wait long for another process's write.
_PATIENCE_SECONDS = 1.0


class NewBaseline(NamedTuple):
    """A baseline that has no key yet, and the things that the text names but that do not exist."""

    baseline: Baseline
    unknown: tuple[str, ...] = ()

    def of(self, note: Note, follows: str | None = None) -> Baseline:
        cites = tuple(evolve(each, code=None) for each in note.cites)
        return evolve(self.baseline, key=key_of(note), cites=cites, follows=follows)


UNTIED = NewBaseline(Baseline(key=""))


async def take_baseline(
    checkout: Checkout, note: Note | Draft, commit: str | None = None
) -> NewBaseline | None:
    """Take a note's baseline at a commit or in the work tree. None if git cannot list files."""
    if (tree := await tree_at(checkout, commit or None)) is None:
        return None
    text = note.text
    # One search then serves both the anchors and the lines that are picked.
    rules.expect(claims_of(text), tree)
    pinned = await pin_quotes(checkout, note, commit)
    anchoring = await checkout.sources.work(partial(anchor_claims, text, tree))
    unknown = (
        () if commit else await checkout.sources.work(partial(unknown_in, text, anchoring, tree))
    )
    baseline = Baseline(
        key="",
        anchoring=anchoring,
        commit=commit or await checkout.git.head(),
        repository=checkout.marks[-1],
        checkout=checkout.mark,
        quotes=pinned,
    )
    # A file that git ignores is in no tree, but does exist.
    return NewBaseline(baseline, tuple(it for it in unknown if not checkout.has(it)))


async def brought_up_to_date(
    checkouts: Checkouts, notes: Sequence[Note], baselines: Mapping[str, Sequence[Baseline]]
) -> dict[str, list[Baseline]]:
    """Rebuild and store the anchors that an earlier release made, and return the baselines."""
    waiting: list[tuple[Checkout, Note, Baseline]] = []
    for note in notes:
        for baseline in baselines.get(note.id, ()):
            is_old = baseline.repository and not is_current(note.text, baseline.anchoring)
            if is_old and (checkout := await checkouts.of(baseline.place, note.project)):
                await _expect_claims(checkout, [note])
                waiting.append((checkout, note, baseline))
    renewed, final = {}, {}
    for checkout, note, old in sorted(waiting, key=lambda each: each[2].commit or ""):
        then = await tree_at(checkout, old.commit) if old.commit else None
        anchoring = await checkout.sources.work(
            partial(rebuild_anchors, note.text, old.anchoring, then)
        )
        renewed[old] = evolve(old, anchoring=anchoring)
        # Anchors rebuilt without their commit are used now, but stored only if the commit will
        # never be available.
        if not checkout.git.has_failed and (then or not await checkout.git.is_shallow()):
            final[old] = renewed[old]

    def store(tx: Transaction) -> None:
        for note in tx.notes.get_many({note.id for _, note, _ in waiting}).values():
            stored = tx.records.get(BASELINES, note.id) or []
            put_baselines(tx, note, [final.get(each, each) for each in stored])

    if final:
        await write_if_free(checkouts.env, store)
    return {key: [renewed.get(it, it) for it in each] for key, each in baselines.items()}


async def _expect_claims(checkout: Checkout, notes: Sequence[Note]) -> None:
    """Say what some notes' claims will search for, so that each file is searched once."""
    if tree := await tree_at(checkout):
        rules.expect((claim for note in notes for claim in claims_of(note.text)), tree)


async def anchor_notes(
    checkout: Checkout, notes: Sequence[Note], since: datetime | None = None
) -> dict[str, list[Baseline]]:
    """Give notes that have no baseline one, and store it if the store is free.

    Each note is tied to the commit that it cited, or to the one that was current when it was
    written. A note written at or after `since` is tied to the work tree.
    """
    env = checkout.env
    read = await env.store.read(lambda tx: [_origin(tx, note) for note in notes])
    if not isinstance(read, Success) or await tree_at(checkout) is None:
        return {}
    origins = dict(zip((note.id for note in notes), read.unwrap(), strict=True))
    found = {key: carried for key, (_, carried) in origins.items() if carried}
    notes = [note for note in notes if note.id not in found]
    commits = {
        note.id: "" if since and at >= since else await _commit_of(checkout, note, at)
        for note in notes
        for at in origins[note.id][:1]
    }
    await expect_texts(checkout, (note.text for note in notes if not note.quotes))
    await _expect_claims(checkout, notes)
    bar = env.console.progress("Anchoring", len(notes), "notes") if len(notes) > _MANY else None
    with bar or nullcontext() as progress:
        for note in sorted(notes, key=lambda note: commits[note.id] or ""):
            commit = commits[note.id]
            taken = None if commit is None else await take_baseline(checkout, note, commit)
            # A baseline taken while git was failing is incomplete, and would pass every later
            # check.
            if taken and not checkout.git.has_failed:
                found[note.id] = [taken.of(note)]
            if progress:
                progress.advance()
    if found:
        with move_on_after(env.time, _PATIENCE_SECONDS + len(found) / 100):
            await env.store.write(partial(_store, checkout, found))
    return found


def _origin(tx: Transaction, note: Note) -> tuple[datetime, list[Baseline]]:
    """Return when a note's content was first written, and any baselines from that time."""
    proof = note.cites, note.quotes
    earlier = [it for it in uncorrected_versions(tx, note) if (it.cites, it.quotes) == proof]
    carried = (carried_baselines(tx, each, note) for each in earlier)
    written = earlier[-1].updated_at if earlier else written_at(tx, note)
    return written, next(filter(None, carried), [])


async def _commit_of(checkout: Checkout, note: Note, written: datetime) -> str | None:
    cited = [(it.commit, it.path) for it in note.cites if it.commit and it.kind != "test"]
    if cited and (await checkout.git.has_each(cited[-1:]))[0]:
        return cited[-1][0]
    return await checkout.git.commit_at(written)


def _store(
    checkout: Checkout, found: Mapping[str, list[Baseline]], tx: Transaction
) -> Success[None]:
    notes = tx.notes.get_many(found)
    known = baselines_of(tx, notes.values())
    for note in notes.values():
        if note.id not in known and found[note.id][0].key == key_of(note):
            add_baseline(tx, note, found[note.id][0])
    checkout.register_in(tx)
    return Success(None)
