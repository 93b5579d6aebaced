"""What an agent has done in one turn, as far as its hooks show."""

from collections.abc import Collection, Sequence
from datetime import datetime

from attrs import evolve, frozen

from threadnote.pure.cues.commands import only_looks, program_of, readings, subcommands
from threadnote.pure.cues.shell import commands_in
from threadnote.pure.memory.uri import mark_of

# A failure "took several tries" from this many.
_TRIES = 2
_MOST_FAILURES, _MOST_EDITED = 20, 500


@frozen
class Attempt:
    """A command, as marks of its program and of any subcommand: its words may be secret."""

    program: str
    subcommand: str = ""

    def is_like(self, other: "Attempt") -> bool:
        """Whether both try the same thing, as `npm test` and `pnpm test` do."""
        if self.subcommand and other.subcommand:
            return self.subcommand == other.subcommand
        return self.program == other.program


@frozen(kw_only=True)
class Turn:
    """The work since `began`, when `head` was checked out. A subagent's work is its parent's.

    `edited` are the files that tools named. `wrote_until` is the end of the last command or other
    tool that could have changed any file. `failures` are the commands that have yet to be mended.
    """

    began: datetime
    head: str | None = None
    edited: tuple[str, ...] = ()
    wrote_until: datetime | None = None
    failures: tuple[tuple[Attempt, ...], ...] = ()
    has_struggled: bool = False
    was_corrected: bool = False


def with_edits(turn: Turn, paths: Collection[str]) -> Turn:
    return evolve(turn, edited=tuple(dict.fromkeys([*turn.edited, *paths]))[-_MOST_EDITED:])


def resumed(turn: Turn, changed: Collection[str], now: datetime) -> Turn:
    """A turn that goes on from `now`, with the files that it has `changed` so far made explicit.

    So what the user changed while it stood still is not taken for the agent's doing.
    """
    return with_edits(evolve(turn, began=now, wrote_until=None), changed)


def with_command(turn: Turn, line: str, *, has_failed: bool) -> Turn:
    """Count a failure, or see whether a command that worked has mended several."""
    if not (attempts := _attempts_in(line)):
        return turn
    if has_failed:
        return evolve(turn, failures=(*turn.failures, attempts)[-_MOST_FAILURES:])
    left = tuple(
        failure
        for failure in turn.failures
        if not any(tried.is_like(worked) for tried in failure for worked in attempts)
    )
    took_tries = len(turn.failures) - len(left) >= _TRIES
    return evolve(turn, failures=left, has_struggled=turn.has_struggled or took_tries)


def _attempts_in(line: str) -> tuple[Attempt, ...]:
    """The commands of a line that do something. A search that finds nothing is no failure."""
    doing = (it.words for it in commands_in(line) if it.words and not only_looks(it))
    return tuple(
        Attempt(mark_of(program_of(words[0])), _subcommand_mark(words))
        for words in (readings(each)[-1] for each in doing)
    )


def _subcommand_mark(words: Sequence[str]) -> str:
    named = [word for word in subcommands(words) if word != "run"]
    return mark_of(named[0]) if named else ""
