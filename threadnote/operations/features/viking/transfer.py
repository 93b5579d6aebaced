"""viking push, pull and remove: copy notes to the server, and copy its memories here."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from hashlib import sha256
from typing import Annotated, Literal, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.concurrency import gather
from threadnote.effects.env import Env
from threadnote.effects.needs import HasStore, WritesNotes
from threadnote.effects.openviking import OpenViking
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import Transaction
from threadnote.operations.features.sharing.incoming import respelled
from threadnote.operations.features.viking.link import LINKS, Link, LinkProblem, connected
from threadnote.operations.notes import compare_queue
from threadnote.operations.notes.write import WriteProblem, revise, write_draft
from threadnote.operations.operation import operation
from threadnote.operations.project_names import spelling_of
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.memory_file import write_memory_file
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import Name, tidy_name, vet
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid, mapped
from threadnote.pure.shape import Spec
from threadnote.pure.sharing.content import content_of, shareable_citation, with_content
from threadnote.pure.viking.memories import draft_of, read_memory
from threadnote.pure.viking.server import Server, is_viking_uri

PullStatus: TypeAlias = Literal["added", "updated", "unchanged", "kept", "skipped"]

_BATCH = 100
_AT_ONCE = 4
_URI_RULE = "must be a viking:// URI"


@frozen(kw_only=True)
class Push:
    project: Annotated[Name | None, Spec("Only this project's notes; by default all.")] = None
    wait: Annotated[bool, Spec("Return only once the server has indexed them.")] = False
    dry_run: Annotated[bool, Spec("Count what would be done, and do nothing.")] = False


@frozen(kw_only=True)
class Pushed:
    """The result of a push.

    `removed` are the copies of notes that have since been archived, shared or forgotten.
    """

    folder: str
    written: int
    removed: int
    dry_run: bool


@operation(Push, "writes")
@fallible
async def push(ok: Ok[LinkProblem], env: Env, request: Push) -> Pushed:
    """Copy your active personal notes to OpenViking, and remove the copies of those that are gone.

    Only what has changed is sent, so after a failure run it again.

    $ threadnote viking push --project shop --wait
    """
    viking = ok(await connected(env))
    changed, gone = ok(
        await env.store.read(lambda tx: _differences(tx, viking.server, request.project))
    )
    if not request.dry_run:
        with env.console.progress("Pushing", len(changed) + len(gone), "notes") as progress:
            for work, ids in ((_remove_copies, gone), (_write, changed)):
                for start in range(0, len(ids), _BATCH):
                    batch = ids[start : start + _BATCH]
                    ok(await work(env, viking, batch))
                    progress.advance(len(batch))
        if request.wait:
            ok(await viking.settle())
    folder = viking.server.pushed_uri("").rpartition("/")[0]
    return Pushed(folder=folder, written=len(changed), removed=len(gone), dry_run=request.dry_run)


def _differences(
    tx: Transaction, server: Server, project: str | None
) -> tuple[list[str], list[str]]:
    """Return the ids of the notes to push, and of those whose server copies must be removed."""
    links = tx.records.scan(LINKS, server.key()).values()
    pushed = {link.note_id: link.version for link in links if link.digest is None}
    pulled = {link.note_id for link in links if link.digest is not None}
    wanted = None if project is None else spelling_of(tx, tidy_name(project))
    changed = []
    for note in tx.notes.each(Selection(statuses=["active"])):
        if note.fixed_uri is None and note.id not in pulled:
            version = pushed.pop(note.id, None)
            if version != note.version and wanted in (None, note.project):
                changed.append(note.id)
    return changed, list(pushed)


@fallible
async def _write(
    ok: Ok[LinkProblem], env: HasStore, viking: OpenViking, ids: Sequence[str]
) -> None:
    server = viking.server

    def link(tx: Transaction, versions: Mapping[str, int]) -> Success[None]:
        for note_id, version in versions.items():
            key = server.key(server.pushed_uri(note_id))
            tx.records.put(LINKS, key, Link(note_id=note_id, version=version))
        return Success(None)

    notes = ok(await env.store.read(lambda tx: tx.notes.get_many(ids)))
    # Record the link before writing, so that a crash cannot leave an unknown copy on the server.
    ok(await env.store.write(lambda tx: link(tx, dict.fromkeys(notes, 0))))
    writes = (partial(viking.write, server.pushed_uri(i), _file(n)) for i, n in notes.items())
    ok(await gather(writes, limit=_AT_ONCE))
    ok(await env.store.write(lambda tx: link(tx, {i: n.version for i, n in notes.items()})))


def _file(note: Note) -> str:
    portable = evolve(note, cites=tuple(map(shareable_citation, note.cites)))
    return write_memory_file(portable, omit=["external_id"])


@fallible
async def _remove_copies(
    ok: Ok[LinkProblem], env: HasStore, viking: OpenViking, ids: Sequence[str]
) -> None:
    uris = [viking.server.pushed_uri(each) for each in ids]
    ok(await gather((partial(viking.remove, uri) for uri in uris), limit=_AT_ONCE))
    ok(await env.store.write(lambda tx: _unlink(tx, viking.server, uris)))


def _unlink(tx: Transaction, server: Server, uris: Sequence[str]) -> Success[None]:
    for uri in uris:
        tx.records.delete(LINKS, server.key(uri))
    return Success(None)


@frozen(kw_only=True)
class Pull:
    uri: Annotated[
        str | None, Spec("A folder there; by default all your memories.", maximum=limits.MAX_REF)
    ] = field(default=None, kw_only=False)


@frozen(kw_only=True)
class Pulled:
    """The result of a pull.

    `kept` notes changed on both sides and were left alone. `skipped` files could not be imported.
    """

    added: int
    updated: int
    archived: int
    unchanged: int
    kept: int
    skipped: int


@operation(Pull, "writes")
@fallible
async def pull(ok: Ok[Invalid | LinkProblem], env: Env, request: Pull) -> Pulled:
    """Copy OpenViking's memories here, as notes of external authority.

    Pulling again updates them, and archives those that the server no longer has. It never
    replaces a note that you wrote or edited, nor brings back one that you forgot.

    $ threadnote viking pull
    """
    if request.uri and not is_viking_uri(request.uri):
        return ok(invalid("uri", _URI_RULE))
    viking = ok(await connected(env))
    server, folder = viking.server, (request.uri or viking.server.memories).rstrip("/")
    uris = ok(await viking.files(folder))
    counts: Counter[PullStatus] = Counter()
    with env.console.progress("Pulling", len(uris), "files") as progress:
        for start in range(0, len(uris), _BATCH):
            done = ok(await _pull(env, viking, uris[start : start + _BATCH]))
            counts.update(done)
            progress.advance(min(_BATCH, len(uris) - start))
    archived = await env.store.write(lambda tx: _archive_missing(env, tx, server, folder, uris))
    await compare_queue.compare(env, env.time.now())
    return Pulled(
        added=counts["added"],
        updated=counts["updated"],
        archived=ok(archived),
        unchanged=counts["unchanged"],
        kept=counts["kept"],
        skipped=counts["skipped"],
    )


@fallible
async def _pull(
    ok: Ok[LinkProblem], env: Env, viking: OpenViking, uris: list[str]
) -> list[PullStatus]:
    server = viking.server
    links = ok(await env.store.read(lambda tx: tx.records.get_many(LINKS, map(server.key, uris))))
    ours = {key for key, link in links.items() if link.digest is None}
    uris = [uri for uri in uris if server.key(uri) not in ours]
    texts = ok(await gather((partial(viking.read, uri) for uri in uris), limit=_AT_ONCE))
    files = list(zip(uris, texts, strict=True))
    return ok(
        await env.store.write(
            lambda tx: Success(
                [_store_pulled(env, tx, server, uri, text or "") for uri, text in files]
            )
        )
    )


def _store_pulled(
    env: WritesNotes, tx: Transaction, server: Server, uri: str, text: str
) -> PullStatus:
    digest = sha256(text.encode()).hexdigest()[:32]
    link = tx.records.get(LINKS, server.key(uri))
    note = tx.notes.get(link.note_id) if link else None
    if link and (link.digest == digest or note is None):
        return "unchanged"
    if isinstance(read := read_memory(uri, text), Failure):
        return "skipped"
    memory = respelled(tx, read.unwrap())
    written: Outcome[Note, WriteProblem]
    if link and note:
        if content_of(note) != content_of(tx.notes.at(note.id, link.version) or note):
            return "kept"
        after = evolve(with_content(note, memory.content), external_id=note.external_id)
        written = revise(env, tx, note, after, "pulled")
    elif isinstance(vetted := vet(draft_of(uri, memory, env.time.now())), Success):
        written = mapped(write_draft(env, tx, vetted.unwrap(), bulk=True), lambda each: each.note)
    else:
        return "skipped"
    if isinstance(written, Failure):
        return "skipped"
    taken = Link(note_id=written.unwrap().id, version=written.unwrap().version, digest=digest)
    tx.records.put(LINKS, server.key(uri), taken)
    return "updated" if link else "added"


def _archive_missing(
    env: WritesNotes, tx: Transaction, server: Server, folder: str, present: Sequence[str]
) -> Success[int]:
    there, count = set(map(server.key, present)), 0
    for key, link in tx.records.scan(LINKS, server.key()).items():
        note = tx.notes.get(link.note_id) if link.digest and key not in there else None
        as_pulled = note is not None and note.version == link.version
        if note and as_pulled and (note.external_id or "").startswith(f"{folder}/"):
            revise(env, tx, note, evolve(note, status="archived"), "archived")
            tx.records.delete(LINKS, key)
            count += 1
    return Success(count)


@frozen(kw_only=True)
class Remove:
    uri: Annotated[str, Spec("A file or folder on the server.", maximum=limits.MAX_REF)] = field(
        kw_only=False
    )
    recursive: Annotated[bool, Spec("Remove a folder with all that it holds.")] = False


@frozen
class Removed:
    uri: str


@operation(Remove, "writes")
@fallible
async def remove(ok: Ok[Invalid | LinkProblem], env: Env, request: Remove) -> Removed:
    """Delete something on the server, waiting for up to a minute while the server is busy with it.

    $ threadnote viking remove viking://user/me/memories/events/old.md
    """
    if not is_viking_uri(request.uri):
        return ok(invalid("uri", _URI_RULE))
    viking = ok(await connected(env))
    ok(await viking.remove(request.uri, recursive=request.recursive))
    inside = request.uri.rstrip("/") + "/"

    def unlink(tx: Transaction) -> Success[None]:
        """Delete the removed files' links, so that the next push rewrites any that still apply."""
        links = tx.records.scan(LINKS, viking.server.key()).values()
        pushed = (viking.server.pushed_uri(link.note_id) for link in links if link.digest is None)
        return _unlink(tx, viking.server, [uri for uri in pushed if f"{uri}/".startswith(inside)])

    ok(await env.store.write(unlink))
    return Removed(request.uri)
