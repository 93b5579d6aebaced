"""The services for a token's calls: a restricted store, and no other access to this machine."""

from pathlib import Path

from attrs import evolve

from threadnote.effects.env import AI_SWITCH, Env
from threadnote.effects.log import Log
from threadnote.effects.store.narrowed import Forbidden, NarrowedStore, forbidden
from threadnote.effects.store.reach import Reach
from threadnote.pure.fleet.access import Token
from threadnote.pure.outcome import Failure


class _NoRepositories:
    """A repository finder that finds none, since a caller's `cwd` is on its own machine."""

    def find(self, cwd: Path) -> None:
        return None


class _Withheld:
    """Stands in for a service whose methods are async and give Outcomes, and refuses them all."""

    def __getattr__(self, name: str) -> object:
        return self._refuse

    async def _refuse(self, *_: object, **__: object) -> Failure[Forbidden]:
        return forbidden(
            "That needs the server's own files, programs or network, which it does not offer.",
            "Run it on your machine.",
        )


def guest_env(env: Env, token: Token, log: Log) -> Env:
    """Build the restricted Env for a token. Its name is the user, so the journal records it."""
    reach = None if token.projects is None else Reach(projects=frozenset(token.projects))
    return env.guest(
        settings=evolve(env.settings, user=token.name, agent=None, variables={AI_SWITCH: "0"}),
        store=NarrowedStore(env.store, reach, writes=token.writes),
        repositories=_NoRepositories(),
        files=_Withheld(),
        file_lock=_Withheld(),
        command=_Withheld(),
        http=_Withheld(),
        log=log,
    )
