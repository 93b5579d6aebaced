"""The agents that we connect to, and where each keeps its settings."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias, get_args

from attrs import frozen

from threadnote.pure.memory.repository import Repository

Client: TypeAlias = Literal["claude", "codex", "cursor", "copilot", "gemini", "opencode"]
Scope: TypeAlias = Literal["user", "project", "local"]

CLIENTS: tuple[Client, ...] = get_args(Client)


class ServerList(NamedTuple):
    """A settings file, and the keys in it under which servers are listed by name."""

    path: Path
    keys: tuple[str, ...]


@frozen(kw_only=True)
class Places:
    """The folders of one user's agents."""

    user_home: Path
    claude: Path
    claude_state: Path
    codex: Path
    vscode: Path
    copilot: Path
    gemini: Path
    opencode_settings: Path

    @property
    def cursor_plugin(self) -> Path:
        """The folder of our Cursor plugin. Cursor reads a user's rules only from a plugin."""
        return self.user_home / ".cursor/plugins/local/threadnote"

    @property
    def codex_override(self) -> Path:
        """The file that Codex reads in place of AGENTS.md, if it exists."""
        return self.codex / "AGENTS.override.md"

    @property
    def copilot_cli_servers(self) -> ServerList:
        return ServerList(self.copilot / "mcp-config.json", ("mcpServers",))

    def hooks(self, client: str) -> Path:
        return {
            "claude": self.claude / "settings.json",
            "codex": self.codex / "hooks.json",
            "cursor": self.user_home / ".cursor/hooks.json",
            "copilot": self.copilot / "hooks/threadnote.json",
            "gemini": self.gemini / "settings.json",
            "opencode": self.opencode_settings.parent / "plugins/threadnote.js",
        }[client]

    def permissions(self, client: str) -> Path:
        """The file in which a client's permission prompts for our tools are turned off."""
        return {
            "claude": self.claude / "settings.json",
            "copilot": self.copilot / "permissions-config.json",
            "gemini": self.gemini / "policies/threadnote.toml",
        }[client]

    def signs_of(self, client: Client) -> tuple[Path, ...]:
        """The paths that show, by existing, that a client has been run."""
        servers = self.servers(client).path
        if client == "copilot":
            return (self.vscode, self.copilot)
        return (self.claude, servers) if client == "claude" else (servers.parent,)

    def servers(self, client: Client) -> ServerList:
        """The servers that a client starts in every project."""
        return {
            "claude": ServerList(self.claude_state, ("mcpServers",)),
            "codex": ServerList(self.codex / "config.toml", ("mcp_servers",)),
            "cursor": ServerList(self.user_home / ".cursor" / "mcp.json", ("mcpServers",)),
            "copilot": ServerList(self.vscode / "mcp.json", ("servers",)),
            "gemini": ServerList(self.gemini / "settings.json", ("mcpServers",)),
            "opencode": ServerList(self.opencode_settings, ("mcp",)),
        }[client]

    def project_servers(self, client: Client, root: Path) -> ServerList:
        name = {
            "claude": ".mcp.json",
            "codex": ".codex/config.toml",
            "cursor": ".cursor/mcp.json",
            "copilot": ".vscode/mcp.json",
            "gemini": ".gemini/settings.json",
            "opencode": "opencode.json",
        }[client]
        return ServerList(root / name, self.servers(client).keys)

    def local_servers(self, root: Path) -> ServerList:
        """Claude Code's servers for one user in one project."""
        return ServerList(self.claude_state, ("projects", root.as_posix(), "mcpServers"))

    def instructions(self, client: Client) -> Path:
        return {
            "claude": self.claude / "CLAUDE.md",
            "codex": self.codex / "AGENTS.md",
            "cursor": self.cursor_plugin / "rules/threadnote.mdc",
            "copilot": self.copilot / "instructions/threadnote.instructions.md",
            "gemini": self.gemini / "GEMINI.md",
            # An AGENTS.md here would stop OpenCode from reading the user's CLAUDE.md.
            "opencode": self.opencode_settings.with_name("threadnote.md"),
        }[client]


def find_places(user_home: Path, variables: Mapping[str, str], platform: str) -> Places:
    """Locate each agent's settings. `platform` is a value of `sys.platform`."""

    def folder(variable: str, default: str) -> Path:
        return Path(variables.get(variable) or user_home / default)

    applications = {
        "darwin": user_home / "Library/Application Support",
        "win32": folder("APPDATA", "AppData/Roaming"),
    }.get(platform, folder("XDG_CONFIG_HOME", ".config"))
    return Places(
        user_home=user_home,
        claude=folder("CLAUDE_CONFIG_DIR", ".claude"),
        claude_state=folder("CLAUDE_CONFIG_DIR", "") / ".claude.json",
        codex=folder("CODEX_HOME", ".codex"),
        vscode=applications / "Code" / "User",
        copilot=folder("COPILOT_HOME", ".copilot"),
        gemini=folder("GEMINI_CLI_HOME", "") / ".gemini",
        opencode_settings=folder("XDG_CONFIG_HOME", ".config") / "opencode/opencode.json",
    )


def claude_memory_folder(places: Places, repository: Repository) -> Path:
    """Where Claude Code keeps its own memory of a repository and all its worktrees."""
    name = re.sub(r"[^A-Za-z0-9]", "-", str(main_checkout(repository)))
    return places.claude / "projects" / name / "memory"


def main_checkout(repository: Repository) -> Path:
    """A repository's main checkout. Claude Code files its data on all worktrees under it."""
    git_dir = repository.common_dir
    return git_dir.parent if git_dir.name == ".git" else repository.root
