"""What an agent is given: how long a recall reads, and how often a hook is right.

    python -m benchmarks.agents SETS [--set symptom-dev] [--home HOME]

The set's questions are the prompts, and the other sets' are the unrelated ones. HOME is one that
has the set's notes and their embeddings already.
"""

import json
import subprocess
from argparse import ArgumentParser
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import trio

import threadnote
from benchmarks.recall_sets import DataSet, RememberingEmbedder, read_sets, write_rows
from benchmarks.timing import print_table
from threadnote.client import Client
from threadnote.pure.encoding import to_json
from threadnote.pure.search.measures import mean
from threadnote.surfaces.mcp.tool import Connection
from threadnote.surfaces.mcp.tools.recall import RECALL_CONTEXT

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


async def measure(home: Path, root: Path, data: DataSet, sets: list[DataSet]) -> None:
    async with threadnote.open(home, embedder=RememberingEmbedder()) as tn:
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


if __name__ == "__main__":
    main()
