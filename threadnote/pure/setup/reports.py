"""What the set-up commands report: the checks of `doctor`, and the result of `migrate`."""

from pathlib import Path
from typing import Literal

from attrs import frozen

MAX_ERRORS = 100


@frozen
class Check:
    """One line of doctor's report, with `advice` on what to do about it.

    `failed` means that something does not work, and `warning` that it may surprise you.
    """

    name: str
    state: Literal["ok", "warning", "failed"]
    detail: str
    advice: str | None = None


@frozen(kw_only=True)
class Tally:
    """How many things of one kind are new, changed, or already here. `what` is a plural."""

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
    """What a migration did, or would do unless `applied`.

    `errors` lists the first MAX_ERRORS of the `failed`. `redacted` names the kinds of secret
    removed. `remarks` say what is left for the user to do.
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
