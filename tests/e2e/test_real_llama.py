"""Local AI's whole life against a real llama-server and a real model: `make test-local-ai`.

Any small instruction-tuned GGUF will do, so nothing here depends on the answers being good.
"""

import os
from pathlib import Path

import psutil
import pytest

from tests.support.models import NOTES, SURE, WEAK, checksum, eventually, serving
from tests.support.real_openviking import free_port
from threadnote.operations.features.ai import answers

LLAMA_SERVER, GGUF = os.environ.get("LLAMA_SERVER"), os.environ.get("GGUF")

pytestmark = pytest.mark.skipif(not (LLAMA_SERVER and GGUF), reason="run by `make test-local-ai`")


@pytest.fixture
def ai(cli):
    yield lambda *words: cli.json("local-ai", *words)
    cli("local-ai", "stop")


def test_from_download_to_uninstall(ai, cli, monkeypatch):
    model = Path(GGUF).absolute()
    ids = [cli.json("remember", text, "--topic", topic)["id"] for topic, text in NOTES.items()]
    plain = cli.json("recall", WEAK)["results"]

    known = ("--sha256", checksum(model), "--port", free_port(), "--llama-server", LLAMA_SERVER)
    with serving(lambda _: (200, model.read_bytes())) as hub:
        source = ("--url", hub.url, "--size", model.stat().st_size)
        downloaded = ai("install", "--model", "downloaded", *source, *known, "--no-start")
    adopted = ai("install", "--model", "adopted", "--model-path", model, *known)
    assert (adopted["state"], adopted["model"]) == ("running", "adopted")
    assert ai("stop")["state"] == "stopped"
    assert cli.json("recall", SURE)["warnings"] == [] and ai("status")["state"] == "stopped"

    # A weak recall starts it, and gives up on a model that has no time to answer.
    monkeypatch.setattr(answers, "STAGE_SECONDS", 0.001)
    hurried = cli.json("recall", WEAK)
    assert [it["id"] for it in hurried["results"]] == [it["id"] for it in plain]
    assert "had not answered" in hurried["warnings"][0]
    monkeypatch.setattr(answers, "STAGE_SECONDS", 300)
    helped = cli.json("recall", WEAK)
    assert helped["warnings"] == [] and ai("status")["state"] == "running"
    assert [it["id"] for it in helped["results"][:2]] in ([], [it["id"] for it in plain[:2]])

    before = cli.json("read", ids[0])
    enriched = cli.json("enrich-memories", "--apply")
    assert enriched["enriched"] and enriched["enriched"] + enriched["unusable"] == len(NOTES)
    after = cli.json("read", ids[0])
    assert all(after[field] == before[field] for field in ("text", "uri", "updated_at"))
    new = cli.json("remember", "Database backups are taken every night at two.")["id"]
    eventually(lambda: cli.json("read", new)["keywords"], seconds=300)

    assert cli.json("consolidate", *ids[2:4], "--timeout", 300)["draft"]
    assert cli.json("list")["total"] == len(NOTES) + 1

    switched = ai("model", "switch", "downloaded")
    assert (switched["state"], switched["model"]) == ("running", "downloaded")
    [llama] = psutil.Process(switched["pid"]).children()
    assert ai("disable")["state"] == "stopped" and not llama.is_running()
    ai("enable")
    assert cli.json("start")["servers"][0]["state"] == "started"
    assert cli.json("stop")["servers"][0]["state"] == "stopped"
    cli.json("repair")
    assert ai("status")["state"] == "running"
    assert ai("uninstall", "--erase-model")["erased"] == [downloaded["models"][0]["path"]]
    assert model.exists() and not ai("status")["installed"]
