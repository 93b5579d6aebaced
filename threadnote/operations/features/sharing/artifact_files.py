"""Reading a skill, a command or a pack from disk and checking that it is safe to share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from attrs import frozen

from threadnote.effects.files import FileKind, FileProblem, Files
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.malformed import Malformed
from threadnote.pure.formats.text import decode_text
from threadnote.pure.outcome import Invalid, invalid
from threadnote.pure.redaction import redact
from threadnote.pure.sharing.artifacts import (
    MANIFEST_FILE,
    MAX_BYTES,
    MAX_FILES,
    SKILL_FILE,
    Agent,
    Artifact,
    ArtifactKind,
    agent_of,
    as_text,
    is_artifact_name,
    is_clutter,
    pack_index,
    read_manifest,
    relocated,
)
from threadnote.pure.sharing.layout import is_safe_path
from threadnote.pure.sharing.leaks import LeakProblem, Screen, SecretFound
from threadnote.pure.sharing.problems import NotShareable

PackageProblem: TypeAlias = Invalid | Malformed | NotShareable | LeakProblem | FileProblem

_NAME_RULE = "must be up to 100 letters, digits, dots, - or _"


@frozen
class Package:
    """An artifact and its files, keyed by their paths in the team's repository."""

    artifact: Artifact
    files: Mapping[str, bytes]


@frozen
class Packer:
    files: Files
    screen: Screen
    allow_binary: bool

    @fallible
    async def skill(
        self,
        ok: Ok[PackageProblem],
        path: Path,
        agent: Agent | None,
        kind: ArtifactKind | None,
        name: str | None,
    ) -> Package:
        """Package a skill or a command.

        By default a folder or a SKILL.md is a skill, and any other file is a command.
        """
        found = ok(await self.files.stat(path))
        is_folder = found.kind is FileKind.FOLDER
        folder = path if is_folder else path.parent if path.name == SKILL_FILE else None
        kind = kind or ("skill" if folder else "command")
        agent = agent or agent_of(path) or "claude"
        if kind == "command" and (is_folder or agent != "claude"):
            return ok(invalid("kind", "a command is one Markdown file, and only Claude has them"))
        artifact = Artifact(kind, agent, name or (folder.name if folder else path.stem))
        if not is_artifact_name(artifact.name):
            return ok(invalid("name", _NAME_RULE))
        if kind == "command" or folder is None:
            target = artifact.path if kind == "command" else f"{artifact.path}/{SKILL_FILE}"
            return Package(artifact, {target: ok(await self._file(path))})
        read = ok(await self._members(folder, ["."]))
        if SKILL_FILE not in read:
            ok.fail(NotShareable(str(folder), f"has no {SKILL_FILE}, so it is not a skill"))
        return _package(artifact, read)

    @fallible
    async def pack(self, ok: Ok[PackageProblem], path: Path) -> Package:
        """Package a pack, given its manifest or the folder that contains the manifest."""
        path = path if path.suffix.lower() == ".json" else path / MANIFEST_FILE
        data = ok(await self.files.read_bytes(path, 1 << 20))
        manifest = ok(read_manifest(ok(decode_text(data))))
        if not is_artifact_name(manifest.name):
            return ok(invalid("name", _NAME_RULE))
        if not manifest.skills:
            return ok(invalid("skills", "must name at least one skill's folder"))
        named = [each.removesuffix(SKILL_FILE) or "." for each in manifest.skills]
        roots = [str(path.parent), *manifest.pathRewrites]
        members = ok(await self._members(path.parent, [*named, *manifest.include], roots))
        files = {f"files/{name}": file for name, file in members.items()}
        for name, index in pack_index(manifest, members).items():
            files[name] = ok(self.screen.check(str(path), relocated(index, roots))).encode()
        return _package(Artifact("pack", manifest.agent, manifest.name), files)

    @fallible
    async def _members(
        self, ok: Ok[PackageProblem], folder: Path, named: Sequence[str], roots: Sequence[str] = ()
    ) -> dict[str, bytes]:
        """Read the files at or under the named paths, keyed by their paths relative to `folder`."""
        real = ok(await self.files.resolve(folder))
        paths: dict[Path, None] = {}
        for each in named:
            paths |= dict.fromkeys(ok(await self._under(real, each)))
        members: dict[str, bytes] = {}
        room = MAX_BYTES
        for path in paths:
            name = path.relative_to(real).as_posix()
            if not is_safe_path(name):
                ok.fail(NotShareable(str(path), "has a name that not every system allows"))
            members[name] = ok(await self._file(path, roots))
            room -= len(members[name])
            if room < 0 or len(paths) > MAX_FILES:
                limits = f"{MAX_FILES:,} files or {MAX_BYTES >> 20} MiB"
                ok.fail(NotShareable(str(folder), f"has over {limits}; share less of it"))
        return members

    @fallible
    async def _under(self, ok: Ok[PackageProblem], folder: Path, name: str) -> Sequence[Path]:
        """The files at or under `name`. A link that leads outside the folder is refused."""
        found = ok(await self.files.stat(start := folder / name))
        paths: Sequence[Path] = [start]
        if found.kind is FileKind.FOLDER and ".." not in start.parts:
            paths = ok(await self.files.walk(start, prune=is_clutter))[: MAX_FILES + 1]
        for path in paths:
            real = (await self.files.resolve(path)).value_or(None)
            if real is None or not (real.is_relative_to(folder) and path.is_relative_to(folder)):
                ok.fail(NotShareable(str(path), f"leads outside {folder}; copy it in"))
        return paths

    @fallible
    async def _file(self, ok: Ok[PackageProblem], path: Path, roots: Sequence[str] = ()) -> bytes:
        data = ok(await self.files.read_bytes(path, MAX_BYTES))
        if (text := as_text(data)) is not None:
            return ok(self.screen.check(str(path), relocated(text, roots))).encode()
        if not self.allow_binary:
            ok.fail(NotShareable(str(path), "is not text; use --allow-binary to send it"))
        # Remove zero bytes so that secrets in UTF-16 text are found too.
        kinds = redact(data.replace(b"\0", b"").decode("latin-1"))[1]
        return ok.fail(SecretFound(str(path), kinds)) if kinds else data


def _package(artifact: Artifact, files: Mapping[str, bytes]) -> Package:
    return Package(artifact, {f"{artifact.path}/{name}": file for name, file in files.items()})
