"""What a store holds and what its types allow, as plain JSON that can be kept and compared."""

import lzma
import re
from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal, get_args, get_origin, get_type_hints

import attrs

import threadnote
from tests.support.postgres import require_pgvector
from threadnote.client import begin
from threadnote.effects.store import home_identity
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.records import DECLARED, Collection
from threadnote.effects.store.sqlite import FILE_NAME
from threadnote.pure.encoding import encode
from threadnote.pure.memory.journal import replay
from threadnote.pure.memory.note import Note
from threadnote.testing import FakeEmbedder, FakeOpenViking, FakeTime, Sandbox

FROZEN = Path(__file__).with_name("frozen")
STORE, DUMP, PACK, EXPECTED = "store.db.xz", "postgres.sql.xz", "pack.tnpack", "expected.json.xz"
DUMPED_SCHEMA = "frozen_schema"


def sandbox_at(now):
    """The fakes that a frozen store is made and opened with."""
    time = FakeTime(now, autojump=False)
    return Sandbox(time=time, embedder=FakeEmbedder(["car automobile"]), http=FakeOpenViking())


def thaw_store(fixture, home):
    make_home(home)
    (home / FILE_NAME).write_bytes(lzma.decompress((fixture / STORE).read_bytes()))


def thaw_dump(fixture, server):
    """The URL of a new schema that holds the frozen PostgreSQL store."""
    require_pgvector(server)
    server.sql("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
    url = server.url()
    script = lzma.decompress((fixture / DUMP).read_bytes()).decode()
    server.sql(script.replace(DUMPED_SCHEMA, url.rpartition("=")[2]))
    return url


def make_home(home):
    """In PostgreSQL, local records belong to one home. This makes it the same one each time."""
    home.mkdir()
    (home / home_identity.FILE_NAME).write_text("0" * 16)


def declared_collections():
    """The product's own, by name. `DECLARED` also has those of whichever tests were imported."""
    package = Path(threadnote.__file__).parent
    names = set()
    for path in sorted(package.rglob("*.py")):
        parts = path.relative_to(package.parent).with_suffix("").parts
        if parts[1] != "testing" and re.search(r"\bCollection[(\[]", path.read_text("utf-8")):
            members = vars(import_module(".".join(parts))).values()
            names |= {each.name for each in members if isinstance(each, Collection)}
    return {name: DECLARED[name] for name in sorted(names)}


def in_transaction(tn, look):
    return begin(tn, lambda env: env.store.read(look)).wait().unwrap()


def notes_in(tx):
    """Each note and each of its versions, by id, with every default spelled out."""
    found = {}
    for note in tx.notes.each(Selection()):
        entries = tx.notes.journal(note.id)
        versions = [
            {"action": entry.action, "by": entry.by, "note": encode(version)}
            for entry, version in zip(entries, replay(entries), strict=True)
        ]
        found[note.id] = {"note": encode(note), "versions": versions}
    return found


def records_in(tx):
    """Each record, by collection and key, as its own type reads it."""
    collections, found = declared_collections(), {}
    for raw in tx.records.each_raw():
        value = encode(collections[raw.collection].load(raw.body))
        filed = {"scope": raw.scope, "at": raw.at, "about": list(raw.about), "value": value}
        found.setdefault(raw.collection, {})[raw.key] = filed
    return found


def stored_fields():
    """The default and the choices of every field that can be stored, by its path.

    A default is never stored, and no one store has a record that leaves out each of them.
    """
    types = {"note": Note} | {name: it.record for name, it in declared_collections().items()}
    return {path: facts for name, it in types.items() for path, facts in _fields(it, name, ())}


def _fields(kind, path, within):
    for record in _parts(kind):
        if not attrs.has(record) or record in within:
            continue
        hints = get_type_hints(record)
        for field in attrs.fields(record):
            hint, facts = hints[field.name], {}
            if isinstance(field.default, attrs.Factory):
                facts["default"] = encode(field.default.factory())
            elif field.default is not attrs.NOTHING:
                facts["default"] = encode(field.default)
            literals = [each for each in _parts(hint) if get_origin(each) is Literal]
            facts["choices"] = [choice for each in literals for choice in get_args(each)]
            yield f"{path}/{field.name}", facts
            yield from _fields(hint, f"{path}/{field.name}", (*within, record))


def _parts(hint):
    """A type, and those that it is made of."""
    yield hint
    if get_origin(hint) is not Literal:
        for each in get_args(hint)[: 1 if get_origin(hint) is Annotated else None]:
            yield from _parts(each)


def differences(then, now, path=""):
    """Where `now` does not say what `then` did. It may say more: a field can be added.

    >>> list(differences({"a": [1], "b": 2}, {"a": [True], "c": 3}))
    ['/a/0 was 1, and is True', '/b is gone']
    """
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            if key in now:
                yield from differences(value, now[key], f"{path}/{key}")
            else:
                yield f"{path}/{key} is gone"
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for place, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{path}/{place}")
    elif then != now or isinstance(then, bool) != isinstance(now, bool):
        yield f"{path} was {then!r}, and is {now!r}"
