"""Presents the set-up of a repository."""

from collections.abc import Iterator

from threadnote.effects.embedder import DEFAULT_MODEL, DEFAULT_MODEL_SIZE
from threadnote.operations.flows.setup.init import Initialised
from threadnote.surfaces.presenters import lines_of
from threadnote.surfaces.presenters.lines import NOT_APPLIED, bold, indented, plain, view, warning


@view.register
def _initialised(result: Initialised) -> Iterator[str]:
    yield bold("Agents")
    yield from indented(_agents(result))
    yield bold("What is known so far")
    yield from indented(_knowledge(result))
    yield bold("Recall by meaning")
    yield from indented(_meaning(result))
    yield bold("Instruction files")
    yield from indented(lines_of("lint", result.linted))
    if not result.applied:
        yield bold(NOT_APPLIED)


def _agents(result: Initialised) -> Iterator[str]:
    if result.agents is None:
        yield "None was found. Name one later: threadnote install claude --with-hooks --apply"
    elif result.applied or not result.agents.ok:
        yield from lines_of("setup", result.agents)
    else:
        changes = [each for each in result.agents.changes if each.action != "none"]
        yield from (f"Would {it.action} {plain(it.path)} ({it.what})" for it in changes)
        yield "For each line: threadnote install --with-hooks" if changes else "All are connected."


def _meaning(result: Initialised) -> Iterator[str]:
    model = f"a model of {DEFAULT_MODEL_SIZE} ({DEFAULT_MODEL}), which runs on this machine"
    if result.embeddings and result.embeddings.problem:
        yield warning(result.embeddings.problem)
    elif result.by_meaning == "on":
        yield "On."
    elif result.by_meaning == "planned":
        yield f"Would download {model}"
    else:
        yield "Off, so a question or a prompt finds a note only by the words that they share."
        yield f"It needs {model}: threadnote embeddings install"


def _knowledge(result: Initialised) -> Iterator[str]:
    if result.seeded is None:
        what = "docs and commit messages" if result.commits else "docs"
        yield f"Would seed the {what} of {plain(result.root)}"
        if result.agent_memory:
            yield f"Would import Claude Code's memory from {plain(result.agent_memory)}"
        return
    yield from lines_of("seeding", result.seeded)
    yield from lines_of("exchange", result.imported) if result.imported else ()
