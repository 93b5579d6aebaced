"""The one way in which reading a format fails."""

from attrs import frozen

from threadnote.pure.outcome import Blame, Problem


@frozen
class Malformed(Problem):
    """Input could not be read at `line`, counted from 1. The reason never quotes a note's text."""

    code = "malformed"
    blame = Blame.REQUEST

    line: int
    reason: str

    @property
    def message(self) -> str:
        return f"line {self.line}: {self.reason}"
