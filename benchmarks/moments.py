"""Whether the needed note reaches an agent at the right moment, and what else does.

    python -m benchmarks.moments MOMENTS CLONES [--lexical] [--explain] [--scratch FOLDER]

MOMENTS has a file for each repository, with its notes and moments. Each moment is played in a new
session, as Claude Code's events. SCRATCH keeps the seeded homes for another run.
"""

import json
import shlex
import shutil
from argparse import ArgumentParser, Namespace
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import trio
from attrs import evolve

import threadnote
from benchmarks.drift_sets import checkout, git
from benchmarks.recall_sets import RememberingEmbedder
from benchmarks.timing import print_table
from threadnote.client import Client
from threadnote.effects.env import find_settings
from threadnote.operations.flows.hooks.exchange import Call
from threadnote.operations.flows.hooks.respond import respond
from threadnote.pure.hooks.events import read_event

SESSION_STEPS = 50
# Sections of the documents, whose headings are asked as questions that no written note answers.
HEADINGS_ASKED = 40


@asynccontextmanager
async def opened(home: Path) -> AsyncIterator[Client]:
    """A client whose user has an empty home folder, so that `init` finds no agent to connect."""
    settings = evolve(find_settings(home), user_home=home / "user", variables={})
    async with threadnote.open(settings=settings, embedder=RememberingEmbedder()) as tn:
        yield tn


def events_of(moment: dict, root: Path) -> Iterator[tuple[str, dict]]:
    """The hooks that Claude Code fires for a moment, with their events."""
    if moment["event"] == "prompt":
        yield "prompt", {"prompt": moment["text"]}
        return
    if moment["event"] == "edit":
        tool = {"tool_name": "Edit", "tool_input": {"file_path": str(root / moment["path"])}}
    else:
        tool = {"tool_name": "Bash", "tool_input": {"command": moment["command"]}}
    yield "before", tool
    if moment["event"] == "failure":
        yield "failure", tool | {"error": f"Exit code 1\n{moment['output']}"}
    else:
        yield "tool", tool | {"tool_response": {"stdout": "", "interrupted": False}}


async def fire(tn: Client, root: Path, session: str, hook: str, fields: dict) -> None:
    async def deliver(_: str) -> bool:
        return True

    event = read_event(json.dumps({"session_id": session, **fields}).encode())
    (await respond(tn.env, Call("claude", hook, event, root), deliver)).unwrap()


async def play(tn: Client, root: Path, session: str, moments: list[dict]) -> list:
    """Start a session, go through some moments, and give what the hooks said."""
    await fire(tn, root, session, "start", {"source": "startup"})
    for moment in moments:
        for hook, fields in events_of(moment, root):
            await fire(tn, root, session, hook, fields)
    return list((await tn.hooks_log(session, cwd=root)).unwrap().said)


def steps_of_history(root: Path) -> Iterator[dict]:
    """The latest commits as an agent's steps: it is asked, reads and edits files, and commits."""
    log = git(root, "log", "--no-merges", "--name-only", "--format=%x01%s", "-100")
    for subject, *paths in (filter(None, it.splitlines()) for it in log.split("\x01")[1:]):
        yield {"event": "prompt", "text": subject}
        for path in paths[:3]:
            yield {"event": "read", "command": shlex.join(["sed", "-n", "1,120p", path])}
            yield {"event": "edit", "path": path}
        yield {"event": "command", "command": shlex.join(["git", "commit", "-am", subject])}


async def store_notes(tn: Client, data: dict, root: Path, *, cues: bool) -> dict[str, str]:
    """Gives each note's name in the set, by its id."""
    names = {}
    for note in data["notes"]:
        kind = "preference" if note["type"] == "preference" else None
        when = note["when"] if cues else None
        stored = (await tn.remember(note["text"], kind=kind, when=when, cwd=root)).unwrap()
        names[stored.id] = note["id"]
    return names


async def score_moments(tn: Client, data: dict, root: Path, names: dict, explain: bool) -> Counter:
    """A moment that needs several notes is met by any of them; `whole` asks for all."""
    counts = Counter()
    for moment in data["moments"]:
        said = await play(tn, root, moment["id"], [moment])
        arrived = {names.get(it, "a seed") for each in said for it in each.reasons}
        pushed = {
            names.get(it, "a seed"): why
            for each in said
            if each.moment != "start"
            for it, why in each.reasons.items()
        }
        if needs := set(moment["needs"]):
            is_right = bool(needs & arrived)
            counts.update(needing=1, arrived=is_right, whole=needs <= arrived)
        else:
            is_right = pushed.keys() <= set(moment["fine"])
            counts.update(quiet=1, noise=not is_right)
        if explain and not is_right:
            subject = moment.get("text") or moment.get("command") or moment["path"]
            print(moment["id"], moment["event"], repr(subject), "needs", needs or "none", pushed)
    for name, steps in (("real", steps_of_history(root)), ("dense", cycle(data["moments"]))):
        said = await play(tn, root, name, [*islice(steps, SESSION_STEPS)])
        counts[f"{name}_characters"] = sum(len(it.text) for it in said)
    return counts + Counter(sessions=1)


async def score_questions(tn: Client, data: dict, root: Path, names: dict) -> Counter:
    counts = Counter()
    for note in (each for each in data["notes"] if "question" in each):
        found = (await tn.recall(note["question"], threshold=0, limit=1, cwd=root)).unwrap()
        counts.update(asked=1, first=names.get(found.results[0].id) == note["id"])
    return counts


async def score_headings(tn: Client, root: Path) -> Counter:
    """What favouring written notes costs the documents: a section is asked for by its title."""
    listed = (await tn.list(limit=100_000, cwd=root)).unwrap().memories
    sections = sorted((it for it in listed if "#" in it.uri), key=lambda it: it.uri)
    counts = Counter()
    for section in sections[:: max(len(sections) // HEADINGS_ASKED, 1)]:
        found = (await tn.recall(section.title, threshold=0, limit=3, cwd=root)).unwrap()
        ids = [hit.id for hit in found.results]
        counts.update(headings=1, heading_first=ids[:1] == [section.id])
        counts.update(heading_in_three=section.id in ids)
    return counts


async def seeded_home(data: dict, scratch: Path, options: Namespace) -> tuple[Path, Path]:
    """A checkout, and a home in which `init` has run for it."""
    root = scratch / data["repo"].partition("/")[2]
    home = root.with_name(f"{root.name}-home")
    if not home.exists():
        checkout(options.clones, data["repo"], scratch, data["commit"])
        async with opened(home) as tn:
            (await tn.init(apply=True, cwd=root)).unwrap()
            if not options.lexical:
                (await tn.embeddings_install(options.model)).unwrap()
    return root, home


async def measure(data: dict, scratch: Path, options: Namespace, *, cues: bool) -> Counter:
    root, seeded = await seeded_home(data, scratch, options)
    counts = Counter()
    for has_seeds in (True, False):
        with TemporaryDirectory() as folder:
            home = Path(folder, "home")
            if has_seeds:
                shutil.copytree(seeded, home)
            async with opened(home) as tn:
                names = await store_notes(tn, data, root, cues=cues)
                if not options.lexical:
                    (await tn.embeddings_install(None if has_seeds else options.model)).unwrap()
                asked = await score_questions(tn, data, root, names)
                if not has_seeds:
                    counts["first_unseeded"] = asked["first"]
                    continue
                counts.update(asked + await score_headings(tn, root))
                counts.update(await score_moments(tn, data, root, names, options.explain))
    return counts


def report(rows: dict[str, Counter]) -> None:
    columns = {
        "a needed note arrived": ("arrived", "needing"),
        "all of them": ("whole", "needing"),
        "noise": ("noise", "quiet"),
        "question finds its note first": ("first", "asked"),
        "with no seeds": ("first_unseeded", "asked"),
        "heading finds its section first": ("heading_first", "headings"),
        "among three": ("heading_in_three", "headings"),
    }
    table = [
        [
            name,
            *(f"{it[part]} of {it[whole]}" for part, whole in columns.values()),
            *(it[f"{kind}_characters"] // it["sessions"] for kind in ("real", "dense")),
        ]
        for name, it in rows.items()
    ]
    sizes = [f"characters in {SESSION_STEPS} {it}" for it in ("steps of history", "moments")]
    print_table(["", *columns, *sizes], table)


async def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("moments", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--lexical", action="store_true", help="install no embedding model")
    parser.add_argument("--model", help="another embedding model than the default")
    parser.add_argument("--explain", action="store_true", help="print each miss and each noise")
    parser.add_argument("--scratch", type=Path)
    options = parser.parse_args()
    rows: dict[str, Counter] = defaultdict(Counter)
    with TemporaryDirectory() as folder:
        for name, cues in (("with cues", True), ("without cues", False)):
            for path in sorted(options.moments.glob("*.json")):
                data = json.loads(path.read_text())
                counts = await measure(data, options.scratch or Path(folder), options, cues=cues)
                rows[f"{path.stem}, {name}"] = counts
                rows[f"all, {name}"] = rows.pop(f"all, {name}", Counter()) + counts
    report(rows)


if __name__ == "__main__":
    trio.run(main)
