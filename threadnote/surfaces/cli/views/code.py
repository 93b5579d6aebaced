"""Citations in a terminal."""

import json
from collections import Counter
from collections.abc import Iterator

from threadnote.operations.code.check import Checked, CheckedNote
from threadnote.operations.code.confirm import Confirmed
from threadnote.pure.code.assessment import DOUBTFUL
from threadnote.pure.memory.summary import opening
from threadnote.surfaces.cli.views import (
    bold,
    counted,
    dim,
    good,
    in_project,
    indented,
    view,
    warning,
)
from threadnote.surfaces.cli.views.evidence import evidence_lines, state_word

_ADVICE = (
    "Still true:  threadnote confirm ID",
    'Now wrong:   threadnote remember "..." --replace ID --cite PATH',
    "Obsolete:    threadnote archive ID",
)


@view.register
def _checked(result: Checked) -> Iterator[str]:
    if result.sarif is not None:
        yield json.dumps(result.sarif, indent=2)
        return
    place = in_project(result.project)
    if not result.memories:
        yield f"No notes with citations to check{place}."
        yield dim('Cite code with: threadnote remember "..." --cite src/app.py::main')
        return
    for note in result.memories:
        if note.evidence_state in (*DOUBTFUL, "none") or len(result.memories) == 1:
            yield from _note(note)
            yield ""
    counts = Counter(note.evidence_state for note in result.memories)
    tally = ", ".join(f"{count:,} {state_word(state)}" for state, count in counts.items())
    yield f"Checked {counted(len(result.memories), 'note')}{place}: {tally}."
    if result.doubtful:
        yield from indented(map(dim, _ADVICE))


def _note(note: CheckedNote) -> Iterator[str]:
    yield f"{note.id} {bold(opening(note.title, 76))}"
    yield from indented(evidence_lines(note.evidence))


@view.register
def _confirmed(result: Confirmed) -> Iterator[str]:
    yield f"{good('Confirmed') if result.changed else 'Nothing to confirm in'} {result.id}"
    yield from indented(evidence_lines(result.evidence))
    yield from indented(warning(f"no longer cites {cite}") for cite in result.dropped)
