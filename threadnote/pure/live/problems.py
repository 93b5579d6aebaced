"""Why tests were not run."""

from attrs import frozen

from threadnote.pure.outcome import Blame, Problem


@frozen
class CommandNotAllowed(Problem):
    code = "command_not_allowed"
    blame = Blame.REQUEST

    command: str

    @property
    def message(self) -> str:
        return (
            f".threadnote.toml says to test with `{self.command}`, which you have not allowed. "
            "If you trust this repository, run `threadnote live allow`."
        )
