"""A program that takes llama-server's options and speaks its protocol, with no model in it.

The "model" file holds JSON: the reply to give to each kind of prompt, by the prompt's name. While
a file of the same name ending in `.loading` exists, it says that it is loading.
"""

import json
import os
import socketserver
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path


def option(name):
    return sys.argv[sys.argv.index(name) + 1]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(503 if Path(f"{option('--model')}.loading").exists() else 200, {})

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.headers["authorization"] != f"Bearer {os.environ['LLAMA_API_KEY']}":
            return self.answer(401, {})
        reply = REPLIES[asked["response_format"]["json_schema"]["name"]]
        return self.answer(200, {"choices": [{"message": {"content": json.dumps(reply)}}]})

    def answer(self, status, document):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    REPLIES = json.loads(Path(option("--model")).read_text())
    socketserver.ThreadingUnixStreamServer(option("--host"), Handler).serve_forever()
