"""copy_store: move a whole store between SQLite and PostgreSQL."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.copying import CopyProblem, copy
from threadnote.effects.store.postgres import PostgresStore
from threadnote.effects.store.service import Store, StoreProblem, Transaction
from threadnote.effects.store.sqlite import FILE_NAME, SqliteStore
from threadnote.operations.operation import operation
from threadnote.operations.search.installation import installation_in
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.fleet.location import is_for_a_server, read_location
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.shape import Spec

_FORMS = "a postgresql:// URL, a home, or a .db file."


@frozen
class CopyStore:
    source: Annotated[str, Spec(f"From where: {_FORMS}", minimum=1, maximum=4000)] = field(
        repr=False
    )
    target: Annotated[str, Spec(f"To where: {_FORMS}", minimum=1, maximum=4000)] = field(repr=False)


@frozen(kw_only=True)
class Copied:
    """The result of copying a store.

    All `rows` were verified. `written` is smaller if an earlier copy was resumed.
    """

    source: str
    target: str
    notes: int
    versions: int
    records: int
    rows: int
    written: int
    resumed: bool


@operation(CopyStore, "writes", local=True, upkeep=True)
@fallible
async def copy_store(ok: Ok[Invalid | CopyProblem], env: Env, request: CopyStore) -> Copied:
    """Copy a whole store, to or from PostgreSQL, and verify it.

    Notes keep their ids and history. The target must be empty, and the source is not changed.
    If the copy is interrupted, the same command carries on where it stopped.

    $ threadnote copy-store ~/.local/share/threadnote postgresql://me@db.internal/notes
    $ threadnote copy-store postgresql://me@db.internal/notes ~/offline-home
    """
    source, origin = ok(await _store_at(env, "source", request.source))
    target, destination = ok(await _store_at(env, "target", request.target))
    if origin == destination:
        return ok(invalid("target", "is the same store as the source"))
    with closing(source), closing(target):
        if (report := ok(await source.examine())) is None:
            return ok(invalid("source", f"there is no store at {origin}"))
        if report.faults:
            return ok(
                invalid("source", f"is damaged ({report.faults[0]}); run `threadnote repair`")
            )
        tally = ok(await copy(source, target, origin, env.console))
        ok(await target.write(_index_vectors))
    return Copied(
        source=origin,
        target=destination,
        notes=tally.rows["notes"],
        versions=tally.rows["journal"],
        records=tally.rows["records"],
        rows=sum(tally.rows.values()),
        written=tally.written,
        resumed=tally.resumed,
    )


async def _store_at(env: Env, name: str, text: str) -> Outcome[tuple[Store, str], Invalid]:
    """Return the unopened store at a URL or path, and its name with any password removed."""
    if is_for_a_server(text):
        if isinstance(location := read_location(text), Failure):
            return invalid(name, f"is not a usable URL: {location.failure()}")
        return Success((PostgresStore(text, env.settings.home), location.unwrap().place))
    path = env.settings.user_home / text[2:] if text.startswith("~/") else Path(text)
    if isinstance(real := await env.files.resolve(path), Failure):
        return invalid(name, real.failure().message)
    file = real.unwrap() if path.suffix == ".db" else real.unwrap() / FILE_NAME
    return Success((SqliteStore(file, env.file_lock), str(file)))


def _index_vectors(tx: Transaction) -> Outcome[None, StoreProblem]:
    if installation := installation_in(tx):
        tx.index_vectors(installation.fingerprint, installation.dimensions)
    return Success(None)
