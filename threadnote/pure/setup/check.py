"""One line of a doctor's report."""

from typing import Literal

from attrs import frozen


@frozen
class Check:
    """`failed` means that something does not work, and `warning` that it may surprise you.

    `advice` says what to do about it.
    """

    name: str
    state: Literal["ok", "warning", "failed"]
    detail: str
    advice: str | None = None
