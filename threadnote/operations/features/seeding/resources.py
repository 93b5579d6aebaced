"""add-resource: seed one file or folder, without a manifest."""

import re
from pathlib import Path, PurePath
from typing import Annotated

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileKind, FileProblem
from threadnote.effects.store.service import Transaction
from threadnote.operations.features.seeding.mirror import (
    Document,
    Mirror,
    MirrorProblem,
    Mode,
    mirror_documents,
    mirror_folder,
)
from threadnote.operations.features.seeding.seed import Seeded
from threadnote.operations.fields import Cwd, Overwrite, Project, as_optional_path, as_path
from threadnote.operations.operation import operation
from threadnote.operations.project_names import claim_project
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory import limits
from threadnote.pure.memory.uri import canonical, short_hash
from threadnote.pure.outcome import Invalid, Success, invalid
from threadnote.pure.seeding.addresses import RESOURCES, file_uri, is_resource
from threadnote.pure.seeding.manifest import uri_of
from threadnote.pure.seeding.selection import is_secret
from threadnote.pure.shape import Spec

_GLOBS = [f"**/*.{suffix}" for suffix in ("md", "markdown", "mdx", "mdc", "rst", "adoc", "txt")]


@frozen(kw_only=True)
class AddResource:
    path: Annotated[Path, Spec("A text file, or a folder of documents.")] = field(
        kw_only=False, converter=as_path
    )
    to: Annotated[
        str | None, Spec("Its URI, under threadnote://resources/.", maximum=limits.MAX_NAME)
    ] = None
    description: Annotated[str, Spec("What it is for.", maximum=limits.MAX_TITLE)] = ""
    project: Project = None
    overwrite: Overwrite = False
    cwd: Cwd = field(default=None, converter=as_optional_path)


@operation(AddResource, "writes", local=True)
@fallible
async def add_resource(
    ok: Ok[Invalid | FileProblem | MirrorProblem], env: Env, request: AddResource
) -> Seeded:
    """Make notes of one file or folder, one a section.

    Adding it again brings the notes up to date. Nothing is fetched from the network.

    $ threadnote add-resource ~/papers/raft.md --description "How our consensus works"
    """
    if re.match(r"https?:[/\\]|git@", str(request.path)):
        return ok(invalid("path", "must be on this machine; download or clone it first"))
    to = canonical(request.to).rstrip("/") if request.to else None
    if to and not is_resource(to):
        return ok(invalid("to", f"must be under {RESOURCES}, without . or .. parts"))
    given = (request.cwd or Path()) / request.path
    stat = ok(await env.files.stat(given))
    path = ok(await env.files.resolve(given))
    if stat.kind is FileKind.OTHER:
        return ok(invalid("path", "must be a regular file or a folder"))
    is_file = stat.kind is FileKind.FILE
    if is_file and is_secret(path):
        return ok(invalid("path", "is a file of credentials, which is never stored"))
    if to and is_file and (request.to or "").endswith("/"):
        to = file_uri(to, PurePath(path.name))
    mirror = ok(await env.store.write(lambda tx: Success(_mirror(env, tx, request, path, to))))
    mode = Mode(force=True, overwrite=request.overwrite)
    if is_file:
        document = Document(path, mirror.uri, PurePath(path.name))
        mirrored = await mirror_documents(env, mirror, [document], None, mode)
    else:
        mirrored = await mirror_folder(env, mirror, path, _GLOBS, mode)
    done = ok(mirrored)
    if is_file and done.skipped:
        return ok(invalid("path", f"was not added: {done.skipped[0].reason}"))
    if not (done.files or done.dropped or done.error):
        return ok(invalid("path", "holds no Markdown or text documents; name a file instead"))
    return Seeded(folders=(done,))


def _mirror(env: Env, tx: Transaction, request: AddResource, path: Path, to: str | None) -> Mirror:
    """Choose the URI and project for a resource.

    A file in this repository gets the URI that `seed` would give it, so that it is stored only
    once.
    """
    here = env.repository
    project = claim_project(tx, request.project, here)
    inside = path.relative_to(here.root) if here and path.is_relative_to(here.root) else None
    if inside and project:
        uri = file_uri(uri_of(project), inside).removesuffix("/.")
    else:
        folder = f"{RESOURCES}added/{short_hash(f'{project} {path.parent}')}"
        uri = file_uri(folder, PurePath(path.name or "root"))
    return Mirror(
        uri=to or uri,
        project=project,
        # Named after the path, so that two folders added to one URI do not drop each other's notes.
        source=f"resource-{short_hash(str(path))}",
        authority="canonical_repo" if inside else "external",
        description=request.description.strip(),
    )
