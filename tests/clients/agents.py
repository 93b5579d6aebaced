"""The five real clients: how each is pointed at the mock model, and how it spells its tools.

A client is allowed its own shell and edits here, and none of threadnote's tools.
"""

import json
import re
import socket
import subprocess

from attrs import evolve

from tests.clients.machine import wait_until
from tests.clients.model import Call, Say

_KEY = "not-a-real-key"


class Agent:
    """A client, set up on a machine. `command` is what goes before a prompt."""

    name: str
    command: tuple[str, ...]

    def __init__(self, machine):
        self.machine = machine
        self.set_up(machine)

    def talk(self, prompt, *steps, options=()):
        """Hold one conversation, which must follow its script and end well."""
        program, *rest = self.command
        held = self.machine.converse([program, *options, *rest, prompt], steps)
        assert held.status == 0, held.stdout + held.stderr
        return held

    def talk_interactively(self, prompt, *steps):
        """As `talk`, in a way that lets a hook make the turn go on."""
        return self.talk(prompt, *steps)

    def path(self, name):
        return str(self.machine.repository / name)

    def finding_tools(self):
        """The steps after which an MCP server's tools are on offer."""
        return []

    def delegating(self, task, *steps):
        """The steps of a subagent, after the parent's that start it."""
        return [self.subagent(task), *steps, Say("I have looked.")]


class Claude(Agent):
    name = "claude"
    command = ("claude", "--allowedTools", "Bash,Edit,Write", "--permission-mode", "default", "-p")

    def set_up(self, machine):
        machine.put(".claude/settings.json", {})
        machine.variables |= {
            "ANTHROPIC_BASE_URL": machine.model.url,
            "ANTHROPIC_API_KEY": _KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
            "MCP_TIMEOUT": "120000",
        }

    def read(self, name):
        return Call("^Read$", {"file_path": self.path(name)})

    def edit(self, name, old, new):
        return Call("^Edit$", {"file_path": self.path(name), "old_string": old, "new_string": new})

    def shell(self, line, **more):
        return Call("^Bash$", {"command": line}, **more)

    def subagent(self, task):
        how = {"subagent_type": "general-purpose", "run_in_background": False}
        return Call("^(Agent|Task)$", {"description": "Look", "prompt": task, **how})

    def finding_tools(self):
        # It does not hold its first request for a server that is still starting.
        waiting = self.shell("sleep 2", until="recall_context")
        return [waiting, Call("^ToolSearch$", {"query": "+threadnote", "max_results": 20})]


class Codex(Agent):
    name = "codex"
    # Its sandbox would keep .git read-only, and so refuse a pull.
    command = ("codex", "exec", "--sandbox", "danger-full-access")

    def set_up(self, machine):
        machine.variables["MOCK_KEY"] = _KEY
        lines = [
            'model = "gpt-5.5"',
            'model_provider = "mock"',
            "check_for_update_on_startup = false",
            "analytics.enabled = false",
            "feedback.enabled = false",
            "[model_providers.mock]",
            'name = "mock"',
            f'base_url = "{machine.model.url}/v1"',
            'env_key = "MOCK_KEY"',
            'wire_api = "responses"',
        ]
        machine.put(".codex/config.toml", "\n".join(lines) + "\n")

    def read(self, name):
        return self.shell(f"cat {name}")

    def edit(self, name, old, new):
        patch = f"*** Begin Patch\n*** Update File: {name}\n@@\n-{old}\n+{new}\n*** End Patch\n"
        return Call("apply_patch$", patch)

    def shell(self, line, **more):
        return Call("exec_command$", {"cmd": line}, **more)

    def finding_tools(self):
        query = "threadnote recall_context remember_context settle_context"
        return [Call("^tool_search$", {"query": query})]

    def delegating(self, task, *steps):
        """Its subagent runs beside it, so each step says whose it is."""
        return [
            Call("^tool_search$", {"query": "spawn_agent wait_agent"}),
            Call("spawn_agent$", {"message": task}),
            Call("wait_agent$", _awaiting_the_subagent),
            *(evolve(step, prompt=task) for step in (*steps, Say("I have looked."))),
        ]

    def listed_hooks(self):
        """What Codex itself says of each hook: its key, its hash, and whether it is trusted."""
        machine = self.machine
        messages = [
            {"id": 1, "method": "initialize"}
            | {"params": {"clientInfo": {"name": "test", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(machine.repository)]}},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(["codex", "app-server"], env=machine.variables, **pipes) as server:
            server.stdin.write("".join(json.dumps(each) + "\n" for each in messages))
            server.stdin.flush()
            answer = next(it for it in map(json.loads, server.stdout) if it.get("id") == 2)
            server.communicate()
        return answer["result"]["data"][0]["hooks"]

    def trust_hooks(self):
        """Record what a user does in /hooks."""
        with (self.machine.home / ".codex/config.toml").open("a") as config:
            for hook in self.listed_hooks():
                config.write(f"\n[hooks.state.{json.dumps(hook['key'])}]\n")
                config.write(f"trusted_hash = {json.dumps(hook['currentHash'])}\n")


def _awaiting_the_subagent(request):
    return {"targets": re.findall(r'"agent_id": ?"([^"]+)"', request.text), "timeout_ms": 300_000}


class Gemini(Agent):
    name = "gemini"
    command = (
        *("gemini", "--model", "gemini-2.5-pro"),
        *("--allowed-tools", "run_shell_command,replace,write_file", "-p"),
    )

    def set_up(self, machine):
        machine.variables |= {
            "GOOGLE_GEMINI_BASE_URL": machine.model.url,
            "GEMINI_API_KEY": _KEY,
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "NODE_COMPILE_CACHE": str(machine.clients / "cache/node"),
        }
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
        }
        machine.put(".gemini/settings.json", settings)
        machine.put(".gemini/trustedFolders.json", {str(machine.repository): "TRUST_FOLDER"})

    def read(self, name):
        return Call("^read_file$", {"file_path": self.path(name)})

    def edit(self, name, old, new):
        change = {"instruction": "Change it", "old_string": old, "new_string": new}
        return Call("^replace$", {"file_path": self.path(name), **change})

    def shell(self, line, **more):
        return Call("^run_shell_command$", {"command": line}, **more)

    def subagent(self, task):
        return Call("^invoke_agent$", {"agent_name": "generalist", "prompt": task})

    def delegating(self, task, *steps):
        ending = Call("^complete_task$", {"result": {"response": "I have looked."}})
        return [self.subagent(task), *steps, ending]


class Copilot(Agent):
    name = "copilot"
    command = (
        *("copilot", "--disable-client-telemetry"),
        *("--allow-tool", "shell", "--allow-tool", "write", "-p"),
    )

    def set_up(self, machine):
        machine.variables |= {
            "COPILOT_PROVIDER_BASE_URL": f"{machine.model.url}/v1",
            "COPILOT_PROVIDER_API_KEY": _KEY,
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "100000",
            "COPILOT_MODEL": "gpt-4.1",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
        }
        # It unpacks itself into its cache, which takes long enough to be worth keeping.
        unpacked = machine.clients / "cache/copilot"
        for folder in (unpacked, machine.home / ".copilot", machine.home / ".cache"):
            folder.mkdir(parents=True, exist_ok=True)
        (machine.home / ".cache/copilot").symlink_to(unpacked)

    def read(self, name):
        return Call("^view$", {"path": self.path(name)})

    def edit(self, name, old, new):
        return Call("^edit$", {"path": self.path(name), "old_str": old, "new_str": new})

    def shell(self, line, **more):
        return Call("^bash$", {"command": line, "description": "Run it"}, **more)

    def subagent(self, task):
        how = {"agent_type": "general-purpose", "name": "looker", "mode": "sync"}
        return Call("^task$", {"description": "Look", "prompt": task, **how})


class OpenCode(Agent):
    name = "opencode"
    command = ("opencode", "run", "--title", "Test")

    def set_up(self, machine):
        for feature in ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH"):
            machine.variables[f"OPENCODE_DISABLE_{feature}"] = "true"
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{machine.model.url}/v1", "apiKey": _KEY},
            "models": {"mock": {"limit": {"context": 100_000, "output": 4000}}},
        }
        settings = {"provider": {"mock": provider}, "model": "mock/mock"}
        settings |= {"share": "disabled", "autoupdate": False}
        machine.put(".config/opencode/opencode.json", settings)
        # Before it loads a plugin, it tries to install its own library for plugins, unless that
        # seems to be there. Ours does not import it.
        library = {"dependencies": {"@opencode-ai/plugin": "*"}}
        machine.put(".config/opencode/package-lock.json", {"packages": {"": library}})
        (machine.home / ".config/opencode/node_modules").mkdir()

    def talk_interactively(self, prompt, *steps):
        """Its terminal interface talks to a server that outlives the turn, and so does this."""
        with socket.create_server(("127.0.0.1", 0)) as unused:
            port = unused.getsockname()[1]
        attached = ["opencode", "run", "--attach", f"http://127.0.0.1:{port}", "--title", "Test"]
        with self.machine.running("opencode", "serve", "--port", str(port)):
            wait_until(lambda: _is_listening(port))
            return self.machine.converse([*attached, prompt], steps, then=self._wait_for_the_end)

    def _wait_for_the_end(self):
        model = self.machine.model
        wait_until(lambda: not model.steps)
        # The snapshot of the last turn has the model's last words.
        last = model.requests[-1].step.text
        wait_until(lambda: last in self.machine.run("threadnote", "read", "auto-precompact").stdout)

    def read(self, name):
        return Call("^read$", {"filePath": self.path(name)})

    def edit(self, name, old, new):
        return Call("^edit$", {"filePath": self.path(name), "oldString": old, "newString": new})

    def shell(self, line, **more):
        return Call("^bash$", {"command": line, "description": "Run it"}, **more)

    def subagent(self, task):
        return Call("^task$", {"description": "Look", "prompt": task, "subagent_type": "general"})


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


AGENTS = {each.name: each for each in (Claude, Codex, Gemini, Copilot, OpenCode)}
