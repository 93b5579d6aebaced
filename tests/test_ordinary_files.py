"""Every format that we read means the same however a person's editor or shell has saved it."""

import json
from codecs import BOM_UTF16_BE

import pytest

from tests.support.git import make_repository
from tests.support.teams import FOLDER, Remote
from threadnote.pure.formats.text import decode_text
from threadnote.pure.instants import format_instant, parse_instant

FORMS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf-blank-lines": lambda text: f"\n{text}\n \n\n".replace("\n", "\r\n").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: BOM_UTF16_BE + text.encode("utf-16-be"),
}
MEMORY = "MEMORY\nKind: Durable\nproject: shop\ntimestamp: 31 Jan 2026\n\nCafé\nopens\n"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "Zoë's files (copy 2)"


@pytest.fixture(params=FORMS)
def save(request, folder):
    def save(name, text):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(FORMS[request.param](text))
        return path

    return save


def notes(sync):
    return [sync.read(each.id) for each in sync.list().memories]


def gist(sync):
    return [(note.text, note.project, str(note.created_at.date())) for note in notes(sync)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.JSONL", '{"Text": "Café\\nopens", "project": "shop", "createdAt": "31.01.2026"}\n'),
        ("a.MD", "---\nProject: shop\ndate: Jan 31, 2026\n---\nCafé\nopens\n"),
        ("a.md", MEMORY),
    ],
    ids=["rows", "front-matter", "memory"],
)
def test_import(sync, save, folder, name, text):
    save(name, text)
    assert sync.import_([folder]).failed == 0
    assert gist(sync) == [("Café\nopens", "shop", "2026-01-31")]


def test_a_threadnote_home(cli, sync, save, folder):
    save("data/viking/local/user/ann/memories/durable/projects/shop/café.md", MEMORY)
    cli.json("migrate", "--from", "threadnote", folder, "--apply")
    assert gist(sync) == [("Café\nopens", "shop", "2026-01-31")]


def test_a_lemma_home(cli, sync, save, folder):
    fragment = {"id": "m000001", "fragment": "Café", "project": "Shop", "created": "1/31/2026"}
    save("memory.jsonl", json.dumps(fragment, ensure_ascii=False) + "\n")
    save(
        "config.json", '{"token_budget": {"full_content": "40"},\n"decay": {"model": "Ebbinghaus"}}'
    )
    save("sessions/vs_1.json", '{"id": "vs_1",\n"started_at": "2026-01-31 10:00:00"}\n')
    cli.json("migrate", "--from", "lemma", folder, "--apply")
    assert gist(sync) == [("Café", "shop", "2026-01-31")]
    settings = cli.json("knowledge", "settings")
    assert (settings["full_tokens"], settings["decay"]) == (40, "ebbinghaus")
    assert "vs_1" in cli("session", "list", "--virtual").stdout


def test_a_team_repository(sync, save, tmp_path):
    remote = Remote(tmp_path / "remote")
    remote.edit({f"{FOLDER}/café hours.md": save("a.md", MEMORY).read_bytes()})
    sync.share_init(remote.url)
    assert [(note.text, note.project) for note in notes(sync)] == [("Café\nopens", "shop")]


def test_questions(sync, save):
    sync.remember("The café opens at nine", project="shop", external_id="7")
    questions = save("q.jsonl", '{"Query": "café", "relevant": ["7"], "project": "SHOP"}\n' * 2)
    result = sync.eval(questions)
    assert (result.questions, result.recall_at_1) == (2, 1.0)


def test_a_manifest_with_its_documents_packages_and_ignore_file(sync, save):
    packages = {
        "package.json": '{"name": "{0}",\n"dependencies": {"{1}": "1"}}\n',
        "go.mod": "module {0}\n\nrequire (\n\t{1} v1.0.0\n)\n",
        "pyproject.toml": '[project]\nname = "{0}"\ndependencies = ["{1}>=1"]\n',
        "Cargo.toml": '[package]\nname = "{0}"\n\n[dependencies]\n{1} = "1"\n',
    }
    for name, text in packages.items():
        save(f"café/{name}", text.replace("{0}", "shop").replace("{1}", "pay"))
    save("café/Readme.MD", "# Café\n\nOpens.\n\n## Hours\n\nAt nine.\n")
    save("café/docs/brouillon é.md", "Left out")
    save("café/.threadnoteignore", "docs/brouillon é.md\n# Drafts\n")
    sync.seed(manifest=save("m.yaml", "Projects:\n  - Name: shop\n    path: café\n"), graph=True)
    graph, *sections = sorted(note.text for note in notes(sync) if "Café" not in note.text)
    assert "It requires: pay (cargo), pay (go), pay (npm), pay (python)." in graph
    assert sections == ["## Hours\n\nAt nine."]


@pytest.mark.parametrize(
    ("client", "name", "text"),
    [
        ("claude", ".mcp.json", '{\n  "theme": "café"\n}\n'),
        ("codex", ".codex/config.toml", 'theme = "café"\n'),
    ],
)
def test_an_agents_settings_keep_their_form(cli, save, folder, client, name, text):
    make_repository(folder)
    path = save(name, text)
    before, command = path.read_bytes(), ("mcp-install", client, "--scope", "project", "--apply")
    cli.json(*command, cwd=folder)
    after = decode_text(path.read_bytes()).unwrap()
    assert (path.read_bytes()[:2], "mcp-server" in after, "café" in after) == (before[:2], 1, 1)
    cli.json(*command, "--remove", cwd=folder)
    assert decode_text(path.read_bytes()).unwrap().split() == text.split()


def test_cited_code_is_the_same_code_and_its_changes_still_show(sync, save, folder):
    code = 'def total():\n    return "café"\n'
    make_repository(folder, {"my cärt.py": code})
    sync.remember("Totals", cites=["my cärt.py::total", "my cärt.py:1-2"], cwd=folder)
    save("my cärt.py", code)
    assert [each.evidence_state for each in sync.check(cwd=folder).memories] == ["fresh"]
    save("my cärt.py", code.replace("é", "è"))
    assert [each.evidence_state for each in sync.check(cwd=folder).memories] == ["stale"]


def test_a_transcript(cli, save, folder):
    make_repository(folder)
    path = save("t.jsonl", '{"type": "user", "message": {"content": "Fix the café"}}\n')
    cli.hook("compact", json.dumps({"transcript_path": str(path)}), cwd=folder)
    assert "Fix the café" in cli("brief", cwd=folder).stdout


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("31/01/2026", "2026-01-31T00:00:00Z"),
        ("1/31/2026 9:30 PM", "2026-01-31T21:30:00Z"),
        ("02.02.2026", "2026-02-02T00:00:00Z"),
    ],
)
def test_a_date_with_its_year_last_is_read_where_it_has_one_meaning(text, meant):
    assert format_instant(parse_instant(text)) == meant


@pytest.mark.parametrize(
    ("text", "cause"),
    [("03.02.2026", "day first"), ("31/01/26", "year first"), ("31/13/2026", "not a date")],
)
def test_a_date_with_two_meanings_or_none_says_which(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_instant(text)


def test_a_fault_in_lemmas_files_is_named_with_its_line(cli, folder):
    folder.mkdir()
    (folder / "memory.jsonl").write_text('\n{"id": "m000001", "fragment": "Helm",}')
    (folder / "config.json").write_text("{\n// Budgets\n}")
    said = cli("migrate", "--from", "lemma", folder).output
    assert "memory.jsonl:2: not JSON (" in said
    assert "config.json: line 2: not JSON (" in said


def test_a_file_of_another_format_is_one_error_that_says_what_to_do(sync, tmp_path):
    sync.remember("Helm")
    sync.export_pack(tmp_path / "a.tnpack")
    sync.backup(tmp_path / "a.db")
    pack, database = sync.import_([tmp_path / "a.tnpack", tmp_path / "a.db"]).errors
    assert ("import-pack" in pack.message, "database" in database.message) == (True, True)


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (("recall", "how", "do", "we", "deploy"), "Put quotes around"),
        (("remember", "Totals", "--cite", "a.py:total"), "write a.py::total"),
    ],
)
def test_a_slip_in_typing_says_how_to_mend_it(cli, folder, words, advice):
    result = cli(*words, cwd=make_repository(folder, {"a.py": "total = 1"}))
    assert (result.exit_code, advice in result.stderr) == (2, True)
