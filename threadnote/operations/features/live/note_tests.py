"""Running the tests that notes cite, for `check --run`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from threadnote.effects.command import CommandProblem
from threadnote.effects.live.interpreter import PythonNotFound
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.doubt.citations import NO_REPOSITORY
from threadnote.operations.features.live.cited_runs import run_cited
from threadnote.operations.features.live.own_command import own_command, run_own
from threadnote.operations.repository.checkouts import Checkout, Checkouts
from threadnote.pure.code.citation import Citation, fault_of
from threadnote.pure.doubt.roles import role_of
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.live.problems import CommandNotAllowed
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Invalid, Outcome, Success, invalid

RunProblem: TypeAlias = Invalid | CommandNotAllowed | CommandProblem | PythonNotFound | StoreProblem


async def run_tests_of(
    checkouts: Checkouts, notes: Sequence[Note], python: Path | None
) -> Outcome[None, RunProblem]:
    """Run the cited tests that are in the caller's checkout. No other checkout's code may run."""
    if checkouts.here is None:
        return invalid("run", NO_REPOSITORY)
    tests = [
        each
        for note in notes
        for each in note.cites
        if each.kind == "test"
        and not fault_of(each)
        and await checkouts.of(each, note.project) is checkouts.here
    ]
    return await _run(checkouts.here, tests, python) if tests else Success(None)


@fallible
async def _run(
    ok: Ok[RunProblem], checkout: Checkout, citations: Sequence[Citation], python: Path | None
) -> None:
    """Run cited tests: by the project's own command, unless it has none or `python` is given."""
    env, root = checkout.env, checkout.repository.root
    if python is None and (stated := ok(await own_command(env, root))):
        if errors := ok(await run_own(env, root, stated)).errors:
            ok(invalid("run", errors[0]))
        return
    ids = dict.fromkeys(
        str(it).removeprefix("test:")
        for it in citations
        if role_of(it.path) == "prose" or it.path.endswith(".py")
    )
    ok(await run_cited(env, root, list(ids), python))
