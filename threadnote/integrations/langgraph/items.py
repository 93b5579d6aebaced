"""LangGraph's items in our store. A record holds the value, and a note makes it searchable.

The record is filed as being about its note, so that forgetting the note erases both.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, TypeAlias

from attrs import evolve, frozen
from langgraph.store.base import PutOp, get_text_at_path

from threadnote.effects.env import Env
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.operations.notes.write import write_draft
from threadnote.pure.decoding import decode
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import Draft, Vetted, vet
from threadnote.pure.outcome import Failure, Invalid, Outcome, Problem, Success, invalid
from threadnote.pure.scrubbing import scrub

Secrets: TypeAlias = Literal["redact", "refuse", "keep"]

_SOURCE = "langgraph"


@frozen(kw_only=True)
class Stored:
    """A stored LangGraph item. `position` orders a project's items by their first put."""

    namespace: tuple[str, ...]
    key: str
    value: Mapping[str, Any]
    position: int
    created_at: datetime
    updated_at: datetime
    note: str | None = None


ITEMS = Collection("langgraph.item", Stored)
POSITIONS = Collection("langgraph.position", int)


@frozen
class Change:
    """A put that has been checked and redacted. Without a `value` it is a deletion."""

    namespace: tuple[str, ...]
    key: str
    value: Mapping[str, Any] | None = None
    draft: Vetted | None = None
    redacted: tuple[str, ...] = ()


@frozen
class _Put:
    """The schema that a put must fit: valid Unicode, and a value not nested too deeply."""

    namespace: tuple[str, ...]
    key: str
    value: Mapping[str, Any]


@fallible
def change_of(ok: Ok[Invalid], project: str, op: PutOp, secrets: Secrets) -> Change:
    namespace = tuple(op.namespace)
    if op.value is None:
        return Change(namespace, op.key)
    try:
        text = json.dumps(dict(op.value), ensure_ascii=False, allow_nan=False)
        size = len(text.encode())
    except (TypeError, ValueError, RecursionError) as error:
        return ok(invalid("value", f"must be a mapping of JSON values ({error})"))
    if size > limits.MAX_TEXT_BYTES:
        return ok(invalid("value", "is over the limit of 1 MiB; split it into several items"))
    put = ok(decode(_Put, {"namespace": namespace, "key": op.key, "value": json.loads(text)}))
    clean, kinds = scrub(put.value)
    if kinds and secrets == "refuse":
        return ok(invalid("value", f"holds what looks like a secret ({', '.join(kinds)})"))
    value, redacted = (put.value, ()) if secrets == "keep" else (clean, kinds)
    if not (searchable := _searchable(clean, op.index)).strip():
        return Change(namespace, op.key, value, None, redacted)
    title = "/".join((*namespace, op.key))[: limits.MAX_TITLE // 2]
    vetted = ok(vet(Draft(text=searchable, title=title, project=project, source=_SOURCE)))
    return Change(namespace, op.key, value, vetted, redacted)


def _searchable(value: Mapping[str, Any], index: Sequence[str] | bool | None) -> str:
    if index is False:
        return ""
    if isinstance(index, Sequence):
        parts = [text for path in index for text in get_text_at_path(value, path)]
    else:
        parts = list(_leaves(value))
    return "\n".join(parts).replace("\0", " ")


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping | list):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from _leaves(inner)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


@frozen
class Items:
    """One project's items, within a transaction."""

    tx: Transaction
    project: str

    def get(self, namespace: Sequence[str], key: str) -> Stored | None:
        return self.tx.records.get(ITEMS, self._place(namespace, key))

    def under(self, prefix: Sequence[str]) -> list[Stored]:
        """List the items under a prefix, grouped by namespace, each group in insertion order."""
        found = self.tx.records.scan(ITEMS, self._folder(prefix)).values()
        by_namespace: dict[tuple[str, ...], list[Stored]] = {}
        for item in sorted(found, key=lambda each: each.position):
            by_namespace.setdefault(item.namespace, []).append(item)
        return [item for items in by_namespace.values() for item in items]

    def apply(self, env: Env, changes: Sequence[Change]) -> Outcome[bool, Problem]:
        """Make the changes, which are to different items. Gives whether anything was erased."""
        olds = [self.get(change.namespace, change.key) for change in changes]
        pairs = list(zip(changes, olds, strict=True))
        spent = [old.note for change, old in pairs if old and old.note and not change.draft]
        if spent:
            self.tx.notes.erase(*self.tx.notes.get_many(spent).values())
        for change, old in pairs:
            if change.value is None:
                self.tx.records.delete(ITEMS, self._place(change.namespace, change.key))
            elif isinstance(kept := self._keep(env, change, change.value, old), Failure):
                return kept
        return Success(bool(spent) or any(old and change.value is None for change, old in pairs))

    @fallible
    def _keep(
        self,
        ok: Ok[Problem],
        env: Env,
        change: Change,
        value: Mapping[str, Any],
        old: Stored | None,
    ) -> None:
        note = None
        if change.draft:
            # With an id of its own, a note is never taken for a duplicate of another item's.
            note = (old and old.note) or f"tn_{env.ids.hex(16)}"
            draft = evolve(change.draft, draft=evolve(change.draft.draft, id=note))
            ok(write_draft(env, self.tx, draft))
        now = env.time.now()
        item = Stored(
            namespace=change.namespace,
            key=change.key,
            value=value,
            position=old.position if old else self._next_position(),
            created_at=old.created_at if old else now,
            updated_at=max(now, old.updated_at) if old else now,
            note=note,
        )
        place = self._place(change.namespace, change.key)
        self.tx.records.put(ITEMS, place, item, scope=self.project, about=[note] if note else ())

    def _next_position(self) -> int:
        position = self.tx.records.get(POSITIONS, self.project) or 0
        self.tx.records.put(POSITIONS, self.project, position + 1)
        return position

    def _folder(self, namespace: Sequence[str]) -> str:
        """Return a namespace's key prefix. Labels are quoted so that it matches only whole ones."""
        return "".join(f"{json.dumps(label)}/" for label in (self.project, *namespace))

    def _place(self, namespace: Sequence[str], key: str) -> str:
        return self._folder(namespace) + json.dumps(key)
