"""Adding what has become of notes' quotes to the other evidence about their code."""

from collections.abc import Mapping, Sequence

from attrs import evolve

from threadnote.effects.store.service import Transaction
from threadnote.operations.doubt.baselines import BASELINES, put_baselines
from threadnote.operations.doubt.quotes import Traced, expect_texts, pin_quotes, trace_quotes
from threadnote.operations.notes.usage import write_if_free
from threadnote.operations.repository.checkouts import Checkout, Checkouts
from threadnote.pure.code.assessment import CodeEvidence
from threadnote.pure.code.baseline import Baseline
from threadnote.pure.doubt.lost_quotes import with_traces
from threadnote.pure.memory.note import Note


async def with_quotes(
    checkouts: Checkouts,
    notes: Sequence[Note],
    baselines: Mapping[str, Sequence[Baseline]],
    evidence: Mapping[str, CodeEvidence],
) -> dict[str, CodeEvidence]:
    """Add the state of each note's quotes to `evidence`, creating entries where needed."""
    found = dict(evidence)
    for note_id, traced in (await traces_of(checkouts, notes, baselines)).items():
        since = traced.baseline.commit if traced.baseline else None
        known = evidence.get(note_id) or CodeEvidence()
        found[note_id] = with_traces(known, traced.traces, since, traced.unexamined)
    return found


async def traces_of(
    checkouts: Checkouts, notes: Sequence[Note], baselines: Mapping[str, Sequence[Baseline]]
) -> dict[str, Traced]:
    """As `trace_quotes`, but first pick quotes for the baselines that were stored without any."""
    picked = await _picked_late(checkouts, notes, baselines)
    known = {key: [picked.get(it, it) for it in each] for key, each in baselines.items()}

    def store(tx: Transaction) -> None:
        changed = (key for key in known if known[key] != list(baselines[key]))
        for note in tx.notes.get_many(changed).values():
            stored = tx.records.get(BASELINES, note.id) or []
            put_baselines(tx, note, [picked.get(each, each) for each in stored])

    if picked:
        await write_if_free(checkouts.env, store)
    return await trace_quotes(checkouts, notes, known)


async def _picked_late(
    checkouts: Checkouts, notes: Sequence[Note], baselines: Mapping[str, Sequence[Baseline]]
) -> dict[Baseline, Baseline]:
    """Pick quotes, at its own commit, for each baseline without any. Maps old baselines to new."""
    waiting: list[tuple[Checkout, Note, Baseline]] = []
    for note in notes:
        for baseline in (each for each in baselines.get(note.id, ()) if each.lacks_quotes):
            if checkout := await checkouts.of(baseline.place, note.project):
                await expect_texts(checkout, [note.text])
                waiting.append((checkout, note, baseline))
    picked = {}
    for checkout, note, baseline in sorted(waiting, key=lambda each: each[2].commit or ""):
        quotes = await pin_quotes(checkout, note, baseline.commit)
        if not checkout.git.failures:
            # Drop the quotes from files that had uncommitted changes, since the commit has
            # different content.
            digests = {it.path: it.digest for it in baseline.anchoring.anchors if it.digest}
            held = (it for it in quotes or () if digests.get(it.path, it.digest) == it.digest)
            picked[baseline] = evolve(baseline, quotes=tuple(held))
    return picked
