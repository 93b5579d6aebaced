"""hooks off, on and log: silence the hooks in one project, and see what they said."""

from collections.abc import Sequence
from typing import Annotated

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.fields import Cwd, Project, as_optional_path
from threadnote.operations.flows.hooks.sessions import (
    LOG,
    SWITCHED_OFF,
    HookLogEntry,
    are_off,
    log_of,
)
from threadnote.operations.flows.hooks.turn_end import ASKING_OFF
from threadnote.operations.operation import operation
from threadnote.operations.project_names import claim_project, project_of
from threadnote.pure.memory import limits
from threadnote.pure.outcome import Invalid, Outcome, Success, flattened, invalid
from threadnote.pure.setup.reports import Check
from threadnote.pure.shape import Spec

_OTHER_SESSIONS = 5


@frozen(kw_only=True)
class SwitchHooks:
    asking: Annotated[
        bool, Spec("Only the request at the end of a turn, and in every project.")
    ] = False
    project: Project = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class HooksSwitched:
    project: str | None
    on: bool
    asking: bool = False


@operation(SwitchHooks, "writes", local=True)
async def hooks_off(
    env: Env, request: SwitchHooks
) -> Outcome[HooksSwitched, Invalid | StoreProblem]:
    """Stop the hooks in this project: they say nothing, and keep nothing.

    Other projects, and the agent's tools, go on as before.

    $ threadnote hooks off
    $ threadnote hooks off --asking
    """
    return await _switch(env, request, on=False)


@operation(SwitchHooks, "writes", local=True)
async def hooks_on(
    env: Env, request: SwitchHooks
) -> Outcome[HooksSwitched, Invalid | StoreProblem]:
    """Let the hooks work in this project again.

    $ threadnote hooks on
    $ threadnote hooks on --asking
    """
    return await _switch(env, request, on=True)


async def _switch(
    env: Env, request: SwitchHooks, *, on: bool
) -> Outcome[HooksSwitched, Invalid | StoreProblem]:
    def write(tx: Transaction) -> Outcome[HooksSwitched, Invalid]:
        project = None if request.asking else claim_project(tx, request.project, env.repository)
        if project is None and not request.asking:
            return invalid("project", "is required outside a git repository")
        switch = ASKING_OFF if request.asking else SWITCHED_OFF
        if on:
            tx.records.delete(switch, project or "")
        else:
            tx.records.put(switch, project or "", True)
        return Success(HooksSwitched(project=project, on=on, asking=request.asking))

    if request.asking and request.project:
        return invalid("project", "cannot be given with asking, which is for every project")
    return await env.store.write(write)


async def check_switch(env: Env) -> Sequence[Check]:
    """Tell `doctor` if hooks are off in this project, so it does not just report them working."""
    off = await env.store.read(lambda tx: are_off(tx, project_of(tx, None, env.repository)))
    detail = "They are off in this project; `threadnote hooks on` brings them back."
    return [Check("hooks here", "ok", detail)] if off.value_or(False) else []


@frozen(kw_only=True)
class ShowHooksLog:
    session: Annotated[
        str | None,
        Spec("A session's id, or its start; by default the latest.", maximum=limits.MAX_NAME),
    ] = field(default=None, kw_only=False)
    project: Project = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class HooksLog:
    """The log of one session: what the hooks `said`, oldest first, and its size in `characters`.

    `others` are the project's other recent sessions. `on` is false after `hooks off`.
    """

    project: str | None
    on: bool
    session: str | None
    said: tuple[HookLogEntry, ...]
    characters: int
    others: tuple[str, ...]


@operation(ShowHooksLog, "reads", local=True)
async def hooks_log(env: Env, request: ShowHooksLog) -> Outcome[HooksLog, Invalid | StoreProblem]:
    """Show what the hooks told an agent in a session, and why each note came up.

    $ threadnote hooks log
    $ threadnote hooks log 3f2a
    """

    def read(tx: Transaction) -> Outcome[HooksLog, Invalid]:
        project, start = project_of(tx, request.project, env.repository), request.session or ""
        recent = dict.fromkeys(it.session for it in tx.records.newest(LOG, project or "").values())
        is_whole = start and log_of(tx, start)
        session = start if is_whole else next((it for it in recent if it.startswith(start)), None)
        if start and session is None:
            return invalid("session", "names none in which the hooks said anything")
        said = log_of(tx, session) if session else []
        return Success(
            HooksLog(
                project=project,
                on=not are_off(tx, project),
                session=session,
                said=tuple(said),
                characters=sum(len(each.text) for each in said),
                others=tuple(it for it in recent if it != session)[:_OTHER_SESSIONS],
            )
        )

    return flattened(await env.store.read(read))
