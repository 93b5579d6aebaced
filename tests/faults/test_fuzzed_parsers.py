"""Each parser of ours, on mutations of a sound input. It may refuse, but only in its own way.

Random bytes die at the first character, so mutants stay close to what the parser expects.
"""

import json
import random
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import PurePath

import pytest
from hypothesis import settings

from threadnote.pure.ai import installation, prompt
from threadnote.pure.code import citation
from threadnote.pure.decoding import decode
from threadnote.pure.doubt.languages import python
from threadnote.pure.fleet import location
from threadnote.pure.formats import json_lines, markdown, memory_file, text
from threadnote.pure.formats.agent_memory import as_our_row
from threadnote.pure.formats.fields import row_fields
from threadnote.pure.handoff import transcript
from threadnote.pure.handoff.text import read_handoff
from threadnote.pure.instants import format_instant, parse_instant
from threadnote.pure.knowledge import lemma_rows
from threadnote.pure.live import node_ids, outline
from threadnote.pure.memory import repository
from threadnote.pure.memory.draft import Draft, vet
from threadnote.pure.outcome import Failure
from threadnote.pure.patch import Patch, apply
from threadnote.pure.reasoning import approval
from threadnote.pure.redaction import redact
from threadnote.pure.search import query
from threadnote.pure.seeding import manifest, packages, sections
from threadnote.pure.setup import (
    hook_edits,
    jsonc,
    old_home,
    pack,
    settings_file,
    toml,
)
from threadnote.pure.sharing import artifacts, note_file
from threadnote.pure.urls import without_url_credentials
from threadnote.pure.viking import answers, memories

PIECES = [
    *"\n\r\t\0 \"'\\/{}[]()<>:,.=-#&*!|%@?+_`é²İ\u2028\ufeff😀",
    *("---\n", "\\u0000", "\\ud800", "//", "/*", '"""', "!!binary ", "&a ", "*a", "<<: ", "::"),
    *("9" * 5000, "[" * 3000, '{"a":' * 3000),
]
VALUES = [
    *("null", "true", "0", "-1", "1.5", "1e999", "NaN", "9" * 30, '""', '"x"', '"\\ud800"'),
    *("[]", "[null]", "[[]]", "[{}]", "{}", '{"a": []}', "0001-01-01", '"9999-12-31T23:59-23:00"'),
]
TOKEN = re.compile(r'"[^"\n]*"|\[[^\[\]]*\]|\{[^{}]*\}|\w+')

WHEN = "2026-01-02T03:04:05Z"
ROW = {"text": "Use helm", "tags": ["a"], "created_at": WHEN, "cites": ["a.py:1-2"], "x": {"y": 1}}
MARKDOWN = (
    f"---\ntitle: Deploys\ntags: [a, b]\ndate: {WHEN}\ncites:\n- a.py::f\n---\n# A\nb\n## C\nd"
)
MEMORY = f"MEMORY\nkind: durable\nproject: shop\ntopic: t\ntimestamp: {WHEN}\nevidence: a\n\nText\n"
PYTHON = "import os\nN = 1\n@mark(1)\nclass TestA(B):\n    def test_f(self, a=[1]):\n        'd'\n"
HOOKS = '// c\n{"hooks": {"Stop": [{"hooks": [{"command": "threadnote hook stop"},]}]}, "a": {}}'
TOML = '# c\nmodel = "x"\n[a.threadnote]\nargs = ["b"]\n\n[[c]]\n"d.e" = {f = 1}\n'
NOTE = {"id": "tn_1", "uri": "threadnote://a/b.md", "text": "t", "title": "t", "tags": ["a"]}
VERSION = {"action": "a", "by": "b", "note": {**NOTE, "created_at": WHEN, "updated_at": WHEN}}
HEADER = {"format": "threadnote-pack", "version": 1, "created_at": WHEN, "sha256": {"a": "b"}}
TODOS = {"type": "tool_use", "name": "TodoWrite", "input": {"todos": [{"content": "Round"}]}}
TURN = {"type": "assistant", "message": {"content": [{"type": "text", "text": "Hi"}, TODOS]}}
FOUND = {"status": "ok", "result": {"memories": [{"uri": "viking://a/b.md", "score": 0.5}]}}
OLD_FILE = old_home.identify(PurePath("data/local/user/ann/memories/durable/projects/a/b.md"), "u")


def as_draft(fields):
    return fields.bind(lambda it: decode(Draft, it)).bind(vet)


def refusing(error, parse):
    def attempt(source):
        with suppress(error):
            return list(it) if isinstance(it := parse(source), Iterator) else it

    return attempt


def of_json(parse):
    """For a parser that is given what `json.loads` made."""

    def attempt(source):
        try:
            document = json.loads(source)
        except (ValueError, RecursionError):
            return None
        return parse(document)

    return attempt


def editing(edit):
    return lambda source: settings_file.edited(source.encode(), edit)


def viking(read):
    return lambda source: answers.envelope(200, source).map(lambda body: list(read(body)))


def package(name):
    return lambda source: packages.read_package_file(name, source)


PARSERS = {
    "text": ("\ufeffa\r\nb", lambda it: text.decode_text(it.encode("utf-16")[len(it) % 3 :])),
    "json lines": (
        ROW,
        lambda it: as_draft(json_lines.read_line(it, 1, "").map(as_our_row).map(row_fields)),
    ),
    "markdown": (MARKDOWN, lambda it: as_draft(markdown.read_markdown(it, "a"))),
    "sections": (MARKDOWN, lambda it: sections.sections_of(it, PurePath("a.md"))),
    "memory file": (MEMORY, memory_file.read_memory_file),
    "old home": (MEMORY, lambda it: old_home.read_old_file(OLD_FILE, it.encode(), "u")),
    "team file": (MEMORY, lambda it: note_file.read_note_file("durable/a/b.md", it.encode())),
    "viking memory": (MEMORY, lambda it: memories.read_memory("viking://user/a/memories/b.md", it)),
    "viking hits": (FOUND, viking(answers.hits)),
    "viking listing": (
        {"status": "ok", "result": [{"uri": "a", "isDir": 1}]},
        viking(answers.entries),
    ),
    "viking tool": (
        {"result": {"content": [{"text": "a"}]}},
        lambda it: answers.tool_text(200, it),
    ),
    "lemma rows": (ROW, lambda it: list(lemma_rows.rows_of("memories", "a", it.encode()))),
    "instant": (
        "2026-01-02T03:04:05.678+01:00",
        refusing(ValueError, lambda it: format_instant(parse_instant(it))),
    ),
    "spelled instant": ("Fri, 2 Jan 2026 03:04:05 +0100", refusing(ValueError, parse_instant)),
    "citation": ("src/a.py:10-20", citation.parse_citation),
    "test citation": ("test:t.py::A::test_b[1-2]", citation.parse_citation),
    "query": (
        '"C++" getUser 3 days ago in May 2025 2026-01-02',
        lambda it: query.parse(it, date(2026, 1, 1)),
    ),
    "patch path": (r"a.0.b\.c", lambda it: apply({"a": [{}]}, [Patch("set", it, 1)])),
    "secrets": ('password = "a" https://a:b@c/d?token=e Bearer f', redact),
    "urls": ("see https://a:b@[::1]:80/c?d#e", without_url_credentials),
    "postgres url": ("postgresql://a:b@c:5432/d?schema=e&sslmode=f", location.read_location),
    "git remote": ("ssh://git@example.org:22/a/b.git", repository.normalise_remote),
    "git config": (
        '[remote "origin"]\n\turl = "a\\\\b" # c\n',
        lambda it: repository.config_value(it, "remote.origin.url"),
    ),
    "python": (PYTHON, python.python_outline),
    "live outline": (PYTHON, lambda it: outline.outline_of(it.encode())),
    "node id": (PYTHON, lambda it: node_ids.absence_of("t.py::TestA::test_f", it.encode())),
    "handoff": ("task: Fix\n\nnext_step:\n- Round\n", read_handoff),
    "transcript": (TURN, transcript.progress_in),
    "seed manifest": (
        "version: 1\nprojects:\n- name: a\n  path: b\n  seed: [c]\n"
        "worksets:\n- name: w\n  projects: [a]\n",
        manifest.read_manifest,
    ),
    "package.json": ({"name": "a", "dependencies": {"b": "1"}}, package("package.json")),
    "go.mod": ("module a/b\nrequire (\n\tc/d v1 // e\n)\n", package("go.mod")),
    "pyproject.toml": (
        '[project]\nname = "a"\ndependencies = ["b>=1"]\n',
        package("pyproject.toml"),
    ),
    "Cargo.toml": (
        '[package]\nname = "a"\n[dependencies]\nb = {package = "c"}\n',
        package("Cargo.toml"),
    ),
    "jsonc": (HOOKS, editing(lambda it: jsonc.remove(jsonc.put(it, ["a", "b"], 1), ["hooks"]))),
    "hooks": (HOOKS, editing(lambda text: hook_edits.without_hooks("claude", text))),
    "toml": (
        TOML,
        editing(lambda it: toml.remove(toml.put(it, ["a", "b"], {}), ["a", "threadnote"])),
    ),
    "pack header": (HEADER, refusing(pack.BadPack, lambda it: pack.read_header(it.encode()))),
    "pack notes": (
        VERSION,
        refusing(pack.BadPack, lambda it: pack.read_histories([it.encode()], set())),
    ),
    "bundle": (
        {"name": "a", "agent": "claude", "skills": ["b"], "pathRewrites": [{"from": "/c"}]},
        artifacts.read_manifest,
    ),
    "ballot": (
        {
            "sessionId": "g",
            "status": "APPROVED",
            "timestamp": WHEN,
            "rejections": [{"nodeId": "A", "feedback": "b"}],
        },
        of_json(approval.read_ballot),
    ),
    "completion": ({"choices": [{"message": {"content": "a"}}]}, of_json(prompt.content_of)),
    "ai installation": (
        {
            "model": "a",
            "models": [{"name": "a", "path": "b", "size": 1, "sha256": "c"}],
            "llama_server": "c",
            "port": 1,
        },
        lambda it: installation.read_installation(it.encode()),
    ),
}


def mutated(source, chance):
    for _ in range(chance.choice([1, 1, 2, 4])):
        start, end = sorted(chance.randint(0, len(source)) for _ in "ab")
        tokens = list(TOKEN.finditer(source))
        match chance.choice(["value", "value", "insert", "insert", "cut", "repeat"]):
            case "value" if tokens:
                (start, end), new = chance.choice(tokens).span(), chance.choice(VALUES)
            case "cut":
                new = ""
            case "repeat":
                new = source[start:end] * 2
            case _:
                end, new = start, chance.choice(PIECES)
        source = source[:start] + new + source[end:]
    return source


@pytest.mark.parametrize("name", PARSERS)
def test_a_mutant_is_read_or_refused_with_a_reason(name):
    sound, parse = PARSERS[name]
    sound = sound if isinstance(sound, str) else json.dumps(sound)
    assert not isinstance(parse(sound), Failure)
    chance = random.Random(name if settings().derandomize else None)
    for _ in range(settings().max_examples * 4):
        mutant = mutated(sound, chance)
        try:
            if isinstance(outcome := parse(mutant), Failure):
                assert str(outcome.failure()).encode()
        except Exception as error:
            error.add_note(f"The input was {mutant!r}")
            raise
