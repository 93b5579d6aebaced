"""From a hypothesis, through a test, to a note, and back down when the code breaks."""

import sys

import threadnote
from tests.support.atoms import reasoner
from tests.support.git import make_repository, write

TEST = "test:test_vat.py::test_rounds_once"
FILES = {
    "pyproject.toml": "[tool.pytest.ini_options]\n",
    "vat.py": "def total(lines):\n    return round(sum(lines) * 1.2)\n",
    "test_vat.py": "import vat\n\ndef test_rounds_once():\n    assert vat.total([2, 2, 2]) == 7\n",
}
BROKEN = {"vat.py": "def total(lines):\n    return sum(round(it * 1.2) for it in lines)\n"}


async def test_breaking_the_code_refutes_the_conclusion_and_its_note(home, tmp_path):
    repo = make_repository(tmp_path / "billing", FILES)
    async with threadnote.open(home) as tn, reasoner(tn, "core", cwd=repo) as aot:
        (await tn.enable_live_testing(python=sys.executable, cwd=repo)).unwrap()
        await aot.full("H1", content="The total is rounded once", cites=["vat.py::total"])
        verification = await aot.full("V1", "H1", cites=[TEST])
        assert (verification["isVerified"], verification["state"]) == (True, "checked")
        text = "VAT is rounded once for each invoice"
        done = await aot.full("C1", "H1", content=text, isVerified=True, confidence=0.95)
        assert done["bestConclusion"]["state"] == "checked"

        proposed = await aot.command("save_conclusion", topic="vat")
        assert (await tn.list()).unwrap().total == 0
        (await tn.approve_candidate(proposed["candidateId"])).unwrap()
        (hit,) = (await tn.recall("VAT rounded", cwd=repo)).unwrap().results
        note = (await tn.read(hit.id)).unwrap()
        assert (note.text, hit.evidence_state) == (text, "verified")
        assert [*map(str, note.cites)] == [TEST, "vat.py::total"]
        assert note.references == ("reasoning:default",)

        write(repo, BROKEN)
        # Its author's word counts for nothing against the run.
        denied = await aot.full("V1", cites=[TEST], isVerified=True, sessionId="later")
        assert (denied["isVerified"], denied["state"]) == (False, "refuted")

        conclusion = (await aot.nodes())["C1"]
        assert (conclusion["state"], conclusion["supportedConfidence"]) == ("refuted", 0)
        assert "test_rounds_once fails" in conclusion["doubt"]
        assert (await aot.command("best_conclusion"))["conclusion"] is None
        (checked,) = (await tn.check(cwd=repo)).unwrap().memories
        assert (checked.id, checked.evidence_state) == (note.id, "refuted")
