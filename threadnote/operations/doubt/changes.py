"""What the repository says of some notes now: their citations' states, and their anchors' drift."""

from collections.abc import Mapping, Sequence
from functools import partial

from attrs import evolve

from threadnote.operations.doubt.anchoring import anchor_notes
from threadnote.operations.doubt.evidence import assess_all
from threadnote.operations.doubt.quote_evidence import with_quotes
from threadnote.operations.repository.checkouts import Checkout, Checkouts
from threadnote.operations.repository.history import with_commits
from threadnote.operations.repository.trees import on_tree
from threadnote.pure.anchors.drift import doubt_of, drifts_of
from threadnote.pure.anchors.evidence import change_of, evidence_of
from threadnote.pure.anchors.sign import Drift
from threadnote.pure.code.assessment import DOUBTFUL, Assessment, CodeChange, CodeEvidence, overall
from threadnote.pure.code.baseline import Baseline
from threadnote.pure.code.citation import parse_citation
from threadnote.pure.doubt.source import Source
from threadnote.pure.memory.note import Note


async def weigh_code(
    checkouts: Checkouts,
    notes: Sequence[Note],
    baselines: Mapping[str, Sequence[Baseline]],
    *,
    unanchored: Sequence[Note] = (),
    diffs: bool = False,
) -> dict[str, CodeEvidence]:
    """By id, for the notes with citations or anchors. The `unanchored` are anchored first."""
    baselines = {**baselines, **await _anchored(checkouts, unanchored)}
    tied = [
        note
        for note in notes
        if note.cites or any(it.anchoring.anchors for it in baselines.get(note.id, ()))
    ]
    assessed = await assess_all(checkouts, [(it.cites, it.project) for it in tied], diffs=diffs)
    drifted = {it.id: await _least_drift(checkouts, it, baselines.get(it.id, ())) for it in tied}
    changes = await _changes(drifted, diffs)
    found = {}
    for note, citations in zip(tied, assessed, strict=True):
        checkout, baseline, _ = drifted[note.id]
        if overall(citations) in DOUBTFUL:
            citations = await _as_confirmed_before(checkouts, note, baselines, citations)
        covering = baselines[note.id][0].covered if checkout else ()
        digests = [await _digest(checkouts, note, it) for it in citations if it.state == "stale"]
        found[note.id] = evidence_of(citations, covering, baseline, changes[note.id], digests)
    return await with_quotes(checkouts, notes, baselines, found)


async def _anchored(checkouts: Checkouts, notes: Sequence[Note]) -> dict[str, list[Baseline]]:
    by_checkout: dict[Checkout | None, list[Note]] = {}
    for note in notes:
        place = await checkouts.of(note.cites[0], note.project) if note.cites else checkouts.here
        by_checkout.setdefault(place, []).append(note)
    found: dict[str, list[Baseline]] = {}
    for checkout, its_notes in by_checkout.items():
        found |= await anchor_notes(checkout, its_notes) if checkout else {}
    return found


async def _least_drift(
    checkouts: Checkouts, note: Note, baselines: Sequence[Baseline]
) -> tuple[Checkout | None, Baseline | None, list[Drift]]:
    """A note was true at each of its baselines, so it is judged by the nearest."""
    found = []
    for baseline in baselines:
        if not baseline.anchoring.anchors:
            return None, None, []
        if checkout := await checkouts.of(baseline.place, note.project):
            if (drifts := await _drifts(checkout, note.text, baseline)) is not None:
                found.append((checkout, baseline, drifts))
            if drifts == []:
                break
    nowhere: tuple[None, None, list[Drift]] = None, None, []
    return min(found, key=lambda it: doubt_of(each.doubt for each in it[2]), default=nowhere)


async def _drifts(checkout: Checkout, text: str, baseline: Baseline) -> list[Drift] | None:
    anchors = baseline.anchoring.anchors
    for anchor in anchors:
        source = await checkout.read(anchor.path) if anchor.digest else None
        is_same = isinstance(source, Source) and source.digest == anchor.digest
        if not is_same and not (anchor.kind == "path" and checkout.has(anchor.path)):
            work = partial(drifts_of, text, baseline.anchoring)
            return await on_tree(checkout, (it.path for it in anchors), work)
    return []


async def _changes(
    drifted: Mapping[str, tuple[Checkout | None, Baseline | None, list[Drift]]], diffs: bool
) -> dict[str, list[tuple[CodeChange, str | None]]]:
    """Each note's changes, with their code now. Git is asked once for each baseline's commit."""
    groups: dict[tuple[Checkout, str | None], list[Drift]] = {}
    for checkout, baseline, drifts in drifted.values():
        if checkout and baseline:
            groups.setdefault((checkout, baseline.commit), []).extend(drifts)
    commits: dict[int, str | None] = {}
    for (checkout, since), drifts in groups.items():
        commits |= zip(map(id, drifts), await with_commits(checkout, since, drifts), strict=True)
    return {
        note_id: [(change_of(it, commits[id(it)], diff=diffs), it.now) for it in drifts]
        for note_id, (_, _, drifts) in drifted.items()
    }


async def _as_confirmed_before(
    checkouts: Checkouts,
    note: Note,
    baselines: Mapping[str, Sequence[Baseline]],
    citations: list[Assessment],
) -> list[Assessment]:
    """Code that is as it was before a confirmation, as on another branch, is still fresh."""
    tests = [each for each in citations if each.cite.startswith("test:")]
    for baseline in baselines.get(note.id, ())[1:]:
        cites = [each for each in baseline.cites if each.kind != "test"]
        [earlier] = await assess_all(checkouts, [(cites, note.project)])
        if overall(earlier) == "fresh":
            return [*earlier, *tests]
    return citations


async def _digest(checkouts: Checkouts, note: Note, found: Assessment) -> str:
    """Of the file that a stale citation's code is in now."""
    cited = next((each for each in note.cites if str(each) == found.cite), None)
    if cited is None or cited.kind == "test":
        return ""
    checkout = await checkouts.of(cited, note.project)
    path = parse_citation(found.now).path if found.now else cited.path
    source = await checkout.read_cited(evolve(cited, path=path)) if checkout else None
    return source.digest if isinstance(source, Source) else ""
