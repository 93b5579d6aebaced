"""Whether a client will really run the hooks that its settings have."""

import json
import re
import tomllib
from hashlib import sha256
from pathlib import Path
from typing import Any

from threadnote.pure.setup import jsonc
from threadnote.pure.setup.agent_edits import at
from threadnote.pure.setup.hook_edits import group_of, installed_hooks

_CODEX_DEFAULT_SECONDS = 600


def plugin_setting(text: str) -> bool | None:
    """Whether Claude Code's settings turn our plugin on or off, from whichever marketplace."""
    plugins = at(jsonc.load(text), ("enabledPlugins",), dict)
    ours = [bool(is_on) for name, is_on in plugins.items() if name.startswith("threadnote@")]
    return any(ours) if ours else None


def switch_against_hooks(text: str) -> str | None:
    """The setting by which a JSON settings file turns every hook off, if it has one."""
    settings = at(jsonc.load(text), (), dict)
    if at(settings, ("hooksConfig",), dict).get("enabled") is False:
        return "hooksConfig.enabled"
    return "disableAllHooks" if settings.get("disableAllHooks") is True else None


def skipped_by_codex(path: Path, hooks: str, config: str) -> list[str]:
    """List the events whose hook in `path` Codex will skip, as untrusted, changed or disabled."""
    settings = tomllib.loads(config)
    states = at(settings, ("hooks", "state"), dict)
    is_feature_on = at(settings, ("features",), dict).get("hooks", True)
    skipped = []
    for hook in installed_hooks(hooks):
        event = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", hook.event).lower()
        state = at(states, (f"{path}:{event}:{hook.keys[2]}:{hook.keys[-1]}",), dict)
        expected = codex_hash(event, group_of(hooks, hook).get("matcher"), hook.entry)
        is_on = is_feature_on and state.get("enabled", True)
        if state.get("trusted_hash") != expected or not is_on:
            skipped.append(hook.event)
    return skipped


def codex_hash(event: str, matcher: str | None, entry: dict[str, Any]) -> str:
    """What Codex records when a hook is trusted: a hash of it, with its defaults filled in."""
    hook = {"timeout": _CODEX_DEFAULT_SECONDS, "async": False} | entry
    identity = {"event_name": event, "hooks": [hook]} | ({"matcher": matcher} if matcher else {})
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + sha256(text.encode(errors="replace")).hexdigest()
