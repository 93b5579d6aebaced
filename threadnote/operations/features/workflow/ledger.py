"""Store runs as records. Every function works within the caller's transaction.

A step is one new record, and touches nothing else. Memos hold what has been achieved towards the
next step (finished branches, results of `once`, answers), and go when that step commits.
"""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any, cast

from attrs import evolve

from threadnote.effects.store.records import Collection, RawRecord, Records
from threadnote.pure.encoding import to_json
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.instants import from_microseconds, to_microseconds
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.workflow.outline import Outline
from threadnote.pure.workflow.problems import RunNotFound, VersionNotFound
from threadnote.pure.workflow.run import Run, is_name
from threadnote.pure.workflow.snapshot import Snapshot, latest_snapshot, past_snapshot
from threadnote.pure.workflow.steps import History, restore

_JSON = cast(type[Any], Any)

RUNS = Collection("workflow.run", Run)
OUTLINES = Collection("workflow.outline", Outline)
STEPS = Collection("workflow.step", _JSON)
CHECKPOINTS = Collection("workflow.checkpoint", _JSON)
MEMOS = Collection("workflow.memo", _JSON)
# The ids of queued and running runs, by graph and then oldest first: all that a worker reads.
# It is local, so that a run which arrives in a pack is not begun again unasked.
QUEUE = Collection("local.workflow.queue", str)
# The token that may write to each run. It is stored separately because every step reads it.
_FENCES = Collection("local.workflow.fence", str)

ERRORS_MEMO = "errors"
_PAGE = 100


def _under(name: str) -> str:
    # No name holds a tab, so one run's keys never start with another's.
    return f"{name}\t"


def _key(run_id: str, version: int) -> str:
    return f"{run_id}\t{version:012d}"


def queue_key(run: Run) -> str:
    return f"{run.graph}\t{to_microseconds(run.created_at):020d}\t{run.id}"


def find(records: Records, run_id: str) -> Outcome[Run, RunNotFound]:
    run = records.get(RUNS, run_id) if is_name(run_id) else None
    return Failure(RunNotFound(run_id)) if run is None else Success(run)


def save(records: Records, run: Run) -> None:
    records.put(RUNS, run.id, run, scope=run.status, at=run.created_at)
    if run.status == "running":
        records.put(_FENCES, run.id, run.lease.token)
    else:
        records.delete(_FENCES, run.id)
    if run.status in ("queued", "running"):
        # Setting `at` marks the entry as reserved, even for a worker that read the queue just
        # before the run was claimed.
        claimed = run.updated_at if run.status == "running" else None
        records.put(QUEUE, queue_key(run), run.id, at=claimed)
    else:
        records.delete(QUEUE, queue_key(run))


def is_running_under(records: Records, run_id: str, token: str) -> bool:
    return records.body_of(_FENCES.name, run_id) == to_json(token)


def erase(records: Records, run: Run) -> None:
    records.delete(RUNS, run.id)
    records.delete(OUTLINES, run.id)
    records.delete(QUEUE, queue_key(run))
    for collection in (STEPS, CHECKPOINTS, MEMOS):
        records.delete_under(collection, _under(run.id))


def waiting(records: Records, graph: str) -> Iterator[Run]:
    """A graph's queued and running runs, oldest first."""
    after = None
    while page := records.scan(QUEUE, _under(graph), after=after, limit=_PAGE):
        runs = records.get_many(RUNS, page.values())
        yield from (runs[run_id] for run_id in page.values())
        after = list(page)[-1]


def put_version(
    records: Records, collection: Collection[Any], run_id: str, version: int, body: str
) -> None:
    """Store a step or a checkpoint. Doing so again changes nothing."""
    records.put_raw(RawRecord(collection.name, _key(run_id, version), None, 0, body))


def put_memo(records: Records, run_id: str, name: str, body: str) -> None:
    # Names hold the user's keys, which may be any text.
    records.put_raw(RawRecord(MEMOS.name, _under(run_id) + json.dumps(name), None, 0, body))


def memos(records: Records, run_id: str) -> dict[str, Any]:
    found = records.scan(MEMOS, _under(run_id))
    return {json.loads(key.partition("\t")[2]): memo for key, memo in found.items()}


def drop_memos(records: Records, run_id: str) -> None:
    records.delete_under(MEMOS, _under(run_id))


def steps(records: Records, run_id: str, after: int, until: int) -> list[dict[str, Any]]:
    """The stored steps that lead from version `after` to version `until`."""
    found = records.scan(
        STEPS, _under(run_id), after=_key(run_id, after), before=_key(run_id, until + 1)
    )
    return list(found.values())


def head(records: Records, run: Run) -> tuple[int, str | None, datetime]:
    """The latest version, the node that runs from it, and when the run last changed."""
    for key, step in records.scan(STEPS, _under(run.id), limit=1, descending=True).items():
        changed = max(run.updated_at, from_microseconds(step["at"]))
        return int(key.partition("\t")[2]), step["next"], changed
    return 0, run.start, run.updated_at


def history(records: Records, run_id: str, version: int, *, journal: bool) -> History:
    """Read the documents needed to rebuild a version.

    Unless `journal` is set, only the steps since the last checkpoint are read.
    """
    origin = records.get(CHECKPOINTS, _key(run_id, 0))
    assert origin is not None
    # Use a checkpoint before the version, so that the last step is replayed and can be shown.
    earlier = records.scan(
        CHECKPOINTS, _under(run_id), before=_key(run_id, version), limit=1, descending=True
    )
    checkpoint = next(iter(earlier.values()), origin)
    skipped = 0 if journal else checkpoint["version"]
    return History(origin, checkpoint, steps(records, run_id, skipped, version), skipped)


@fallible
def snapshot(
    ok: Ok[RunNotFound | VersionNotFound],
    records: Records,
    run_id: str,
    version: int | None = None,
    *,
    journal: bool = True,
) -> Snapshot:
    run = ok(find(records, run_id))
    latest = head(records, run)[0]
    if version is not None and version not in range(latest + 1):
        ok.fail(VersionNotFound(run_id, version, latest))
    ctx, step = restore(
        history(records, run_id, latest if version is None else version, journal=journal)
    )
    ctx = evolve(ctx, run_id=run_id)
    if ctx.version < latest:
        return past_snapshot(run, ctx, step)
    errors = records.get(MEMOS, _under(run_id) + json.dumps(ERRORS_MEMO))
    return latest_snapshot(run, ctx, step, errors or 0)


def copy_versions(records: Records, source: str, target: str, until: int) -> None:
    for collection in (STEPS, CHECKPOINTS):
        found = records.scan(collection, _under(source), before=_key(source, until + 1))
        for key, document in found.items():
            records.put(collection, _under(target) + key.partition("\t")[2], document)
    if outline := records.get(OUTLINES, source):
        records.put(OUTLINES, target, outline)
