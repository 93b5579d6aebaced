"""Labelled texts about real repositories, the checkouts that they need, and the peers' rules."""

import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

SECOND_SET = Path(__file__).parent / "data" / "drift_second.jsonl"
_NOT_CODE = re.compile(r"(?i)\.(md|rst|txt|lock|sum|svg)$|changelog|-lock\.")
_NAME = re.compile(r"[\w./-]*\w")


def git(folder: Path, *words: object) -> str:
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    command = ["git", *identity, "-C", str(folder), *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout.strip()


def by_repository(path: Path) -> dict[str, list[dict]]:
    """The rows that are labelled true or false."""
    found = defaultdict(list)
    for row in map(json.loads, path.read_text("utf-8").splitlines()):
        if row["label"] in ("true", "false"):
            found[row["repo"]].append(row)
    return found


def checkout(clones: Path, repo: str, scratch: Path, commit: str) -> Path:
    """A work tree of the clone `owner+name`, at a commit."""
    folder = scratch / repo.partition("/")[2]
    git(scratch, "clone", "--shared", "--no-checkout", clones / repo.replace("/", "+"), folder)
    git(folder, "checkout", "--detach", commit)
    assert git(folder, "rev-parse", "HEAD") == commit, f"{repo} lacks {commit}"
    return folder


def quotes_of(row: dict, folder: Path) -> list[dict]:
    """A note's quotes, cut by their spans from a checkout of its `then` commit."""
    return [
        {"path": it["path"], "text": (folder / it["path"]).read_text("utf-8")[slice(*it["span"])]}
        for it in row["quotes"]
    ]


def auc(scored: Sequence[tuple[bool, float]]) -> float:
    false, true = ([doubt for label, doubt in scored if label is it] for it in (True, False))
    wins = sum((a > b) + (a == b) / 2 for a in false for b in true)
    return wins / (len(false) * len(true))


def caught_and_flagged(scored: Sequence[tuple[bool, float]]) -> list[str]:
    """`scored` pairs whether a text is false with its doubt."""
    groups = ([doubt >= 0.5 for label, doubt in scored if label is it] for it in (True, False))
    return [f"{sum(it)} of {len(it)} ({sum(it) / len(it):.0%})" for it in groups]


class Words:
    """For the two rules: the lines of code in a checkout that have each word."""

    def __init__(self, folder: Path) -> None:
        self.paths = git(folder, "ls-files").splitlines()
        self.lines = defaultdict(set)
        for path in self.paths:
            if not _NOT_CODE.search(path) and (folder / path).is_file():
                for number, line in enumerate((folder / path).read_text("latin-1").splitlines()):
                    for word in {*re.findall(r"\w+", line), *_NAME.findall(line)}:
                        self.lines[word.lower()].add((path, number))

    def has(self, name: str) -> bool:
        return name.lower() in self.lines or any(f"/{name}/" in f"/{it}/" for it in self.paths)


def two_rules(text: str, then: Words, now: Words) -> bool:
    """A named thing is gone; or two rare words shared a line, and share none now."""
    names = [it for it in _NAME.findall(text) if re.search(r"[_/.]\w|[a-z][A-Z]", it)]
    if any(then.has(name) and not now.has(name) for name in names):
        return True
    return any(
        then.lines[a] & then.lines[b] and not now.lines.get(a, set()) & now.lines.get(b, set())
        for a, b in combinations(_rare(text, then), 2)
    )


def _rare(text: str, then: Words) -> Iterator[str]:
    words = {word.lower() for word in re.findall(r"\w{3,}|\d[\d.]*\d|\d", text)}
    return (word for word in words if 0 < len(then.lines.get(word, ())) <= 30)
