"""Progress towards one step, kept so that no retry or resume loses it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import Any, TypeAlias, TypeVar

import trio
from attrs import frozen

from threadnote.effects import user_code
from threadnote.effects.callers_loop import on_loop, runs_on_trio
from threadnote.effects.store.service import StoreProblem
from threadnote.errors import value_of
from threadnote.operations.features.workflow import ledger
from threadnote.operations.features.workflow.lease import Owner
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Outcome, Problem, Success
from threadnote.pure.patch import Patch, PatchRefused, path_of
from threadnote.pure.workflow.codec import dump, load
from threadnote.pure.workflow.context import Context
from threadnote.pure.workflow.graph import Plugin
from threadnote.pure.workflow.problems import (
    BranchConflict,
    GraphInvalid,
    NodeFailed,
    OwnershipLost,
    SecretInState,
    StepLimitReached,
)
from threadnote.pure.workflow.run import Question
from threadnote.pure.workflow.secrecy import body_of
from threadnote.pure.workflow.values import freeze

T = TypeVar("T")

ANSWER = "answer:"
ONCE = "once:"
# Prefix of the memo that counts an effect's attempts. It is negative if the last one failed.
BEGUN = "begun:"
RETRY = "retry"


@frozen
class Waiting(Problem):
    """The step is paused until these questions are answered. This is not an error."""

    code = "waiting"

    questions: tuple[Question, ...]

    @property
    def message(self) -> str:
        return "The run is waiting for an answer."


# Whatever a node raises, and any Problem that it returns, is the `cause` of a NodeFailed.
StepFault: TypeAlias = (
    NodeFailed | BranchConflict | StepLimitReached | GraphInvalid | PatchRefused | SecretInState
)
StepProblem: TypeAlias = StepFault | Waiting | OwnershipLost | StoreProblem


class Halt(BaseException):
    """Carries a problem out through a node, past any `except Exception` in it."""

    def __init__(self, problem: StepProblem) -> None:
        self.problem = problem


def _or_halt(outcome: Outcome[T, StepProblem]) -> T:
    if isinstance(outcome, Failure):
        raise Halt(outcome.failure())
    return outcome.unwrap()


class Turn:
    """The memos and error count of the current step, shared by all its branches and attempts."""

    def __init__(self, owner: Owner, plugins: Sequence[Plugin], memos: dict[str, Any]) -> None:
        self.owner = owner
        self.plugins = plugins
        self.memos = memos
        self.errors: int = memos.get(ledger.ERRORS_MEMO, 0)
        self.effect_locks: dict[str, trio.Lock] = defaultdict(trio.Lock)

    def clear(self) -> None:
        """Begin the next step."""
        self.memos, self.errors = {}, 0
        self.effect_locks.clear()

    @fallible
    async def keep(
        self, ok: Ok[SecretInState | OwnershipLost | StoreProblem], name: str, document: Any
    ) -> None:
        body = ok(body_of(document, self.owner.secrets))
        # Finished work is stored even if a time-out has already cancelled the node.
        with trio.CancelScope(shield=True):
            kept = await self.owner.write(
                lambda records: ledger.put_memo(records, self.owner.run.id, name, body)
            )
        ok(kept)
        self.memos[name] = document

    def recorded_effects(self, ctx: Context, by: str) -> tuple[Patch, ...]:
        """The results of `once`, sorted so that their order does not depend on timing."""
        return tuple(
            Patch("set", path_of("idempotency", name.removeprefix(ONCE)), load(memo), ctx.now, by)
            for name, memo in sorted(self.memos.items())
            if name.startswith(ONCE)
        )

    def unanswered(self, address: str) -> tuple[Question, ...]:
        asked = self.owner.run.questions
        return tuple(each for each in asked if each.id.partition("#")[0] == address)

    async def notify(self, hook: str, event: object) -> None:
        for plugin in self.plugins:
            if listener := getattr(plugin, hook):
                await on_loop(partial(listener, event))


class Attempt:
    """The `Engine` of one attempt at one action."""

    def __init__(self, turn: Turn, ctx: Context, label: str, address: str) -> None:
        self._turn = turn
        self._ctx = ctx
        self._label = label
        self._address = address
        self._asked = count(1)

    @runs_on_trio
    async def once(self, key: str, effect: Callable[[], Any], repeatable: bool) -> Any:
        if not isinstance(key, str) or not callable(effect):
            raise TypeError("once takes a text key and a function, such as `lambda: send(mail)`")
        if key in self._ctx.idempotency:
            return self._ctx.idempotency[key]
        path, name = path_of("idempotency", key), ONCE + key
        _or_halt(freeze(key, path))
        async with self._turn.effect_locks[key]:
            if name not in self._turn.memos:
                result = await (
                    _result_of(effect) if repeatable else self._at_most_once(key, effect)
                )
                _or_halt(await self._turn.keep(name, dump(_or_halt(freeze(result, path)))))
        return load(self._turn.memos[name])

    async def _at_most_once(self, key: str, effect: Callable[[], Any]) -> Any:
        """Record that an effect has begun, and run it.

        If an earlier attempt began and never recorded an outcome, ask a person what to do.
        """
        tries = self._turn.memos.get(BEGUN + key, 0)
        if tries > 0:
            question = (
                f"{key!r} was interrupted, and may have happened. "
                f'Answer "{RETRY}" to run it again, or else give its result.'
            )
            if (answer := await self.ask(question, f"{key} ({tries})")) != RETRY:
                return answer
        tries = abs(tries) + 1
        _or_halt(await self._turn.keep(BEGUN + key, tries))
        try:
            return await _result_of(effect)
        except Exception:
            _or_halt(await self._turn.keep(BEGUN + key, -tries))
            raise

    async def ask(self, question: Any, key: str | None) -> Any:
        mark = str(next(self._asked)) if key is None else str(key)
        id = self._address if mark == "1" else f"{self._address}#{mark}"
        if ANSWER + id in self._turn.memos:
            return load(self._turn.memos[ANSWER + id])
        stored = dump(_or_halt(freeze(question, "question")))
        _or_halt(body_of([_or_halt(freeze(id, "question")), stored], self._turn.owner.secrets))
        raise Halt(Waiting((Question(id, self._label, stored),)))


async def _result_of(effect: Callable[[], Any]) -> Any:
    result = await user_code.call(effect, abandon=False)
    return value_of(result) if isinstance(result, Success | Failure) else result
