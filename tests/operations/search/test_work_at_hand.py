import pytest

from tests.support.git import make_repository, write
from tests.support.mcp import embedded_agent

TRACES = [
    "Traceback (most recent call last):\n"
    + "".join(f'  File "/site-packages/m{n}.py", line 1, in f{n}\n    g{n}(r)\n' for n in range(90))
    + "  File \"/srv/shop/tax.py\", line 3, in rate\n    return RATES[country]\nKeyError: 'XK'",
    "KeyError: 'XK'\n    at rate (/shop/tax.py:3:9)\n    at g1 (node_modules/web/request.js:1:1)",
]


def test_shared_files_lift_a_note_and_filter_nothing(sync):
    ids = [sync.remember(f"Retries back off in {n}", files=[f"{n}.py", "all.py"]).id for n in "abc"]
    for name, note_id in zip("abc", ids, strict=True):
        found = sync.recall("retries back off", files=[f"./{name}.py", "all.py"]).results
        assert found[0].id == note_id and len(found) == 3
    assert sync.recall("tulip bulbs", files=["a.py"]).results == ()


def test_anchors_count_as_files(sync, tmp_path):
    shop = make_repository(tmp_path / "shop", {"a.py": "RATE_A = 1\n", "b.py": "RATE_B = 2\n"})
    ids = {n: sync.remember(f"Tax uses `RATE_{n.upper()}`", cwd=shop).id for n in "ab"}
    for name, note_id in ids.items():
        assert (
            sync.recall("tax", files=[str(shop / f"{name}.py")], cwd=shop).results[0].id == note_id
        )


@pytest.mark.parametrize("trace", TRACES, ids=["Python", "Node"])
def test_a_pasted_trace_finds_the_note_on_its_error(sync, trace):
    sync.remember(
        "The web request library logs a traceback with the most recent call, file and line"
    )
    right = sync.remember("KeyError for XK: Kosovo has no rate")
    assert sync.recall(trace).results[0].id == right.id


def test_a_long_note_is_ranked_by_its_best_section(sync):
    filler = "Other words fill this page with detail about nothing much. " * 15
    right = sync.remember(
        f"# Care\n{filler}\n## Backups\nCopy the store to make backups.\n{filler}"
    )
    sync.remember(
        f"# Runs\n{filler}What happens next? The store is read.\n{filler}Backups. Backups."
    )
    assert sync.recall("what happens to backups of the store?").results[0].id == right.id


def test_a_description_is_searched(sync):
    note = sync.remember("Send a request key.", description="Retries must be idempotent")
    assert sync.recall("idempotent").results[0].id == note.id


@pytest.mark.parametrize("sent", [{}, {"callerCwd": "."}, {"callerCwd": "src"}])
async def test_an_agents_edits_are_found_from_the_connections_folder(tn, tmp_path, sent):
    shop = make_repository(tmp_path / "shop", {"a.py": "", "b.py": ""})
    ids = {}
    for name in "ab":
        note = await tn.remember(f"Retries back off in {name}", files=[f"{name}.py"], cwd=shop)
        ids[name] = note.unwrap().id
    async with embedded_agent(tn, cwd=shop) as agent:
        for edited, other in ("ab", "ba"):
            write(shop, {f"{edited}.py": "x = 1\n", f"{other}.py": ""})
            found = await agent.call("recall_context", query="retries back off", **sent)
            assert (found["project"], found["results"][0]["id"]) == ("shop", ids[edited])
