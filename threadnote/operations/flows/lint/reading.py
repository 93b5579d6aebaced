"""Having a reader settle statements, and keeping its verdicts so that none is paid for twice."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from threadnote.effects.env import Env
from threadnote.effects.reader import Reader
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.reader_options import ReaderOptions
from threadnote.operations.features.ai.readers import read_cases
from threadnote.operations.flows.lint.cases import OpenStatement, open_statements
from threadnote.operations.flows.lint.judging import JudgedStatement
from threadnote.operations.repository.checkouts import Checkout
from threadnote.operations.repository.views import tree_at
from threadnote.pure.ai.reading import Answer, Reading, Unsettled
from threadnote.pure.code.rulings import Ruling
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Success

# Keyed by "repository mark/statement mark". Verdicts on other states of the code are kept, since
# other branches may need them.
_RULINGS = Collection("local.lint.rulings", Ruling)


def verdicts_kept(tx: Transaction) -> int:
    """How many verdicts readers have given on statements, in any repository."""
    return tx.records.count(_RULINGS)


class Settled(NamedTuple):
    """The statements to report, with their verdicts, and the cases built for those without one."""

    listed: list[JudgedStatement]
    opened: Sequence[OpenStatement]
    reading: Reading | None


@fallible
async def settle_statements(
    ok: Ok[StoreProblem],
    checkout: Checkout,
    judged: Sequence[JudgedStatement],
    listed: Sequence[JudgedStatement],
    reader: Reader | None,
    options: ReaderOptions,
    fork: str | None,
    *,
    use_kept: bool,
    give_cases: bool,
) -> Settled:
    """Build the cases that need a reader, and send them if there is one. Sending needs a home.

    `listed` are those of the `judged` statements that would be reported without a reader.
    With `use_kept`, earlier verdicts are applied even if there is no reader now.
    """
    env, prefix = checkout.env, f"{checkout.marks[-1]}/"
    kept: dict[str, Ruling] = {}
    if reader or use_kept:
        stored = ok(await env.store.read(lambda tx: tx.records.scan(_RULINGS, prefix)))
        kept = {key.removeprefix(prefix): ruling for key, ruling in stored.items()}
    now, always = await tree_at(checkout), {it.place for it in listed}

    def needs_case(mark: str) -> bool:
        return (give_cases or reader is not None) and mark not in kept

    found = await open_statements(checkout, judged, now, needs_case, fork, always) if now else []
    # A line that a document repeats is asked about once.
    opened = list({it.mark: it for it in found if it.case}.values())
    reading = None
    if reader:
        keep = partial(_keep, env, reader.name, prefix, {it.id: it.mark for it in opened}, kept)
        reading = await read_cases(env, reader, {it.id: it.case for it in opened}, options, keep)
    by_place = {it.place: it for it in listed}
    for each in (it for it in found if it.mark in kept):
        # Since a fork, a finding that is older than the branch stays unreported.
        known = by_place.get(each.judged.place, each.judged._replace(findings=()))
        by_place[known.place] = known.ruled(kept[each.mark])
    return Settled([by_place[it.place] for it in judged if it.place in by_place], opened, reading)


async def _keep(
    env: Env,
    reader: str,
    prefix: str,
    marks: Mapping[str, str],
    kept: dict[str, Ruling],
    answer: Answer,
) -> Answer | Unsettled:
    ruling = Ruling(
        verdict=answer.verdict,
        by=reader,
        at=env.time.now(),
        reason=answer.reason,
        line=answer.line,
        correction=answer.correction,
    )

    def store(tx: Transaction) -> Success[None]:
        tx.records.put(_RULINGS, prefix + marks[answer.id], ruling)
        return Success(None)

    if isinstance(written := await env.store.write(store), Failure):
        return Unsettled(id=answer.id, why="failed", detail=written.failure().message)
    kept[marks[answer.id]] = ruling
    return answer
