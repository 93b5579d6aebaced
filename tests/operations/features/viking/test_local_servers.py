"""start and stop, with a small program in the server's place."""

import sys

import pytest

from tests.support.real_openviking import free_port

SERVER = """
import http.server, sys
class Health(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"status": "ok", "version": "0.5.2"}')
http.server.HTTPServer((sys.argv[2], int(sys.argv[4])), Health).serve_forever()
"""


@pytest.fixture
def install(cli, tmp_path):
    def install(source):
        program = tmp_path / "openviking-server"
        program.write_text(f"#!{sys.executable}\n{source}")
        program.chmod(0o755)
        cli.json("viking", "connect", f"http://127.0.0.1:{free_port()}", "--executable", program)

    yield install
    cli("stop")


def test_with_nothing_installed_there_is_nothing_to_do(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Nothing to start" in cli("start").stdout and "Nothing to stop" in cli("stop").stdout


def test_it_is_started_once_and_stopped(cli, install):
    install(SERVER)
    [first], [second] = cli.json("start")["servers"], cli.json("start")["servers"]
    assert (first["state"], second["state"], second["pid"]) == ("started", "running", first["pid"])
    assert "0.5.2" in cli("viking", "status").stdout
    assert "openviking stopped" in cli("stop").stdout
    assert "not answering" in cli("viking", "status").stdout


def test_one_that_dies_points_to_its_log(cli, install, home):
    install("raise SystemExit('no configuration')")
    [server] = cli.json("start", exit_code=1)["servers"]
    log = home / "logs" / "openviking.log"
    assert str(log) in server["detail"] and "no configuration" in log.read_text()
