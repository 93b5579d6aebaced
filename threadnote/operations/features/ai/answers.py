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
# After two time-outs in a row the model is skipped for this long, so that recalls do not each wait
# for it. One time-out is not enough, since the model may have been starting.
REST_SECONDS = 30.0
MOST_ANSWERS = 1000


@frozen
class Answer:
    said: Suggestions


# Cached answers, keyed by a digest of the question. Each is filed under the notes that the model
# was shown, so forgetting one of them deletes it.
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
    """Ask the model and parse its reply with `interpret`, or return the cached answer."""
    key = _digest(model, prompt, shown)
    if known := (await env.store.read(lambda tx: tx.records.get(ANSWERS, key))).value_or(None):
        return known.said
    said = ok(interpret(ok(await _ask_in_time(env, model, prompt))))
    await write_if_free(env, lambda tx: _keep(env, tx, key, Answer(said), shown))
    return said


def _digest(model: Model, prompt: Prompt[R], shown: Sequence[Hit]) -> str:
    """Compute the cache key. It ignores the notes' order, which merely reading one can change."""
    notes = sorted((hit.id, hit.title, hit.topic or "", hit.excerpt) for hit in shown)
    asked = (prompt.instructions, prompt.data["query"], prompt.data["project"])
    return sha256(json.dumps([model.fingerprint, *asked, notes]).encode()).hexdigest()


def _keep(env: HasTime, tx: Transaction, key: str, answer: Answer, shown: Sequence[Hit]) -> None:
    # An external hit has its URI as its id, and is not in our store.
    ids = {hit.id for hit in shown if hit.id != hit.uri}
    # Cache nothing if a note was forgotten during the request, since a rewrite may quote it.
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
