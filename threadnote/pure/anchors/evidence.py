"""From the states of a note's citations and the drift of its anchors, to one doubt."""

from collections.abc import Collection, Iterator, Sequence

from threadnote.pure.anchors.drift import doubt_of
from threadnote.pure.anchors.file import role_of
from threadnote.pure.anchors.sign import Drift
from threadnote.pure.code.assessment import DOUBTFUL, Assessment, CodeChange, CodeEvidence
from threadnote.pure.code.baseline import Baseline
from threadnote.pure.code.citation import parse_citation
from threadnote.pure.code.outline import digest
from threadnote.pure.code.snippets import diff_of
from threadnote.pure.memory.summary import DOUBTED

# For a citation that no anchor stands in for, all that is known is its state.
_BY_STATE = {"stale": 0.6, "missing": 0.9, "refuted": 0.95}
_TEST_NOT_RUN = 0.4
_SHORT_HASH = 7
_MOST_CHANGES = 5


def change_of(drift: Drift, commit: str | None, *, diff: bool) -> CodeChange:
    anchor = drift.anchor
    has_diff = diff and drift.now is not None
    return CodeChange(
        doubt=drift.doubt,
        reason=drift.reason,
        path=drift.path or anchor.path,
        line=drift.line or 1,
        commit=commit and commit[:_SHORT_HASH],
        before=drift.before,
        after=drift.after,
        diff=diff_of(anchor.code, drift.now or "", drift.line) if has_diff else None,
    )


def sentence_of(change: CodeChange, baseline: str | None) -> str:
    """The reason, and since when: the commit that made the change, or the last without it."""
    if change.commit:
        return f"{change.reason} (since {change.commit})"
    return (
        f"{change.reason} (changed since {baseline[:_SHORT_HASH]})" if baseline else change.reason
    )


def evidence_of(
    citations: Sequence[Assessment],
    covered: Collection[str],
    baseline: Baseline | None,
    drifted: Sequence[tuple[CodeChange, str | None]],
    digests: Sequence[str],
) -> CodeEvidence:
    """`drifted` pairs each change with its code now. `digests` are of stale citations' files."""
    since = baseline.commit if baseline else None
    told = [(it, _cited_first(sentence_of(it, since), it, citations)) for it, _ in drifted]
    told += [(it, it.reason) for it in _by_state(citations, covered)]
    told.sort(key=lambda each: -each[0].doubt)
    doubt = doubt_of(change.doubt for change, _ in told)
    # A value and the passage around it may tell of one change.
    reasons = [change.reason for change, _ in told]
    told = [each for at, each in enumerate(told) if reasons.index(reasons[at]) == at]
    # What could not be checked is worth a word, though it raises little or no doubt.
    unsure = (it.detail for it in citations if it.state == "none" or _is_unrun(it))
    seen = [*digests, *(now or it.reason for it, now in drifted)]
    seen += [it.cite for it in citations if it.state == "missing"]
    return CodeEvidence(
        doubt=doubt,
        warning=told[0][1] if doubt >= DOUBTED else next(unsure, None),
        citations=tuple(citations),
        changes=tuple(change for change, _ in told[:_MOST_CHANGES]),
        anchors=baseline.anchoring.described() if baseline else (),
        seen=digest("\0".join(seen).encode(errors="backslashreplace")),
    )


def _cited_first(sentence: str, change: CodeChange, citations: Sequence[Assessment]) -> str:
    """Where the change is in cited code, the sentence opens with which citation it is."""
    for each in citations:
        places = (parse_citation(it).path for it in (each.cite, each.now) if it)
        if each.state in ("stale", "missing") and change.path in places and not _is_unrun(each):
            repeats = each.state == "missing" and " is gone" in change.reason
            return each.detail + (
                sentence.removeprefix(change.reason) if repeats else f": {sentence}"
            )
    return sentence


def _by_state(citations: Sequence[Assessment], covered: Collection[str]) -> Iterator[CodeChange]:
    for each in citations:
        place = parse_citation(each.now or each.cite)
        # Settings are often moved to a file of another kind, and code that is gone is gone.
        is_gone = each.state == "missing" and not each.now and role_of(place.path) != "config"
        if each.state in DOUBTFUL and (is_gone or each.cite not in covered):
            doubt = _TEST_NOT_RUN if _is_unrun(each) else _BY_STATE[each.state]
            is_test = place.kind == "test"
            yield CodeChange(
                doubt=doubt, reason=each.detail, path=place.path, diff=each.diff, is_test=is_test
            )


def _is_unrun(citation: Assessment) -> bool:
    return citation.state == "stale" and citation.cite.startswith("test:")
