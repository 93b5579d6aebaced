"""Choosing the reader that a request names, and sending it cases in batches."""

import shlex
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TypeAlias

from threadnote.effects.env import Env
from threadnote.effects.reader import AgentReader, CommandReader, ModelReader, Reader
from threadnote.effects.time import within
from threadnote.operations.doubt.reader_options import ReaderOptions
from threadnote.operations.features.ai.provider import ProviderProblem, model_in_use
from threadnote.pure.ai.reading import INSTRUCTIONS, Answer, Cost, Reading, Unsettled, answers_in
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.redaction import redact

ReaderProblem: TypeAlias = Invalid | ProviderProblem
Keep: TypeAlias = Callable[[Answer], Awaitable[Answer | Unsettled]]

# A reader that is not logged in fails every request, and should not be sent them all.
_FAILURES_IN_A_ROW = 2


@fallible
async def reader_for(
    ok: Ok[ReaderProblem], env: Env, options: ReaderOptions, cwd: Path | None
) -> Reader | None:
    """The reader that a request names, or None. It starts nothing and sends nothing.

    If the client was opened with a reader, that reader replaces whichever one is named.
    """
    if options.reader and options.reader_command:
        ok(invalid("reader_command", "cannot be given together with a reader"))
    if options.reader_model and options.reader in (None, "model"):
        ok(invalid("reader_model", "is only for a reader that is an agent"))
    if not options.names_a_reader:
        return None
    if env.given_reader:
        return env.given_reader
    if options.reader == "model":
        return ModelReader(ok(await model_in_use(env)), env.time)
    if options.reader:
        return AgentReader(env.command, options.reader, options.reader_model)
    if env.settings.surface:
        ok(invalid("reader_command", "is only for the command line and the library"))
    return CommandReader(env.command, ok(_split(options.reader_command or "")), cwd)


def _split(command: str) -> Outcome[list[str], Invalid]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        return invalid("reader_command", f"cannot be split into words: {str(error).lower()}")
    return Success(words) if words else invalid("reader_command", "must name a program")


async def read_cases(
    env: Env,
    reader: Reader,
    cases: Mapping[str, str],
    options: ReaderOptions,
    keep: Keep | None = None,
) -> Reading:
    """Say what will be sent and to whom, then send the cases, by id, in batches.

    `keep` is called with each valid verdict as soon as it arrives, so that an interruption loses at
    most one batch. It returns the verdict, or the reason that it could not be stored.
    """
    waiting = list(cases)[: options.reader_limit]
    results: dict[str, Answer | Unsettled] = {}
    cost, failures = Cost(), 0
    if waiting:
        env.console.say(_announcement(reader, [cases[key] for key in waiting]))
    with env.console.progress("Reading", len(waiting), "cases") as progress:
        while waiting and failures < _FAILURES_IN_A_ROW:
            batch = {key: cases[key] for key in waiting[: reader.batch_size]}
            waiting = waiting[reader.batch_size :]
            said, paid = await _read_batch(env, reader, batch, options.reader_timeout)
            failures = failures + 1 if all(map(_has_failed, said)) else 0
            cost += paid
            for each in said:
                results[each.id] = await keep(each) if keep and isinstance(each, Answer) else each
            progress.advance(len(batch))
    beyond_limit = f"A run reads at most {options.reader_limit:,}: see --reader-limit."
    detail = "The reader kept failing." if waiting else beyond_limit
    every = [results.get(it) or Unsettled(id=it, why="not_sent", detail=detail) for it in cases]
    return Reading(
        reader=reader.name,
        answers=tuple(it for it in every if isinstance(it, Answer)),
        unsettled=tuple(it for it in every if isinstance(it, Unsettled)),
        cost=cost,
    )


def _has_failed(result: Answer | Unsettled) -> bool:
    return isinstance(result, Unsettled) and result.why == "failed"


def _announcement(reader: Reader, texts: list[str]) -> str:
    cases = "1 case" if len(texts) == 1 else f"{len(texts):,} cases"
    size = f"{sum(map(len, texts)):,} characters of notes and code, redacted"
    return f"Sending {cases} ({size}) to {reader.recipient}."


async def _read_batch(
    env: Env, reader: Reader, batch: Mapping[str, str], seconds: float
) -> tuple[list[Answer | Unsettled], Cost]:
    cost = Cost(requests=1, characters=len(INSTRUCTIONS) + sum(map(len, batch.values())))
    replied = await within(env.time, seconds, partial(reader.read, INSTRUCTIONS, batch))
    if isinstance(replied, Failure):
        return _all_failed(batch, replied.failure().message), cost
    reply = replied.unwrap()
    cost += Cost(tokens=reply.tokens, dollars=reply.dollars)
    answers = answers_in(reply.text, batch)
    if isinstance(answers, Failure):
        return _all_failed(batch, answers.failure().message), cost
    return answers.unwrap(), cost


def _all_failed(batch: Mapping[str, str], message: str) -> list[Answer | Unsettled]:
    return [Unsettled(id=key, why="failed", detail=redact(message)[0]) for key in batch]
