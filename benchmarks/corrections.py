"""How well a user's corrections are told from their other prompts, by words alone.

    python -m benchmarks.corrections CLONES [--list]

The prompts are from conversations with Cursor that two projects committed. `--list` prints each
with its number, by which data/corrections.json says that it is a correction.
"""

import json
import random
import re
from argparse import ArgumentParser
from pathlib import Path

from benchmarks.drift_sets import git
from benchmarks.timing import print_table
from threadnote.pure.hooks.lessons import is_correction, lessons_in

LABELS = Path(__file__).parent / "data" / "corrections.json"
_PROMPT = re.compile(r"(?s)_\*\*User[^\n]*\*\*_\n(.*?)\n---\n")


def prompts_in(clone: Path, commit: str) -> list[str]:
    """Each distinct prompt of a repository's conversations, in a fixed random order."""
    names = git(clone, "ls-tree", "-r", "-z", "--name-only", commit, ".specstory/history")
    texts = (git(clone, "show", f"{commit}:{name}") for name in names.split("\0") if name)
    prompts = list(
        dict.fromkeys(it.strip() for text in texts for it in _PROMPT.findall(text + "\n"))
    )
    random.Random(1).shuffle(prompts)
    return prompts


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--list", action="store_true")
    options, rows = parser.parse_args(), []
    for repository, labels in json.loads(LABELS.read_text()).items():
        clone = options.clones / repository.replace("/", "+")
        prompts = prompts_in(clone, labels["commit"])[labels["tuned_on"] :]
        if not prompts:
            raise SystemExit(f"{clone} lacks the commit {labels['commit']}.")
        if options.list:
            print(
                *(f"{number} {prompt[:260]!r}" for number, prompt in enumerate(prompts)), sep="\n"
            )
            continue
        right = set(labels["corrections"])
        found = {number for number, prompt in enumerate(prompts) if is_correction(prompt)}
        caught = f"{len(found & right)} of {len(right)}"
        mistaken = f"{len(found - right)} of {len(prompts) - len(right)}"
        rows.append([repository, caught, mistaken, sum(len(lessons_in(it)) for it in prompts)])
    print_table(["", "corrections caught", "other prompts taken for one", "rules proposed"], rows)


if __name__ == "__main__":
    main()
