"""Reading a skill, a command or a pack from disk into files that are fit to leave."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileKind
from threadnote.pure.chaining import mapped
from threadnote.pure.formats.text import decode_text
from threadnote.pure.outcome import Failure, Outcome, Problem, Success, invalid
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
from threadnote.pure.sharing.leaks import Screen, SecretFound
from threadnote.pure.sharing.problems import NotShareable

_NAME_RULE = "must be up to 100 letters, digits, dots, - or _"


@frozen
class Package:
    """`files` are by their paths in the repository."""

    artifact: Artifact
    files: Mapping[str, bytes]


@frozen
class Packer:
    env: Env
    screen: Screen
    allow_binary: bool

    async def skill(
        self, path: Path, agent: Agent | None, kind: ArtifactKind | None, name: str | None
    ) -> Outcome[Package, Problem]:
        """A folder or a SKILL.md is a skill, and any other file a command."""
        if isinstance(found := await self.env.files.stat(path), Failure):
            return found
        is_folder = found.unwrap().kind is FileKind.FOLDER
        folder = path if is_folder else path.parent if path.name == SKILL_FILE else None
        kind = kind or ("skill" if folder else "command")
        agent = agent or agent_of(path) or "claude"
        if kind == "command" and (is_folder or agent != "claude"):
            return invalid("kind", "a command is one Markdown file, and only Claude has them")
        artifact = Artifact(kind, agent, name or (folder.name if folder else path.stem))
        if not is_artifact_name(artifact.name):
            return invalid("name", _NAME_RULE)
        if kind == "command" or folder is None:
            target = artifact.path if kind == "command" else f"{artifact.path}/{SKILL_FILE}"
            return mapped(await self._file(path), lambda file: Package(artifact, {target: file}))
        if isinstance(read := await self._members(folder, ["."]), Failure):
            return read
        if SKILL_FILE not in read.unwrap():
            return Failure(NotShareable(str(folder), f"has no {SKILL_FILE}, so it is not a skill"))
        return Success(_package(artifact, read.unwrap()))

    async def pack(self, path: Path) -> Outcome[Package, Problem]:
        """`path` is a manifest, or the folder that has one."""
        path = path if path.suffix.lower() == ".json" else path / MANIFEST_FILE
        if isinstance(data := await self.env.files.read_bytes(path, 1 << 20), Failure):
            return data
        if isinstance(text := decode_text(data.unwrap()), Failure):
            return text
        if isinstance(said := read_manifest(text.unwrap()), Failure):
            return said
        manifest = said.unwrap()
        if not is_artifact_name(manifest.name):
            return invalid("name", _NAME_RULE)
        if not manifest.skills:
            return invalid("skills", "must name at least one skill's folder")
        named = [each.removesuffix(SKILL_FILE) or "." for each in manifest.skills]
        roots = [str(path.parent), *manifest.pathRewrites]
        read = await self._members(path.parent, [*named, *manifest.include], roots)
        if isinstance(read, Failure):
            return read
        members = read.unwrap()
        files = {f"files/{name}": file for name, file in members.items()}
        for name, index in pack_index(manifest, members).items():
            if isinstance(
                passed := self.screen.passed(str(path), relocated(index, roots)), Failure
            ):
                return passed
            files[name] = passed.unwrap().encode()
        return Success(_package(Artifact("pack", manifest.agent, manifest.name), files))

    async def _members(
        self, folder: Path, named: Sequence[str], roots: Sequence[str] = ()
    ) -> Outcome[dict[str, bytes], Problem]:
        """The files at or under the named paths, by their paths from `folder`."""
        if isinstance(real := await self.env.files.resolve(folder), Failure):
            return real
        paths: dict[Path, None] = {}
        for each in named:
            if isinstance(found := await self._under(real.unwrap(), each), Failure):
                return found
            paths |= dict.fromkeys(found.unwrap())
        members: dict[str, bytes] = {}
        room = MAX_BYTES
        for path in paths:
            name = path.relative_to(real.unwrap()).as_posix()
            if not is_safe_path(name):
                return Failure(NotShareable(str(path), "has a name that not every system allows"))
            if isinstance(file := await self._file(path, roots), Failure):
                return file
            members[name] = file.unwrap()
            room -= len(file.unwrap())
            if room < 0 or len(paths) > MAX_FILES:
                limits = f"{MAX_FILES:,} files or {MAX_BYTES >> 20} MiB"
                return Failure(NotShareable(str(folder), f"has over {limits}; share less of it"))
        return Success(members)

    async def _under(self, folder: Path, name: str) -> Outcome[Sequence[Path], Problem]:
        """A link must not bring in a file from elsewhere on the machine."""
        if isinstance(found := await self.env.files.stat(start := folder / name), Failure):
            return found
        paths: Sequence[Path] = [start]
        if found.unwrap().kind is FileKind.FOLDER and ".." not in start.parts:
            if isinstance(walked := await self.env.files.walk(start, prune=is_clutter), Failure):
                return walked
            paths = walked.unwrap()[: MAX_FILES + 1]
        for path in paths:
            real = (await self.env.files.resolve(path)).value_or(None)
            if real is None or not (real.is_relative_to(folder) and path.is_relative_to(folder)):
                return Failure(NotShareable(str(path), f"leads outside {folder}; copy it in"))
        return Success(paths)

    async def _file(self, path: Path, roots: Sequence[str] = ()) -> Outcome[bytes, Problem]:
        if isinstance(read := await self.env.files.read_bytes(path, MAX_BYTES), Failure):
            return read
        data = read.unwrap()
        if (text := as_text(data)) is not None:
            passed = self.screen.passed(str(path), relocated(text, roots))
            return mapped(passed, lambda text: text.encode())
        if not self.allow_binary:
            return Failure(NotShareable(str(path), "is not text; use --allow-binary to send it"))
        # Without its zero bytes, UTF-16 reads as what it says.
        kinds = redact(data.replace(b"\0", b"").decode("latin-1"))[1]
        return Failure(SecretFound(str(path), kinds)) if kinds else Success(data)


def _package(artifact: Artifact, files: Mapping[str, bytes]) -> Package:
    return Package(artifact, {f"{artifact.path}/{name}": file for name, file in files.items()})
