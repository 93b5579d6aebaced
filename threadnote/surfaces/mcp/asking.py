"""Putting questions to the client in the course of a call.

Up to the 2025 revisions a server sends a request of its own, and waits. From 2026-07-28 it answers
the call with its questions, and the client makes the call again with the answers. So a handler must
ask before it changes anything.
"""

from hashlib import sha256
from typing import Any, TypeVar

import mcp_types as types
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from threadnote.effects.time import Time, move_on_after

Answer = TypeVar("Answer", types.ElicitResult, types.ListRootsResult)

_PERSON_SECONDS = 120.0
_ROOTS_SECONDS = 2.0


class AnswersNeeded(Exception):
    """Ends a call that must be made again. `result` is its reply, which holds the questions."""

    def __init__(self, questions: types.InputRequests) -> None:
        self.result = types.InputRequiredResult(input_requests=questions)


class Asker:
    """Asks the client of one call. `answers` are those that came with the call."""

    def __init__(self, time: Time, ctx: Any, answers: types.InputResponses | None) -> None:
        self._time = time
        self._session = ctx.session
        self._can = ctx.session.client_capabilities or types.ClientCapabilities()
        self._answers = answers or {}
        self._asked: types.InputRequests = {}
        self.repeats_the_call = ctx.protocol_version in MODERN_PROTOCOL_VERSIONS

    async def agrees(self, question: str) -> bool | None:
        """Ask the user a yes/no question in the client's own prompt, which the model cannot answer.

        None if the client cannot ask, or nobody answered.
        """
        ways = self._can.elicitation
        if ways is None or (ways.url is not None and ways.form is None):
            return None
        form = types.ElicitRequestFormParams(
            message=question, requested_schema={"type": "object", "properties": {}}
        )
        # The key hashes the question, so a yes does not count for a text that has since changed.
        key = f"agree-{sha256(question.encode()).hexdigest()[:16]}"
        request = types.ElicitRequest(params=form)
        reply = await self._ask(key, request, types.ElicitResult, _PERSON_SECONDS)
        return None if reply is None else {"accept": True, "decline": False}.get(reply.action)

    async def roots(self) -> list[str] | None:
        """Ask for the URIs of the client's open folders. None if it supports roots but fails."""
        if self._can.roots is None:
            return []
        request = types.ListRootsRequest()
        reply = await self._ask("roots", request, types.ListRootsResult, _ROOTS_SECONDS)
        return None if reply is None else [str(root.uri) for root in reply.roots]

    async def _ask(
        self, key: str, request: types.InputRequest, kind: type[Answer], seconds: float
    ) -> Answer | None:
        reply = None
        if self.repeats_the_call:
            # No state is kept between rounds, so each round repeats the earlier questions too.
            self._asked[key] = request
            if (reply := self._answers.get(key)) is None:
                raise AnswersNeeded(self._asked)
        else:
            with move_on_after(self._time, seconds):
                try:
                    reply = await self._session.send_request(request, kind)
                except (MCPError, ValueError):
                    return None
        return reply if isinstance(reply, kind) else None
