"""The options by which a request names a reader. Naming one is consent to send it cases."""

from typing import Annotated, Literal

from attrs import frozen

from threadnote.pure.shape import Spec


@frozen(kw_only=True)
class ReaderOptions:
    reader: Annotated[
        Literal["claude", "codex", "gemini", "copilot", "opencode", "model"] | None,
        Spec("Send the cases to this agent, run headless, or to the language model that is on."),
    ] = None
    reader_command: Annotated[
        str | None,
        Spec("Send them to this command, as JSON on stdin.", minimum=1, maximum=10_000),
    ] = None
    reader_model: Annotated[
        str | None, Spec("The model that the agent should use.", minimum=1, maximum=200)
    ] = None
    reader_limit: Annotated[int, Spec("The most cases to send.", minimum=1, maximum=100_000)] = 500
    reader_timeout: Annotated[
        float, Spec("Seconds to wait for each batch.", minimum=1, maximum=3600)
    ] = 300

    @property
    def names_a_reader(self) -> bool:
        return bool(self.reader or self.reader_command)
