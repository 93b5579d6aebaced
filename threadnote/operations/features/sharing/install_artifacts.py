"""share artifacts and install-artifacts: see the skills that a team has, and take them."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.agents import places_of
from threadnote.effects.env import Env
from threadnote.effects.files import FileMissing, FileProblem, Files
from threadnote.effects.team_repository import GitProblem, TreeFile
from threadnote.operations.features.sharing.session import Session, SessionProblem, in_session
from threadnote.operations.features.sharing.state import TeamName
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.draft import Name
from threadnote.pure.outcome import Failure, Success
from threadnote.pure.redaction import redact
from threadnote.pure.shape import Spec
from threadnote.pure.sharing.artifacts import (
    ARTIFACTS,
    MAX_BYTES,
    MAX_FILES,
    PACK_ROOT,
    Agent,
    Artifact,
    ArtifactKind,
    FileChange,
    as_text,
    member_at,
)
from threadnote.pure.sharing.layout import is_safe_path
from threadnote.pure.sharing.problems import ArtifactNotFound

State: TypeAlias = Literal["not_installed", "current", "differs", "installed", "refused"]


@frozen(kw_only=True)
class ListArtifacts:
    name: Annotated[Name | None, Spec("Only the one with this name.")] = field(
        default=None, kw_only=False
    )
    agent: Annotated[Agent | None, Spec("Only this agent's.")] = None
    kind: Annotated[ArtifactKind | None, Spec("Only this kind.")] = None
    team: TeamName = None


@frozen(kw_only=True)
class SharedArtifact:
    """A team's skill, command or pack, compared with what is installed.

    `place` is where it installs, and `files` lists what installing would change there.

    An artifact in the state `differs` needs force to install. `reason` says why one is refused.
    """

    kind: ArtifactKind
    agent: Agent
    name: str
    state: State
    place: str
    files: tuple[FileChange, ...] = ()
    reason: str | None = None


@frozen(kw_only=True)
class Artifacts:
    """A team's artifacts. `warning` is set if the team was unreachable and the list may be old."""

    team: str
    artifacts: tuple[SharedArtifact, ...]
    warning: str | None = None


@operation(ListArtifacts, "reads", local=True)
@fallible
async def list_artifacts(
    ok: Ok[GitProblem | SessionProblem], env: Env, request: ListArtifacts
) -> Artifacts:
    """List a team's skills, commands and packs, and whether you have them.

    $ threadnote share artifacts --agent claude
    """
    found = ok(await in_session(env, request.team, lambda it: _compare_all(it, request, None)))
    return evolve(found, artifacts=tuple(evolve(each, files=()) for each in found.artifacts))


@frozen(kw_only=True)
class InstallArtifacts(ListArtifacts):
    apply: Annotated[bool, Spec("Install; without this, only show what would be written.")] = False
    force: Annotated[bool, Spec("Replace files that are there and differ.")] = False


@frozen(kw_only=True)
class Installed(Artifacts):
    applied: bool

    @property
    def ok(self) -> bool:
        stopped = any(each.state in ("differs", "refused") for each in self.artifacts)
        return not (self.applied and stopped)


@operation(InstallArtifacts, "writes", local=True)
@fallible
async def install_artifacts(
    ok: Ok[ArtifactNotFound | GitProblem | SessionProblem], env: Env, request: InstallArtifacts
) -> Installed:
    """Install a team's skills, commands and packs for your agents, after a preview.

    A skill is instructions that your agent will follow, so read it first. Nothing is run or made
    executable, and nothing is overwritten unless you force it.

    $ threadnote share install-artifacts review
    $ threadnote share install-artifacts review --apply
    """
    force = request.force if request.apply else None
    done = ok(await in_session(env, request.team, lambda it: _compare_all(it, request, force)))
    if request.name and not done.artifacts:
        ok.fail(ArtifactNotFound(request.name, done.team))
    return Installed(
        team=done.team, artifacts=done.artifacts, warning=done.warning, applied=request.apply
    )


@fallible
async def _compare_all(
    ok: Ok[GitProblem | FileProblem], session: Session, request: ListArtifacts, force: bool | None
) -> Artifacts:
    """Compare each requested artifact with what is installed; install it unless `force` is None."""
    pulled = await session.pull()
    members: dict[Artifact, dict[str, TreeFile]] = defaultdict(dict)
    if head := session.team.head:
        for path, file in ok(await session.git.files(head, ARTIFACTS)).items():
            if (member := member_at(path)) and _is_wanted(member[0], request):
                members[member[0]][member[1]] = file
    found = [ok(await _compare(session, each, members[each], force)) for each in sorted(members)]
    warning = pulled.failure().message if isinstance(pulled, Failure) else None
    return Artifacts(team=session.team.name, artifacts=tuple(found), warning=warning)


def _is_wanted(artifact: Artifact, request: ListArtifacts) -> bool:
    names = ("name", "agent", "kind")
    return all(getattr(request, name) in (None, getattr(artifact, name)) for name in names)


@fallible
async def _compare(
    ok: Ok[GitProblem | FileProblem],
    session: Session,
    artifact: Artifact,
    members: Mapping[str, TreeFile],
    force: bool | None,
) -> SharedArtifact:
    files, places = session.env.files, places_of(session.env)
    root = places.claude if artifact.agent == "claude" else places.codex
    place = root / artifact.place(session.team.name)
    seen = SharedArtifact(
        kind=artifact.kind,
        agent=artifact.agent,
        name=artifact.name,
        state="current",
        place=str(place),
    )
    sizes = ok(await session.git.sizes(f.blob for f in members.values()))
    if reason := _refusal(members, sizes):
        return evolve(seen, state="refused", reason=reason)
    blobs = ok(await session.git.read(sizes))
    wanted = {place / name: _localised(blobs[f.blob], place) for name, f in members.items()}
    changes = await _changes(files, wanted)
    if not changes:
        return seen
    differs = any(each.action == "replace" for each in changes)
    if force is None or (differs and not force):
        state: State = "differs" if differs else "not_installed"
        return evolve(seen, state=state, files=tuple(changes))
    for path in (Path(change.path) for change in changes):
        ok(await files.make_folder(path.parent))
        ok(await files.write_bytes(path, wanted[path]))
    return evolve(seen, state="installed", files=tuple(c.without_text() for c in changes))


def _refusal(members: Mapping[str, TreeFile], sizes: Mapping[str, int]) -> str | None:
    if not all(file.regular for file in members.values()):
        return "it holds a link, and links are never followed"
    if not all(is_safe_path(name) for name in members if name):
        return "it holds a file whose name is not safe"
    size = sum(sizes.get(file.blob, MAX_BYTES + 1) for file in members.values())
    return "it is too large" if len(members) > MAX_FILES or size > MAX_BYTES else None


def _localised(data: bytes, place: Path) -> bytes:
    if (text := as_text(data)) is None:
        return data
    return redact(text)[0].replace(PACK_ROOT, place.as_posix()).encode(errors="surrogateescape")


async def _changes(files: Files, wanted: Mapping[Path, bytes]) -> list[FileChange]:
    """List the files that installing would create or replace.

    Files that the team does not have are the user's own, and are left alone.
    """
    changes = []
    for path, data in wanted.items():
        there = await files.read_bytes(path, len(data))
        if isinstance(there, Failure) and isinstance(there.failure(), FileMissing):
            changes.append(FileChange.of(str(path), "create", as_text(data)))
        elif there != Success(data):
            changes.append(FileChange.of(str(path), "replace", as_text(data)))
    return changes
