"""The `doctor` check of each team. It does not use the network."""

from collections.abc import Sequence

from threadnote.effects.env import Env
from threadnote.operations.features.sharing.teams import Status, TeamStatus, status
from threadnote.pure.outcome import Failure
from threadnote.pure.setup.reports import Check


async def check_teams(env: Env) -> Sequence[Check]:
    found = await status.handler(env, Status())
    if isinstance(found, Failure):
        return [Check("teams", "failed", found.failure().message)]
    return [_check(team) for team in found.unwrap().teams]


def _check(team: TeamStatus) -> Check:
    name = f"team {team.team}"
    if team.trouble:
        return Check(name, "warning", team.trouble, "Run `threadnote share sync` to try again.")
    if team.conflicts:
        return Check(name, "warning", "has conflicts", "See `threadnote share conflicts`.")
    if team.unsent:
        return Check(name, "warning", "lacks changes of yours", "Run `threadnote share sync`.")
    return Check(name, "ok", f"{team.remote}, notes: {team.notes:,}")
