"""Trust in a terminal."""

from collections.abc import Iterator

from threadnote.operations.doubt.feedback import Rated
from threadnote.surfaces.cli.views import dim, good, view

_RATINGS = {
    "useful": "Marked useful:",
    "dismiss": "Dismissed",
    "wrong": "Marked wrong:",
    "pin": "Pinned",
    "unpin": "Unpinned",
    "clear": "Cleared the feedback on",
}


@view.register
def _rated(result: Rated) -> Iterator[str]:
    done = good(_RATINGS[result.action]) if result.recorded else "Nothing to change for"
    yield f"{done} {result.id} {dim(result.title)}"
    if result.action == "wrong":
        yield f'Correct it with: threadnote remember "..." --replace {result.id}'
