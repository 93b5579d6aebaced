"""The local service's life, as real processes, with a stand-in for llama-server."""

import json
import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil
import pytest
import trio

import threadnote
from tests.support.models import (
    checksum,
    completion,
    eventually,
    serving,
    stand_in_for_llama,
    use_provider,
)
from tests.support.real_openviking import free_port
from threadnote.effects.detached import Launch
from threadnote.operations.features.ai import answers, install_model
from threadnote.operations.features.ai.local_servers import LAUNCHES
from threadnote.operations.features.ai.service import NAME
from threadnote.pure.ai.installation import PINNED, Download, proof
from threadnote.pure.outcome import Success

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the local service needs Unix")

REPLIES = {
    "pick_notes": {"ids": ["c1"]},
    "keep_relevant": {"ids": ["c1"], "sure": True},
    "suggest_keywords": {"keywords": ["rollout"]},
}


class LocalAi:
    def __init__(self, cli, folder):
        self.cli, self.folder, self.port = cli, folder, free_port()
        self.program = stand_in_for_llama(folder)
        self.place = ("--port", self.port, "--llama-server", self.program)

    def __call__(self, *words, **options):
        return self.cli.json("local-ai", *words, **options)

    def file(self, name):
        path = self.folder / f"{name}.gguf"
        path.write_text(json.dumps({**REPLIES, "name": name}))
        return path

    def install(self, name="one", *, start=False):
        path = self.file(name)
        source = ("--model", name, "--model-path", path, "--sha256", checksum(path))
        return self("install", *source, *self.place, "--start" if start else "--no-start")

    def refusal(self, *words, exit_code=1):
        return self(*words, exit_code=exit_code)["error"]

    def processes(self):
        """The service and the stand-in, both of which name the test's folder."""
        family = psutil.Process().children(recursive=True)
        return [each for each in family if any(str(self.folder) in it for it in _argv(each))]

    @property
    def token_file(self):
        return self.cli.home / "local-ai" / "token"


def _argv(process):
    with suppress(psutil.Error):
        return process.cmdline()
    return []


@pytest.fixture
def ai(cli, tmp_path):
    cli("remember", "Releases go out through helm.", "--topic", "helm")
    yield (ai := LocalAi(cli, tmp_path))
    for process in ai.processes():
        with suppress(psutil.Error):
            process.kill()


@pytest.fixture
def patient(monkeypatch):
    """Five seconds may not start two programs on a loaded machine."""
    monkeypatch.setattr(answers, "STAGE_SECONDS", 120)


def test_it_is_off_until_it_is_installed(ai, cli, home):
    assert not ai("status")["installed"] and not (home / "local-ai").exists()
    for command in ("start", "enable"):
        assert ai.refusal(command)["code"] == "local_ai_not_installed"
    asked = cli("local-ai", "model", "switch")
    assert asked.exit_code == 0 and "threadnote local-ai install" in asked.stdout
    assert not any("AI" in step for step in cli.json("repair")["steps"])


def test_without_llama_server_it_says_how_to_get_it(ai, monkeypatch, home):
    monkeypatch.setenv("PATH", str(home))
    path = ai.file("one")
    source = ("--model", "one", "--model-path", path, "--sha256", checksum(path))
    assert "conda-forge" in ai.refusal("install", *source, "--port", ai.port)["message"]


@pytest.mark.parametrize("here", [True, False], ids=["in this folder", "on the path"])
def test_a_relative_llama_server_is_looked_for_here_first(ai, monkeypatch, home, here):
    (other := ai.folder / "bin").mkdir()
    on_path, path = stand_in_for_llama(other), ai.file("one")
    monkeypatch.setenv("PATH", str(other))
    source = ("--model", "one", "--model-path", path, "--sha256", checksum(path))
    place = ("--port", ai.port, "--llama-server", "./llama-server" if here else "llama-server")
    ai("install", *source, *place, "--no-start", cwd=ai.folder if here else home)
    saved = json.loads((home / "local-ai" / "local-ai.json").read_text())
    assert saved["llama_server"] == str(ai.program if here else on_path)


def test_a_file_must_match_its_checksum(ai):
    given = ("install", *ai.place, "--model-path", ai.file("one"))
    assert "not 4,590,807,392" in ai.refusal(*given)["message"]
    assert "SHA-256" in ai.refusal(*given, "--model", "one", "--sha256", "0" * 64)["message"]
    for name in ("one", "../one"):
        assert ai.refusal(*given, "--model", name, exit_code=2)["code"] == "invalid"
    assert not ai("status")["installed"]


def test_the_pinned_model_is_downloaded_once_and_erased_only_on_request(ai, cli, monkeypatch):
    path = ai.file("pinned")
    with serving(lambda _: (200, path.read_bytes())) as hub:
        pin = Download(url=hub.url, size=path.stat().st_size, sha256=checksum(path))
        monkeypatch.setattr(install_model, "pinned_download", lambda _: pin)
        [model] = ai("install", *ai.place, "--no-start")["models"]
        assert ai("uninstall")["kept"] == [model["path"]] and not ai.token_file.exists()
        assert ai("install", *ai.place, "--no-start")["model"] == PINNED
    assert len(hub.requests) == 1
    ai.install("mine")
    assert ai("uninstall", "--erase-model")["erased"] == [model["path"]]
    assert (ai.folder / "mine.gguf").exists() and not Path(model["path"]).exists()


def test_enrichment_can_install_it_first(ai, cli):
    ai.install()
    ai("disable")
    assert cli.json("enrich-memories", "--apply", "--install-local-ai")["enriched"] == 1


def test_the_service_wants_its_token_and_listens_on_loopback_alone(ai, home):
    status = ai.install(start=True)
    assert (status["state"], stat.S_IMODE(ai.token_file.stat().st_mode)) == ("running", 0o600)
    token, both = ai.token_file.read_text().strip(), ai.processes()
    listeners = [
        it.laddr for each in both for it in each.net_connections() if it.status == "LISTEN"
    ]
    assert listeners == [("127.0.0.1", ai.port)]
    assert len(both) == 2 and os.getsid(status["pid"]) != os.getsid(0)
    assert token not in str([(each.cmdline(), each.environ()) for each in both])
    with httpx2.Client(base_url=status["url"], trust_env=False, timeout=60) as client:
        assert client.get("/health?challenge=x").json()["proof"] == proof(token, "x", ai.port)
        for headers in ({}, {"authorization": "Bearer wrong"}):
            assert client.post("/v1/chat/completions", headers=headers).status_code == 401
            assert client.get("/identity", headers=headers).status_code == 401
        client.headers["authorization"] = f"Bearer {token}"
        assert client.get("/v1/models").status_code == 200
        assert client.get("/slots").status_code == 404
        assert client.post("/v1/chat/completions", content=iter([b"{}"])).status_code == 413
    assert ai("stop")["state"] == "stopped" and ai.processes() == []
    assert token not in (home / "logs" / "local-ai.log").read_text()


def test_a_weak_recall_starts_it_unless_it_is_disabled(ai, cli, patient):
    ai.install()
    assert cli.json("recall", "releases go out through helm")["confidence"]["level"] == "high"
    assert ai.processes() == []
    assert [hit["topic"] for hit in cli.json("recall", "shipping")["results"]] == ["helm"]
    assert ai("status")["state"] == "running"
    assert (ai("disable")["model"], ai.processes()) == ("one", [])
    found = cli.json("recall", "shipping")
    assert (found["results"], found["warnings"], ai.processes()) == ([], [], [])
    assert ai("enable")["provider"] == "one"


def test_a_slow_start_does_not_hold_up_a_recall(ai, cli, monkeypatch):
    monkeypatch.setattr(answers, "STAGE_SECONDS", 0.2)
    ai.install()
    (loading := ai.folder / "one.gguf.loading").touch()
    assert "not ready after" in ai.refusal("start", "--timeout", 0)["message"]
    assert "may still be starting" in cli.json("recall", "shipping")["warnings"][0]
    waiting = ai("status")
    loading.unlink()
    assert (waiting["state"], ai("start")["pid"]) == ("loading", waiting["pid"])


def test_starts_at_the_same_time_launch_one_service(ai, cli):
    ai.install()
    racers = [cli.spawn("local-ai", "start", "--json") for _ in range(3)]
    [pid] = {json.loads(each.communicate()[0])["pid"] for each in racers}
    service = psutil.Process(pid)
    [llama] = service.children()
    if sys.platform == "linux":
        service.kill()
        eventually(lambda: not _argv(llama))
    ai("stop")
    assert not _argv(llama)


def test_switching_restarts_it_with_the_other_model(ai, cli):
    ai.install("one")
    before = ai.install("two", start=True)
    assert cli("local-ai", "model", "switch", stdin="1\n").exit_code == 0
    after = ai("status")
    assert (after["model"], after["state"], len(after["models"])) == ("one", "running", 2)
    assert after["pid"] != before["pid"]
    assert "one, two" in ai.refusal("model", "switch", "three", exit_code=2)["message"]
    (ai.folder / "two.gguf").write_text("damaged")
    assert ai.refusal("model", "switch", "two")["code"] == "wrong_model_file"
    assert ai("status")["pid"] == after["pid"]


def test_it_follows_start_stop_repair_and_uninstall(ai, cli, home):
    ai.install()
    assert [(it["name"], it["state"]) for it in cli.json("start")["servers"]] == [
        ("local-ai", "started")
    ]
    assert "local-ai stopped" in cli("stop").stdout and ai.processes() == []
    ai.token_file.chmod(0o644)
    cli.json("repair")
    assert stat.S_IMODE(ai.token_file.stat().st_mode) == 0o600
    assert "one, running" in cli("doctor").stdout
    assert "Stopped local-ai" in cli("uninstall", "--erase-memories", "--apply").stdout
    assert (ai.processes(), list((home / "local-ai").iterdir())) == ([], [])


def test_a_process_that_cannot_prove_itself_is_never_signalled(ai, cli, home):
    pid = ai.install(start=True)["pid"]
    settings = home / "local-ai" / "local-ai.json"
    for file, change in [
        (ai.token_file, lambda _: "0" * 64),
        (settings, lambda text: text.replace('"one"', '"other"')),
        (settings, lambda text: text.replace("one.gguf", "other.gguf")),
    ]:
        file.write_text(change(before := file.read_text()))
        assert f"ps -p {pid}" in ai.refusal("stop")["message"]
        assert cli("stop").exit_code == 1
        file.write_text(before)
    assert (ai("status")["state"], len(ai.processes())) == ("running", 2)


def test_a_stale_record_never_gets_another_process_signalled(ai, home):
    async def record(launch):
        async with threadnote.open(home) as tn:
            await tn.env.store.write(lambda tx: Success(tx.records.put(LAUNCHES, NAME, launch)))

    pid = ai.install(start=True)["pid"]
    trio.run(record, Launch(pid=pid, started=0.0, token="an earlier launch"))
    assert f"ps -p {pid}" in ai.refusal("stop")["message"]
    assert len(ai.processes()) == 2


@pytest.mark.parametrize(
    "bluff",
    [
        lambda request, token, port: (200, {"status": "ok"}),
        lambda request, token, port: (200, {"proof": "é" * 64, "ready": True}),
        lambda request, token, port: (200, {"proof": proof(token, "old", port), "ready": True}),
        lambda request, token, port: (
            200,
            {"proof": proof(token, request.path.partition("=")[2], port + 1), "ready": True},
        ),
    ],
    ids=["another server", "a guess", "a replay", "a relay"],
)
def test_what_sits_on_the_port_gets_neither_a_prompt_nor_the_token(ai, cli, patient, bluff):
    ai.install()
    token = ai.token_file.read_text().strip()
    with serving(lambda request: bluff(request, token, ai.port), ai.port) as squatter:
        assert "could not prove" in cli.json("recall", "shipping")["warnings"][0]
        assert ai.refusal("start")["code"] == "local_ai_impostor"
        assert cli.json("enrich-memories", "--apply", exit_code=1)["failed"] == 1
        assert ai("stop")["state"] == "unverified"
    assert squatter.requests and ai.processes() == []
    for each in squatter.requests:
        assert each.path.startswith("/health?challenge=") and each.body == b""
        assert token not in f"{each.path}{each.headers}"


def test_the_variables_outrank_what_is_installed(ai, cli, monkeypatch, patient):
    ai.install()
    with serving(lambda _: (200, completion({"ids": ["c9"]}))) as server:
        use_provider(monkeypatch, server.url)
        cli("recall", "shipping")
        assert "THREADNOTE_EFFECT_AI chooses small" in cli("local-ai", "status").stdout
        monkeypatch.setenv("THREADNOTE_EFFECT_AI", "0")
        assert cli.json("recall", "shipping")["warnings"] == cli.json("start")["servers"] == []
    assert (len(server.requests), ai.processes()) == (1, [])


def test_a_server_that_dies_points_to_its_log(ai, home):
    ai.install()
    ai.program.write_text("#!/bin/sh\necho unknown architecture; exit 3\n")
    log = home / "logs" / "local-ai.log"
    assert str(log) in ai.refusal("start")["message"]
    assert "unknown architecture" in log.read_text() and "status 3" in log.read_text()


@pytest.mark.parametrize("content", ["", "[]", '{"version": 2}', '{"model": 1}'])
def test_damaged_settings_break_no_recall_and_can_be_removed(ai, cli, home, content):
    ai.install()
    (home / "local-ai" / "local-ai.json").write_text(content)
    assert "local-ai uninstall" in cli.json("recall", "shipping")["warnings"][0]
    assert ai("uninstall")["was_installed"] and cli.json("recall", "shipping")["warnings"] == []
