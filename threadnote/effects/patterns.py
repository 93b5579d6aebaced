"""Running users' regular expressions with a time limit.

A pattern can backtrack for years, and a thread cannot be stopped, so they run in a subprocess.
"""

import json
import re
import sys
from collections.abc import Sequence
from typing import NamedTuple

from threadnote.effects import line_matcher
from threadnote.effects.command import CommandProblem, CommandTimedOut, HasCommand
from threadnote.pure.encoding import to_json
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid


class Found(NamedTuple):
    """A match's position. `text` indexes the texts, `line` counts from 1 and `column` from 0."""

    text: int
    line: int
    column: int


async def matching_lines(
    env: HasCommand,
    pattern: str,
    texts: Sequence[str],
    *,
    ignore_case: bool,
    limit: int,
    seconds: float,
) -> Outcome[list[Found], Invalid | CommandProblem]:
    """The first `limit` lines that match. A pattern that is malformed or too slow is Invalid."""
    flags = re.IGNORECASE if ignore_case else 0
    job = {"pattern": pattern, "flags": flags, "texts": texts, "limit": limit, "seconds": seconds}
    ran = await env.command.run(
        sys.executable,
        *("-I", "-S", line_matcher.__file__),
        stdin=to_json(job).encode(),
        timeout=seconds,
    )
    if isinstance(ran, Failure):
        if isinstance(ran.failure(), CommandTimedOut):
            advice = "avoid a repeat inside a repeat, such as (a+)+"
            return invalid("pattern", f"was stopped after {seconds:g} s; {advice}")
        return ran
    answer = json.loads(ran.unwrap().stdout)
    if "error" in answer:
        advice = "escape its symbols, or search with fixed"
        return invalid("pattern", f"is not a regular expression ({answer['error']}); {advice}")
    return Success([Found(*each) for each in answer["found"]])
