"""A model on loopback that follows a script, and keeps every request that it is sent."""

import json
import re
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import dropwhile, islice

from attrs import field, frozen

from tests.clients import wires

_WIRES = {
    "/messages": wires.messages,
    "/responses": wires.responses,
    "/chat/completions": wires.chat_completions,
    ":streamGenerateContent": wires.generate_content,
    ":generateContent": wires.generate_content,
}
# A client that compacts its context asks for this, and some offer their tools as they do.
_ASKS_FOR_SUMMARY = re.compile("CHECKPOINT COMPACTION|detailed summary of the conversation")


@frozen(eq=False)
class Say:
    """A step that ends the model's turn. `text` may be a function of the request.

    A step with a `prompt` is only for the agent that was given that prompt. That tells a subagent
    from a parent that runs beside it.
    """

    text: str | Callable
    tokens: int = 100
    prompt: str = ""


@frozen(eq=False)
class Call:
    """A step that calls the offered tool whose name matches `tool`.

    `arguments` may be a function of the request. A large `tokens` makes a client compact. With
    `until`, the step is repeated until a tool of that name is offered, so perhaps never taken.
    """

    tool: str
    arguments: dict | str | Callable
    tokens: int = 100
    until: str = ""
    prompt: str = ""


@frozen
class Request:
    """What a client sent, and the step that answered it. That is None for a title or a summary."""

    body: dict = field(repr=False)
    step: Say | Call | None = None

    @property
    def tools(self):
        """The names of the tools on offer. One in a namespace is `namespace/name`."""
        items = self.body.get("input")
        found = [it for it in items if isinstance(it, dict)] if isinstance(items, list) else []
        return [name for it in (self.body, *found) for name in _names(it.get("tools") or [])]

    @property
    def texts(self):
        """Every string that the model is given, apart from the definitions of tools."""
        return list(_strings(self.body))

    @property
    def text(self):
        return "\n".join(self.texts)


def _names(tools):
    for tool in tools:
        if "functionDeclarations" in tool:
            yield from _names(tool["functionDeclarations"])
        elif tool.get("type") == "namespace":
            yield from (f"{tool['name']}/{name}" for name in _names(tool["tools"]))
        else:
            named = tool.get("function") or tool.get("custom") or tool
            yield named.get("name") or named.get("type", "")


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif isinstance(value, dict):
        yield from _strings([item for key, item in value.items() if key != "tools"])


@frozen
class Conversation:
    """The requests of one run of a client, and how that run ended."""

    requests: list[Request]
    status: int
    stdout: str
    stderr: str

    @property
    def turns(self):
        """The requests that took a step of the script."""
        return [each for each in self.requests if each.step]

    def before(self, step):
        """The request that a step answered."""
        return next(each for each in self.turns if each.step is step)

    def after(self, step):
        """The text that was new to the model in the request after a step."""
        before = self.before(step)
        later = dropwhile(lambda each: each is not before, self.turns)
        following = next(it for it in islice(later, 1, None) if it.step.prompt == step.prompt)
        return "\n".join((Counter(following.texts) - Counter(before.texts)).elements())


class Model(ThreadingHTTPServer):
    """Answers each request with the next of its `steps`.

    A request that offers no tools, or asks for a summary, gets `aside` and takes no step. Whatever
    departs from the script is listed in `surprises`.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps, self.requests, self.surprises = [], [], []
        self.aside = Say("<summary>The work goes on.</summary>")
        self._lock = threading.Lock()

    def answer(self, body):
        with self._lock:
            request = Request(body)
            latest = json.dumps((body.get("messages") or body.get("input") or [])[-2:])
            is_aside = not request.tools or _ASKS_FOR_SUMMARY.search(latest)
            step = self.aside if is_aside else self._next_step(request)
            self.requests.append(Request(body, None if is_aside else step))
            answer = wires.Answer(len(self.requests), step.tokens)
        if isinstance(step, Say):
            return answer._replace(text=_given(step.text, request))
        tool = next(name for name in request.tools if re.search(step.tool, name))
        return answer._replace(tool=tool, arguments=_given(step.arguments, request))

    def _next_step(self, request):
        prompt = max({step.prompt for step in self.steps} & {*request.texts}, default="")
        for step in [each for each in self.steps if each.prompt == prompt]:
            if isinstance(step, Call) and step.until:
                if not any(step.until in name for name in request.tools):
                    return step
                self.steps.remove(step)
                continue
            self.steps.remove(step)
            if isinstance(step, Say) or any(re.search(step.tool, it) for it in request.tools):
                return step
            self.surprises.append(f"no tool matches {step.tool} among {request.tools}")
        self.surprises.append(f"a request after the script's end: {request.text[-600:]}")
        return Say("That is all.")


def _given(value, request):
    return value(request) if callable(value) else value


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send("application/json", json.dumps({"data": [], "models": []}))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"] or 0)) or "{}")
        path = self.path.partition("?")[0]
        wire = next((wire for ending, wire in _WIRES.items() if path.endswith(ending)), None)
        if wire is None:
            # The only other thing that clients ask for is a count of tokens.
            self._send("application/json", json.dumps({"input_tokens": 100, "totalTokens": 100}))
            return
        answer = self.server.answer(body)
        if path.endswith(":generateContent"):
            self._send("application/json", json.dumps(next(wire(answer))))
        elif wire is wires.messages and not body.get("stream"):
            whole = wires.whole_message(answer) | {"stop_reason": "end_turn"}
            self._send("application/json", json.dumps(whole))
        else:
            ending = "data: [DONE]\n\n" if wire is wires.chat_completions else ""
            self._send("text/event-stream", "".join(map(_event, wire(answer))) + ending)

    def _send(self, content_type, text):
        data = text.encode()
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        """The requests are kept, so none is logged."""


def _event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"


@contextmanager
def running_model():
    with Model() as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()
