"""What an agent has done in one turn, as far as its hooks show."""

from collections.abc import Collection, Sequence
from datetime import datetime

from attrs import evolve, frozen

from threadnote.pure.cues.commands import only_looks, program_of, readings, subcommands
from threadnote.pure.cues.shell import commands_in
from threadnote.pure.memory.uri import short_hash

# The number of failures before a success that counts as a struggle.
_TRIES = 2
_MOST_FAILURES, _MOST_EDITED = 20, 500


@frozen
class Attempt:
    """A command, as hashes of its program and any subcommand, since its words may be secret."""

    program: str
    subcommand: str = ""

    def is_like(self, other: "Attempt") -> bool:
        """Whether both try the same thing, as `npm test` and `pnpm test` do."""
        if self.subcommand and other.subcommand:
            return self.subcommand == other.subcommand
        return self.program == other.program


@frozen(kw_only=True)
class Turn:
    """An agent's work in one turn, including its subagents' work.

    `head` is the commit that was checked out when the turn `began`.

    `edited` lists the files that tools named. `wrote_until` is when the last command or other tool
    that could have changed any file ended. `failures` are the failed commands that have not since
    succeeded.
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
    """Restart a turn at `now`, recording the files `changed` so far as explicit edits.

    That way, changes that the user made during the pause are not attributed to the agent.
    """
    return with_edits(evolve(turn, began=now, wrote_until=None), changed)


def with_command(turn: Turn, line: str, *, has_failed: bool) -> Turn:
    """Record a failed command, or on success clear the similar failures and note any struggle."""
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
    """List a line's commands, except read-only ones: a search that finds nothing is no failure."""
    doing = (it.words for it in commands_in(line) if it.words and not only_looks(it))
    return tuple(
        Attempt(short_hash(program_of(words[0])), _subcommand_mark(words))
        for words in (readings(each)[-1] for each in doing)
    )


def _subcommand_mark(words: Sequence[str]) -> str:
    named = [word for word in subcommands(words) if word != "run"]
    return short_hash(named[0]) if named else ""
