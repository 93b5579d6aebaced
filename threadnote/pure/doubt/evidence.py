"""Combining a note's citation states and the findings against its anchors into one doubt."""

from collections.abc import Collection, Iterator, Sequence

from threadnote.pure.code.assessment import DOUBTFUL, Assessment, CodeChange, CodeEvidence
from threadnote.pure.code.baseline import Baseline
from threadnote.pure.code.citation import parse_citation
from threadnote.pure.code.outline import digest
from threadnote.pure.doubt.rules.table import RULES
from threadnote.pure.memory.summary import DOUBTED

_TEST_FAILS, _TEST_NOT_RUN = 0.95, 0.4
_SHORT_HASH = 7
_MOST_CHANGES = 5


def evidence_of(
    citations: Sequence[Assessment],
    baseline: Baseline | None,
    found: Sequence[CodeChange],
    states: Sequence[str],
    outlived: Collection[str] = (),
) -> CodeEvidence:
    """Combine the changes `found` against a baseline's anchors with a note's citation states.

    The doubt is that of the strongest sign, since the others usually describe the same change.
    `states` are strings that identify the code behind the signs, and change when that code does.
    `outlived` lists the files that are gone but whose claims are now supported elsewhere.
    """
    since = baseline.commit if baseline else None
    told = [(it, cited_first(_dated(it, since), it, citations)) for it in found]
    told += [(it, it.reason) for it in _citation_changes(citations, outlived)]
    told.sort(key=lambda each: -each[0].doubt)
    doubt = told[0][0].doubt if told else 0.0
    # Warn about a citation that could not be checked, although it raises little or no doubt.
    unsure = (it.detail for it in citations if it.state == "none" or _is_unrun(it))
    seen = [*states, *(it.cite for it in citations if it.state == "missing")]
    return CodeEvidence(
        doubt=doubt,
        warning=told[0][1] if doubt >= DOUBTED else next(unsure, None),
        citations=tuple(citations),
        changes=tuple(change for change, _ in told[:_MOST_CHANGES]),
        anchors=baseline.anchoring.described() if baseline else (),
        seen=digest("\0".join(seen).encode(errors="backslashreplace")),
    )


def _citation_changes(
    citations: Sequence[Assessment], outlived: Collection[str]
) -> Iterator[CodeChange]:
    """Yield a change for each citation that is in doubt.

    A citation claims only that its code exists, so an edit to that code is just a weak sign.
    """
    for each in (it for it in citations if it.state in DOUBTFUL):
        place = parse_citation(each.now or each.cite)
        is_gone = each.state == "missing" and not each.now and place.path not in outlived
        rule = "citation-gone" if is_gone else "support-changed"
        doubt = _TEST_FAILS if each.state == "refuted" else RULES[rule].doubt
        yield CodeChange(
            doubt=_TEST_NOT_RUN if _is_unrun(each) else doubt,
            reason=each.detail,
            path=place.path,
            diff=each.diff,
            is_test=place.kind == "test",
            rule=None if place.kind == "test" else rule,
        )


def _dated(change: CodeChange, baseline: str | None) -> str:
    """Return a change's reason, dated by the commit that made it or else by the baseline's."""
    if change.commit:
        return f"{change.reason} (since {change.commit})"
    if baseline:
        return f"{change.reason} (changed since {baseline[:_SHORT_HASH]})"
    return change.reason


def cited_first(sentence: str, change: CodeChange, citations: Sequence[Assessment]) -> str:
    """Start a sentence with the citation's own detail, if the change is in cited code."""
    for each in citations:
        places = (parse_citation(it).path for it in (each.cite, each.now) if it)
        if each.state in ("stale", "missing") and change.path in places and not _is_unrun(each):
            if each.state == "missing" and " is gone" in change.reason:
                return each.detail + sentence.removeprefix(change.reason)
            return f"{each.detail}: {sentence}"
    return sentence


def _is_unrun(citation: Assessment) -> bool:
    return citation.state == "stale" and citation.cite.startswith("test:")
