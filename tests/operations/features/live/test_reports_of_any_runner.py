"""Reports from runners that are really run, and the shapes of those that are not."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.git import make_repository, write
from tests.support.models import eventually
from threadnote import ThreadnoteError

CART = "export const total = (a, b) => a + b;\n"
SCRIPT = """{}
import assert from "node:assert";
import {{ total }} from "./cart.mjs";
describe("cart", () => {{
  it("adds up", () => assert.equal(total(1, 2), 3));
  it("is a function", () => assert.ok(total));
  it.skip("rounds", () => {{}});
}});
"""
PYTEST = """import pytest
from cart import total

class TestCart:
    @pytest.mark.parametrize("a", [1, 2])
    def test_adds_up(self, a):
        assert total(a, 2) == a + 2
"""


def program(name, given=None):
    if found := given or shutil.which(name):
        return found
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this needs {name}")


def project(runner):
    """Its files, its command, the file to break, and a test's citation."""
    if runner == "pytest":
        files = {"cart.py": "def total(a, b):\n    return a + b\n", "test_cart.py": PYTEST}
        command = [
            sys.executable,
            "-B",
            "-m",
            "pytest",
            "-p",
            "no:cacheprovider",
            "--junitxml=junit.xml",
        ]
        return files, command, "cart.py", "test_cart.py::TestCart::test_adds_up"
    if runner == "node":
        head = 'import { describe, it } from "node:test";'
        command = [program("node"), "--test", "--test-reporter=junit"]
        command += ["--test-reporter-destination=junit.xml", "src/cart.test.mjs"]
    else:
        head, command = "", [program("vitest", os.environ.get("VITEST")), "run", "--globals"]
        command += ["--reporter=junit", "--outputFile=junit.xml"]
    files = {"src/cart.mjs": CART, "src/cart.test.mjs": SCRIPT.format(head)}
    return files, command, "src/cart.mjs", "src/cart.test.mjs::adds up"


def state(sync, note, root):
    return sync.read(note.id, cwd=root).evidence_state


@pytest.mark.parametrize("runner", ["node", "vitest", "pytest"])
def test_a_report_verifies_refutes_and_goes_stale(sync, tmp_path, runner):
    files, command, source, test = project(runner)
    root = make_repository(tmp_path / "shop", files)
    note = sync.remember("Totals are plain sums", cites=[f"test:{test}"], cwd=root)
    assert state(sync, note, root) == "stale"
    subprocess.run(command, cwd=root, check=True, capture_output=True)
    assert sync.live_import("junit.xml", cwd=root).passed == 2
    write(root, {"README.md": "Prose changes no result."})
    assert state(sync, note, root) == "verified"

    write(root, {source: files[source].replace("a + b", "a - b")})
    assert state(sync, note, root) == "stale"
    assert sync.live_import("junit.xml", cwd=root).outdated
    assert state(sync, note, root) == "stale"
    subprocess.run(command, cwd=root, capture_output=True)
    assert sync.live_import("junit.xml", cwd=root).failures
    subprocess.run(["git", "add", source], cwd=root, check=True)
    assert state(sync, note, root) == "refuted"
    assert sync.check(min_doubt=0.5, cwd=root).memories[0].id == note.id

    write(root, {"junit.xml": "<testsuites><testcase"})
    [error] = sync.live_import("junit.xml", cwd=root).errors
    assert "junit.xml is not well-formed" in error and state(sync, note, root) == "refuted"


def junit(suite, cases):
    return f'<testsuites><testsuite name="{suite}">{cases}</testsuite></testsuites>'


def go(*events):
    rows = ({"Package": "example.test/shop/tax", "Test": name, "Action": it} for name, it in events)
    return "\n".join(map(json.dumps, rows))


GO = {f"{it}/a_test.go": "func TestRate(t *testing.T) {}" for it in ("tax", "cart")}
FAILS = '<failure message="no"/></testcase>'


@pytest.mark.parametrize(
    ("files", "report", "cited"),
    [
        (GO, go(("TestRate/zero", "fail"), ("TestRate", "fail")), "tax/a_test.go::TestRate/zero"),
        (
            GO,
            junit("x", f'<testcase classname="example.test/shop/tax" name="TestRate">{FAILS}'),
            "tax/a_test.go::TestRate",
        ),
        (
            {"a.test.js": "describe('cart', () => test('adds up', f))"},
            junit("cart", f'<testcase classname="cart adds up" name="cart adds up">{FAILS}'),
            "a.test.js::cart > adds up",
        ),
        (
            {
                "src/tax.rs": "mod tests { fn rounds() {} }",
                "src/cart.rs": "mod tests { fn rounds() {} }",
            },
            junit("shop", f'<testcase classname="shop" name="tax::tests::rounds">{FAILS}'),
            "src/tax.rs::rounds",
        ),
        (
            {"src/test/java/shop/TaxTest.java": "class TaxTest { void rounds(int n) {} }"},
            junit("x", f'<testcase classname="shop.TaxTest" name="rounds(int)[1]">{FAILS}'),
            "src/test/java/shop/TaxTest.java::rounds",
        ),
    ],
    ids=["go", "gotestsum", "jest", "nextest", "surefire"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_each_dialect(sync, tmp_path, files, report, cited, encoding):
    root = make_repository(tmp_path / "shop", files)
    note = sync.remember("It rounds", cites=[f"test:{cited}"], cwd=root)
    (tmp_path / "report").write_text(report, encoding)
    assert sync.live_import(tmp_path / "report", cwd=root).unplaced == ()
    assert state(sync, note, root) == "refuted"


def test_a_name_that_two_files_have_proves_nothing(sync, tmp_path):
    root = make_repository(tmp_path / "shop", {f"{n}.test.js": "test('adds', f)" for n in "ab"})
    note = sync.remember("It adds", cites=["test:a.test.js::adds"], cwd=root)
    write(tmp_path, {"r.xml": '<testsuites><testcase classname="test" name="adds"/></testsuites>'})
    assert sync.live_import(tmp_path / "r.xml", cwd=root).unplaced == ("adds",)
    assert state(sync, note, root) == "stale"
    with pytest.raises(ThreadnoteError, match="Did you mean “adds”"):
        sync.remember("It adds", cites=["test:a.test.js::add"], cwd=root)


def test_entities_are_not_expanded(sync, tmp_path):
    root = make_repository(tmp_path / "shop", {"a.js": ""})
    write(tmp_path, {"r.xml": '<!DOCTYPE a [<!ENTITY e "x">]><testsuite name="&e;"/>'})
    assert "entities" in sync.live_import(tmp_path / "r.xml", cwd=root).errors[0]


def test_a_projects_command_runs_only_once_it_is_allowed(cli, tmp_path):
    files, command, source, test = project("node")
    stated = f'[tests]\ncommand = {json.dumps(command)}\nreport = "junit.xml"\n'
    root = make_repository(tmp_path / "shop", files | {".threadnote.toml": stated})
    cli.json("remember", "Totals are plain sums", "--cite", f"test:{test}", cwd=root)
    for words in (["check", "--run"], ["watch", "--once"]):
        assert "live allow" in cli(*words, cwd=root).stderr
    assert not (root / "junit.xml").exists()
    cli.json("live", "allow", cwd=root)
    assert cli("check", "--run", cwd=root).exit_code == 0
    with cli.spawn("watch", "--json", cwd=root) as watching:
        verdicts = (it for it in map(json.loads, watching.stdout) if it["event"] == "verdict")
        assert next(verdicts)["verdict"] == "all_passed"
        write(root, {source: CART.replace("+", "-")})
        assert next(verdicts)["failed"] == ["src/cart.test.mjs::cart > adds up"]
        watching.terminate()
    assert cli("check", "--min-doubt", "0.5", cwd=root).exit_code == 1
    write(root, {".threadnote.toml": stated.replace("--test", "--help", 1)})
    assert "live allow" in cli("check", "--run", cwd=root).stderr


def test_a_node_id_is_a_test_and_a_functions_tests_are_suggested(cli, tmp_path):
    files, _, _, test = project("pytest")
    root = make_repository(tmp_path / "shop", files)
    assert cli.json("remember", "Sums", "--cite", test, cwd=root)["cites"] == [f"test:{test}"]
    cli("watch", "--once", "--python", sys.executable, cwd=root)
    made = cli.json("remember", "`total` in cart.py is a plain sum", cwd=root)
    assert made["tests"] == [f"test:{test}"]


def test_a_token_in_a_parameter_is_neither_stored_nor_printed(cli, tmp_path):
    tokens = ["ghp_" + ("q7Rt2Zk9Lm4Xv8Bn3Wc" * 2)[:35] + end for end in "ab"]
    source = f"import pytest\n@pytest.mark.parametrize('t', {tokens})\n"
    source += "def test_t(t):\n    assert t == 'other' * 9 or t.endswith('b')\n"
    root = make_repository(tmp_path / "shop", {"test_t.py": source})
    said = cli("watch", "--once", "--json", "--python", sys.executable, cwd=root).stdout
    outcomes = [it["outcome"] for it in map(json.loads, said.splitlines()) if it["event"] == "test"]
    assert sorted(outcomes) == ["failed", "passed"]
    kept = said.encode() + b"".join(it.read_bytes() for it in cli.home.glob("threadnote.db*"))
    assert [n for n in range(4, 33) if tokens[0][n : n + 7].encode() in kept] == []


def test_a_failure_refutes_before_the_run_ends(cli, tmp_path):
    source = "import time\ndef test_a():\n    assert 0\ndef test_b():\n    time.sleep(25)\n"
    root = make_repository(tmp_path / "shop", {"test_t.py": source})
    note = cli.json("remember", "It holds", "--cite", "test_t.py::test_a", cwd=root)
    with cli.spawn("watch", "--json", "--python", sys.executable, cwd=root) as watching:
        eventually(lambda: cli.json("read", note["id"], cwd=root)["evidence_state"] == "refuted")
        watching.terminate()
        assert b'"verdict"' not in watching.stdout.read()


def test_some_of_a_tests_parameters_do_not_verify_it(sync, tmp_path):
    root = make_repository(tmp_path / "shop", {"test_cart.py": PYTEST})
    test = "test_cart.py::TestCart::test_adds_up"
    cited = ("test_cart.py", test, f"{test}[1]")
    notes = [sync.remember(f"It rests on {it}", cites=[f"test:{it}"], cwd=root) for it in cited]
    for row, states in ((1, ["stale", "stale", "verified"]), (2, ["verified"] * 3)):
        case = f'<testcase classname="test_cart.TestCart" name="test_adds_up[{row}]"/>'
        write(tmp_path, {"r.xml": junit("pytest", case)})
        sync.live_import(tmp_path / "r.xml", cwd=root)
        assert [state(sync, each, root) for each in notes] == states


@pytest.mark.parametrize(("ending", "expected"), [("throw Error()", "stale"), ("", "verified")])
def test_a_node_test_that_fails_after_its_subtests_pass(sync, tmp_path, ending, expected):
    source = 'import { test } from "node:test";\n'
    source += (
        f'test("pays", async (t) => {{\n  await t.test("by card", () => {{}});\n  {ending}\n}});'
    )
    root = make_repository(tmp_path / "shop", {"src/cart.test.mjs": source})
    note = sync.remember("It pays", cites=["test:src/cart.test.mjs::pays"], cwd=root)
    subprocess.run(project("node")[1], cwd=root, check=False)
    sync.live_import(root / "junit.xml", cwd=root)
    # A version of Node that lists the failure refutes it.
    assert state(sync, note, root).replace("refuted", "stale") == expected
