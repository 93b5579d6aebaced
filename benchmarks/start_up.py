"""How soon a new process answers: the MCP server's first tools, and a one-shot recall.

    python -m benchmarks.start_up

It also shows where a recall's time goes. The reference server is installed under .cache/ with npm.
"""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp
from time import perf_counter

import threadnote
from benchmarks.timing import print_table

ROOT = Path(__file__).parent.parent
REFERENCE = "@modelcontextprotocol/server-memory"
REFERENCE_VERSION = "2026.8.31"
ROUNDS = 9
THREADNOTE = [sys.executable, "-P", "-m", "threadnote"]

CLIENT = {"name": "benchmark", "version": "1"}
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": CLIENT}
ENVELOPE = {
    "_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": CLIENT,
    }
}
HANDSHAKE = [
    {"id": 1, "method": "initialize", "params": HELLO},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
]
STATELESS = [
    {"id": 1, "method": "server/discover", "params": ENVELOPE},
    {"id": 2, "method": "tools/list", "params": ENVELOPE},
]
CALL = {"id": 3, "method": "tools/call", "params": {"name": "list_context", "arguments": {}}}

NOTES = (
    "`open_env` in threadnote/effects/env.py closes the store on the way out",
    "A write is acknowledged only once the store has synced it",
    "Open pull requests as drafts",
)
QUERY = "who closes the store?"
# Each stage of a recall's start includes those before it.
STAGES = {
    "a bare interpreter": "pass",
    "click, attrs, cattrs and returns": "import click, attrs, cattrs, returns.result, sqlite3",
    "trio": "import trio",
    "numpy": "import numpy",
    "our modules for any recall": "import threadnote.surfaces.cli.root, "
    "threadnote.surfaces.cli.commands, threadnote.operations.flows.recall, "
    "threadnote.surfaces.presenters.recall",
}


def reference_server() -> list[str]:
    folder = ROOT / ".cache" / f"server-memory-{REFERENCE_VERSION}"
    program = folder / "node_modules" / REFERENCE / "dist" / "index.js"
    if not program.exists():
        wanted = f"{REFERENCE}@{REFERENCE_VERSION}"
        subprocess.run(["npm", "install", "--silent", "--prefix", folder, wanted], check=True)
    return ["node", str(program)]


def seconds_to_answer(command: Sequence[str], messages: Sequence[dict], folder: Path) -> float:
    """From starting a server on a new home until it has answered each message in turn."""
    home = mkdtemp(dir=folder)
    variables = {**os.environ, "THREADNOTE_HOME": home, "MEMORY_FILE_PATH": f"{home}/memory.jsonl"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    started = perf_counter()
    with subprocess.Popen(command, cwd=home, env=variables, **pipes) as server:
        for message in messages:
            os.write(
                server.stdin.fileno(), json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"
            )
            if "id" in message:
                result = json.loads(server.stdout.readline())["result"]
        seconds = perf_counter() - started
        server.kill()
    assert result.get("tools") or (result["content"] and not result.get("isError")), result
    return seconds


def in_turns(contenders: dict) -> dict[str, float]:
    """Each one's median. The first round, which fills the system's caches, is left out."""
    rounds = [{name: work() for name, work in contenders.items()} for _ in range(ROUNDS + 1)]
    return {name: median(each[name] for each in rounds[1:]) for name in contenders}


def server_times(folder: Path, *, with_extras: bool = False) -> dict[str, float]:
    ours = [*THREADNOTE, "mcp-server"]
    talks = {
        "reference": (reference_server(), HANDSHAKE),
        "2025-11-25": (ours, HANDSHAKE),
        "2026-07-28": (ours, STATELESS),
    }
    if with_extras:
        for toolsets in ("full,atoms,live", "lemma"):
            talks[f"--toolset {toolsets}"] = ([*ours, "--toolset", toolsets], HANDSHAKE)
        talks["a call sent at once"] = (ours, [*HANDSHAKE, CALL])
    return in_turns({name: partial(seconds_to_answer, *it, folder) for name, it in talks.items()})


def seconds_to_end(command: Sequence[str], cwd: Path, expected: bytes = b"") -> float:
    started = perf_counter()
    output = subprocess.check_output(command, cwd=cwd)
    assert expected in output, output
    return perf_counter() - started


def recall_times(folder: Path, stages: dict[str, str]) -> dict[str, float]:
    """In a clone of this repository, with a note that is tied to its code among the hits."""
    clone, home = folder / "clone", folder / "home"
    subprocess.run(["git", "clone", "--quiet", "--shared", ROOT, clone], check=True)
    with threadnote.open_sync(home) as tn:
        tied, *_ = [tn.remember(text, cwd=clone) for text in NOTES]
    assert tied.anchors
    commands, program = {}, "import gc; gc.disable()"
    for name, statement in stages.items():
        program += f"; {statement}"
        commands[name] = ([sys.executable, "-P", "-c", f"{program}; gc.freeze()"], clone)
    commands["recall"] = ([*THREADNOTE, "--home", home, "recall", QUERY], clone, b"open_env")
    return in_turns({name: partial(seconds_to_end, *it) for name, it in commands.items()})


def main() -> None:
    with TemporaryDirectory() as folder:
        served = server_times(Path(folder), with_extras=True)
        stages = recall_times(Path(folder), STAGES)
    rows = [(name, it, f"{it / served['reference']:.2f}x") for name, it in served.items()]
    print_table(["the first tool list", "s", "over the reference"], rows)
    stages["judging code, git and the search"] = stages.pop("recall")
    totals = list(stages.values())
    rows = [
        (name, total - before, f"{total / totals[0]:.1f}x")
        for (name, total), before in zip(stages.items(), [0.0, *totals], strict=False)
    ]
    print_table(["a one-shot recall", "adds, s", "so far, over a bare interpreter"], rows)


if __name__ == "__main__":
    main()
