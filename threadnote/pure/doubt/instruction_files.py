"""Which of a repository's files instruct agents."""

from collections.abc import Iterable
from itertools import pairwise

# Agents look for these exact spellings: `docs/agents.md` is a page about agents.
WELL_KNOWN_NAMES = (
    *("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "AGENT.md", "GEMINI.md"),
    *("SKILL.md", ".cursorrules", ".windsurfrules", ".clinerules"),
    *("CRUSH.md", "QWEN.md", "WARP.md"),
)
# For each agent's own folder, the files and folders in it that hold instructions.
_AGENT_FOLDERS = {
    ".agents": (),
    ".claude": ("rules", "agents", "commands"),
    ".clinerules": (),
    ".codex": (),
    ".cursor": ("rules", "agents", "commands"),
    ".gemini": ("agents",),
    ".github": ("copilot-instructions.md", "instructions", "agents", "prompts"),
    ".windsurf": ("rules", "workflows"),
}
_OTHER_PROJECTS = {"node_modules", "vendor", "third_party", "testdata", "fixtures", "__fixtures__"}
_COPIED = {"template", "templates", "example", "examples", "commands", "agents", "prompts"}


def instruction_files(paths: Iterable[str]) -> list[str]:
    """The paths that agents read instructions from, the shallowest first.

    >>> instruction_files(["a/AGENTS.md", "docs/agents.md", ".cursor/rules/a.mdc", "CLAUDE.md"])
    ['CLAUDE.md', 'a/AGENTS.md', '.cursor/rules/a.mdc']
    """
    likely = filter(may_hold_instructions, paths)
    return sorted(filter(_is_instruction_file, likely), key=lambda path: (path.count("/"), path))


def may_hold_instructions(path: str) -> bool:
    """Whether a path has a suffix that an instruction file could have."""
    return path.endswith((".md", ".MD", ".mdc", "rules"))


def _is_instruction_file(path: str) -> bool:
    *folders, name = parts = path.split("/")
    # An archive is kept as it was on purpose.
    if not _OTHER_PROJECTS.isdisjoint(folders) or folders[:1] in (["archive"], ["archived"]):
        return False
    # On a file system that ignores case, an agent does find `claude.md` at the root.
    if name in WELL_KNOWN_NAMES or path.lower() in ("claude.md", "agents.md", "gemini.md"):
        return True
    return name.endswith((".md", ".mdc")) and any(
        outer == ".clinerules" or inner in _AGENT_FOLDERS.get(outer, ())
        for outer, inner in pairwise(parts)
    )


def is_about_any_project(path: str) -> bool:
    """Whether this is a skill, a prompt or a template. Those are copied between projects."""
    *folders, name = path.lower().split("/")
    return name == "skill.md" or not _COPIED.isdisjoint(folders)


def agent_folder_of(path: str) -> str | None:
    """Return the agent configuration folder, such as `.claude`, that contains a file, if any.

    >>> agent_folder_of("web/.claude/rules/a.md"), agent_folder_of("web/CLAUDE.md")
    ('web/.claude', None)
    """
    folders = path.split("/")[:-1]
    depth = next((at for at, name in enumerate(folders, 1) if name in _AGENT_FOLDERS), 0)
    return "/".join(folders[:depth]) or None


def folder_of(path: str) -> str:
    """Return the folder that a file's relative paths start from.

    For a file inside an agent's folder, such as `.claude`, that is the parent of the agent's
    folder.
    """
    return (agent_folder_of(path) or path).rpartition("/")[0]
