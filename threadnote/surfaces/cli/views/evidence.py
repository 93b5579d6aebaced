"""The states of citations, for any view that shows them. It loads none of what assesses them."""

from collections.abc import Iterable, Iterator

from threadnote.pure.code.assessment import Assessment
from threadnote.pure.memory.note import EvidenceState
from threadnote.surfaces.cli.views import bad, diff_lines, dim, good, indented, plain, warning

_STYLES = {"stale": warning, "missing": bad, "refuted": bad, "none": dim}


def state_word(state: EvidenceState) -> str:
    return _STYLES.get(state, good)("unchecked" if state == "none" else state)


def evidence_lines(evidence: Iterable[Assessment]) -> Iterator[str]:
    for each in evidence:
        yield f"{state_word(each.state)}: {plain(each.detail or each.cite)}"
        if each.diff:
            yield from indented(diff_lines(each.diff.split("\n")))
