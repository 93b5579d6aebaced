"""The context that a node receives, and the pure functions that change it: `propose`, `commit`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Protocol

from attrs import evolve, field, frozen

from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Outcome
from threadnote.pure.patch import ABSENT, Patch, PatchRefused, apply, keys_of, value_at
from threadnote.pure.workflow.journal import Journal
from threadnote.pure.workflow.persistent import PERSISTENT, FrozenList, FrozenMap
from threadnote.pure.workflow.values import Event, freeze, frozen_or_refusal

WRITABLE = ("data", "node", "events", "idempotency")

_EMPTY = FrozenMap()
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Engine(Protocol):
    """The engine's implementation of `Context.once` and `Context.ask` for the running node."""

    async def once(self, key: str, effect: Callable[[], Any], repeatable: bool) -> Any: ...

    async def ask(self, question: Any, key: str | None) -> Any: ...


def _state(value: Mapping[str, Any]) -> FrozenMap:
    if type(value) is FrozenMap:
        return value
    checked: Outcome[FrozenMap, PatchRefused] = freeze(value, "context")
    if isinstance(checked, Failure):
        raise TypeError(checked.failure().message)
    return checked.unwrap()


def _unstored(value: Mapping[str, Any]) -> FrozenMap:
    return value if type(value) is FrozenMap else FrozenMap(value)


def _events(value: Iterable[Event]) -> FrozenList[Event]:
    return value if type(value) is FrozenList else FrozenList(value)


@frozen
class Metrics:
    """Edges followed, attempts that failed, and how many times each node has finished."""

    traversals: int = 0
    errors: int = 0
    by_node: FrozenMap = field(default=_EMPTY, converter=_unstored)


@frozen(kw_only=True, slots=False)
class Context:
    """A run's state at one version, read-only at every depth. Make one to test a node.

    `now` is when the step began. `journal` ends with the patches that are proposed and not yet
    committed. `running` names the node, and `item` is a branch's item in a map.
    """

    data: FrozenMap = field(default=_EMPTY, converter=_state)
    node: FrozenMap = field(default=_EMPTY, converter=_state)
    events: FrozenList[Event] = field(default=FrozenList(), converter=_events)
    idempotency: FrozenMap = field(default=_EMPTY, converter=_state)
    global_: FrozenMap = field(default=_EMPTY, converter=_state)
    injected: FrozenMap = field(default=_EMPTY, converter=_unstored)
    services: FrozenMap = field(default=_EMPTY, converter=_unstored, eq=False, repr=False)
    now: datetime = _EPOCH
    version: int = 0
    journal: Journal = field(factory=Journal)
    metrics: Metrics = Metrics()
    proposed: int = field(default=0, repr=False)
    run_id: str | None = field(default=None, eq=False)
    running: str | None = field(default=None, eq=False, repr=False)
    item: Any = field(default=None, eq=False, repr=False)
    engine: Engine | None = field(default=None, eq=False, repr=False)

    async def once(self, key: str, effect: Callable[[], Any], *, repeatable: bool = False) -> Any:
        """Call `effect` unless this run has a result under `key`, and give the result.

        The result is stored before it is given, so no retry or resume repeats the effect. If it was
        interrupted, the run pauses to ask whether it happened, unless it is `repeatable`.
        A Success is unwrapped; a Failure fails the node.
        """
        return await self._engine().once(key, effect, repeatable)

    async def ask(self, question: Any, *, key: str | None = None) -> Any:
        """Pause the run until a person answers. The node then runs again from its start.

        Questions are told apart by their order in the node, or by `key`.
        """
        return await self._engine().ask(question, key)

    def _engine(self) -> Engine:
        if self.engine is None:
            raise RuntimeError("once and ask work only in a node that a Manager is running")
        return self.engine


def changed(ctx: Context, **changes: Any) -> Context:
    """A faster `attrs.evolve` that skips converters, so the values must already be frozen.

    Speed matters because each step makes several copies.
    """
    new = object.__new__(Context)
    object.__setattr__(new, "__dict__", ctx.__dict__ | changes)
    return new


def state_of(ctx: Context) -> dict[str, Any]:
    """The writable parts of a context, as the mapping that patch paths start from."""
    return {
        "data": ctx.data,
        "node": ctx.node,
        "events": ctx.events,
        "idempotency": ctx.idempotency,
    }


def propose(ctx: Context, *patches: Patch | Mapping[str, Any]) -> Context:
    """Add patches to the journal. They take effect, or are refused, at the commit.

    >>> ctx = propose(Context(data={"n": 1}), Patch("inc", "data.n", 2))
    >>> ctx.data, commit(ctx).unwrap().data
    ({'n': 1}, {'n': 3})
    """
    journal = ctx.journal + [prepared(ctx, _as_patch(it)) for it in patches]
    return changed(ctx, journal=journal, proposed=ctx.proposed + len(patches))


def _as_patch(given: Patch | Mapping[str, Any]) -> Patch:
    return given if isinstance(given, Patch) or not isinstance(given, Mapping) else Patch(**given)


def emit(ctx: Context, type: str, payload: Any = None) -> Context:
    """Propose an event. Unlike one added by push-uniq, it is kept even if it repeats."""
    return propose(ctx, Patch("append", "events", Event(type, payload)))


@fallible
def commit(ok: Ok[PatchRefused], ctx: Context) -> Context:
    """Apply all that was proposed, or none, and give the next version."""
    state = ok(applied(ctx, ctx.journal[len(ctx.journal) - ctx.proposed :]))
    return changed(ctx, **state, version=ctx.version + 1, proposed=0)


def applied(ctx: Context, patches: Sequence[Patch]) -> Outcome[dict[str, Any], PatchRefused]:
    """Apply patches that have been through `prepared`, and return the new state."""
    for patch in patches:
        if type(patch.value) is PatchRefused:
            return Failure(patch.value)
    return apply(state_of(ctx), patches, PERSISTENT)


def prepared(ctx: Context, patch: Patch) -> Patch:
    """Fill in a patch's time and author, and freeze its value.

    If the patch is invalid, its value is replaced by the PatchRefused that says why.

    The value is copied now, because its owner may change it before the commit.
    """
    if not isinstance(patch, Patch):
        raise TypeError(f"expected a Patch, not {type(patch).__name__}")
    ts, by = patch.ts or ctx.now, patch.by or ctx.running
    return Patch(patch.op, patch.path, _value_of(ctx, patch, ts, by), ts, by)


def _value_of(ctx: Context, patch: Patch, ts: Any, by: Any) -> Any:
    if type(patch.path) is not str:
        return PatchRefused(repr(patch.path), "a path is text, such as 'data.count'")
    keys = keys_of(patch.path)
    if reason := _objection(patch, keys):
        return PatchRefused(patch.path, reason)
    if patch.ts is not None or patch.by is not None or not patch.path.isascii():
        stamps = frozen_or_refusal({"path": patch.path, "ts": ts, "by": by}, patch.path)
        if type(stamps) is PatchRefused:
            return stamps
    if keys[0] == "events":
        return _event_of(patch.value, ts, by)
    old = value_at(state_of(ctx), keys) if patch.op == "set" else ABSENT
    return frozen_or_refusal(patch.value, patch.path, old)


def _objection(patch: Patch, keys: tuple[str, ...]) -> str | None:
    if not keys or keys[0] not in WRITABLE:
        return "it is read-only; a path starts with data, node, events or idempotency"
    if keys[0] == "events":
        adds = len(keys) == 1 and patch.op in ("push-uniq", "append")
        return None if adds else "events can only be added to"
    if len(keys) == 1 and not (patch.op == "set" and isinstance(patch.value, Mapping)):
        return "it must stay a dict"
    if patch.ts is not None and not isinstance(patch.ts, datetime):
        return "ts must be a datetime; leave it out to have it filled in"
    if patch.by is not None and not isinstance(patch.by, str):
        return "by must be text"
    return None


def _event_of(value: Any, ts: datetime, by: str | None) -> Any:
    if isinstance(value, Mapping) and {"type"} <= set(value) <= set(Event.__match_args__):
        value = Event(**value)
    if type(value) is not Event or type(value.type) is not str:
        return PatchRefused("events", "it takes an Event, or a dict of an Event's fields")
    return frozen_or_refusal(evolve(value, ts=value.ts or ts, by=value.by or by), "events")
