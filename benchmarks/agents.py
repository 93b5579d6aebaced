"""What an agent is given: how long a recall reads, how often a hook is right, and how soon.

    python -m benchmarks.agents SETS [--set symptom-dev] [--home HOME]

The set's questions are the prompts, and the other sets' are the unrelated ones. HOME is one that
has the set's notes and their embeddings already.
"""

import json
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import trio

import threadnote
from benchmarks.recall_sets import DataSet, read_sets, write_rows
from benchmarks.timing import print_table
from threadnote.client import Client
from threadnote.pure.encoding import to_json
from threadnote.pure.search.measures import mean
from threadnote.surfaces.mcp.tool import Connection
from threadnote.surfaces.mcp.tools.recall import RECALL_CONTEXT

RUNS = 40
UNRELATED = 200


async def replies(tn: Client, data: DataSet, ids: dict[str, str], root: Path) -> None:
    rows = []
    for name, in_text in (("full", False), ("text", True)):
        connection = Connection(env=tn.env, id="b", cwd=root, in_text=in_text)
        sizes, named = [], []
        for each in data.answerable:
            reply = (await RECALL_CONTEXT.call(connection, {"query": each["query"]})).unwrap()
            sizes.append(len(reply.short if in_text else to_json(reply.data)))
            shown = reply.short if in_text else [it["id"] for it in reply.data["results"][:5]]
            named.append(any(ids[it] in shown for it in each["relevant"]))
        rows.append([name, median(sizes), mean(named)])
    print_table(["replies", "median characters", "right note among five"], rows)


async def prompts(
    tn: Client, data: DataSet, sets: list[DataSet], ids: dict[str, str], root: Path
) -> None:
    rows = []
    for asked in sets:
        questions = asked.questions[: None if asked is data else UNRELATED]
        spoken, right = 0, []
        for each in questions:
            said = (await tn.cued(each["query"], cwd=root)).unwrap().results
            wanted = [ids[it] for it in each["relevant"]] if asked is data else []
            right += [note.id in wanted for note in said]
            spoken += bool(said)
        rows.append([asked.name, len(questions), spoken / len(questions), mean(right)])
    print_table(["prompts", "number", "speaks", "offered notes that are right"], rows)


def latency(home: Path, root: Path, data: DataSet) -> None:
    program = str(Path(sys.executable).with_name("threadnote"))
    hook = [program, "hook", "--client", "claude", "--home", str(home), "--event"]

    def timed(words: list[str], event: dict) -> float:
        start = perf_counter()
        sent = json.dumps({"cwd": str(root), "session_id": str(start), **event}).encode()
        subprocess.run(words, input=sent, capture_output=True, check=True)
        return perf_counter() - start

    timed([*hook, "prompt"], {})
    while not (home / "hooks/socket").exists():
        sleep(0.1)
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(root / "a.py")}}
    times: dict[str, list[float]] = {"python -c pass": [], "a prompt": [], "an edit": []}
    for each in data.questions[:RUNS]:
        times["python -c pass"].append(timed([sys.executable, "-c", "pass"], {}))
        times["a prompt"].append(timed([*hook, "prompt"], {"prompt": each["query"]}))
        times["an edit"].append(timed([*hook, "tool"], edit))
    subprocess.run([program, "--home", str(home), "stop"], capture_output=True, check=True)
    bare = median(times["python -c pass"])
    rows = [[k, f"{median(v) * 1000:.0f} ms", f"{median(v) / bare:.1f}x"] for k, v in times.items()]
    print_table(["warm, with embeddings", "median", "ratio"], rows)


async def measure(home: Path, root: Path, data: DataSet, sets: list[DataSet]) -> None:
    async with threadnote.open(home) as tn:
        (await tn.import_(write_rows(root.parent / "notes.jsonl", data.notes))).unwrap()
        (await tn.embeddings_install()).unwrap()
        exported = root.parent / "exported.jsonl"
        (await tn.export(exported)).unwrap()
        rows = map(json.loads, exported.read_text().splitlines())
        ids = {row["external_id"]: row["id"] for row in rows}
        await replies(tn, data, ids, root)
        await prompts(tn, data, sets, ids, root)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("--set", default="symptom-dev")
    parser.add_argument("--home", type=Path)
    options = parser.parse_args()
    sets = read_sets(options.sets)
    [data] = [each for each in sets if each.name == options.set]
    with TemporaryDirectory() as folder:
        home, root = options.home or Path(folder, "home"), Path(folder, data.notes[0]["project"])
        subprocess.run(["git", "init", "-q", root], check=True)
        trio.run(measure, home, root, data, sets)
        latency(home, root, data)


if __name__ == "__main__":
    main()
