"""Presents what a reader left unsettled, and what it cost."""

from collections import defaultdict
from collections.abc import Iterator

from threadnote.pure.ai.reading import Reading
from threadnote.surfaces.presenters.lines import counted, dim, one_line, tallied, warning

_MOST_NAMED = 3


def reading_lines(reading: Reading) -> Iterator[str]:
    """One line for each reason why cases are unsettled, then the totals."""
    by_detail = defaultdict(list)
    for each in reading.unsettled:
        by_detail[each.detail].append(each.id)
    for detail, ids in by_detail.items():
        which = ", ".join(ids) if len(ids) <= _MOST_NAMED else counted(len(ids), "case")
        yield warning(one_line(f"Not settled, {which}: {detail}"))
    verdicts = [it.verdict for it in reading.answers]
    counts = {it: verdicts.count(it) for it in ("true", "false")}
    if totals := tallied({**counts, "not settled": len(reading.unsettled)}):
        yield one_line(f"Read by {reading.reader}: {totals}.")
        yield dim(f"Cost: {counted(reading.cost.requests, 'request')}, {reading.cost}.")
