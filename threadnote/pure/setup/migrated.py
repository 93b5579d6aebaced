"""What a migration reports, whichever tool it reads."""

from pathlib import Path

from attrs import frozen

MAX_ERRORS = 100


@frozen(kw_only=True)
class Tally:
    """Of one kind of thing, named in the plural: how many are new, changed, or already here."""

    what: str
    new: int = 0
    updated: int = 0
    known: int = 0


@frozen
class LeftBehind:
    """A file or row that could not be read, and why."""

    place: str
    message: str


@frozen(kw_only=True)
class Migrated:
    """Unless `applied`, it says what would be done. `errors` has the first of the `failed`.

    `redacted` names the kinds of secret removed. `remarks` say what is left for the user to do.
    """

    source: str
    path: Path
    applied: bool
    tallies: tuple[Tally, ...]
    failed: int = 0
    errors: tuple[LeftBehind, ...] = ()
    redacted: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.failed
