"""A real OpenViking on loopback, with a scratch data folder and a stand-in for its models."""

import json
import math
import re
import socket
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import threadnote

DIMENSIONS = 384


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _embedding(text):
    vector = [0.0] * DIMENSIONS
    for word in set(re.findall(r"\w+", text.lower())) or {""}:
        vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1
    length = math.hypot(*vector)
    return [each / length for each in vector]


class _Models(BaseHTTPRequestHandler):
    """OpenAI's two endpoints: hashed words for embeddings, and one fixed reply."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        answer = {"model": "fake", "usage": {"prompt_tokens": 1, "total_tokens": 1}}
        if self.path.endswith("/embeddings"):
            texts = asked["input"] if isinstance(asked["input"], list) else [asked["input"]]
            answer["data"] = [{"index": n, "embedding": _embedding(t)} for n, t in enumerate(texts)]
        else:
            message = {"role": "assistant", "content": "Summary."}
            answer["choices"] = [{"index": 0, "finish_reason": "stop", "message": message}]
        body = json.dumps(answer).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _configuration(folder, models_port):
    model = {"provider": "openai", "api_base": f"http://127.0.0.1:{models_port}/v1", "api_key": "x"}
    return {
        "storage": {"workspace": str(folder / "data")},
        "embedding": {
            "dense": {**model, "model": "fake", "dimension": DIMENSIONS, "input": "text"}
        },
        "vlm": {**model, "model": "fake"},
    }


@contextmanager
def real_openviking(executable, folder):
    """Gives its URL. It is started and stopped by the product's own `start` and `stop`."""
    url, config = f"http://127.0.0.1:{free_port()}", folder / "ov.conf"
    with ThreadingHTTPServer(("127.0.0.1", 0), _Models) as models:
        threading.Thread(target=models.serve_forever, daemon=True).start()
        config.write_text(json.dumps(_configuration(folder, models.server_port)))
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("HOME", str(folder))
            patch.setenv("HF_HUB_OFFLINE", "1")
            patch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
            patch.setenv("NO_PROXY", "127.0.0.1")
            with threadnote.open_sync(folder / "keeper") as keeper:
                keeper.viking_connect(url, executable=executable, config=config)
                try:
                    [server] = keeper.start(timeout=400).servers
                    assert server.state == "started", server.detail
                    yield url
                finally:
                    keeper.stop()
                    models.shutdown()
                assert keeper.viking_status().trouble
