import pytest

import threadnote
from tests.support.git import write
from threadnote.operations.features.review import records
from threadnote.operations.features.review.closeout import propose
from threadnote.pure.review.review import Origin, Proposal

ALL = {"decisions": ["Round per line"], "preferences": ["Small commits"], "handoff": ["Ship it"]}


async def close(tn, task="Fix VAT", **given):
    given = {"outcome": "Merged", "project": "shop", "topic": "vat", "commit": "9f2c", **given}
    return (await tn.closeout(task, **given)).unwrap()


async def one(tn, decision, **given):
    return (await close(tn, decisions=[decision], **given)).candidates[0]


async def texts(tn):
    listed = (await tn.list(include_archived=True)).unwrap().memories
    return sorted([(await tn.read(each.id)).unwrap().text for each in listed])


async def test_nothing_is_stored_until_it_is_approved(tn):
    made = await close(tn, **ALL, invariants=["Totals are cents"], evidence=["pytest: 12 passed"])
    durable, preference, handoff = made.candidates
    assert [each.kind for each in made.candidates] == ["durable", "preference", "handoff"]
    await tn.defer_candidate(preference.candidate_id, revision=1)
    await tn.reject_candidate(handoff.candidate_id, revision=2)
    assert await texts(tn) == []
    done = (await tn.approve_candidate(durable.candidate_id, revision=3, by_user=True)).unwrap()
    note = (await tn.read(done.uri)).unwrap()
    assert await texts(tn) == [
        "## Decisions\n- Round per line\n\n## Invariants\n- Totals are cents"
    ]
    assert (note.authority, note.trust, note.topic) == ("user_approved", "approved", "vat")
    assert note.extra["evidence"] == ["pytest: 12 passed"]
    log = (await tn.review_audit()).unwrap().entries
    assert [(each.action, each.revision, each.uri) for each in log] == [
        ("approve", 4, note.uri),
        ("reject", 3, None),
        ("defer", 2, None),
        ("review", 1, None),
    ]
    waiting = (await tn.reviews(project="shop")).unwrap().reviews
    assert [each.state for each in waiting[0].candidates] == ["applied", "deferred", "rejected"]
    await tn.approve_candidate(preference.candidate_id)
    assert (await tn.reviews()).unwrap().total == 0
    assert (await tn.reviews(include_settled=True)).unwrap().total == 1


async def test_an_old_revision_and_a_settled_candidate_are_refused(tn):
    first, second, _ = (each.candidate_id for each in (await close(tn, **ALL)).candidates)
    await tn.reject_candidate(first, revision=1)
    assert (await tn.approve_candidate(second, revision=1)).failure().code == "review_changed"
    assert (await tn.approve_candidate(first, revision=2)).failure().code == "candidate_settled"
    assert (await tn.approve_candidate(first[:-1] + "9")).failure().code == "review_not_found"
    assert await texts(tn) == []


async def test_retries_change_nothing(tn):
    made = await close(tn, **ALL)
    assert await close(tn, **ALL) == made
    candidate = made.candidates[0].candidate_id
    done, again = [(await tn.approve_candidate(candidate, revision=1)).unwrap() for _ in range(2)]
    assert (again.uri, again.revision, again.status) == (done.uri, 2, "duplicate")
    assert (await close(tn, **ALL)).candidates[0].recommendation == "no_action"


async def test_a_replacement_keeps_history_and_takes_an_edit(tn, secret, on_disk):
    old = (await tn.remember("VAT is on the total", project="shop", topic="vat")).unwrap()
    candidate = await one(tn, "Round per line")
    assert (candidate.recommendation, candidate.target.uri) == ("replace", old.uri)
    done = (await tn.approve_candidate(candidate.candidate_id, text=f"Round up {secret}")).unwrap()
    history = (await tn.history(old.id)).unwrap().revisions
    assert [each.text[:8] for each in history] == ["VAT is o", "Round up"]
    assert done.redacted
    assert b"a1b2c3" not in on_disk()
    assert (await tn.review_audit()).unwrap().entries[0].edited


@pytest.mark.parametrize("how", ["create", "replace"])
async def test_a_contradiction_needs_a_choice(tn, how):
    await tn.remember("Use pnpm for installs", project="shop", topic="vat")
    other = (await tn.remember("Unrelated", project="shop")).unwrap()
    candidate = (await one(tn, "Do not use pnpm for installs")).candidate_id
    assert "operation" in str((await tn.approve_candidate(candidate)).failure())
    assert "reviewed" in str((await tn.approve_candidate(candidate, replace=other.id)).failure())
    await tn.approve_candidate(candidate, operation=how)
    assert "## Decisions\n- Do not use pnpm for installs" in await texts(tn)
    assert ("Use pnpm for installs" in await texts(tn)) == (how == "create")


async def test_a_like_note_on_another_topic_is_pointed_out_and_can_be_replaced(tn):
    await tn.remember("Round VAT on each line", project="blog")
    assert (await one(tn, "Round VAT on each line")).comparison == "new"
    like = (await tn.remember("Round VAT on each line.", project="shop", topic="tax")).unwrap()
    candidate = await one(tn, "Round VAT on each line")
    assert (candidate.comparison, candidate.target.id) == ("possible_duplicate", like.id)
    done = (await tn.approve_candidate(candidate.candidate_id, replace=like.uri)).unwrap()
    assert (done.uri, done.revision) == (like.uri, 3)


async def test_approving_a_duplicate_keeps_what_else_the_note_says(tn):
    await tn.remember("- Round per line\n- Use cents", project="shop", topic="vat")
    candidate = await one(tn, "Round per line")
    assert (await tn.reviews()).unwrap().total == 0
    assert (await tn.approve_candidate(candidate.candidate_id)).unwrap().status == "duplicate"
    assert await texts(tn) == ["- Round per line\n- Use cents"]


@pytest.mark.parametrize("change", ["edited", "archived", "created"])
async def test_a_target_that_changed_is_a_conflict_until_it_is_seen_again(tn, change):
    if change != "created":
        old = (await tn.remember("VAT is on the total", project="shop", topic="vat")).unwrap()
    candidate = (await one(tn, "Round per line")).candidate_id
    if change == "archived":
        await tn.archive(old.id)
    else:
        await tn.remember("A teammate's text", project="shop", topic="vat")
    before = await texts(tn)
    for revision in (1, 2):
        assert (await tn.approve_candidate(candidate, revision=revision)).failure().code == (
            "target_changed"
        )
    assert await texts(tn) == before
    assert (await tn.review(candidate)).unwrap().candidates[0].state == "conflict"
    assert (await tn.review_audit()).unwrap().entries[0].action == "conflict"
    fresh = (await tn.refresh_review(candidate)).unwrap()
    assert (await tn.approve_candidate(candidate, revision=fresh.revision)).unwrap().uri


async def test_forgetting_a_note_erases_the_review_that_led_to_it(tn, on_disk):
    made = await close(tn, "Zebra care", topic=None, outcome="zebra fed", decisions=["zebra eats"])
    candidate = made.candidates[0].candidate_id
    await tn.forget((await tn.approve_candidate(candidate)).unwrap().id)
    assert b"zebra" not in on_disk()
    assert (await tn.approve_candidate(candidate)).failure().code == "candidate_erased"


async def test_citations_are_fingerprinted_at_the_review(tn, shop):
    candidate = await one(
        tn, "VAT is a fifth", cites=["tax.py::vat"], references=["https://x.test/1"], cwd=shop
    )
    write(shop, {"tax.py": "def vat(x):\n    return x * 0.25\n"})
    done = (await tn.approve_candidate(candidate.candidate_id)).unwrap()
    assert (await tn.read(done.id)).unwrap().references == ("https://x.test/1",)
    assert (await tn.recall("VAT", cwd=shop)).unwrap().results[0].evidence_state == "stale"
    refused = await tn.closeout("x", outcome="y", decisions=["z"], cites=["gone.py"], cwd=shop)
    assert "cites" in str(refused.failure())


async def test_a_handoff_has_the_state_of_its_own_repository_only(tn, shop):
    ours = (await close(tn, handoff=["Ship"], topic=None, cwd=shop)).candidates[0]
    other = (await close(tn, handoff=["Ship"], topic=None, cwd=shop, project="blog")).candidates[0]
    assert (ours.topic, "branch: main" in ours.text) == ("main", True)
    assert (other.topic, "branch" in other.text) == ("fix-vat", False)


async def test_secrets_reach_no_review(tn, secret, on_disk):
    made = await close(tn, f"Rotate {secret}", topic=None, decisions=[secret], evidence=[secret])
    assert made.redacted
    assert b"a1b2c3" not in on_disk()


@pytest.mark.parametrize(
    ("policy", "kinds"),
    [("suggest", ["durable", "preference", "handoff"]), ("handoff-only", ["handoff"]), ("off", [])],
)
async def test_policies(home, monkeypatch, policy, kinds):
    monkeypatch.setenv("THREADNOTE_CANDIDATE_POLICY", policy)
    async with threadnote.open(home) as tn:
        made = await close(tn, **ALL)
        assert [each.kind for each in made.candidates] == kinds
        assert (policy in (made.message or "")) == (policy != "suggest")
        assert (await tn.reviews()).unwrap().total == bool(kinds)


async def test_a_misspelled_policy_is_not_taken_for_the_default(home, monkeypatch):
    monkeypatch.setenv("THREADNOTE_CANDIDATE_POLICY", "of")
    async with threadnote.open(home) as tn:
        refused = await tn.closeout("x", outcome="y", project="shop", commit="1", **ALL)
    assert "THREADNOTE_CANDIDATE_POLICY" in str(refused.failure())


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"commit": None, "evidence": [" "]}, "evidence"),
        ({"project": None}, "project"),
        ({"outcome": " "}, "outcome"),
        ({"decisions": ["a"] * 33}, "decisions"),
        ({"decisions": ["a" * 2001]}, "decisions[0]"),
        ({"decisions": ["é" * 2000] * 17}, "64 KiB"),
    ],
)
async def test_refusals(tn, given, named):
    refused = await tn.closeout("x", **{"outcome": "y", "project": "shop", "commit": "1", **given})
    assert named in str(refused.failure())


async def test_settled_reviews_make_room_before_waiting_ones(tn, clock, monkeypatch):
    monkeypatch.setattr(records, "MOST_REVIEWS", 2)
    monkeypatch.setattr(records, "MOST_AUDIT_ENTRIES", 3)
    await one(tn, "Waiting", task="a")
    clock.advance(1)
    await tn.reject_candidate((await one(tn, "Settled", task="b")).candidate_id)
    clock.advance(1)
    await one(tn, "Newest", task="c")
    kept = (await tn.reviews(include_settled=True)).unwrap().reviews
    assert [each.task for each in kept] == ["c", "a"]
    assert (await tn.review_audit()).unwrap().total == 3


async def test_another_subject_can_propose(tn):
    proposal = Proposal(text="The cache is the cause", tags=("why",), references=("graph:1",))
    made = (await propose(tn.env, [proposal], Origin(task="Why slow?"), project="shop")).unwrap()
    done = (await tn.approve_candidate(made.candidates[0].candidate_id)).unwrap()
    note = (await tn.read(done.id)).unwrap()
    assert (note.project, note.tags, note.references) == ("shop", ("why",), ("graph:1",))
