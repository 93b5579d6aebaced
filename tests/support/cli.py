"""Running the command line from tests."""

import contextlib
import json
import subprocess
import sys
from typing import NamedTuple

import pytest
from click.testing import CliRunner

from threadnote.surfaces.cli.root import root

EXECUTABLE = [sys.executable, "-m", "threadnote"]


class HookReply(NamedTuple):
    """What a hook adds to the agent's context, and what it prints on stderr."""

    context: str
    stderr: str


class Cli:
    """Calls run in this process, which is quick. `spawn` starts a real one."""

    def __init__(self, home, cwd):
        self.home = home
        self.cwd = cwd

    def arguments(self, *words):
        return ["--home", str(self.home), *map(str, words)]

    def __call__(self, *words, stdin=None, cwd=None):
        """The result has `exit_code`, `stdout` and `stderr`. A traceback is raised."""
        with contextlib.chdir(cwd or self.cwd):
            return CliRunner().invoke(
                root, self.arguments(*words), stdin, catch_exceptions=False, prog_name="threadnote"
            )

    def json(self, *words, exit_code=0, **options):
        result = self(*words, "--json", **options)
        assert result.exit_code == exit_code, result.output
        return json.loads(result.stdout)

    def hook(self, moment, event="{}", *words, cwd=None):
        """Answer one of Claude Code's events, with no resident process. It must exit 0."""
        done = self._hook(moment, event, words, cwd)
        if not done.stdout:
            return HookReply("", done.stderr)
        said = json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
        return HookReply(said, done.stderr)

    def hook_output(self, moment, event, *words):
        """The object that a hook prints, for any client. It must report no trouble."""
        done = self._hook(moment, event, words, None)
        assert not done.stderr, done.stderr
        return json.loads(done.stdout or "{}")

    def _hook(self, moment, event, words, cwd):
        data = event.encode() if isinstance(event, str) else event
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("THREADNOTE_RESIDENT", "0")
            # The hook reads file descriptor 0, which the runner does not replace.
            patch.setattr("threadnote.hook._read_event", lambda: data)
            done = self("hook", "--event", moment, *words, cwd=cwd)
        assert done.exit_code == 0, done.output
        return done

    def spawn(self, *words, cwd=None, **options):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen(
            [*EXECUTABLE, *self.arguments(*words)], cwd=cwd or self.cwd, **streams
        )
