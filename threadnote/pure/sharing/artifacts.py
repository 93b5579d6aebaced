"""Skills, commands and packs: where they are in a team's repository, and where they install."""

import json
import re
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import PurePath
from typing import Annotated, Any, Literal, TypeAlias, cast

from attrs import field, frozen

from threadnote.pure.decoding import decode
from threadnote.pure.formats.json_lines import read_object
from threadnote.pure.outcome import Failure, Invalid, Outcome, invalid
from threadnote.pure.shape import Spec

Agent: TypeAlias = Literal["claude", "codex"]
ArtifactKind: TypeAlias = Literal["skill", "command", "pack"]

ARTIFACTS = "agent-artifacts"
SKILL_FILE = "SKILL.md"
MANIFEST_FILE = "threadnote-bundle.json"
PACK_ROOT = "${THREADNOTE_PACK_ROOT}"
MAX_FILES = 1000
MAX_BYTES = 20 << 20

_SHOWN = 8000
_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}"
_IN_FOLDER = re.compile(rf"{ARTIFACTS}/(skill|pack)s/(claude|codex)/({_NAME})/(.+)")
_COMMAND = re.compile(rf"{ARTIFACTS}/commands/claude/({_NAME})\.md")
_CLUTTER = {"node_modules", "__pycache__", "venv"}


@frozen(order=True)
class Artifact:
    kind: ArtifactKind
    agent: Agent
    name: str

    @property
    def path(self) -> str:
        """Its folder in the repository or, for a command, its file."""
        suffix = ".md" if self.kind == "command" else ""
        return f"{ARTIFACTS}/{self.kind}s/{self.agent}/{self.name}{suffix}"

    def place(self, team: str) -> str:
        """Where it installs, under the agent's folder. Each team has its own subfolder."""
        if self.kind == "command":
            return f"commands/threadnote/{team}/{self.name}.md"
        return f"skills/threadnote{'-packs' if self.kind == 'pack' else ''}/{team}/{self.name}"


@frozen
class FileChange:
    """A change to one file. `text` is the start of the new content, for a person to review."""

    path: str
    action: Literal["create", "replace", "delete"]
    text: str | None = None

    @staticmethod
    def of(path: str, action: Literal["create", "replace"], text: str | None) -> "FileChange":
        if text is not None and len(text) > _SHOWN:
            text = f"{text[:_SHOWN]}\n[{len(text) - _SHOWN:,} more characters]"
        return FileChange(path, action, text)

    def without_text(self) -> "FileChange":
        return FileChange(self.path, self.action)


def is_artifact_name(name: str) -> bool:
    return re.fullmatch(_NAME, name) is not None


def member_at(path: str) -> tuple[Artifact, str] | None:
    """Return the artifact that a repository file belongs to, and the file's path within it.

    >>> member_at("agent-artifacts/packs/codex/review/files/bin/lint.sh")
    (Artifact(kind='pack', agent='codex', name='review'), 'bin/lint.sh')
    """
    if found := _COMMAND.fullmatch(path):
        return Artifact("command", "claude", found[1]), ""
    if not (found := _IN_FOLDER.fullmatch(path)):
        return None
    artifact = Artifact(cast(ArtifactKind, found[1]), cast(Agent, found[2]), found[3])
    if artifact.kind == "skill":
        return artifact, found[4]
    return (artifact, found[4].removeprefix("files/")) if found[4].startswith("files/") else None


def agent_of(path: PurePath) -> Agent | None:
    """The agent in whose folder a path lies."""
    agents: dict[str, Agent] = {".claude": "claude", ".codex": "codex"}
    return next((agents[part] for part in reversed(path.parts) if part in agents), None)


def is_clutter(path: PurePath) -> bool:
    """Whether a file or folder beside a skill is left out, as hidden files like .env are."""
    return path.name.startswith(".") or path.name in _CLUTTER


def as_text(data: bytes) -> str | None:
    """Decode bytes as UTF-8 text, or return None for a binary file."""
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


_Paths = Annotated[Sequence[Annotated[str, Spec(minimum=1, maximum=500)]], Spec(maximum=MAX_FILES)]


@frozen(kw_only=True)
class Manifest:
    """A pack's `threadnote-bundle.json`. `skills` and `include` are paths from its folder."""

    name: str
    agent: Agent
    description: str = ""
    skills: _Paths = ()
    include: _Paths = ()
    pathRewrites: _Paths = ()
    deps: Mapping[str, Any] = field(factory=dict)


def read_manifest(text: str) -> Outcome[Manifest, Invalid]:
    if isinstance(read := read_object(text), Failure):
        return invalid("path", read.failure().message)
    said = read.unwrap()
    if isinstance(rewrites := said.get("pathRewrites"), list):
        said["pathRewrites"] = [it.get("from") if isinstance(it, dict) else it for it in rewrites]
    known = ("name", "agent", "description", "skills", "include", "pathRewrites", "deps")
    return decode(Manifest, {name: said[name] for name in known if name in said})


def relocated(text: str, roots: Sequence[str]) -> str:
    """Replace a pack's own folder paths with the placeholder for its install location.

    >>> relocated("run /src/kit/a.sh, not /src/kit2", ["/src/kit/"])
    'run ${THREADNOTE_PACK_ROOT}/a.sh, not /src/kit2'
    """
    for root in sorted({each.rstrip("/\\") for each in roots} - {""}, key=len, reverse=True):
        text = re.sub(rf"(?<![\w./-]){re.escape(root)}(?![\w-])", PACK_ROOT, text)
    return text


def pack_index(manifest: Manifest, members: Mapping[str, bytes]) -> dict[str, str]:
    """The two files that describe a pack, for people and for programs, by name."""
    needs = [f"- {name}: {json.dumps(value)}" for name, value in manifest.deps.items()]
    sections = [
        f"# {manifest.name}",
        manifest.description,
        "## Skills\n\n" + "\n".join(f"- {each}" for each in manifest.skills),
        "## Needs\n\n" + "\n".join(needs) if needs else "",
    ]
    index = {
        "version": 1,
        "artifact": {"agent": manifest.agent, "kind": "pack", "name": manifest.name},
        "deps": dict(manifest.deps),
        "members": [
            {"path": path, "sha256": sha256(data).hexdigest()} for path, data in members.items()
        ],
    }
    return {
        f"{manifest.name}.pack.md": "\n\n".join(filter(None, sections)) + "\n",
        f"{manifest.name}.pack.json": json.dumps(index, indent=2) + "\n",
    }
