"""What the repository says of some notes now: their citations, anchors and quotes."""

from collections.abc import Mapping, Sequence

from attrs import evolve

from threadnote.operations.doubt.anchoring import anchor_notes, brought_up_to_date
from threadnote.operations.doubt.evidence import assess_all
from threadnote.operations.doubt.quote_evidence import with_quotes
from threadnote.operations.doubt.signs import changes_of, examine
from threadnote.operations.repository.checkouts import Checkout, Checkouts
from threadnote.pure.code.assessment import DOUBTFUL, Assessment, CodeEvidence, overall
from threadnote.pure.code.baseline import Baseline
from threadnote.pure.code.citation import parse_citation
from threadnote.pure.doubt.anchors import claims_of
from threadnote.pure.doubt.evidence import evidence_of
from threadnote.pure.doubt.source import Source
from threadnote.pure.memory.note import Note

_GIT_FAILED = "git could not show the code that it was written about"
_SHALLOW = "it is older than this shallow clone. `git fetch --unshallow` gives the rest"


async def weigh_code(
    checkouts: Checkouts,
    notes: Sequence[Note],
    baselines: Mapping[str, Sequence[Baseline]],
    *,
    unanchored: Sequence[Note] = (),
    diffs: bool = False,
) -> dict[str, CodeEvidence]:
    """Gather the code evidence for notes that have citations, anchors or quotes, by id.

    The `unanchored` notes are anchored first.
    """
    anchored, unanchorable = await _anchored(checkouts, unanchored)
    baselines = {**baselines, **anchored}
    baselines = await brought_up_to_date(checkouts, notes, baselines)
    tied = [
        note
        for note in notes
        if note.cites or any(it.anchoring.anchors for it in baselines.get(note.id, ()))
    ]
    assessed = await assess_all(checkouts, [(it.cites, it.project) for it in tied], diffs=diffs)
    examined = await examine(checkouts, tied, baselines)
    changes = await changes_of(examined, diffs)
    found = {}
    for note, citations in zip(tied, assessed, strict=True):
        _, baseline, signs, unexamined = examined[note.id]
        if overall(citations) in DOUBTFUL:
            citations = await _as_confirmed_before(checkouts, note, baselines, citations)
        states = [await _digest(checkouts, note, it) for it in citations if it.state == "stale"]
        states += (f"{it.finding.rule} {it.anchor.claim} {it.now}" for it in signs)
        evidence = evidence_of(
            citations, baseline, changes[note.id], states, examined[note.id].outlived
        )
        found[note.id] = evidence._replace(unexamined=unexamined)
    for note_id, why in unanchorable.items():
        found[note_id] = found.get(note_id, CodeEvidence())._replace(unexamined=why)
    return await with_quotes(checkouts, notes, baselines, found)


async def _anchored(
    checkouts: Checkouts, notes: Sequence[Note]
) -> tuple[dict[str, list[Baseline]], dict[str, str]]:
    """Anchor notes. Returns their baselines, and the reasons for any failures, both by note id."""
    by_checkout: dict[Checkout, list[Note]] = {}
    for note in notes:
        place = await checkouts.of(note.cites[0], note.project) if note.cites else checkouts.here
        if place:
            by_checkout.setdefault(place, []).append(note)
    found: dict[str, list[Baseline]] = {}
    unexamined: dict[str, str] = {}
    for checkout, its_notes in by_checkout.items():
        found |= await anchor_notes(checkout, its_notes)
        # These are treated as advice and not reported: a note with no firm claim, and one from
        # before the first commit.
        left = [it for it in its_notes if it.id not in found and _names_code(it)]
        if left and (checkout.git.has_failed or await checkout.git.is_shallow()):
            why = _GIT_FAILED if checkout.git.has_failed else _SHALLOW
            unexamined |= {note.id: why for note in left}
    return found, unexamined


def _names_code(note: Note) -> bool:
    return any(claim.firm for claim in claims_of(note.text))


async def _as_confirmed_before(
    checkouts: Checkouts,
    note: Note,
    baselines: Mapping[str, Sequence[Baseline]],
    citations: list[Assessment],
) -> list[Assessment]:
    """Reassess citations against earlier baselines, and use those if they are fresh.

    Code that is as it was before a confirmation, as on another branch, still counts as fresh.
    """
    tests = [each for each in citations if each.cite.startswith("test:")]
    for baseline in baselines.get(note.id, ())[1:]:
        cites = [each for each in baseline.cites if each.kind != "test"]
        [earlier] = await assess_all(checkouts, [(cites, note.project)])
        if overall(earlier) == "fresh":
            return [*earlier, *tests]
    return citations


async def _digest(checkouts: Checkouts, note: Note, found: Assessment) -> str:
    """Return the digest of the file that now holds a stale citation's code."""
    cited = next((each for each in note.cites if str(each) == found.cite), None)
    if cited is None or cited.kind == "test":
        return ""
    checkout = await checkouts.of(cited, note.project)
    path = parse_citation(found.now).path if found.now else cited.path
    source = await checkout.read_cited(evolve(cited, path=path)) if checkout else None
    return source.digest if isinstance(source, Source) else ""
