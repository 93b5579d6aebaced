"""A user's machine for one test: a scratch home, a repository, and a mock model."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from tests.clients.model import Conversation
from tests.support.git import write

_SECONDS = 400


def wait_until(condition):
    deadline = time.monotonic() + _SECONDS / 2
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)


class Machine:
    """Every program that it starts gets `variables`, and nothing of the real environment.

    `clients` is the folder that has `node/bin` and `npm/node_modules`.
    """

    def __init__(self, folder, clients, model):
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            raise RuntimeError("Real clients run only on loopback: use tests/clients/offline.")
        self.folder, self.clients, self.model = folder, clients, model
        self.home, self.repository = folder / "user", folder / "shop"
        for each in (self.home, self.repository, folder / "tmp"):
            each.mkdir(exist_ok=True)
        programs = [clients / "npm/node_modules/.bin", clients / "node/bin"]
        programs += [Path(sys.executable).parent, "/usr/bin", "/bin"]
        self.variables = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join(map(str, programs)),
            "TMPDIR": str(folder / "tmp"),
            "USER": "tester",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "DO_NOT_TRACK": "1",
        }
        self.put(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")

    def put(self, name, content):
        """Write a file in the user's home: text, or else JSON."""
        write(self.home, {name: content if isinstance(content, str) else json.dumps(content)})

    def settings(self, name):
        return json.loads((self.home / name).read_text())

    @contextmanager
    def running(self, *words, cwd=None, **streams):
        """A program's process. Afterwards, whatever is left of its process group is stopped."""
        options = {"cwd": cwd or self.repository, "env": self.variables, "start_new_session": True}
        with subprocess.Popen(words, stdin=subprocess.DEVNULL, **options, **streams) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def run(self, *words, cwd=None):
        """Run a program to its end."""
        # Pipes would stay open for as long as anything that it started.
        with TemporaryFile("w+") as stdout, TemporaryFile("w+") as stderr:
            with self.running(*words, cwd=cwd, stdout=stdout, stderr=stderr) as process:
                status = process.wait(_SECONDS)
            stdout.seek(0)
            stderr.seek(0)
            return subprocess.CompletedProcess(words, status, stdout.read(), stderr.read())

    def threadnote(self, *words):
        """The result of a command that must succeed."""
        done = self.run("threadnote", *words, "--json")
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    def converse(self, words, steps, cwd=None, then=lambda: None):
        """Run a program, and `then` a function, while the model takes some steps.

        The requests are also kept as a file, for when a test fails.
        """
        model = self.model
        model.steps, model.requests, model.surprises = list(steps), [], []
        done = self.run(*words, cwd=cwd)
        then()
        number = len(list(self.folder.glob("requests-*.json")))
        bodies = json.dumps([each.body for each in model.requests], indent=1)
        (self.folder / f"requests-{number}.json").write_text(bodies)
        said = f"{done.stdout[-1500:]}\n{done.stderr[-1500:]}"
        assert not model.surprises, f"{model.surprises}\n{said}"
        assert not model.steps, f"never asked for {model.steps}\n{said}"
        return Conversation(model.requests, done.returncode, done.stdout, done.stderr)
