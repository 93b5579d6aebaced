"""Adding our hooks to a client's settings, in that client's shape, and taking them out again."""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from threadnote.pure.hooks.events import NAMES, Moment
from threadnote.pure.setup import jsonc
from threadnote.pure.setup.agent_edits import PROGRAM, THEN, at

_SECONDS = 15
# Codex allows no more than this at the end of a session.
_CODEX_END_SECONDS = 3
# Their lists hold hooks, where the others' hold groups of hooks.
_FLAT = ("cursor", "copilot")
_TOOLS = {
    "claude": "Read|Edit|MultiEdit|NotebookEdit|Write",
    "codex": "apply_patch|Edit|Write",
    "gemini": "read_file|write_file|replace",
    "cursor": "Read|Write|Delete",
}
_OURS = re.compile(rf"{PROGRAM}{THEN}(?:session-start-hook|pre-compact-hook|hook)(?![\w-])")
# What says how a hook is started. The rest, such as a timeout, is the user's once it is there.
_STARTS = ("command", "exec", "args")


def with_hooks(client: str, launcher: Sequence[str], home: str, text: str) -> str:
    is_flat = client in _FLAT
    if is_flat and "version" not in at(jsonc.load(text), (), dict):
        text = jsonc.put(text, ("version",), 1)
    for moment, event in NAMES[client].items():
        words = [*launcher, "hook", "--client", client, "--event", moment, "--home", home]
        hook, settings = _hook(client, moment, words), jsonc.load(text)
        if found := next(_hooks_on(settings, event), None):
            for key in (each for each in _STARTS if each in hook):
                text = jsonc.put(text, (*found[0], key), hook[key])
            continue
        matcher = {"matcher": _TOOLS[client]} if moment == "tool" and client in _TOOLS else {}
        entry = {**hook, **matcher} if is_flat else {**matcher, "hooks": [hook]}
        text = jsonc.put(text, ("hooks", event, len(at(settings, ("hooks", event), list))), entry)
    return text


def without_hooks(client: str, text: str) -> str:
    """A hook that the user put in the same group as ours stays."""
    before = text
    for event in NAMES[client].values():
        while found := next(_hooks_on(settings := jsonc.load(text), event), None):
            path = found[0]
            alone = len(settings["hooks"][event][path[2]].get("hooks", ())) <= 1
            text = jsonc.remove(text, path[:3] if alone else path)
    # These two keep their hooks among other settings.
    is_spent = client not in ("claude", "gemini") and jsonc.load(text) in ({}, {"version": 1})
    return "" if is_spent and text != before else text


def hook_programs(client: str, text: str) -> list[str]:
    """The program that each of our hooks starts."""
    settings = jsonc.load(text)
    return [
        next(word for word in _words(hook) if not word.startswith("THREADNOTE_"))
        for event in NAMES[client].values()
        for _, hook in _hooks_on(settings, event)
    ]


def _hook(client: str, moment: Moment, words: list[str]) -> dict[str, Any]:
    """With no shell, where the client has such a form."""
    if client == "claude":
        return {"type": "command", "command": words[0], "args": words[1:], "timeout": _SECONDS}
    if client == "copilot":
        return {"type": "command", "exec": words[0], "args": words[1:], "timeoutSec": _SECONDS}
    if client == "cursor":
        return {"command": shlex.join(words), "timeout": _SECONDS}
    is_last = (client, moment) == ("codex", "end")
    timeout = 1000 * _SECONDS if client == "gemini" else _CODEX_END_SECONDS if is_last else _SECONDS
    return {"type": "command", "command": shlex.join(words), "timeout": timeout}


def _words(hook: dict[str, Any]) -> list[str]:
    program = str(hook.get("exec") or hook.get("command"))
    return [program] if isinstance(hook.get("args"), list) else shlex.split(program)


def _is_ours(hook: Any) -> bool:
    if not isinstance(hook, dict):
        return False
    arguments = hook["args"] if isinstance(hook.get("args"), list) else ()
    words = [hook.get("exec") or hook.get("command"), *arguments]
    return _OURS.search(" ".join(map(str, words))) is not None


def _hooks_on(settings: Any, event: str) -> Iterator[tuple[jsonc.Keys, dict[str, Any]]]:
    for number, entry in enumerate(at(settings, ("hooks", event), list)):
        if _is_ours(entry):
            yield ("hooks", event, number), entry
        hooks = entry.get("hooks") if isinstance(entry, dict) else None
        for place, hook in enumerate(hooks if isinstance(hooks, list) else ()):
            if _is_ours(hook):
                yield ("hooks", event, number, "hooks", place), hook
