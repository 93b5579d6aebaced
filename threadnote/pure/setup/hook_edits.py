"""Adding our hooks to a client's settings, in that client's shape, and taking them out again.

An old hook runs `session-start-hook` or `pre-compact-hook`. Threadnote writes such entries, and
this program has no such commands, so they fail until they are replaced.
"""

import json
import re
import shlex
from collections.abc import Sequence
from typing import Any, NamedTuple

from threadnote.pure.hooks.events import GEMINI_SUBAGENT_TOOL, NAMES, Moment
from threadnote.pure.setup import jsonc
from threadnote.pure.setup.agent_edits import BEFORE_SUBCOMMAND, PROGRAM, at

_SECONDS = 15
# Codex allows no more than this at the end of a session.
_CODEX_END_SECONDS = 3
# These clients list hooks directly under an event. The others list groups of hooks.
_FLAT = ("cursor", "copilot")
# The tools that each hook matches. A hook that is not listed gets every event. The hook that runs
# after a tool needs that, since any tool may change files, including those of other MCP servers.
_MATCHERS = {
    ("claude", "before"): "Bash|PowerShell|Edit|MultiEdit|NotebookEdit|Write",
    ("claude", "failure"): "Bash|PowerShell",
    ("codex", "before"): "Bash|apply_patch|Edit|Write",
    ("gemini", "subagent"): GEMINI_SUBAGENT_TOOL,
    ("gemini", "compact"): "manual",
}
# Matchers that earlier releases wrote. These are updated, and any other is the user's own choice.
_OUTDATED_MATCHERS = (
    *("Read|Edit|MultiEdit|NotebookEdit|Write", "apply_patch|Edit|Write"),
    *("read_file|write_file|replace", "Read|Write|Delete"),
)
_OLD_COMMANDS: dict[str, Moment] = {"session-start-hook": "start", "pre-compact-hook": "compact"}
_OURS = re.compile(rf"{PROGRAM}{BEFORE_SUBCOMMAND}({'|'.join(_OLD_COMMANDS)}|hook)(?![\w-])")
# The keys that say how a hook is started. Any other, such as a timeout, is the user's to change.
_COMMAND_KEYS = ("command", "exec", "args")
_PLUGIN_COMMAND = re.compile(r"(?m)^const COMMAND = (\[.*\])$")


class Launch(NamedTuple):
    """The `words` that start this installation, and the home that its hooks use."""

    words: Sequence[str]
    home: str
    is_windows: bool = False


class InstalledHook(NamedTuple):
    """One of our hooks in a client's settings, with the keys that lead to it."""

    event: str
    keys: jsonc.Keys
    entry: dict[str, Any]
    subcommand: str


def with_hooks(client: str, launch: Launch, text: str) -> str:
    """Give the client one hook for each moment. A hook that is already there is updated."""
    text = with_old_hooks_replaced(client, launch, text)
    is_flat = client in _FLAT
    if is_flat and "version" not in at(jsonc.load(text), (), dict):
        text = jsonc.put(text, ("version",), 1)
    for moment, event in NAMES[client].items():
        hook = _hook_entry(client, moment, launch)
        tools = _MATCHERS.get((client, moment))
        if installed := [each for each in installed_hooks(text) if each.event == event]:
            text = _with_command(text, installed[0], hook)
            group = group_of(text, installed[0])
            if group.get("matcher") not in _OUTDATED_MATCHERS:
                continue
            if len(group.get("hooks", ())) <= 1:
                keys = (*installed[0].keys[:3], "matcher")
                text = jsonc.put(text, keys, tools) if tools else jsonc.remove(text, keys)
                continue
            # The user's hooks in the same group keep their matcher.
            text = _without_hook(text, installed[0])
        matcher = {"matcher": tools} if tools else {}
        entry = {**hook, **matcher} if is_flat else {**matcher, "hooks": [hook]}
        end = len(at(jsonc.load(text), ("hooks", event), list))
        text = jsonc.put(text, ("hooks", event, end), entry)
    return text


def with_old_hooks_replaced(client: str, launch: Launch, text: str) -> str:
    """Make each old hook run `threadnote hook`, and add no hook for any other event.

    An old hook is removed instead if its event has a current one, which would then run twice.
    """
    moments = {event: moment for moment, event in NAMES[client].items()}
    # Edit from last to first, so that a removal does not shift the hooks that remain to be edited.
    for old in reversed(_old_hooks(text)):
        if any(it.event == old.event and it.subcommand == "hook" for it in installed_hooks(text)):
            text = _without_hook(text, old)
        else:
            moment = moments.get(old.event, _OLD_COMMANDS[old.subcommand])
            text = _with_command(text, old, _hook_entry(client, moment, launch))
    return text


def without_hooks(client: str, text: str) -> str:
    """Remove our hooks, old and current. Gives "" if the file is ours and nothing else is in it."""
    if not (installed := installed_hooks(text)):
        return text
    for hook in reversed(installed):
        text = _without_hook(text, hook)
    # Claude Code and Gemini CLI keep their hooks among other settings, so their files stay.
    is_hooks_file = client not in ("claude", "gemini")
    return "" if is_hooks_file and jsonc.load(text) in ({}, {"version": 1}) else text


def with_opencode_plugin(template: str, launch: Launch, text: str) -> str:
    """Replace our OpenCode plugin with the filled-in template. Refuse a file that is not ours."""
    if text.strip() and not opencode_programs(text):
        raise ValueError("it is not the plugin that threadnote writes")
    words = [*launch.words, "hook", "--client", "opencode", "--home", launch.home]
    return _PLUGIN_COMMAND.sub(lambda _: f"const COMMAND = {json.dumps(words)}", template)


def without_opencode_plugin(text: str) -> str:
    return "" if opencode_programs(text) else text


def opencode_programs(text: str) -> list[str]:
    """The program that our OpenCode plugin starts, or nothing if the text is no such plugin."""
    words = json.loads(found[1]) if (found := _PLUGIN_COMMAND.search(text)) else [""]
    return words[:1] if _our_subcommand({"command": " ".join(map(str, words))}) else []


def lacks_stop_hook(client: str, text: str) -> bool:
    """Whether a client has hooks for its tools, but none for the end of a turn."""
    events = {hook.event for hook in installed_hooks(text)}
    return NAMES[client]["tool"] in events and NAMES[client]["stop"] not in events


def has_old_hooks(text: str) -> bool:
    """Whether a client's settings have a hook that runs a command which does not exist."""
    return bool(_old_hooks(text))


def hook_programs(text: str) -> list[str]:
    """The program that each of our hooks starts."""
    return [
        next(word for word in _command_words(hook.entry) if not word.startswith("THREADNOTE_"))
        for hook in installed_hooks(text)
    ]


def _hook_entry(client: str, moment: Moment, launch: Launch) -> dict[str, Any]:
    """The settings entry for one hook. It needs no shell, where the client allows that."""
    words = [*launch.words, "hook", "--client", client, "--event", moment, "--home", launch.home]
    if client == "claude":
        return {"type": "command", "command": words[0], "args": words[1:], "timeout": _SECONDS}
    if client == "copilot":
        return {"type": "command", "exec": words[0], "args": words[1:], "timeoutSec": _SECONDS}
    if client == "cursor":
        return {"command": shlex.join(words), "timeout": _SECONDS}
    if client == "gemini":
        line = _for_powershell(words) if launch.is_windows else shlex.join(words)
        return {"type": "command", "command": line, "timeout": 1000 * _SECONDS}
    timeout = _CODEX_END_SECONDS if moment == "end" else _SECONDS
    return {"type": "command", "command": shlex.join(words), "timeout": timeout}


def _for_powershell(words: Sequence[str]) -> str:
    """A command line for PowerShell, where a quoted program is a mere string without `&`.

    >>> print(_for_powershell(["C:/Users/Ann O'Neil/threadnote.exe", "hook"]))
    & 'C:/Users/Ann O''Neil/threadnote.exe' hook
    """
    doubled = (re.sub("['‘’]", r"\g<0>\g<0>", word) for word in words)
    return " ".join(["&", *(it if re.fullmatch(r"[\w-]+", it) else f"'{it}'" for it in doubled)])


def _with_command(text: str, hook: InstalledHook, entry: dict[str, Any]) -> str:
    """Make an installed hook start what `entry` starts, and keep its other settings."""
    for key in _COMMAND_KEYS:
        if key in entry:
            text = jsonc.put(text, (*hook.keys, key), entry[key])
        elif key in hook.entry:
            text = jsonc.remove(text, (*hook.keys, key))
    return text


def _without_hook(text: str, hook: InstalledHook) -> str:
    """Remove a hook, and its group too unless another hook is in it."""
    is_alone = len(group_of(text, hook).get("hooks", ())) <= 1
    return jsonc.remove(text, hook.keys[:3] if is_alone else hook.keys)


def group_of(text: str, hook: InstalledHook) -> dict[str, Any]:
    """The entry that has a hook's matcher: its group, or itself where a client has no groups."""
    group: dict[str, Any] = jsonc.load(text)["hooks"][hook.event][hook.keys[2]]
    return group


def _command_words(entry: dict[str, Any]) -> list[str]:
    program = str(entry.get("exec") or entry.get("command"))
    if in_powershell := re.match(r"& '((?:[^']|'')*)'", program):
        return [in_powershell[1].replace("''", "'")]
    return [program] if isinstance(entry.get("args"), list) else shlex.split(program)


def _our_subcommand(entry: Any) -> str | None:
    """Which of our hook commands an entry runs. None if it runs something else."""
    if not isinstance(entry, dict):
        return None
    arguments = entry["args"] if isinstance(entry.get("args"), list) else ()
    words = [entry.get("exec") or entry.get("command"), *arguments]
    match = _OURS.search(" ".join(map(str, words)))
    return match[1] if match else None


def _old_hooks(text: str) -> list[InstalledHook]:
    return [hook for hook in installed_hooks(text) if hook.subcommand in _OLD_COMMANDS]


def installed_hooks(text: str) -> list[InstalledHook]:
    """Our hooks on every event, in the order of the file."""
    found = []
    for event, entries in at(jsonc.load(text), ("hooks",), dict).items():
        for number, entry in enumerate(entries if isinstance(entries, list) else ()):
            keys: jsonc.Keys = ("hooks", event, number)
            if subcommand := _our_subcommand(entry):
                found.append(InstalledHook(event, keys, entry, subcommand))
                continue
            group = entry.get("hooks") if isinstance(entry, dict) else None
            for place, hook in enumerate(group if isinstance(group, list) else ()):
                if subcommand := _our_subcommand(hook):
                    found.append(InstalledHook(event, (*keys, "hooks", place), hook, subcommand))
    return found
