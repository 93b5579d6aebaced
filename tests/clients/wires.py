"""One answer of a model, as the events of each API that a client speaks.

Each function gives the least that the real clients accept.
"""

import json
from typing import NamedTuple

_OUTPUT_TOKENS = 7


class Answer(NamedTuple):
    """Some `text`, or else a call of `tool`. `tokens` is the size of the input that is reported."""

    number: int
    tokens: int
    text: str = ""
    tool: str = ""
    arguments: dict | str = ""


def messages(answer):
    """Anthropic's Messages API."""
    usage = {"input_tokens": answer.tokens, "output_tokens": _OUTPUT_TOKENS}
    opened = {"type": "text", "text": ""}
    added = {"type": "text_delta", "text": answer.text}
    if answer.tool:
        opened = {"type": "tool_use", "id": f"toolu_{answer.number}", "name": answer.tool}
        opened["input"] = {}
        added = {"type": "input_json_delta", "partial_json": json.dumps(answer.arguments)}
    ending = {"stop_reason": "tool_use" if answer.tool else "end_turn"}
    yield {"type": "message_start", "message": whole_message(answer) | {"content": []}}
    yield {"type": "content_block_start", "index": 0, "content_block": opened}
    yield {"type": "content_block_delta", "index": 0, "delta": added}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": ending, "usage": usage}
    yield {"type": "message_stop"}


def whole_message(answer):
    """The Messages API's answer to a request that is not streamed."""
    return {
        "type": "message",
        "id": f"msg_{answer.number}",
        "model": "mock",
        "role": "assistant",
        "content": [{"type": "text", "text": answer.text}],
        "usage": {"input_tokens": answer.tokens, "output_tokens": _OUTPUT_TOKENS},
    }


def responses(answer):
    """OpenAI's Responses API."""
    item = _response_item(answer)
    usage = {"input_tokens": answer.tokens, "output_tokens": _OUTPUT_TOKENS}
    response = {"id": f"resp_{answer.number}", "model": "mock", "created_at": 1}
    done = response | {"status": "completed", "output": [item]}
    done["usage"] = usage | {"total_tokens": sum(usage.values())}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": done}


def _response_item(answer):
    item = {"id": f"item_{answer.number}", "status": "completed"}
    if not answer.tool:
        text = {"type": "output_text", "text": answer.text, "annotations": []}
        return item | {"type": "message", "role": "assistant", "content": [text]}
    item["call_id"] = f"call_{answer.number}"
    if answer.tool == "tool_search":
        search = {"type": "tool_search_call", "execution": "client"}
        return item | search | {"arguments": answer.arguments}
    namespace, _, item["name"] = answer.tool.rpartition("/")
    if namespace:
        item["namespace"] = namespace
    if isinstance(answer.arguments, str):
        return item | {"type": "custom_tool_call", "input": answer.arguments}
    return item | {"type": "function_call", "arguments": json.dumps(answer.arguments)}


def chat_completions(answer):
    """OpenAI's Chat Completions API."""
    delta = {"role": "assistant", "content": answer.text or None}
    if answer.tool:
        call = {"index": 0, "id": f"call_{answer.number}", "type": "function"}
        call["function"] = {"name": answer.tool, "arguments": json.dumps(answer.arguments)}
        delta["tool_calls"] = [call]
    chunk = {"id": f"chat_{answer.number}", "object": "chat.completion.chunk"}
    chunk |= {"created": 1, "model": "mock"}
    usage = {"prompt_tokens": answer.tokens, "completion_tokens": _OUTPUT_TOKENS}
    usage["total_tokens"] = sum(usage.values())
    ending = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if answer.tool else "stop"}
    yield chunk | {"choices": [{"index": 0, "delta": delta}]}
    yield chunk | {"choices": [ending], "usage": usage}


def generate_content(answer):
    """Google's Gemini API."""
    call = {"functionCall": {"name": answer.tool, "args": answer.arguments}}
    content = {"role": "model", "parts": [call if answer.tool else {"text": answer.text}]}
    usage = {"promptTokenCount": answer.tokens, "candidatesTokenCount": _OUTPUT_TOKENS}
    usage["totalTokenCount"] = sum(usage.values())
    yield {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}
