"""The default model, downloaded by name into the checkout's .cache."""

import os
import sys
from pathlib import Path

import pytest

from tests.support.cli import Cli

CACHE = Path(__file__).parents[3] / ".cache" / "huggingface"


@pytest.fixture(scope="module")
def model_folder(tmp_path_factory):
    """In a process of its own, since the hub's client reads its settings as it is imported."""
    home = tmp_path_factory.mktemp("model")
    environment = {**os.environ, "HF_HOME": str(CACHE)}
    install = Cli(home, home).spawn("embeddings", "install", env=environment, text=True)
    _, errors = install.communicate()
    if install.returncode and not os.environ.get("CI"):
        pytest.skip(f"the model cannot be had: {errors}")
    assert install.returncode == 0, errors
    [folder] = (home / "embeddings").iterdir()
    return folder


def test_a_paraphrase_is_found_and_another_subject_is_not(cli, model_folder):
    cli("remember", "Credentials are rotated every ninety days")
    assert "by words and by meaning" in cli("embeddings", "install", model_folder).stdout
    cli("remember", "The office cat is called Miso")
    cli("remember", "deploy uses helm")
    for query, start in [
        ("how often do passwords change?", "Credentials"),
        ("what is our pet's name?", "The office cat"),
        ("how do we deploy this service", "deploy"),
        ("Miso", "The office cat"),
    ]:
        assert cli.json("recall", query)["results"][0]["excerpt"].startswith(start)
    found = cli.json("recall", "who won the football world cup?")
    assert (found["mode"], found["confidence"]["level"]) == ("hybrid", "no_answer")


@pytest.mark.parametrize("file", ["model_quantized.onnx", "tokenizer.json"])
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_text("junk")])
def test_a_damaged_model_is_reported_and_mended(cli, home, model_folder, file, harm):
    cli("remember", "deploy uses helm")
    cli("embeddings", "install", model_folder)
    harm(home / "embeddings" / model_folder.name / file)
    found = cli.json("recall", "helm")
    assert (found["mode"], len(found["results"])) == ("lexical", 1)
    assert "threadnote embeddings install" in found["warnings"][0]
    assert cli.json("embeddings", "status")["problem"]
    assert cli.json("embeddings", "install")["mode"] == "hybrid"


def test_a_bad_model_changes_nothing_and_remove_deletes_the_files(
    cli, home, model_folder, tmp_path
):
    cli("embeddings", "install", model_folder)
    (bad := tmp_path / "bad").mkdir()
    assert "no such folder" in cli("embeddings", "install", bad / "nowhere").stderr
    assert "has no model.onnx" in cli("embeddings", "install", bad).stderr
    for name in ("model.onnx", "tokenizer.json"):
        (bad / name).write_text("junk")
    assert cli("embeddings", "install", bad).exit_code == 1
    assert cli.json("embeddings", "status")["mode"] == "hybrid"
    assert "by words alone" in cli("embeddings", "remove").stdout
    assert not any((home / "embeddings").iterdir())


def test_without_the_extra_the_error_names_it(cli, model_folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert "threadnote[semantic]" in cli("embeddings", "install", model_folder).stderr
