"""The JSON events sent to subscribers. `threadnote watch --json` prints exactly these."""

from attrs import asdict

from threadnote.pure.live.machine import Announce, State
from threadnote.pure.live.results import Result
from threadnote.pure.live.suite import Fault
from threadnote.pure.live.verdict import failed_in, status_of, summary_of, verdict_of


def discovery(state: State) -> Announce:
    count = len(state.suite.cases)
    return Announce({"event": "discovery", "state": state.discovery, "tests": count})


def change(paths: tuple[str, ...]) -> Announce:
    return Announce({"event": "change", "files": list(paths)})


def run(count: int, total: int) -> Announce:
    return Announce({"event": "run", "tests": count, "total": total})


def test(result: Result, *, provisional: bool = False, flaky: bool = False) -> Announce:
    fault = result.fault
    event = {"event": "test", "id": result.id, "outcome": result.outcome}
    details = {"message": fault.message, "file": fault.file, "line": fault.line} if fault else {}
    marks = {name: True for name, on in (("provisional", provisional), ("flaky", flaky)) if on}
    return Announce({**event, "seconds": round(result.seconds, 4), **details, **marks})


def error(fault: Fault) -> Announce:
    return Announce({"event": "error", **asdict(fault)})


def notice(message: str) -> Announce:
    return Announce({"event": "notice", "message": message})


def verdict(state: State) -> Announce:
    suite = state.suite
    word, grounds = verdict_of(suite)
    statuses = (status_of(case, state.policies) for case in suite.cases.values())
    return Announce(
        {
            "event": "verdict",
            "verdict": word,
            "failed": failed_in(suite),
            "reason": grounds,
            "ran": len(state.cycle.ran),
            "changed": list(state.cycle.changed),
            "summary": asdict(summary_of(statuses)),
            "errors": [asdict(each) for each in suite.errors],
        }
    )
