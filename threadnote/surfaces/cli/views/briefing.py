"""Briefings in a terminal."""

from collections.abc import Iterator

from threadnote.pure.briefing.brief import Briefing, brief_lines
from threadnote.surfaces.cli.views import bold, plain, view, warning


@view.register
def _briefing(result: Briefing) -> Iterator[str]:
    for line in brief_lines(result):
        yield (warning if line.startswith("    !") else plain if line[:1] in " " else bold)(line)
    if result.text:
        yield from ("", plain(result.text))
