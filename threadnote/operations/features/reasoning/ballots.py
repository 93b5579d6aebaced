"""Reading and applying the ballots that a graph's review page saved as downloads."""

import json
from datetime import UTC, datetime
from pathlib import Path

from attrs import evolve, frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileProblem, Files
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Invalid, Success, invalid
from threadnote.pure.reasoning.approval import Ballot, decided, read_ballot, step_at
from threadnote.pure.reasoning.graph import Graph
from threadnote.pure.scrubbing import scrub

DOWNLOADS_VARIABLE = "AOT_DOWNLOADS_DIR"
MAX_BALLOT_BYTES = 1 << 20
_FILES_READ = 50
_MOST_WARNINGS = 5


@frozen
class SavedBallots:
    """One graph's ballots with their dates, oldest first. `warnings` name unreadable files."""

    ballots: tuple[tuple[datetime, Ballot], ...] = ()
    warnings: tuple[str, ...] = ()

    def counted_in(self, graph: Graph) -> Graph:
        for at, ballot in self.ballots:
            if is_for(ballot, graph):
                step = step_at(graph, at) if ballot.step is None else ballot.step
                graph, _ = decided(graph, evolve(ballot, step=step), at, "file")
        return graph


def is_for(ballot: Ballot, graph: Graph) -> bool:
    return ballot.graph == graph.heading.id and ballot.key in (None, graph.heading.key)


def redacted(ballot: Ballot) -> Ballot:
    decisions = {name: (it, scrub(why)[0]) for name, (it, why) in ballot.decisions.items()}
    return evolve(ballot, decisions=decisions)


async def saved_ballots(
    env: Env, graph: Graph, downloads: Path | None = None, since: datetime | None = None
) -> SavedBallots:
    """Read a graph's ballots among the latest downloads."""
    usual = env.settings.variables.get(DOWNLOADS_VARIABLE) or "Downloads"
    folder = downloads or env.settings.user_home / usual.removeprefix("~/")
    found = await env.files.walk(folder, prune=lambda path: not path.match("aot-approval-*.json"))
    if not (paths := found.value_or(())):
        return SavedBallots()
    dated = sorted(
        (datetime.fromtimestamp(stat.unwrap().mtime_ns / 1e9, UTC), path)
        for path, stat in zip(paths, await env.files.stat_many(paths), strict=True)
        if isinstance(stat, Success)
    )
    earliest = since or graph.heading.created_at
    recent = [(at, path) for at, path in dated if at >= earliest][-_FILES_READ:]
    ballots, warnings = [], []
    for at, path in recent:
        match await _ballot_in(env.files, path):
            case Failure(problem):
                warnings.append(f"{path.name} was passed over: {scrub(problem.message)[0]:.300}")
            case Success(ballot) if is_for(ballot, graph):
                ballots.append((at, redacted(ballot)))
    return SavedBallots(tuple(ballots), tuple(warnings[-_MOST_WARNINGS:]))


@fallible
async def _ballot_in(ok: Ok[FileProblem | Invalid], files: Files, path: Path) -> Ballot:
    data = ok(await files.read_bytes(path, MAX_BALLOT_BYTES))
    try:
        return ok(read_ballot(json.loads(data)))
    except (ValueError, RecursionError) as error:
        return ok(invalid("", f"it is not JSON ({error})"))
