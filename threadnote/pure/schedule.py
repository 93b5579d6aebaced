"""When to try again: the pauses between attempts, as a value."""

from attrs import field, frozen, validators

__all__ = ["Schedule", "exponential", "spaced"]

_LONGEST_ASKED = 3600.0


@frozen(kw_only=True)
class Schedule:
    """Pauses that start at `first` seconds and grow by `factor`, up to `longest`.

    It ends after `attempts` attempts or `total` seconds, whichever comes first; with neither, it
    never ends. `jitter` is the share of a pause that chance may take off, which keeps rivals from
    retrying in step.
    """

    first: float = field(validator=validators.ge(0))
    factor: float = field(default=1.0, validator=validators.ge(1))
    longest: float = field(default=float("inf"), validator=validators.ge(0))
    attempts: int | None = field(default=None, validator=validators.optional(validators.ge(1)))
    total: float | None = field(default=None, validator=validators.optional(validators.ge(0)))
    jitter: float = field(default=0.0, validator=[validators.ge(0), validators.le(1)])

    def delay(
        self, attempts_made: int, elapsed: float = 0.0, chance: float = 0.0, least: float = 0.0
    ) -> float | None:
        """The pause before the next attempt, or None when it is time to give up.

        `chance` is a random number from 0 to 1. The last pause is cut short, so that the final
        attempt falls on the deadline. `least` is a pause that the other side asked for: it is never
        cut, so it is time to give up if that would pass the deadline or take over an hour.

        >>> spaced(4, total=10).delay(3, elapsed=8)
        2
        """
        if self.attempts is not None and attempts_made >= self.attempts:
            return None
        if self.total is not None and elapsed >= self.total:
            return None
        if least > _LONGEST_ASKED or (self.total is not None and elapsed + least > self.total):
            return None
        try:
            grown = self.first * float(self.factor) ** (attempts_made - 1)
        except OverflowError:
            grown = self.longest if self.first else 0.0
        pause = max(min(grown, self.longest) * (1 - self.jitter * chance), least)
        return pause if self.total is None else min(pause, self.total - elapsed)


def spaced(
    seconds: float, *, attempts: int | None = None, total: float | None = None, jitter: float = 0.0
) -> Schedule:
    """The same pause every time.

    >>> [spaced(2, attempts=3).delay(n) for n in (1, 2, 3)]
    [2.0, 2.0, None]
    """
    return Schedule(first=seconds, attempts=attempts, total=total, jitter=jitter)


def exponential(
    first: float,
    *,
    factor: float = 2.0,
    longest: float = 60.0,
    attempts: int | None = None,
    total: float | None = None,
    jitter: float = 0.0,
) -> Schedule:
    """Pauses that grow.

    >>> [exponential(1, longest=5.0).delay(n) for n in (1, 2, 3, 4)]
    [1.0, 2.0, 4.0, 5.0]
    """
    return Schedule(
        first=first, factor=factor, longest=longest, attempts=attempts, total=total, jitter=jitter
    )
