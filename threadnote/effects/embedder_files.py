"""Getting a model's files, from the Hugging Face hub or a folder, into a home."""

import hashlib
import shutil
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from threadnote.effects import disk
from threadnote.effects.console import Console, Progress
from threadnote.effects.embedder import ModelUnavailable, ModelUnusable, first_line, needs_extra
from threadnote.pure.outcome import Failure, Outcome, Success

# Best first: the quantised model is twice as fast and a quarter of the size, and ranks as well.
_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")


def fetch(
    model: str, folder: Path, console: Console
) -> Outcome[str, ModelUnavailable | ModelUnusable]:
    try:
        local = Path(model).expanduser()
        if local.is_dir():
            present = [name for name in _candidates() if (local / name).is_file()]
            files = [local / name for name in _needed(present)]
        elif model.startswith(("/", ".", "~")):
            return Failure(ModelUnavailable(model, "there is no such folder"))
        else:
            files = _download(model, console)
        return Success(_copy(files, folder))
    except ImportError as error:
        return Failure(needs_extra(error))
    except Exception as error:  # The hub's client passes on those of each library under it.
        return Failure(ModelUnavailable(model, first_line(error)))


def discard(folder: Path, keep: str | None) -> None:
    for each in folder.glob("*"):
        if each.name != keep:
            shutil.rmtree(each, ignore_errors=True)


def _candidates() -> list[str]:
    weights = [graph + suffix for graph in _GRAPHS for suffix in ("", "_data", ".data")]
    return [*weights, "tokenizer.json", "1_Pooling/config.json"]


def _needed(present: Collection[str]) -> list[str]:
    graph = next((name for name in _GRAPHS if name in present), None)
    if graph is None or "tokenizer.json" not in present:
        raise FileNotFoundError(f"it has no {'tokenizer.json' if graph else 'model.onnx'}")
    wanted = [name for name in _candidates() if name in present]
    return [name for name in wanted if name.startswith(graph) or name.endswith(".json")]


def _download(model: str, console: Console) -> list[Path]:
    from huggingface_hub import constants, hf_hub_download, list_repo_files, try_to_load_from_cache

    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        names = _needed(list_repo_files(model))
    except Exception:
        # If the hub cannot be reached, use an earlier download from its cache.
        cached = {name: try_to_load_from_cache(model, name) for name in _candidates()}
        if not (paths := {name: path for name, path in cached.items() if isinstance(path, str)}):
            raise
        return [Path(paths[name]) for name in _needed(paths)]
    with console.progress(f"Downloading {model}", None, "bytes") as progress:
        bar = _bar_for(progress)
        return [Path(hf_hub_download(model, name, tqdm_class=bar)) for name in names]


def _bar_for(progress: Progress) -> Any:
    """Return a tqdm class that forwards the hub client's progress to our console."""
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *_: object, **__: object) -> None:
            super().__init__(disable=True)

        def update(self, n: float | None = 1) -> None:
            progress.advance(int(n or 0))

    return Bar


def _copy(files: list[Path], folder: Path) -> str:
    """Copy a model's files into a folder named after their fingerprint, and return that name.

    An existing copy is replaced, which repairs a damaged model.
    """
    disk.make_folder(folder)
    fingerprint = hashlib.sha256()
    with TemporaryDirectory(dir=folder) as scratch:
        disk.make_folder(copy := Path(scratch, "new"))
        for file in files:
            (copy / file.name).touch(disk.PRIVATE_FILE)
            shutil.copyfile(file, copy / file.name)
            with (copy / file.name).open("rb") as copied:
                fingerprint.update(hashlib.file_digest(copied, "sha256").digest())
        target = folder / fingerprint.hexdigest()[:16]
        if target.exists():
            target.rename(Path(scratch, "old"))
        copy.rename(target)
    return target.name
