"""A short life of one home, which leaves a record in every collection.

Each chapter takes a client, its sandbox, and the user's folder. Add to them for a new collection.
"""

import json
import sys
from datetime import UTC, datetime, timedelta

from tests.support.git import commit, git, make_repository, write
from tests.support.teams import FOLDER, Remote, memory_file
from threadnote.client import begin
from threadnote.effects.detached import Launch
from threadnote.effects.store.copying import _UNFINISHED
from threadnote.errors import ThreadnoteError
from threadnote.integrations.langgraph import ThreadnoteStore
from threadnote.integrations.tools import Toolbox
from threadnote.operations.doubt.own_branch import _WRITTEN_ON
from threadnote.operations.doubt.shown import SHOWN
from threadnote.operations.doubt.test_results.reported import _RESULTS, Reported
from threadnote.operations.features.ai.local_servers import LAUNCHES
from threadnote.operations.features.live.import_reports import _FIRST_SEEN
from threadnote.operations.features.live.own_command import _ALLOWED
from threadnote.operations.features.seeding.commits import _READ_UP_TO
from threadnote.operations.flows.hooks import turn_end
from threadnote.operations.flows.hooks.gemini import DELEGATIONS, Delegation
from threadnote.operations.flows.hooks.sessions import (
    SWITCHED_OFF,
    TRANSCRIPTS,
    HookLogEntry,
    add_to_log,
    tell,
)
from threadnote.operations.flows.setup.store_checks import _PROBE
from threadnote.operations.notes.compare_queue import QUEUE
from threadnote.operations.repository.branches import _DISPLACED, BranchEdit
from threadnote.pure.hooks.turn import Turn
from threadnote.pure.outcome import Success
from threadnote.testing import FakeModel, FakeReader

ORIGIN = "https://git.example/acme/shop.git"
SHOP = {
    "README.md": "# Shop\n\nSells teapots.\n\n## Running\n\nStart it with honcho.\n",
    "pyproject.toml": '[project]\nname = "shop"\ndependencies = ["billing"]\n',
    "cart.py": "LIMIT = 20\n\n\ndef total(prices):\n    return round(sum(prices), 2)\n",
    "cart.ts": "export function badge(n: number) {\n  return n > 9 ? '9+' : `${n}`;\n}\n",
    "test_cart.py": (
        "from cart import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n\n\n"
        "def test_rounding():\n    assert total([0.001]) == 0.001\n"
    ),
}
CITES = [
    "cart.py",
    "cart.py:1",
    "cart.py::total",
    "cart.ts::badge",
    "test:test_cart.py::test_total",
]
EVERY_FIELD = {
    "text": "Refunds over 500 € need a second signature.\n\n\t返金 🙂",
    "title": "Large refunds",
    "project": "shop",
    "topic": "refunds",
    "kind": "incident",
    "status": "archived",
    "type": "warning",
    "description": "Who signs",
    "tags": ["money", "café"],
    "keywords": ["chargeback"],
    "when": ["$ make refund", "refunding an order, or part of one"],
    "external_id": "faq/7",
    "session": "audit",
    "quotes": [{"path": "cart.py", "text": "LIMIT = 20"}],
    "source": "finance",
    "authority": "external",
    "trust": "untrusted",
    "references": ["https://wiki.example/refunds"],
    "created_at": "2025-03-01T09:30:00.123456Z",
    "updated_at": "2025-04-01T00:00:00Z",
    "valid_from": "2025-03-01T00:00:00Z",
    "valid_to": "2035-03-01T00:00:00Z",
    "reviewed": {"by": ["finance"], "score": 1.5},
}


def notes(tn, sandbox, folder):
    shop = make_repository(folder / "shop", SHOP)
    git(shop, "remote", "add", "origin", ORIGIN)
    billing = make_repository(folder / "billing", {"pyproject.toml": '[project]\nname = "billing"'})
    tn.embeddings_install()
    tn.remember("Invoices are numbered by year", cwd=billing)
    tn.remember("The delivery car is parked in bay four", project="shop")
    tn.remember("Totals are rounded to cents", cites=CITES, cwd=shop)
    write(folder, {"faq.jsonl": json.dumps(EVERY_FIELD)})
    tn.import_(folder / "faq.jsonl")
    # Not Markdown pages, which would be known by this machine's paths.
    entities = [
        {"type": "entity", "name": "Gifts", "entityType": "item", "observations": ["Are wrapped"]},
        {
            "type": "entity",
            "name": "Paper",
            "entityType": "item",
            "observations": ["Brown, unlined"],
        },
        {"type": "relation", "from": "Gifts", "to": "Paper", "relationType": "uses"},
    ]
    write(folder, {"memory.jsonl": "\n".join(map(json.dumps, entities))})
    tn.import_(folder / "memory.jsonl", project="wiki")
    cart = tn.remember("Carts last two hours", project="shop", topic="cart", tags=["cart"])
    sandbox.time.advance(timedelta(days=10))
    tn.remember("Carts last a fortnight", project="shop", topic="cart", tags=["cart", "ttl"])
    tn.archive(cart.id)
    tn.restore(cart.id)
    tn.feedback(cart.id, "useful", query="how long do carts last?", project="shop")
    # Forgetting seals the index, so that it has both a segment and, later, loose entries.
    tn.forget(tn.remember("A passing thought").id)
    tn.init_manifest([shop, billing])
    tn.seed(graph=True)


def daily_loop(tn, sandbox, folder):
    tn.handoff("Move checkout to the new gateway", next_step="Replay webhooks", project="shop")
    review = tn.closeout(
        "Speed up search",
        outcome="Done",
        decisions=["Search uses trigram indexes"],
        preferences=["Prefers small pull requests"],
        evidence=["pytest"],
        project="shop",
    )
    tn.approve_candidate(review.candidates[0].candidate_id)


def knowledge(tn, sandbox, folder):
    tn.knowledge_settings(traffic_log=True)
    assert not Toolbox(tn, "lemma").call("memory_stats", {}).is_error
    tn.track_call("memory_read", project="shop", agent="codex")
    tn.start_session("debugging", technologies=["helm"], project="shop")
    texts = ["Deploys use helm", "Deploys use kubectl", "Staging is wiped on Sundays"]
    helm, kubectl, staging = (tn.remember(text, project="shop").id for text in texts)
    tn.track_call("memory_add", notes=[helm], role="created", project="shop")
    tn.relate(helm, kubectl, type="supersedes")
    tn.relate(helm, staging, type="supports", comment="Same cluster")
    for subject in ("pool size", "retry limit"):
        pair = [tn.remember(f"The {subject} is {n}", project="shop").id for n in (5, 20)]
    tn.dismiss_conflict(*pair)
    tn.rate(staging, useful=False)
    tn.create_guide("helm", category="ops", description="Charts", learnings=["Pin tags"])
    tn.distil_guide(helm, "helm")
    tn.record_attempt("Raise the timeout", outcome="rejected", critique="Hides the leak")
    tn.record_attempt("Close idle sockets", outcome="promising")
    tn.end_session("failure", lessons=["Measure first"])
    sandbox.time.advance(timedelta(days=90))
    offered = tn.suggestions(project="shop").suggestions
    tn.answer_suggestion(next(each.id for each in offered if each.kind != "session"), "dismiss")
    tn.analytics(project="shop")
    tn.start_session("review", project="shop")
    tn.end_session("success", lessons=["Read the migration first"])
    tn.start_session("testing", project="shop")


def reasoning(tn, sandbox, folder):
    tn.reason_add("Checkout is slow", id="P1", type="premise", project="shop")
    tn.reason_new("leak", title="The leak", project="shop")
    tn.reason_add("Sockets pile up", id="P1", type="premise", graph="leak", confidence=0.9)
    tn.reason_add("The pool leaks", id="H1", type="hypothesis", graph="leak", dependencies=["P1"])
    tn.reason_decompose("leak", "H1")
    tn.reason_view("leak", browser=False)
    tn.reason_approve("leak", ["P1"], comment="Seen in the metrics")


def other_tools(tn, sandbox, folder):
    lemma = {"id": "m0000000000a1", "title": "Fonts", "fragment": "Fonts are self-hosted"}
    preference = "data/viking/local/user/tester/memories/preferences/tabs.md"
    write(folder / "lemma", {"memory.jsonl": json.dumps(lemma)})
    write(folder / "old", {preference: memory_file("Indent with tabs", kind="preference")})
    tn.migrate(folder / "lemma", from_="lemma", apply=True)
    tn.migrate(folder / "old", from_="threadnote", apply=True)
    ThreadnoteStore(tn).put(("users", "u1"), "pet", {"text": "Has a tortoise", "age": 40})
    tn.token_create("ci", projects=["shop"], read_only=True)
    tn.viking_connect("http://viking.example")
    tn.viking_push(project="billing")


def sharing(tn, sandbox, folder):
    remote = Remote(folder / "team")
    remote.edit(
        {f"{FOLDER}/oncall.md": memory_file("Pages go to the rota"), f"{FOLDER}/x.md": b"\0"}
    )
    tn.share_init(remote.url, team="acme")
    uri = tn.share_publish(tn.remember("Ship on Mondays", project="shop", topic="ship").uri).uri
    tn.remember("Ship on Tuesdays", replace=uri)
    remote.edit({f"{FOLDER}/ship.md": memory_file("Ship on Fridays")})
    tn.share_sync()
    write(folder, {"tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies\n---\nSort imports.\n"})
    tn.share_publish_artifact(folder / "tidy/SKILL.md", agent="claude", push=False)
    remote.refuse_pushes()
    unsent = tn.remember("Labels are printed at noon", project="shop", topic="labels")
    try:
        tn.share_publish(unsent.uri)
    except ThreadnoteError:
        return
    raise AssertionError("the remote was meant to refuse")


def a_model():
    """It has keywords for one note, none for the next, and then helps with one recall."""
    keywords = [{"keywords": ["timetable"]}, {"keywords": []}]
    return FakeModel(*keywords, {"ids": []}, {"queries": ["carts"]}, {"ids": [], "sure": False})


def with_a_model(tn, sandbox, folder):
    tn.enrich_memories(apply=True, limit=2)
    tn.recall("zeppelin", project="shop")
    tn.remember("Gift cards never expire", project="shop")


def with_a_reader(tn, sandbox, folder):
    """A note and a line of instructions outlive their code, and a reader says so."""
    said = "`backoff` doubles the wait at each attempt"
    code = "def backoff(attempt):\n    return 2**attempt\n"
    mail = make_repository(folder / "mail", {"retry.py": code, "AGENTS.md": f"- {said}.\n"})
    tn.remember(said, quotes=[{"path": "retry.py", "text": "return 2**attempt"}], cwd=mail)
    commit(mail, {"retry.py": code.replace("2**attempt", "min(attempt, 5)")})
    tn.verify(cwd=mail)
    tn.lint(reader="model", cwd=mail)


def a_reader():
    return FakeReader({"verdict": "false", "reason": "It is linear", "correction": "It is linear"})


def live_tests(tn, sandbox, folder):
    tn.set_run_policy("browser", "demand", cwd=folder / "shop")
    tn.enable_live_testing(python=sys.executable, timeout=300, cwd=folder / "shop")
    tn.live_test_status(wait_seconds=600, cwd=folder / "shop")
    tn.disable_live_testing(cwd=folder / "shop")


def leftovers(tn, sandbox, folder):
    """Records that need another process, or that an operation never leaves behind."""
    # They are put into each kind of store, and must be the same in both.
    at = datetime(2026, 5, 1, tzinfo=UTC)

    def put(tx):
        tx.records.put(_PROBE, "probe", True)
        tx.records.put(SHOWN, "tn_0123456789abcdef", "00000000ffffffff")
        tx.records.put(_DISPLACED, "tn_0123456789abcdef", BranchEdit(branch="tax", fork="0" * 40))
        written_on = BranchEdit(branch="tax", fork="0" * 40, paths=("cart.py",))
        tx.records.put(_WRITTEN_ON, "tn_0123456789abcdef", written_on)
        tx.records.put(QUEUE, "000000000001", "tn_0123456789abcdef")
        tell(tx, "morning", ["tn_0123456789abcdef"], at)
        heard = {"client": "claude", "session": "morning", "moment": "start", "text": "2 notes."}
        add_to_log(tx, "shop", HookLogEntry(at=at, agent="a1", **heard))
        tx.records.put(SWITCHED_OFF, "blog", True)
        tx.records.put(TRANSCRIPTS, "morning", "0")
        tx.records.put(DELEGATIONS, "morning", Delegation("a1", 1))
        turn = Turn(began=at, head="0" * 40, edited=("cart.py",))
        tx.records.put(turn_end.TURNS, "morning", turn)
        tx.records.put(turn_end.REQUESTS, "morning", 1)
        tx.records.put(turn_end.ASKED, "tn_0123456789abcdef", ["00000000ffffffff"])
        tx.records.put(turn_end.ASKING_OFF, "", True)
        tx.records.put(_FIRST_SEEN, "0/0", "0")
        tx.records.put(_READ_UP_TO, "shop", "0" * 40)
        passed = Reported(
            file="a.test.js", parts=("adds",), outcome="passed", message="", source="0", reports=()
        )
        tx.records.put(_RESULTS, "0/a.test.js", [passed])
        tx.records.put(_ALLOWED, "0", "0")
        tx.records.put(_UNFINISHED, "", "another store")
        # No system gives a process this id.
        tx.records.put(LAUNCHES, "openviking", Launch(pid=2**31 - 1, started=1.5, token="0f"))
        return Success(None)

    begin(tn, lambda env: env.store.write(put)).wait().unwrap()


CHAPTERS = [notes, daily_loop, knowledge, reasoning, other_tools, sharing, leftovers]


def questions(tn):
    """Calls whose whole answer must stay the same, from the store and from its pack."""
    refunds, carts = (tn.list(include_archived=True, tags=[tag]) for tag in ("money", "ttl"))
    return [
        ("read", {"ref": refunds.memories[0].uri}),
        ("history", {"ref": carts.memories[0].id}),
        ("read_guide", {"name": "helm"}),
        ("list_sessions", {"project": "shop"}),
        ("reviews", {"project": "shop", "include_settled": True}),
        ("reason_show", {"graph": "leak"}),
        ("workflow_show", {"run_id": "paused"}),
        ("workflow_show", {"run_id": "completed", "version": 1}),
    ]


# Recalls, each with the start of the text that must come first. The order of the rest may improve.
RECALLS = [
    ({"query": "how long do carts last?", "mode": "lexical"}, "Carts last a fortnight"),
    ({"query": "carts", "as_of": "2026-01-02T00:00:00Z"}, "Carts last two hours"),
    ({"query": "chargeback", "include_archived": True, "mode": "lexical"}, "Refunds over 500"),
    ({"query": "返金", "include_archived": True, "mode": "lexical"}, "Refunds over 500"),
    ({"query": "automobile", "mode": "hybrid", "threshold": 0}, "The delivery car"),
    ({"query": "gift card", "project": "shop"}, "Gift cards never"),
]
