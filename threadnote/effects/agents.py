"""Where the user's agents keep their settings, and the command that starts threadnote."""

import sys
from pathlib import Path

from threadnote.effects.needs import HasFiles, HasSettings
from threadnote.pure.outcome import Success
from threadnote.pure.setup.clients import Places, find_places

PLATFORM = sys.platform


def places_of(env: HasSettings) -> Places:
    return find_places(env.settings.user_home, env.settings.variables, PLATFORM)


def is_windows() -> bool:
    return PLATFORM == "win32"


async def launcher(env: HasFiles) -> list[str]:
    """Return the command line that runs this installation, whatever the agent's PATH and cwd."""
    # The interpreter's path is not resolved: a virtual environment's is a link out of it.
    script = Path(sys.executable).with_name("threadnote.exe" if is_windows() else "threadnote")
    if isinstance(await env.files.stat(script), Success):
        return [str(script)]
    # -P keeps a folder named threadnote, in the agent's project, from being imported instead.
    return [sys.executable, "-P", "-m", "threadnote"]
