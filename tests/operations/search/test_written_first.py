"""Written notes against seeded text, and the offer of recall by meaning that comes with seeding."""

import pytest

import threadnote
from tests.support.git import commit, make_repository
from threadnote.testing import FakeEmbedder

GUIDE = "".join(
    f"## Run the tests of {name}\nRun the tests of your {name} from the dashboard.\n\n"
    for name in (f"app{number}" for number in range(20))
)
DOCS = {"README.md": f"# Guide\n\n{GUIDE}## Refund policy\nA refund takes ten working days.\n"}


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "shop", DOCS)


@pytest.fixture
def embedder():
    return FakeEmbedder()


@pytest.fixture
async def tn(home, embedder):
    async with threadnote.open(home, embedder=embedder) as client:
        yield client


@pytest.mark.parametrize("embeddings", [False, True])
async def test_a_written_note_leads_unless_a_document_answers_far_better(tn, shop, embeddings):
    (await tn.init(apply=True, embeddings=embeddings, cwd=shop)).unwrap()
    note = (await tn.remember("Our tests run with `make check`, ten at once", cwd=shop)).unwrap()
    found = (await tn.recall("How do I run the tests?", cwd=shop)).unwrap()
    assert found.mode == ("hybrid" if embeddings else "lexical")
    first, second, *_ = found.results
    assert first.id == note.id and "seeded" in [reason.code for reason in second.reasons]
    assert sum(it.contribution for it in second.reasons) == pytest.approx(second.score, abs=0.01)
    found = (await tn.recall("Does a refund take ten working days?", cwd=shop)).unwrap()
    assert "refund takes" in found.results[0].excerpt


async def test_init_downloads_no_model_unasked_and_reports_one_that_fails(tn, shop, embedder):
    assert (await tn.init(embeddings=True, cwd=shop)).unwrap().by_meaning == "planned"
    assert (await tn.init(apply=True, cwd=shop)).unwrap().by_meaning == "offered"
    assert embedder.embedded == []
    embedder.broken = True
    done = (await tn.init(apply=True, embeddings=True, cwd=shop)).unwrap()
    assert (done.ok, done.by_meaning) == (False, "offered") and done.seeded.ok


def test_at_a_terminal_init_offers_the_model_with_its_size(cli, shop, monkeypatch):
    monkeypatch.setattr("threadnote.surfaces.cli.commands._is_at_a_terminal", lambda: True)
    for method in ("fetch", "load"):
        live = f"threadnote.effects.embedder.LiveEmbedder.{method}"
        monkeypatch.setattr(live, getattr(FakeEmbedder(), method))
    assert "23 MB" in cli("init", cwd=shop, stdin="y\nn\n").output
    assert cli.json("embeddings", "status")["mode"] == "lexical"
    assert cli("init", cwd=shop, stdin="y\ny\n").exit_code == 0
    assert cli.json("embeddings", "status")["mode"] == "hybrid"
    assert "23 MB" not in cli("init", cwd=shop, stdin="y\n").output


async def test_a_note_that_has_become_false_does_not_hold_the_documents_down(tn, shop):
    commit(shop, {"refunds.py": "REFUND_DAYS = 5\n"})
    (await tn.init(apply=True, cwd=shop)).unwrap()
    note = (await tn.remember("Refund policy: `REFUND_DAYS` is 5", cwd=shop)).unwrap()

    async def first():
        return (await tn.recall("What is the refund policy?", cwd=shop)).unwrap().results[0].id

    assert await first() == note.id
    commit(shop, {"refunds.py": "REFUND_DAYS = 10\n"})
    assert await first() != note.id
