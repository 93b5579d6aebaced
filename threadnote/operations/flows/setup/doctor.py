"""doctor: find what is wrong with this installation, and say what to do."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Annotated, TypeAlias

from attrs import field, frozen

from threadnote.effects.command import CommandNotFound
from threadnote.effects.env import Env
from threadnote.effects.needs import HasCommand
from threadnote.operations.features.ai.checks import check_ai
from threadnote.operations.features.seeding.checks import check_manifest
from threadnote.operations.features.sharing.checks import check_teams
from threadnote.operations.features.viking.checks import check_openviking
from threadnote.operations.fields import Cwd, as_optional_path
from threadnote.operations.flows.hooks.control import check_switch
from threadnote.operations.flows.setup.agent_checks import check_agents
from threadnote.operations.flows.setup.store_checks import check_store
from threadnote.operations.operation import operation
from threadnote.operations.search.embeddings import check_embeddings
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success
from threadnote.pure.setup.reports import Check
from threadnote.pure.shape import Spec
from threadnote.version import __version__

Checker: TypeAlias = Callable[[Env], Awaitable[Sequence[Check]]]


async def _check_git(env: HasCommand) -> Sequence[Check]:
    ran = await env.command.run("git", "--version", timeout=10)
    if isinstance(ran, Failure):
        missing = isinstance(ran.failure(), CommandNotFound)
        advice = "Handoffs, and following renamed files, need it." if missing else None
        return [Check("git", "warning", ran.failure().message, advice)]
    return [Check("git", "ok", ran.unwrap().stdout.strip())]


# A checker changes nothing, and reports nothing for a feature that is not in use. Those that need
# the store run only if it can be read, so that doctor never creates one.
CHECKS_WITH_STORE: tuple[Checker, ...] = (
    check_embeddings,
    check_switch,
    check_teams,
    check_openviking,
)
CHECKS: tuple[Checker, ...] = (_check_git, check_manifest, check_agents, check_ai)


@frozen(kw_only=True)
class Doctor:
    strict: Annotated[bool, Spec("Count warnings as failures.")] = False
    quick: Annotated[bool, Spec("Leave out the store, whose checks read every note.")] = False
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Diagnosis:
    """What doctor found: each check, and whether all of them passed."""

    healthy: bool
    version: str
    home: Path
    checks: tuple[Check, ...]

    @property
    def ok(self) -> bool:
        return self.healthy


@operation(Doctor, "reads", local=True)
async def doctor(env: Env, request: Doctor) -> Outcome[Diagnosis, Invalid]:
    """Find what is wrong, and say what to do.

    It checks the store and the agents' settings, changes nothing, and exits 1 if a check fails.

    $ threadnote doctor --strict
    """
    store = () if request.quick else await check_store(env)
    readable = all(check.state == "ok" for check in store if check.name != "writing")
    checkers = (*CHECKS_WITH_STORE, *CHECKS) if store and readable else CHECKS
    checks = (*store, *[check for checker in checkers for check in await checker(env)])
    passing = ("ok",) if request.strict else ("ok", "warning")
    healthy = all(check.state in passing for check in checks)
    return Success(
        Diagnosis(healthy=healthy, version=__version__, home=env.settings.home, checks=checks)
    )
