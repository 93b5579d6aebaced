"""How many of a real repository's functions and types can be cited, by language.

    python -m benchmarks.citable CLONES

Universal Ctags says what is defined, in a seeded sample of each repository's files. It has no
parser for Swift, so there a pattern does. Each name is cited as a person would write it.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.drift_sets import git
from benchmarks.timing import print_table
from threadnote.pure.code.citation import Citation, parse_citation
from threadnote.pure.doubt.source import Source, find, pin

SAMPLE = 60
LANGUAGES = {
    "PHP": ("slimphp+Slim", ".php"),
    "Ruby": ("Freika+dawarich", ".rb"),
    "C#": ("CoplayDev+unity-mcp", ".cs"),
    "Kotlin": ("square+okio", ".kt"),
    "Swift": ("steipete+CodexBar", ".swift"),
    "C": ("git+git", ".c"),
    "C++": ("lemonade-sdk+lemonade", ".cpp"),
}
KINDS = {"function", "method", "singletonMethod", "class", "struct", "interface", "enum", "trait"}
SWIFT = (
    *("--langdef=Swiftish", "--map-Swiftish=+.swift"),
    r"--regex-Swiftish=/^[ a-zA-Z@]*\b(func|struct|enum|protocol) ([A-Za-z_0-9]+)/\2/f,function/",
)


def defined(path: Path) -> set[str]:
    """Each function and type, with the type that it is in."""
    command = ["ctags", *SWIFT, "--output-format=json", "--extras=-{anonymous}", "-f", "-", path]
    tags = map(json.loads, subprocess.check_output(command, text=True).splitlines())
    found = set()
    for tag in (it for it in tags if it["kind"] in KINDS and it["name"].isidentifier()):
        owner = tag.get("scope", "").replace("::", ".").replace("\\", ".").rpartition(".")[2]
        is_member = tag.get("scopeKind") in KINDS and not owner.startswith("__anon")
        found.add(f"{owner}.{tag['name']}" if is_member else tag["name"])
    return found


def measure(clone: Path, suffix: str, scratch: Path) -> list[object]:
    listed = git(clone, "ls-tree", "-r", "--name-only", "HEAD").splitlines()
    paths = [it for it in listed if it.endswith(suffix)]
    names = cited = stable = 0
    for path in random.Random(0).sample(paths, min(SAMPLE, len(paths))):
        text = git(clone, "show", f"HEAD:{path}")
        (copy := scratch / f"file{suffix}").write_text(text)
        source = Source(path, text.encode())
        spaced = Source(path, text.replace("\n\n", "\n\n\n").encode())
        for name in sorted(defined(copy)):
            names += 1
            if isinstance(pinned := pin(parse_citation(f"{path}::{name}"), source), Citation):
                cited += 1
                stable += find(pinned, spaced).verdict == "same"
            else:
                print(pinned, file=sys.stderr)
    return [names, f"{cited} ({cited / names:.1%})", f"{stable / cited:.1%}"]


def main(clones: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        rows = [
            [language, repo.replace("+", "/"), *measure(clones / repo, suffix, Path(scratch))]
            for language, (repo, suffix) in LANGUAGES.items()
        ]
    print_table(["language", "repository", "names", "cited", "fresh after new blank lines"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
