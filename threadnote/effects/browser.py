"""Showing a page in the user's browser."""

import subprocess
import sys
import warnings
from collections.abc import Mapping

import trio

# In a child, because the browsers that `webbrowser` starts inherit stdin and stdout.
_OPEN = "import sys, webbrowser; sys.exit(not webbrowser.open(sys.argv[1]))"
_WAIT_SECONDS = 3.0


def has_display(variables: Mapping[str, str]) -> bool:
    """Whether a browser can be displayed. Setting BROWSER, as remote editors do, also counts."""
    names = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
    return sys.platform in ("darwin", "win32") or any(map(variables.get, names))


async def open_in_browser(url: str, variables: Mapping[str, str]) -> bool:
    """Open a URL, and return whether a browser seems to have started. Returns False if none."""
    if not has_display(variables):
        return False
    return await trio.to_thread.run_sync(_open, url, variables, abandon_on_cancel=True)


def _open(url: str, variables: Mapping[str, str]) -> bool:
    try:
        child = subprocess.Popen(
            [sys.executable, "-I", "-c", _OPEN, url],
            # Without a terminal's name, `webbrowser` does not fall back on a text browser.
            env={name: value for name, value in variables.items() if name != "TERM"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        return child.wait(_WAIT_SECONDS) == 0
    except OSError:
        return False
    except subprocess.TimeoutExpired:
        # Some launchers return only when the browser closes, and it should outlive us.
        with warnings.catch_warnings(action="ignore", category=ResourceWarning):
            del child
        return True
