"""Presents feedback on a note, without loading the code that `check` needs."""

from collections.abc import Iterator

from threadnote.operations.doubt.feedback import Rated
from threadnote.surfaces.presenters.lines import Line, Wording, dim, good, view

_RATINGS = {
    "useful": "Marked useful:",
    "dismiss": "Dismissed",
    "wrong": "Marked wrong:",
    "pin": "Pinned",
    "unpin": "Unpinned",
    "clear": "Cleared the feedback on",
}


@view.register
def _rated(result: Rated) -> Iterator[Line]:
    done = good(_RATINGS[result.action]) if result.recorded else "Nothing to change for"
    yield f"{done} {result.id} {dim(result.title)}"
    if result.action == "wrong":
        yield Wording(
            terminal=f'Correct it with: threadnote remember "..." --replace {result.id}',
            agent="If you know what is right, send it to remember_context with replaceUri.",
        )
