"""Asking the person a question through the client's own prompt, which the model cannot answer."""

from typing import Any

import mcp_types as types
from mcp.shared.exceptions import MCPError

from threadnote.effects.time import Time, move_on_after

_ANSWER_SECONDS = 120.0


async def ask_user(time: Time, session: Any, question: str) -> bool | None:
    """Whether the person agreed. None if the client cannot ask, or nobody answered."""
    client = session.client_params
    if not client or client.capabilities.elicitation is None:
        return None
    form = types.ElicitRequestFormParams(
        message=question, requested_schema={"type": "object", "properties": {}}
    )
    with move_on_after(time, _ANSWER_SECONDS):
        try:
            reply = await session.send_request(types.ElicitRequest(params=form), types.ElicitResult)
        except (MCPError, ValueError):
            return None
        return {"accept": True, "decline": False}.get(reply.action)
    return None
