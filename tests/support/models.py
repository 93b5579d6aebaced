"""Scripted model servers on loopback, and notes whose recalls have each level of confidence."""

import hashlib
import json
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from threadnote.testing.model import FakeModel

NOTES = {
    "helm-releases": "Releases go out through helm upgrade with the production values file.",
    "vat-rounding": "Invoice totals round half up for each line, as the tax office requires.",
    "redis-eviction": "The session cache is redis, with eviction set to least recently used.",
    "cache-warming": "Warm the product cache after each restart, or the first pages are slow.",
    "cache-keys": "Every cache key starts with the tenant, and then the schema version.",
    "browser-cache": "Static files are served with a cache lifetime of one year.",
    "on-call": "The pager rotates on Mondays at noon.",
}
SURE = "invoice totals round half up for each line"
WEAK = "cache trouble"
UNKNOWN = "shipping something"


async def fill(tn, notes=NOTES):
    """Imported, so that none is queued for keywords."""
    path = tn.env.settings.home.with_suffix(".jsonl")
    rows = [{"topic": topic, "text": text, "project": "shop"} for topic, text in notes.items()]
    path.write_text("\n".join(map(json.dumps, rows)))
    (await tn.import_(path)).unwrap()


def topics(recalled):
    return [hit.topic for hit in recalled.results]


def choosing(*wanted, **more):
    """A reply that names the candidates with these topics, in this order."""

    def reply(prompt):
        ids = {each.get("topic"): each["id"] for each in prompt.data["candidates"]}
        return {"ids": [ids[topic] for topic in wanted], **more}

    return reply


def model_that(*, picks=None, rewrites=(), keeps=None, **options):
    """By default it picks nothing, rewrites nothing, and has no opinion on what to keep."""
    replies = {
        "pick_notes": picks or {"ids": []},
        "rewrite_query": {"queries": list(rewrites)},
        "keep_relevant": keeps or {"ids": [], "sure": False},
    }

    def reply(prompt):
        scripted = replies[prompt.name]
        return scripted(prompt) if callable(scripted) else scripted

    return FakeModel(reply, **options)


def raising(prompt):
    """A reply, as from a provider's SDK that is down."""
    raise ConnectionError("The key hunter2 was refused")


def completion(reply):
    content = reply if isinstance(reply, str) else json.dumps(reply)
    return {"choices": [{"message": {"role": "assistant", "content": content}}]}


def use_provider(monkeypatch, url, key=None):
    monkeypatch.setenv("THREADNOTE_EFFECT_AI", "1")
    monkeypatch.setenv("THREADNOTE_EFFECT_AI_MODEL", "small")
    monkeypatch.setenv("THREADNOTE_EFFECT_AI_API_URL", url)
    if key:
        monkeypatch.setenv("THREADNOTE_EFFECT_AI_API_KEY", key)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append(self)
        if (answer := self.server.script(self)) is None:
            self.server.closing.wait()
            return
        status, body, *headers = answer
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def serving(script, port=0):
    """`script` takes a request and gives (status, body, *headers), or None to hang."""
    with ThreadingHTTPServer(("127.0.0.1", port), _Handler) as server:
        server.script, server.requests, server.closing = script, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def stand_in_for_llama(folder):
    program = folder / "llama-server"
    source = Path(__file__).with_name("llama_stand_in.py").read_text()
    program.write_text(f"#!{sys.executable} -S\n{source}")
    program.chmod(0o755)
    return program


def checksum(path):
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def eventually(probe, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found
