"""docs/limits.md is true to the code, and input far past a limit is refused in little memory."""

import hashlib
import json
import os
import re
import sys
import zipfile
import zlib
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import httpx2
import pytest

import threadnote
from tests.support.git import make_repository, write
from tests.support.models import serving, use_provider
from tests.support.teams import Remote
from threadnote.pure.code.citation import MAX_CITES
from threadnote.pure.memory import limits
from threadnote.pure.setup.pack import FORMAT

PAGE = Path(__file__).parent.parent / "docs" / "limits.md"
PACKAGE = Path(threadnote.__file__).parent

# The start of each row of the page, and the constants that its figures are, in order.
ROWS = {
    "Text": "pure.memory.limits:MAX_TEXT_BYTES",
    "`extra`": "pure.memory.limits:MAX_EXTRA_BYTES pure.decoding:MAX_DEPTH",
    "Title": "pure.memory.limits:MAX_TITLE",
    "Description": "pure.memory.limits:MAX_DESCRIPTION",
    "Project,": "pure.memory.limits:MAX_NAME",
    "External id": "pure.memory.limits:MAX_REF",
    "Tags,": "pure.memory.limits:MAX_LIST",
    "Citations": "pure.code.citation:MAX_CITES",
    "Quotes": "pure.memory.limits:MAX_QUOTES,MAX_QUOTE",
    "Cues": "pure.memory.limits:MAX_CUES,MAX_NAME",
    "Files of a note": "pure.memory.limits:MAX_FILES",
    "A `.json` file": "operations.features.exchange.sources:MAX_JSON_BYTES",
    "A line of JSON": "pure.formats.json_lines:MAX_LINE_CHARS",
    "A Markdown file": "pure.formats.markdown:MAX_MARKDOWN_BYTES",
    "Front matter": "pure.formats.front_matter:MAX_CHARS,MAX_DEPTH",
    "A file to seed": "operations.features.seeding.files:MAX_FILE_BYTES",
    "The seed manifest": "pure.seeding.manifest:MAX_BYTES,MAX_PROJECTS",
    "A file cited by": "pure.doubt.source:MAX_TEXT_BYTES",
    "A file cited whole": "pure.doubt.source:MAX_FILE_BYTES",
    "An agent's settings": "operations.edits:MAX_SETTINGS_BYTES",
    "Questions": "operations.flows.evaluate:_MOST_BYTES",
    "One of Lemma's": "operations.features.knowledge.from_lemma:MAX_FILE_BYTES",
    "A pack's": "pure.setup.pack:MAX_HEADER_BYTES,MAX_LINE_BYTES",
    "A shared skill": "pure.sharing.artifacts:MAX_FILES,MAX_BYTES",
    "A test report": "pure.live.report_files:MAX_REPORT_BYTES",
    "`.threadnote.toml`": "operations.features.live.own_command:MAX_PROJECT_FILE_BYTES",
    "A saved approval": "operations.features.reasoning.ballots:MAX_BALLOT_BYTES",
    "An MCP message": "surfaces.mcp.stdio:MAX_MESSAGE_BYTES",
    "An HTTP body": "surfaces.web.guard:MAX_BODY_BYTES",
    "The event": "hook_protocol:MAX_EVENT_BYTES",
    "A model's reply": "effects.model:_LONGEST_ANSWER surfaces.ai.gateway:_LARGEST_REQUEST",
    "A [reader's]": "effects.reader:_LONGEST_OUTPUT pure.code.rulings:MAX_REASON"
    " pure.doubt.cases:MAX_CASE",
    "A [LangGraph]": "pure.memory.limits:MAX_TEXT_BYTES pure.decoding:MAX_DEPTH",
    "Entries under": "effects.openviking:_MOST_ENTRIES",
    "Output of one git": "effects.team_repository:_MOST_OUTPUT",
    "A whole number": "pure.decoding:MAX_INTEGER",
    "A query": "operations.search.request:MAX_QUERY",
    "Hits": "operations.search.request:MAX_HITS",
    "A handoff's": "operations.flows.handoff:_MOST_SAID",
    "A closeout": "operations.features.review.closeout:_MOST_ITEMS,_MOST_CHARACTERS,_MOST_BYTES",
    "A guide's": "operations.features.knowledge.guides:_MAX_MANUAL,_MAX_ENTRY",
    "An approach": "operations.flows.work_sessions:_MAX_TEXT",
    "Atoms": "pure.reasoning.graph:MAX_ATOMS",
    "An atom": "pure.reasoning.graph:MAX_CONTENT,MAX_DEPENDENCIES,MAX_ID",
    "Notes given": "pure.ai.consolidation:MOST_CHARACTERS",
    "A reviewer's": "pure.reasoning.graph:MAX_COMMENT",
    "The name of a workflow": "pure.workflow.run:MAX_NAME",
    "A workflow's state": "pure.workflow.values:MAX_DEPTH",
    "Steps": "pure.workflow.run:DEFAULT_MAX_STEPS",
    "Notes confirmed": "operations.doubt.confirm:MAX_CONFIRMED",
    "Text of a note that is anchored": "pure.doubt.anchors:MAX_READ,MAX_CLAIMS",
    "Notes of an import that are anchored": ("operations.features.exchange.batches:MAX_ANCHORED"),
    "Imported notes that the manager": "operations.flows.doubts:MAX_ANCHORED",
    "Notes in the block": "operations.flows.lint.agents_md:MAX_BLOCK_CHARS",
    "What a hook adds": "pure.hooks.context:MAX_NOTES,MAX_CHARACTERS",
    "Standing rules": "pure.briefing.brief:MAX_RULES,_RULE",
    "What is read for cues": (
        "pure.cues.shell:MAX_LINE pure.cues.index:MAX_OUTPUT_END pure.cues.derive:MAX_READ"
    ),
    "Notes of a project whose cues": "operations.search.cue_index:MAX_DERIVED",
    "Files tied to notes": "operations.flows.hooks.edits:MAX_WATCHED",
    "Requests at the end": (
        "operations.flows.hooks.turn_end:MAX_REQUESTS pure.briefing.request:MAX_TO_SETTLE"
        " operations.flows.hooks.own_changes:MAX_JUDGED"
    ),
    "Answers that": "operations.flows.hooks.sessions:MAX_LOGGED",
    "Sessions whose snapshots": "operations.flows.hooks.snapshot:MAX_SNAPSHOTS",
    "Commits that": "operations.features.seeding.commits:MAX_COMMITS",
    "Words": "pure.search.query:MAX_WORDS",
    "Passages": "pure.search.meaning:MOST_PASSAGES",
    "Cited code": "pure.code.citation:MAX_CODE",
    "A seeded section": "pure.seeding.sections:MAX_SECTION_CHARS",
    "A page of": "surfaces.mcp.tools.notes:PAGE",
    "The end of a transcript": "operations.flows.hooks.snapshot:MAX_TAIL_BYTES",
    "A failing test's": "pure.live.faults:MAX_MESSAGE,MAX_DETAIL",
    "Notes of an import": "operations.features.exchange.batches:MAX_COMPARED",
    "Errors listed": "operations.features.exchange.batches:MAX_ERRORS",
    "Candidates": "pure.ai.rewrites:MOST_CANDIDATES pure.ai.rerank:MOST_KEPT",
    "The query that": "pure.ai.rewrites:LONGEST_REWRITE",
    "Text of a note": "pure.ai.keywords:_READ_CHARACTERS",
    "A workflow's error": "operations.features.workflow.driver:_MAX_ERROR_CHARACTERS",
    "Markdown that": "surfaces.web.markdown:MOST_RENDERED",
    "Faults listed": "pure.decoding:MAX_ERRORS",
    "Closeout reviews": "operations.features.review.records:MOST_REVIEWS,MOST_AUDIT_ENTRIES",
    "Notes whose feedback": "operations.doubt.feedback:MOST_RATED pure.trust.feedback:MOST_MARKS",
}
ALSO_ERRORS_LISTED = (
    "pure.setup.reports:MAX_ERRORS operations.flows.setup.pack_import:MAX_LISTED"
    " operations.features.seeding.mirror:MAX_SKIPPED"
)
# These shape the index, and no input is refused or cut for them.
INTERNAL = (
    "pure.search.segment:MAX_COUNT,MAX_LENGTH effects.store.index:MAX_LOOSE"
    " pure.doubt.facts:MAX_VALUE"
)


def constants(listed):
    groups = (group.split(":") for group in listed.split())
    return [(module, name) for module, names in groups for name in names.split(",")]


def values(listed):
    return [getattr(import_module(f"threadnote.{m}"), name) for m, name in constants(listed)]


def figures(cell):
    units = {"": 1, "KiB": 2**10, "MiB": 2**20}
    found = re.findall(r"(?<![\w-])(\d+(?:,\d{3})*)(?: ([KM]iB))?", cell)
    return [int(digits.replace(",", "")) * units[unit] for digits, unit in found]


def test_each_figure_on_the_page_is_the_codes():
    rows = re.findall(r"^\| (?!what )(.+?) \| (.+?) \|", PAGE.read_text("utf-8"), re.M)
    assert len(rows) == len(ROWS)
    for (what, most), (start, listed) in zip(rows, ROWS.items(), strict=True):
        assert what.startswith(start)
        assert figures(most) == values(listed), what
    assert set(values(ALSO_ERRORS_LISTED)) == set(values(ROWS["Errors listed"]))


def test_each_limit_in_the_code_is_on_the_page():
    declared = {
        (".".join(path.relative_to(PACKAGE).with_suffix("").parts), name)
        for path in PACKAGE.rglob("*.py")
        for name in re.findall(r"^MAX_\w+", path.read_text("utf-8"), re.M)
    }
    assert declared <= set(constants(" ".join([*ROWS.values(), ALSO_ERRORS_LISTED, INTERNAL])))


CAP = 256 * 2**20
HUGE = CAP + 16 * 2**20
MEBIBYTE = b"x" * 2**20


@pytest.fixture
def capped(cli, monkeypatch):
    """Starts a command that cannot have more than `CAP` bytes of memory."""
    if sys.platform != "linux":
        pytest.skip("Only Linux counts every allocation against RLIMIT_DATA.")
    import resource

    # numpy sets aside a buffer for each processor.
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))

    return lambda *words, **options: cli.spawn(*words, preexec_fn=cap, text=True, **options)


def ended(process):
    output = "".join(process.communicate(timeout=300))
    assert "Traceback" not in output, output
    return process.returncode, output


def huge(path, end=b""):
    """A file larger than the cap. It is a hole, so it takes no room on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(b"text")
        file.truncate(HUGE)
        file.seek(0, os.SEEK_END)
        file.write(end)
    return path


def test_the_cap_stops_a_command_that_reads_a_huge_file_whole(capped, tmp_path):
    write(tmp_path, {"greedy.py": f"bytearray({HUGE})"})
    output = "".join(capped("workflow", "diagram", "greedy.py:graph").communicate(timeout=300))
    assert "MemoryError" in output


OLD_NOTE = "old/data/local/user/ann/memories/preferences/a.md"
MANIFEST = "projects: [{name: shop, path: ., seed: [README.md]}]"


@pytest.mark.parametrize(
    ("file", "command", "status", "said"),
    [
        ("a.md", "import a.md", 1, "4 MiB"),
        (OLD_NOTE, "migrate --from threadnote old --apply", 1, "4 MiB"),
        ("lemma/memory.jsonl", "migrate --from lemma lemma --apply", 1, "256 MiB"),
        ("questions.jsonl", "eval questions.jsonl", 1, "64 MiB"),
        ("manifest.yaml", "--manifest manifest.yaml seed", 1, "1 MiB"),
        ("README.md", "--manifest manifest.yaml seed", 0, "2 MiB"),
        ("package.json", "--manifest manifest.yaml seed --graph", 0, "2 MiB"),
        (".threadnoteignore", "--manifest manifest.yaml seed", 1, "2 MiB"),
        ("a.py", "remember Totals --cite a.py", 2, "32 MiB"),
        (".mcp.json", "mcp-install claude --scope project --apply", 1, "64 MiB"),
        ("a.tnpack", "import-pack a.tnpack", 1, "not a whole zip"),
    ],
)
def test_a_huge_file_is_named_with_its_limit(capped, tmp_path, file, command, status, said):
    folder = make_repository(tmp_path / "shop", {"manifest.yaml": MANIFEST})
    path = huge(folder / file)
    code, output = ended(capped(*command.split(), cwd=folder))
    assert (code, said in output, path.name in output) == (status, True, True), output


def test_a_huge_line_costs_only_itself(capped, cli, tmp_path):
    code, output = ended(capped("import", huge(tmp_path / "a.jsonl", b'\n{"text": "kept"}')))
    assert (code, "line 1: longer than 8,388,608" in output) == (1, True), output
    assert [note["title"] for note in cli.json("list")["memories"]] == ["kept"]


def test_each_field_is_taken_at_its_limit_and_named_past_it(capped, tmp_path):
    def rows(over):
        lengths = {
            "text": limits.MAX_TEXT_BYTES,
            "title": limits.MAX_TITLE,
            "description": limits.MAX_DESCRIPTION,
            "project": limits.MAX_NAME,
            "topic": limits.MAX_NAME,
            "external_id": limits.MAX_REF,
        }
        return {name: ("w " * most)[: most - 1 + over] + "w" for name, most in lengths.items()} | {
            "tags": [str(number) for number in range(limits.MAX_LIST + over)],
            "cites": [f"a.py:{number + 1}" for number in range(MAX_CITES + over)],
            "extra": {"k": "w" * (limits.MAX_EXTRA_BYTES - len('{"k":""}') + over)},
        }

    folder = make_repository(tmp_path / "shop", {"a.py": "".join(f"a = {n}\n" for n in range(99))})
    lines = [rows(0), *({"text": "past", name: value} for name, value in rows(1).items())]
    write(folder, {"a.jsonl": "\n".join(map(json.dumps, lines))})
    result = json.loads(ended(capped("import", "a.jsonl", "--json", cwd=folder))[1])
    assert result["imported"] == 1
    assert [error["message"].partition(":")[0] for error in result["errors"]] == list(rows(1))


def test_aliases_cannot_make_small_yaml_huge(capped, tmp_path):
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    laughs = "\n".join(["a0: &a0 [ha]", *levels])
    write(tmp_path, {"a.md": f"---\n{laughs}\n---\nText", "m.yaml": f"{laughs}\nprojects: *a11"})
    assert "too large or too deep" in ended(capped("import", "a.md"))[1]
    assert ended(capped("--manifest", "m.yaml", "seed"))[0] == 1


@pytest.mark.parametrize("member", ["pack.json", "notes.jsonl"])
def test_a_small_pack_cannot_unfold_into_a_huge_one(capped, tmp_path, member):
    checksums = {name: hashlib.sha256() for name in ("notes.jsonl", "records.jsonl", "pack.json")}
    with zipfile.ZipFile(tmp_path / "a.tnpack", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as pack:
        with pack.open(member, "w") as file:
            for _ in range(HUGE // len(MEBIBYTE)):
                file.write(MEBIBYTE)
                checksums[member].update(MEBIBYTE)
        header = {"format": FORMAT, "version": 1, "created_at": "2026-01-02"}
        header["sha256"] = {name: each.hexdigest() for name, each in checksums.items()}
        for name in checksums.keys() - {member}:
            pack.writestr(name, json.dumps(header) if name == "pack.json" else "")
    code, output = ended(capped("import-pack", "a.tnpack"))
    assert (code, member in output, "over" in output) == (1, True, True), output


def test_a_huge_skill_is_not_published(capped, cli, tmp_path):
    remote = Remote(tmp_path / "remote")
    cli("share", "init", remote.url)
    write(tmp_path, {"skill/SKILL.md": "# Releases"})
    huge(tmp_path / "skill" / "data.txt")
    code, output = ended(capped("share", "publish-artifact", "skill", "--agent", "claude"))
    assert (code, "20 MiB" in output, remote.files()) == (1, True, []), output


def test_a_huge_approval_is_passed_over(capped, cli, tmp_path):
    cli.json("reason", "add", "VAT is 20%", "--id", "P1", "--type", "premise", "--graph", "vat")
    huge(tmp_path / "aot-approval-vat.json")
    words = ("reason", "approval", "vat", "--downloads", ".", "--since", "2000-01-01")
    code, output = ended(capped(*words))
    assert (code, "1 MiB" in output) == (0, True), output


def test_a_models_reply_cannot_unfold_into_a_huge_one(capped, cli, monkeypatch):
    ids = [cli.json("remember", text)["id"] for text in ("Use helm", "Totals round up")]
    packer = zlib.compressobj(wbits=31)
    body = b"".join(packer.compress(MEBIBYTE) for _ in range(HUGE // len(MEBIBYTE)))
    body += packer.flush()
    with serving(lambda _: (200, body, ("content-encoding", "gzip"))) as server:
        use_provider(monkeypatch, server.url)
        code, output = ended(capped("consolidate", *ids))
    assert (code, "over 1,048,576 bytes" in output) == (1, True), output


def test_a_huge_text_on_stdin_is_refused(capped, tmp_path):
    with huge(tmp_path / "text").open() as stdin:
        code, output = ended(capped("remember", "--stdin", stdin=stdin))
    assert (code, "1 MiB" in output) == (2, True), output


def test_the_mcp_server_refuses_a_huge_message_and_answers_the_next(capped, tmp_path):
    ping = b'\n{"jsonrpc": "2.0", "id": 7, "method": "ping"}\n'
    with huge(tmp_path / "messages", ping).open() as stdin:
        output = ended(capped("mcp-server", stdin=stdin))[1]
    assert "8 MiB" in output
    assert '"id":7' in output


def test_a_hook_reads_the_end_of_a_huge_transcript(capped, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("THREADNOTE_RESIDENT", "0")
    folder = make_repository(tmp_path / "shop")
    turn = b'\n{"type": "user", "message": {"content": "Fix tax"}}'
    transcript = huge(tmp_path / "t.jsonl", 8 * MEBIBYTE + turn)
    write(tmp_path, {"event": json.dumps({"transcript_path": str(transcript)})})
    with (tmp_path / "event").open() as stdin:
        assert ended(capped("hook", "--event", "compact", stdin=stdin, cwd=folder))[0] == 0
    assert "Fix tax" in cli("brief", cwd=folder).stdout


def past_their_limits():
    """Routes, each with a field and a request in which that field is just past its limit."""

    def past(row, figure=0):
        return values(ROWS[row])[figure] + 1

    closeout = {"task": "VAT", "outcome": "Done", "commit": "9f2c", "project": "shop"}
    atom = {"content": "VAT", "id": "P1", "type": "premise"}
    for route, rest, field, value in [
        ("recall", {}, "query", "w" * past("A query")),
        ("recall", {"query": "w"}, "limit", past("Hits")),
        ("list", {}, "offset", past("A whole number")),
        ("handoff", {}, "task", "w" * past("A handoff's")),
        ("closeout", closeout, "decisions", ["w"] * past("A closeout")),
        ("closeout", closeout, "task", "w" * past("A closeout", 1)),
        ("create_guide", {"name": "vat"}, "description", "w" * past("A guide's")),
        ("record_attempt", {}, "approach", "w" * past("An approach")),
        ("reason_add", atom, "content", "w" * past("An atom")),
        ("reason_add", atom, "dependencies", ["w"] * past("An atom", 1)),
        ("reason_add", atom, "id", "w" * past("An atom", 2)),
    ]:
        yield route, field, rest | {field: value}


def test_the_http_server_refuses_what_is_past_a_limit_and_answers_the_next(capped):
    with capped("manage", "--port", "0", "--no-browser", "--json") as server:
        try:
            said = json.loads(server.stdout.readline())
            with httpx2.Client(
                base_url=httpx2.URL(said["url"]).join("/api/"),
                headers={"Authorization": f"Bearer {said['token']}"},
                trust_env=False,
                timeout=300,
            ) as http:
                body = (MEBIBYTE for _ in range(HUGE // len(MEBIBYTE)))
                # A server may answer, or hang up on a client that is still sending.
                with suppress(httpx2.TransportError):
                    assert http.post("remember", content=body).status_code == 413
                for route, field, request in past_their_limits():
                    answer = http.post(route, json=request)
                    named = [each["field"] for each in answer.json()["error"]["fields"]]
                    assert (answer.status_code, named) == (400, [field]), answer.text
                assert http.post("list").json()["total"] == 0
        finally:
            server.kill()
