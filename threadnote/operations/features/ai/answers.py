"""Asking a model within a recall: with a short time limit, and a cache of its answers."""

import json
from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import TypeAlias, TypeVar

from attrs import define, frozen

from threadnote.effects.env import Env
from threadnote.effects.model import AskProblem, Model, Prompt, ask
from threadnote.effects.needs import HasTime
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.effects.time import TimedOut
from threadnote.operations.notes.usage import write_if_free
from threadnote.pure.ai.problems import BadReply, TooSlow
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Outcome
from threadnote.pure.search.hits import Hit

R = TypeVar("R")
# Rewrites or note ids; None where the model had no opinion.
Suggestions: TypeAlias = tuple[str, ...] | None

STAGE_SECONDS = 5.0
# A model that is late twice running is left alone for this long, so that recalls do not each wait.
# One time-out is not enough, since the model may have been starting.
REST_SECONDS = 30.0
MOST_ANSWERS = 1000


@frozen
class Answer:
    said: Suggestions


# By a digest of the question. Each is filed under the notes shown, and is forgotten with them.
ANSWERS = Collection("local.ai.answers", Answer)


@define
class _Timeouts:
    in_a_row: int = 0
    resting_until: float = 0.0


@fallible
async def answered(
    ok: Ok[AskProblem | TooSlow],
    env: Env,
    model: Model,
    prompt: Prompt[R],
    shown: Sequence[Hit],
    interpret: Callable[[R], Outcome[Suggestions, BadReply]],
) -> Suggestions:
    """The model's reply as `interpret` reads it, from the cache if this was asked before."""
    key = _digest(model, prompt, shown)
    if known := (await env.store.read(lambda tx: tx.records.get(ANSWERS, key))).value_or(None):
        return known.said
    said = ok(interpret(ok(await _ask_in_time(env, model, prompt))))
    await write_if_free(env, lambda tx: _keep(env, tx, key, Answer(said), shown))
    return said


def _digest(model: Model, prompt: Prompt[R], shown: Sequence[Hit]) -> str:
    """The notes count as a set, since merely reading one can change their order."""
    notes = sorted((hit.id, hit.title, hit.topic or "", hit.excerpt) for hit in shown)
    asked = (prompt.instructions, prompt.data["query"], prompt.data["project"])
    return sha256(json.dumps([model.fingerprint, *asked, notes]).encode()).hexdigest()


def _keep(env: HasTime, tx: Transaction, key: str, answer: Answer, shown: Sequence[Hit]) -> None:
    # A hit that only another system has goes by its URI.
    ids = {hit.id for hit in shown if hit.id != hit.uri}
    # A rewrite may quote a note that was forgotten while the model thought.
    if len(tx.notes.get_many(ids)) == len(ids):
        for old in tx.records.newest(ANSWERS, offset=MOST_ANSWERS - 1):
            tx.records.delete(ANSWERS, old)
        tx.records.put(ANSWERS, key, answer, at=env.time.now(), about=ids)


async def _ask_in_time(
    env: Env, model: Model, prompt: Prompt[R]
) -> Outcome[R, AskProblem | TooSlow]:
    late = env.shared((_Timeouts, model.fingerprint), _Timeouts)
    if late.in_a_row > 1 and env.time.monotonic() < late.resting_until:
        return Failure(TooSlow(STAGE_SECONDS))
    reply = await ask(model, env.time, prompt, STAGE_SECONDS)
    if isinstance(reply, Failure) and isinstance(reply.failure(), TimedOut):
        late.in_a_row += 1
        late.resting_until = env.time.monotonic() + REST_SECONDS
        return Failure(TooSlow(STAGE_SECONDS))
    late.in_a_row = 0
    return reply
