"""Fill a new home with a month of invented work on a small shop, to look at in the manager.

python demo_home.py HOME
cd HOME/shop && threadnote --home .. manage
"""

import subprocess
import sys
from datetime import UTC, datetime, timedelta
from importlib.util import find_spec
from pathlib import Path

import threadnote
from threadnote.testing import FakeReader, FakeTime
from threadnote.workflow import Graph, Patch, propose

CODE = {
    "pytest.ini": "[pytest]\npythonpath = .\n",
    ".gitignore": "__pycache__\n",
    "cart.py": """\
from decimal import ROUND_HALF_UP, Decimal


def total(lines, vat):
    net = sum(price * count for price, count in lines)
    return (net * (1 + vat)).quantize(Decimal("0.01"), ROUND_HALF_UP)


def shipping(net):
    return 0 if net >= 50 else 5
""",
    "payments.py": """\
def retry_delays():
    attempts = 3
    return [2**n for n in range(attempts)]


def idempotency_key(order):
    return f"order-{order}"
""",
    "fulfilment.py": """\
def place_order(order, stock, bank):
    stock.reserve(order.lines)
    bank.charge(order.total)
""",
    "receipts.py": """\
def receipt_lines(order):
    return sorted(order.lines)
""",
    "tests/test_shop.py": """\
from decimal import Decimal

from cart import shipping, total
from payments import idempotency_key


def test_total_rounds_once():
    assert total([(Decimal("0.35"), 3)], Decimal("0.1")) == Decimal("1.16")


def test_shipping_is_free_from_50():
    assert shipping(50) == 0


def test_small_orders_pay_shipping():
    assert shipping(10) == 5


def test_a_key_names_its_order():
    assert idempotency_key(7) == "order-7"
""",
}

DEPLOYS = """\
# Deploying the shop

Deploys go through `helm upgrade`, never `kubectl apply`, so that one command rolls them back.

1. Run the migrations first. They must work with the old code.
2. Deploy to staging, and wait for the smoke tests.
3. Promote the same image to production.

| environment | replicas | approval |
|---|--:|---|
| staging | 1 | none |
| production | 4 | one reviewer |
"""

# By topic: the text, its tags and what it cites.
NOTES = {
    "deploys": (DEPLOYS, ["ops"], []),
    "rounding": (
        "Totals are rounded half up, once, after VAT is added.",
        ["billing"],
        ["cart.py::total", "test:tests/test_shop.py::test_total_rounds_once"],
    ),
    "retries": (
        "A failed payment is retried three times, with doubling delays.",
        ["payments"],
        ["payments.py::retry_delays"],
    ),
    "shipping": (
        "Shipping is free for orders of 50 euros or more.",
        ["billing"],
        ["test:tests/test_shop.py::test_shipping_is_free_from_50"],
    ),
    "idempotency": (
        "Every payment carries an idempotency key, so a retry never charges twice.",
        ["payments"],
        ["payments.py::idempotency_key"],
    ),
    "webhooks": ("Payment webhooks can arrive twice, and out of order.", ["payments"], []),
    "rollback": ("To undo a deploy, run `helm rollback shop`. It takes a minute.", ["ops"], []),
    "migrations": ("Add a column as nullable, backfill it, then make it required.", ["db"], []),
    "installs": ("Use pnpm for installs in the storefront.", ["frontend"], []),
    "cache": ("Product pages are cached for five minutes, but stock is not.", ["frontend"], []),
}

# By topic: the text, and the file and code that prove it.
PROVED = {
    "orders": (
        "An order reserves its stock before the card is charged.",
        "fulfilment.py",
        "stock.reserve(order.lines)\nbank.charge(order.total)",
    ),
    "receipts": (
        "A receipt lists its lines in a fixed order.",
        "receipts.py",
        "return sorted(order.lines)",
    ),
}

# What a reader would answer. The demo calls no model.
VERDICT = {
    "verdict": "false",
    "line": "bank.charge(order.total)",
    "reason": "`place_order` now charges first, and then reserves.",
    "correction": "An order reserves its stock after the card is charged.",
}


async def build(ctx):
    return propose(ctx, Patch("set", "data.image", "shop:2.14.0"))


async def smoke_test(ctx):
    passed = ctx.data["tries"] > 0
    return propose(ctx, Patch("inc", "data.tries", 1), Patch("set", "data.passed", passed))


async def warm_cache(ctx):
    return propose(ctx, Patch("set", "data.cache", "warm"))


async def promote(ctx):
    answer = await ctx.ask(f"Staging is green. Promote {ctx.data['image']} to production?")
    return propose(ctx, Patch("set", "data.promoted", answer == "yes"))


release = (
    Graph("release")
    .node("build", build)
    .node("smoke_test", smoke_test)
    .node("warm_cache", warm_cache)
    .node("promote", promote)
    .edge("build", "smoke_test")
    .edge("smoke_test", "promote", when=lambda ctx: ctx.data["passed"])
    .edge("smoke_test", "warm_cache")
    .edge("warm_cache", "smoke_test")
)


def make_shop(shop):
    for name, text in CODE.items():
        (shop / name).parent.mkdir(parents=True, exist_ok=True)
        (shop / name).write_text(text)
    git = ["git", "-c", "user.name=Demo", "-c", "user.email=demo@example.com"]
    commit = ["commit", "--no-gpg-sign", "--no-verify", "-m", "Open the shop"]
    for words in (["init", "--initial-branch=main"], ["add", "--all"], commit):
        subprocess.run([*git, *words], cwd=shop, check=True, capture_output=True)


def learn(tn, clock, shop):
    """A note every few days, some of which prove useful, so that health has a trend."""
    ids = {}
    tn.remember("Deploys go through `kubectl apply`.", topic="deploys", cwd=shop)
    for topic, (text, tags, cites) in NOTES.items():
        clock.advance(timedelta(days=2, hours=7))
        ids[topic] = tn.remember(text, topic=topic, tags=tags, cites=cites, cwd=shop).id
        tn.study([*ids.values()][-2:-1] or [ids[topic]])
        tn.analytics(project="shop")
        tn.analytics()
    for topic, (text, path, code) in PROVED.items():
        quotes = [{"path": path, "text": code}]
        ids[topic] = tn.remember(text, topic=topic, quotes=quotes, cwd=shop).id
    tn.relate(ids["idempotency"], ids["retries"], type="supports")
    tn.relate(ids["webhooks"], ids["idempotency"])
    tn.relate(ids["rollback"], ids["deploys"], type="supports")
    tn.relate(ids["migrations"], ids["deploys"])
    outage = "Checkout was down for nine minutes: a migration locked the orders table."
    incident = tn.remember(outage, kind="incident", tags=["db"], cwd=shop)
    tn.relate(incident.id, ids["migrations"], type="supports")
    tn.remember("Prefer small commits with a reason in the body.", kind="preference")
    tn.remember("The status page is rebuilt on every push to main.", project="website")
    clock.advance(timedelta(days=4))
    tn.remember("Do not use pnpm for installs in the storefront.", cwd=shop)
    return ids


def practise(tn, shop):
    guides = {
        "migrations": ("data", "Change the schema in steps that the running code survives.", 4),
        "payments": ("backend", "Assume that every call and every webhook is repeated.", 3),
        "helm": ("ops", "Release one image, to staging first.", 2),
    }
    for name, (category, description, successes) in guides.items():
        tn.create_guide(name, category=category, description=description)
        for outcome in ["success"] * successes + ["failure"]:
            tn.practise_guide(name, outcome=outcome)
    tn.practise_guide("migrations", learnings=["Create indexes concurrently."])
    tn.update_guide("migrations", add_pitfalls=["A default on a new column rewrites the table."])
    here = {"agent": "demo", "cwd": shop}
    tn.start_session("debugging", technologies=["payments"], approach="Read the logs.", **here)
    tn.record_attempt("Lock the order row.", critique="The webhook deadlocked with it.", **here)
    tn.record_attempt("Send an idempotency key.", outcome="promising", **here)
    lessons = ["Double charges came from our own retries."]
    tn.end_session("success", approach="One idempotency key an order.", lessons=lessons, **here)


def reason(tn, shop):
    tn.reason_new("double-charges", title="Why were some orders charged twice?", cwd=shop)
    for name, kind, content, grounds in [
        ("P1", "premise", "Each double charge followed a timeout.", []),
        ("P2", "premise", "We retry a payment that times out.", []),
        (
            "H1",
            "hypothesis",
            "The first call succeeded, and the retry charged again.",
            ["P1", "P2"],
        ),
        ("V1", "verification", "The provider's log has two charges, seconds apart.", ["H1"]),
        ("C1", "conclusion", "Retries need an idempotency key.", ["V1"]),
    ]:
        atom = {"id": name, "type": kind, "dependencies": grounds, "verified": name[0] in "VC"}
        tn.reason_add(content, graph="double-charges", confidence=0.9, cwd=shop, **atom)
    tn.reason_view("double-charges", browser=False)


def change_the_code(shop):
    """Nobody tells the notes."""
    reserve, charge = "    stock.reserve(order.lines)\n", "    bank.charge(order.total)\n"
    for name, old, new in [
        ("payments.py", "attempts = 3", "attempts = 5"),
        ("cart.py", "net >= 50", "net >= 75"),
        ("fulfilment.py", reserve + charge, charge + reserve),
        ("receipts.py", "sorted(order.lines)", "sorted(order.lines, key=str)"),
    ]:
        (shop / name).write_text((shop / name).read_text().replace(old, new))


def leave_work_waiting(tn, shop):
    graph = f"{Path(__file__).resolve()}:release"
    tn.workflow_run(graph, data={"tries": 0}, run_id="release-2.14")
    tn.closeout(
        task="Add partial refunds",
        outcome="Refunds work for single lines.",
        decisions=["A refund is a new ledger entry. Past entries are never edited."],
        evidence=["The refund tests pass."],
        cwd=shop,
    )
    tn.handoff(
        task="Add partial refunds",
        next_step="Refund shipping when the last line of an order is returned.",
        blockers="The sandbox rejects refunds under one euro.",
        cwd=shop,
    )


def fill(home, *, run_tests=True):
    """Gives the shop's folder, which is in the home, and its notes' ids by topic."""
    shop = home / "shop"
    make_shop(shop)
    clock = FakeTime(datetime.now(UTC) - timedelta(days=28), autojump=False)
    with threadnote.open_sync(home, time=clock) as tn:
        ids = learn(tn, clock, shop)
        practise(tn, shop)
    change_the_code(shop)
    reader = FakeReader(VERDICT)
    reader.name = "the demo's reader"
    with threadnote.open_sync(home, reader=reader) as tn:
        tn.verify(ids["orders"], cwd=shop)
        reason(tn, shop)
        leave_work_waiting(tn, shop)
        if run_tests:
            tn.check(run=True, python=Path(sys.executable), cwd=shop)
    return shop, ids


if __name__ == "__main__":
    if len(sys.argv) != 2 or Path(sys.argv[1], "shop").exists():
        sys.exit("Name a home that has no demo yet: python demo_home.py HOME")
    home = Path(sys.argv[1]).resolve()
    shop, _ = fill(home, run_tests=find_spec("pytest") is not None)
    program = Path(sys.executable).with_name("threadnote")
    print(f"To look at it: cd {shop} && {program} --home .. manage")
