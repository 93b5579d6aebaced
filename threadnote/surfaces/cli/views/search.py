"""Search results in a terminal."""

from collections.abc import Iterator
from shutil import get_terminal_size
from textwrap import wrap

from threadnote.operations.search.request import Recalled
from threadnote.pure.search.budget import repeats_title
from threadnote.pure.search.hits import Hit
from threadnote.surfaces.cli.views import (
    bad,
    bold,
    day,
    dim,
    facts,
    good,
    indented,
    plain,
    view,
    warning,
)

_LEVEL_STYLES = {"high": good, "medium": plain, "low": warning, "no_answer": bad}


@view.register
def _recalled(result: Recalled) -> Iterator[str]:
    yield from map(warning, result.warnings)
    if result.message:
        yield plain(result.message)
        return
    sure = result.confidence
    level = "No answer" if sure.level == "no_answer" else f"{sure.level.title()} confidence"
    yield f"{_LEVEL_STYLES[sure.level](level)} {dim(f'({sure.score:.2f}): {sure.reason}')}"
    for rank, hit in enumerate(result.results, start=1):
        first, *rest = _hit(hit)
        yield ""
        yield f"{rank:>2}. {first}"
        yield from indented(rest, by=4)


def _hit(hit: Hit) -> Iterator[str]:
    if not repeats_title(hit):
        yield bold(hit.title)
    width = max(min(get_terminal_size().columns, 100) - 4, 20)
    yield from wrap(plain(hit.excerpt), width, break_on_hyphens=False, break_long_words=False)
    yield from (warning(f"! {text}") for text in hit.warnings)
    yield facts(
        hit.id,
        hit.external_id,
        day(hit.date),
        hit.project or "global",
        hit.topic,
        hit.kind != "durable" and hit.kind,
        " ".join(f"#{tag}" for tag in hit.tags),
        hit.evidence_state != "none" and hit.evidence_state,
        f"score {hit.score:.2f}",
    )
