"""A note that cites a test shares that test's fate."""

import sys

import pytest

import threadnote
from tests.support.git import git
from tests.support.live import CALCULATOR, replace, watching, write
from threadnote.operations.doubt.test_results.cited import assess_tests, find_test
from threadnote.operations.features.live.cited_runs import run_cited

ADD, MUL = "test_calc.py::test_add", "test_calc.py::test_mul"


async def states(tn, top, *node_ids):
    assessed = (await assess_tests(tn.env, top, node_ids)).unwrap()
    return [assessed[each].state for each in node_ids]


async def test_another_client_sees_a_note_verified_stale_and_refuted(tn, home, root):
    git(write(root, CALCULATOR), "init")
    (await tn.remember("Addition is exact", cites=[f"test:{ADD}"], cwd=root)).unwrap()

    async def hit():
        async with threadnote.open(home) as other:
            return (await other.recall("addition", cwd=root, threshold=0)).unwrap().results[0]

    assert (await hit()).evidence_state == "stale"
    async with watching(tn, root) as live:
        await live.until("verdict")
        verified = await hit()
        assert verified.evidence_state == "verified"
        await live.edit("calc.py", "a + b", "a - b")
        refuted = await hit()
        assert (refuted.evidence_state, refuted.score < verified.score) == ("refuted", True)
        assert "assert -1 == 5" in " ".join(refuted.warnings)
    replace(root / "calc.py", "a - b", "a + b")
    assert (await hit()).evidence_state == "stale"


async def test_only_the_cited_tests_run_and_only_their_inputs_outdate_them(tn, root):
    write(root / "backend", CALCULATOR)
    add, mul, whole = f"backend/{ADD}", f"backend/{MUL}", "backend/test_calc.py"
    (await run_cited(tn.env, root, [add], sys.executable)).unwrap()
    assert await states(tn, root, add, mul, whole) == ["verified", "stale", "stale"]
    replace(root / "backend/calc.py", "a * b", "a / b")
    assert await states(tn, root, add) == ["verified"]
    (await run_cited(tn.env, root, [mul])).unwrap()
    assert await states(tn, root, add, mul, whole) == ["verified", "refuted", "refuted"]
    replace(root / "backend/test_calc.py", "test_mul", "test_product")
    assert await states(tn, root, add, mul) == ["stale", "missing"]


async def test_parameters_skips_and_secrets(tn, home, root):
    secret = "sk-ant-api03-" + "a1B2" * 20
    source = f"""
        import pytest
        class TestIt:
            @pytest.mark.parametrize("n", [1, 2])
            def test_n(self, n):
                assert n == 1, "{secret[:9]}" "{secret[9:]} " + "long " * 9000
        def test_skipped(): pytest.skip()
    """
    write(root, {"test_it.py": source})
    async with watching(tn, root) as live:
        evidence = (await run_cited(tn.env, root, ["test_it.py::TestIt"])).unwrap()
        await live.verdict()
    assert evidence["test_it.py::TestIt"].state == "refuted"
    test = "test_it.py::TestIt::test_n"
    ids = [test, f"{test}[1]", f"{test}[3]", "test_it.py::test_skipped"]
    assert await states(tn, root, *ids) == ["refuted", "verified", "missing", "stale"]
    assert len((await tn.explain_test_failure("n[2]", cwd=root)).unwrap().detail) < 4100
    assert secret not in str(live.events)
    assert not any(secret.encode() in each.read_bytes() for each in home.glob("*.*"))


@pytest.mark.parametrize(
    ("node_id", "complaint"),
    [
        ("test_it.py", None),
        ("./test_it.py::test_plain", None),
        ("test_it.py::test_plain[any]", None),
        ("test_it.py::TestChild::test_inherited", None),
        ("test_it.py::test_plan", "Did you mean test_plain?"),
        ("test_it.py::TestOwn::test_other", "test_it.py::TestOwn has no test_other"),
        ("test_gone.py::test_plain", "There is no file"),
    ],
)
async def test_finding_a_test_runs_none_of_the_project(tn, root, node_id, complaint):
    source = """
        open("ran", "w")
        def test_plain(): pass
        class TestOwn:
            def test_own(self): pass
        class TestChild(Base): pass
    """
    found = await find_test(tn.env, write(root, {"test_it.py": source}), node_id)
    if complaint is None:
        assert found.unwrap() == node_id.removeprefix("./")
    else:
        assert complaint in found.failure().message
    assert not (root / "ran").exists()
