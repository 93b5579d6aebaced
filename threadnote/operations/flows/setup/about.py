"""version: what is installed."""

import platform
from pathlib import Path

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.operations.operation import operation
from threadnote.pure.outcome import Invalid, Outcome, Success
from threadnote.version import __version__


@frozen
class Version:
    pass


@frozen(kw_only=True)
class InstalledVersion:
    version: str
    python: str
    system: str
    home: Path


@operation(Version, "reads", local=True)
async def version(env: Env, request: Version) -> Outcome[InstalledVersion, Invalid]:
    """Show the version, and where notes are kept.

    $ threadnote version
    """
    return Success(
        InstalledVersion(
            version=__version__,
            python=platform.python_version(),
            system=f"{platform.system()} {platform.machine()}",
            home=env.settings.home,
        )
    )
