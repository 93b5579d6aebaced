"""Presents the notes that come up on cue, and what the hooks have said."""

from collections.abc import Iterator

from threadnote.operations.flows.cued import CuedNotes
from threadnote.operations.flows.hooks.control import HooksLog, HooksSwitched
from threadnote.operations.flows.hooks.sessions import HookLogEntry
from threadnote.pure.memory.summary import origin_prefix
from threadnote.surfaces.presenters.lines import (
    Line,
    bold,
    counted,
    dim,
    good,
    in_project,
    indented,
    plain,
    view,
    warning,
    warning_lines,
)


@view.register
def _cued(result: CuedNotes) -> Iterator[Line]:
    if not result.results:
        yield f"No note comes up for this{in_project(result.project)}."
    for note in result.results:
        yield f"{bold(note.cue)} {dim(note.id)}"
        yield from indented([plain(origin_prefix(note) + note.excerpt)])
        yield from warning_lines(note.warnings)


@view.register
def _switched(result: HooksSwitched) -> Iterator[str]:
    state = "on" if result.on else "off"
    what = "The request at the end of a turn is" if result.asking else "Hooks are"
    yield f"{good(f'{what} {state}')}{in_project(result.project)}"


@view.register
def _log(result: HooksLog) -> Iterator[str]:
    if not result.on:
        yield warning("Hooks are off in this project; `threadnote hooks on` brings them back.")
    if result.session is None:
        yield f"The hooks have said nothing yet{in_project(result.project)}."
        return
    times, size = counted(len(result.said), "answer"), counted(result.characters, "character")
    yield bold(f"Session {result.session}: {times}, {size}")
    for said in result.said:
        yield from ("", *_said(said))
    if result.others:
        yield from ("", dim(f"Other sessions: {', '.join(result.others)}"))


def _said(said: HookLogEntry) -> Iterator[str]:
    to = f", to the subagent {said.agent}" if said.agent else ""
    yield bold(f"{said.at.astimezone():%d %b %H:%M:%S} {said.moment} ({said.client}{to})")
    yield from indented([plain(said.text)])
    yield from (dim(f"  why {note_id}: {reason}") for note_id, reason in said.reasons.items())
