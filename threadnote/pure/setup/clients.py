"""The agents that we connect to, and where each keeps its settings."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from attrs import frozen

from threadnote.pure.memory.repository import Repository

Client: TypeAlias = Literal["claude", "codex", "cursor", "copilot"]
Scope: TypeAlias = Literal["user", "project", "local"]

CLIENTS: tuple[Client, ...] = ("claude", "codex", "cursor", "copilot")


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

    @property
    def hooks(self) -> Path:
        return self.claude / "settings.json"

    def signs_of(self, client: Client) -> tuple[Path, ...]:
        """What exists once a client has been run."""
        servers = self.servers(client).path
        return (self.claude, servers) if client == "claude" else (servers.parent,)

    def servers(self, client: Client) -> ServerList:
        """The servers that a client starts in every project."""
        return {
            "claude": ServerList(self.claude_state, ("mcpServers",)),
            "codex": ServerList(self.codex / "config.toml", ("mcp_servers",)),
            "cursor": ServerList(self.user_home / ".cursor" / "mcp.json", ("mcpServers",)),
            "copilot": ServerList(self.vscode / "mcp.json", ("servers",)),
        }[client]

    def project_servers(self, client: Client, root: Path) -> ServerList:
        name = {
            "claude": ".mcp.json",
            "codex": ".codex/config.toml",
            "cursor": ".cursor/mcp.json",
            "copilot": ".vscode/mcp.json",
        }[client]
        return ServerList(root / name, self.servers(client).keys)

    def local_servers(self, root: Path) -> ServerList:
        """Claude Code's servers for one user in one project."""
        return ServerList(self.claude_state, ("projects", root.as_posix(), "mcpServers"))

    def instructions(self, client: Client) -> Path:
        return {
            "claude": self.claude / "CLAUDE.md",
            "codex": self.codex / "AGENTS.md",
            "cursor": self.user_home / ".cursor/rules/threadnote.md",
            "copilot": self.user_home / ".copilot/instructions/threadnote.instructions.md",
        }[client]


def find_places(user_home: Path, variables: Mapping[str, str], platform: str) -> Places:
    """`platform` is as `sys.platform` spells it."""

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
    )


def claude_memory_folder(places: Places, repository: Repository) -> Path:
    """Where Claude Code keeps its own memory of a repository and all its worktrees."""
    git_dir = repository.common_dir
    root = git_dir.parent if git_dir.name == ".git" else repository.root
    name = re.sub(r"[^A-Za-z0-9]", "-", str(root))
    return places.claude / "projects" / name / "memory"
