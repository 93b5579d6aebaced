"""share publish-artifact and publish-bundle: give a team a skill, a command or a pack."""

from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.team_repository import GitProblem
from threadnote.effects.work_files import blob_hash
from threadnote.operations.features.sharing.artifact_files import Package, PackageProblem, Packer
from threadnote.operations.features.sharing.session import (
    Delivery,
    PushProblem,
    Session,
    SyncProblem,
    in_session,
    screen_of,
)
from threadnote.operations.features.sharing.state import QUEUED, Message, Queued, Redact, TeamName
from threadnote.operations.fields import Cwd, as_optional_path, as_path
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.draft import Name
from threadnote.pure.outcome import Outcome
from threadnote.pure.paths import expand_home
from threadnote.pure.shape import Spec
from threadnote.pure.sharing.artifacts import Agent, ArtifactKind, FileChange, as_text
from threadnote.pure.sharing.problems import ArtifactTaken

ArtifactProblem: TypeAlias = PackageProblem | ArtifactTaken | SyncProblem


@frozen(kw_only=True)
class PublishBundle:
    path: Annotated[Path, Spec("The file or folder to share.")] = field(
        kw_only=False, converter=as_path
    )
    team: TeamName = None
    message: Message = None
    preview: Annotated[bool, Spec("Show what would be sent, and change nothing.")] = False
    push: Annotated[bool, Spec("Push now; otherwise the next sync does.")] = True
    redact: Redact = False
    force: Annotated[bool, Spec("Replace the team's version, if it has another.")] = False
    allow_binary: Annotated[bool, Spec("Also send files that are not text.")] = False
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class PublishArtifact(PublishBundle):
    agent: Annotated[Agent | None, Spec("By default, the one whose folder it is in.")] = None
    kind: Annotated[Literal["skill", "command"] | None, Spec("By default, as it looks.")] = None
    name: Annotated[Name | None, Spec("By default, that of its folder or file.")] = None


@frozen(kw_only=True)
class ArtifactPublished:
    """The result of publishing an artifact.

    `files` lists the changes to the repository. In a preview, each includes the start of its text.
    """

    team: str
    kind: ArtifactKind
    agent: Agent
    name: str
    status: Literal["published", "queued", "unchanged", "preview"]
    commit: str | None
    files: tuple[FileChange, ...]


@operation(PublishArtifact, "writes", local=True)
async def publish_artifact(
    env: Env, request: PublishArtifact
) -> Outcome[ArtifactPublished, ArtifactProblem]:
    """Share a skill, with the files beside it, or a Claude command.

    It is screened as a note is. Hidden files stay here.

    $ threadnote share publish-artifact ~/.claude/skills/review --preview
    """
    return await _publish(
        env, request, lambda by, path: by.skill(path, request.agent, request.kind, request.name)
    )


@operation(PublishBundle, "writes", local=True)
async def publish_bundle(
    env: Env, request: PublishBundle
) -> Outcome[ArtifactPublished, ArtifactProblem]:
    """Share several skills and the files that they need, as listed in a threadnote-bundle.json.

    $ threadnote share publish-bundle ~/src/review-kit/threadnote-bundle.json
    """
    return await _publish(env, request, Packer.pack)


@fallible
async def _publish(
    ok: Ok[ArtifactProblem],
    env: Env,
    request: PublishBundle,
    packing: Callable[[Packer, Path], Awaitable[Outcome[Package, PackageProblem]]],
) -> ArtifactPublished:
    path = (request.cwd or Path()) / expand_home(request.path, env.settings.user_home)
    # Resolve only the parent, so that a symlinked skill takes its name and agent from the link's
    # location.
    folder = ok(await env.files.resolve(path.parent))
    packer = Packer(
        env.files, screen_of(env.settings, redacting=request.redact), request.allow_binary
    )
    packed = ok(await packing(packer, folder / path.name))
    return ok(await in_session(env, request.team, lambda it: _send(it, packed, request)))


@fallible
async def _send(
    ok: Ok[ArtifactTaken | PushProblem], session: Session, package: Package, request: PublishBundle
) -> ArtifactPublished:
    artifact, commit = package.artifact, None
    message = request.message or f"Publish the {artifact.kind} {artifact.name}"
    if request.preview or not request.push:
        changed = ok(await _changes(session, package, force=request.force or request.preview))
    else:
        changed, commit = ok(await deliver_package(session, package, message, force=request.force))
    if not request.preview and not request.push and changed:
        encoded = {path: b64encode(file).decode() for path, file in package.files.items()}
        queued = Queued(artifact=artifact, files=encoded, message=message, force=request.force)
        key = session.team.key(artifact.path)
        ok(await session.write(lambda importer: importer.tx.records.put(QUEUED, key, queued)))
    files = tuple(each if request.preview else each.without_text() for each in changed)
    return ArtifactPublished(
        team=session.team.name,
        kind=artifact.kind,
        agent=artifact.agent,
        name=artifact.name,
        status=_status(request, bool(files)),
        commit=commit,
        files=files,
    )


def _status(
    request: PublishBundle, changed: bool
) -> Literal["published", "queued", "unchanged", "preview"]:
    if not changed:
        return "unchanged"
    return "preview" if request.preview else "published" if request.push else "queued"


@fallible
async def deliver_package(
    ok: Ok[ArtifactTaken | PushProblem],
    session: Session,
    package: Package,
    message: str,
    *,
    force: bool,
) -> tuple[list[FileChange], str | None]:
    """Push a package, and remove any version of it from the queue."""
    changes: list[FileChange] = []

    @fallible
    async def prepare(ok: Ok[ArtifactTaken | GitProblem]) -> Delivery:
        changes[:] = ok(await _changes(session, package, force=force))
        files = {each.path: package.files.get(each.path) for each in changes}
        return Delivery(message=message, files=files)

    commit = ok(await session.deliver(prepare))
    key = session.team.key(package.artifact.path)
    ok(await session.write(lambda importer: importer.tx.records.delete(QUEUED, key)))
    return changes, commit


@fallible
async def _changes(
    ok: Ok[ArtifactTaken | GitProblem], session: Session, package: Package, *, force: bool
) -> list[FileChange]:
    present: Mapping[str, str] = {}
    if head := session.team.head:
        listed = ok(await session.git.files(head, package.artifact.path))
        present = {path: file.blob for path, file in listed.items()}
    changes = [
        FileChange.of(path, "replace" if path in present else "create", as_text(file))
        for path, file in package.files.items()
        if path not in present or present[path] != blob_hash(file, like=present[path])
    ]
    changes += [FileChange(path, "delete") for path in present if path not in package.files]
    if changes and present and not force:
        ok.fail(ArtifactTaken(package.artifact.kind, package.artifact.name))
    return changes


def queued_package(queued: Queued) -> Package:
    files = {path: b64decode(data) for path, data in queued.files.items()}
    return Package(queued.artifact, files)
