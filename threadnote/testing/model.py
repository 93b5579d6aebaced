"""A fake language model with scripted replies."""

import json
from collections.abc import Callable
from typing import Any, TypeAlias

import trio

from threadnote.effects.model import Prompt
from threadnote.pure.outcome import Failure, Outcome, Problem, Success

__all__ = ["FakeModel"]

Reply: TypeAlias = dict[str, Any] | str | Problem | None


class FakeModel:
    """Gives its replies in turn, repeating the last, and records the `prompts`.

    A mapping is sent as JSON, a text as it is, and a Problem as a failure; None never answers.
    A function is called with the prompt, and gives one of those.
    """

    name = fingerprint = "fake"

    def __init__(
        self, *replies: Reply | Callable[[Prompt[Any]], Reply], is_local: bool = True
    ) -> None:
        if not replies:
            raise ValueError("give at least one reply")
        self.is_local = is_local
        self.prompts: list[Prompt[Any]] = []
        self._replies = list(replies)

    async def complete(self, prompt: Prompt[Any]) -> Outcome[str, Problem]:
        await trio.lowlevel.checkpoint()
        self.prompts.append(prompt)
        scripted = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
        reply = scripted(prompt) if callable(scripted) else scripted
        if reply is None:
            await trio.sleep_forever()
        if isinstance(reply, Problem):
            return Failure(reply)
        return Success(reply if isinstance(reply, str) else json.dumps(reply))
