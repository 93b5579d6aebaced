"""Reports that real runners wrote for the small projects in runs/.

They are from Go 1.19 (-count=2 -timeout 2s), GoogleTest 1.12 and CTest 3.25, Surefire 3.5 with
JUnit 5.14 (one rerun), PHPUnit 9.6 and Node 20. Stack traces, properties and local paths were cut.
"""

import os
import re
from pathlib import Path

import pytest

from tests.support.git import make_repository, write

RUNS = Path(__file__).parent / "runs"
GOOGLE = {
    "Tax.Rounds": "verified",
    "Tax.Adds": "refuted",
    "Cart.Adds": "verified",
    "Cart": "verified",
    "Tax.DISABLED_Refunds": "stale skipped",
    "Tax.Skips": "stale skipped",
    "Rates.ArePositive": "verified",
    "Sums.StartAtZero": "verified",
    "Ledger.Balances": "stale skipped",
}
JAVA = "src/test/java/shop/"
# By report, the state of each citation, and words of its reason.
EXPECTED = {
    "go/report.json": {
        "tax/tax_test.go::TestRate/zero rate": "refuted wrong rate",
        "tax/tax_test.go::TestRate/full rate": "verified",
        "tax/tax_test.go::TestTable/two items": "verified",
        "tax/tax_test.go::TestSkipped": "stale skipped",
        "tax/tax_test.go::TestAllSkipped": "stale skipped",
        "slow/slow_test.go::TestQuick": "verified",
        "slow/slow_test.go::TestHangs": "refuted",
        "slow/slow_test.go::TestHangs/first": "stale",
        "slow/slow_test.go::TestHangs/second": "refuted timed out",
        "slow/slow_test.go::TestNeverReached": "stale not been run",
        "boom/boom_test.go": "refuted no ledger",
        "broken/broken_test.go::TestBuilds": "stale build failed",
        "setup/setup_test.go::TestQuery": "stale no database",
        "flaky/flaky_test.go::TestSometimes": "stale flaky",
    },
    "cpp/gtest.xml": {f"tests/tax_test.cc::{name}": it for name, it in GOOGLE.items()},
    "cpp/ctest.xml": {f"tests/tax_test.cc::{name}": it for name, it in GOOGLE.items()},
    "maven": {
        f"{JAVA}TaxTest.java::TaxTest#rounds": "verified",
        f"{JAVA}TaxTest.java::adds": "refuted",
        f"{JAVA}TaxTest.java::refunds": "stale skipped",
        f"{JAVA}TaxTest.java::rates": "verified",
        f"{JAVA}TaxTest.java::Abroad": "verified",
        f"{JAVA}TaxTest.java::sometimes": "refuted flaky",
        f"{JAVA}CartTest.java::sometimes": "stale flaky",
        f"{JAVA}CartTest.java::An empty cart is free": "verified",
        f"{JAVA}LedgerTest.java::balances": "stale no database",
    },
    "php/report.xml": {
        "tests/TaxTest.php::TaxTest::testRounds": "verified",
        "tests/TaxTest.php::it_exempts": "verified",
        "tests/TaxTest.php::testRefunds": "stale skipped",
        "tests/TaxTest.php::testRates": "refuted",
        "tests/TaxTest.php::testRates[#0]": "verified",
    },
    "node/report.xml": {
        "cart.test.mjs::adds up": "verified",
        "cart.test.mjs::rounds": "stale skipped",
        "cart.test.mjs::hangs": "refuted timed out",
        "cart.test.mjs::ledger": "refuted",
        "broken.test.mjs::loads": "stale could not be run",
    },
}


def judged(sync, root, cited):
    note = sync.remember(f"It holds: {cited}", cites=[f"test:{cited}"], cwd=root)
    read = sync.read(note.id, cwd=root)
    return read.evidence_state, " ".join(read.warnings)


def project_before(tmp_path, files):
    """A repository whose files are older than any report."""
    root = make_repository(tmp_path / "shop", files)
    for name in files:
        os.utime(root / name, (1e9, 1e9))
    return root


@pytest.mark.parametrize("report", EXPECTED)
def test_only_what_was_seen_to_pass_is_verified(sync, tmp_path, report):
    source = RUNS / report.partition("/")[0] / "source"
    files = {str(it.relative_to(source)): it.read_text() for it in source.rglob("*.*")}
    root = project_before(tmp_path, files)
    imported = sync.live_import(RUNS / report, cwd=root)
    assert (imported.errors, imported.unplaced, imported.outdated) == ((), (), ())
    for cited, expected in EXPECTED[report].items():
        state, _, words = expected.partition(" ")
        found, warnings = judged(sync, root, cited)
        assert (found, words in warnings) == (state, True), f"{cited}: {warnings}"


def report_of(tmp_path, cases, suite=""):
    write(tmp_path, {"report.xml": f"<testsuite {suite}>{cases}</testsuite>"})
    return tmp_path / "report.xml"


@pytest.mark.parametrize(
    ("cited", "text", "names"),
    [
        (
            "test_a.py",
            "def test_a(): 0\ndef test_b(): 0\nclass Fake:\n def test(): 0",
            "test_a test_b",
        ),
        ("a.test.js", "it('a', f)\nit('b', f)\n// it('c', f)\n/x/.test('d')", "a b"),
        (
            "a_test.go::TestA",
            'func TestA() {\n t.Run("x", f)\n t.Run("y", f)\n}',
            "TestA/x TestA/y",
        ),
        ("a_test.cc::A", "TEST(A, X) {}\nTEST_F(A, Y) {}\nTEST(B, X) {}", "A.X A.Y"),
        ("ATest.java", "class ATest {\n @Test void a() {}\n @Test void b() {} void c() {}}", "a b"),
        ("ATest.php", "public function testA() {}\n#[Test]\npublic function b() {}", "testA b"),
        ("src/a.rs", "#[test]\nfn a() {}\n#[tokio::test]\nasync fn b() {}\nfn c() {}", "a b"),
    ],
)
def test_every_test_that_is_cited_needs_a_result(sync, tmp_path, cited, text, names):
    file = cited.partition("::")[0]
    root = project_before(tmp_path, {file: text})
    states = []
    for name in names.split():
        sync.live_import(report_of(tmp_path, f'<testcase name="{name}" file="{file}"/>'), cwd=root)
        states.append(judged(sync, root, cited)[0])
    assert states == ["stale", "verified"]


@pytest.mark.parametrize(
    ("cases", "suite"),
    [
        ('<testcase classname="" name="test_a"><error>&#27;[31mgone</error></testcase>', ""),
        (
            '<testcase name="initializationError" file="test_a.py"><error>gone</error></testcase>',
            "",
        ),
        ("<error>&#x1B;[31mgone</error>", 'file="test_a.py"'),
    ],
)
def test_a_file_that_fails_whole_loses_its_passes_until_it_runs(sync, tmp_path, cases, suite):
    root = project_before(tmp_path, {"test_a.py": "def test_x(): 0"})
    passing = '<testcase classname="test_a" name="test_x"/>'
    sync.live_import(report_of(tmp_path, passing), cwd=root)
    assert sync.live_import(report_of(tmp_path, cases, suite), cwd=root).failures == ("test_a.py",)
    state, warnings = judged(sync, root, "test_a.py::test_x")
    assert state == "stale" and re.search("could not be run: .*gone", warnings)
    sync.live_import(report_of(tmp_path, passing), cwd=root)
    assert judged(sync, root, "test_a.py::test_x")[0] == "verified"


@pytest.mark.parametrize("suite", ['timestamp="2020-01-01T10:00:00"', 'time="0.0173"'])
def test_a_copy_of_an_old_report_proves_nothing(sync, tmp_path, suite):
    root = project_before(tmp_path, {"a.test.js": "it('adds', f)"})
    assert not sync.live_import(
        report_of(tmp_path, '<testcase name="adds"/>', suite), cwd=root
    ).outdated
    write(root, {"a.test.js": "it('adds', g)"})
    assert sync.live_import(
        report_of(tmp_path, '<testcase name="adds"/>', suite), cwd=root
    ).outdated
    assert judged(sync, root, "a.test.js::adds")[0] == "stale"
