"""A reader that gives the verdicts that a test tells it to."""

import json
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import trio

from threadnote.effects.reader import BATCH_SIZE, Reply
from threadnote.pure.outcome import Failure, Outcome, Problem, Success

__all__ = ["FakeReader"]

Scripted: TypeAlias = str | Mapping[str, Any] | Problem | None


class FakeReader:
    """Gives every case one verdict, or what a function of its text gives. It records `batches`.

        FakeReader("true")
        FakeReader(lambda case: "false" if "TTL = 60" in case else "unknown")
        FakeReader({"verdict": "false", "line": "TTL = 60", "correction": "The TTL is 60"})

    Where no `line` is given, the longest line of the case's present code decides. A Problem fails
    the whole batch, and None never answers.
    """

    name = "fake"
    recipient = "a fake reader"

    def __init__(
        self, verdict: Scripted | Callable[[str], Scripted], *, batch_size: int = BATCH_SIZE
    ) -> None:
        self.verdict = verdict
        self.batch_size = batch_size
        self.batches: list[dict[str, str]] = []

    async def read(self, instructions: str, cases: Mapping[str, str]) -> Outcome[Reply, Problem]:
        await trio.lowlevel.checkpoint()
        self.batches.append(dict(cases))
        verdicts = []
        for key, text in cases.items():
            scripted = self.verdict(text) if callable(self.verdict) else self.verdict
            if scripted is None:
                await trio.sleep_forever()
            if isinstance(scripted, Problem):
                return Failure(scripted)
            fields = {"verdict": scripted} if isinstance(scripted, str) else scripted
            lines = text.rpartition("THE CODE NOW\n")[2].splitlines()
            line = max(lines, key=lambda it: (not it.startswith("--- "), len(it)))
            verdicts.append({"id": key, "line": line, "reason": "The fake says so.", **fields})
        return Success(Reply(json.dumps({"verdicts": verdicts})))
