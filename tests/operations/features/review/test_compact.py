from datetime import timedelta


async def add(tn, text, **options):
    return (await tn.remember(text, **{"project": "shop", **options})).unwrap().id


async def plan(tn, **options):
    made = (await tn.compact(project="shop", **options)).unwrap()
    return {each.note.id: (each.cause, each.kept) for each in made.archived}


async def test_it_is_a_dry_run_until_applied_and_can_be_undone(tn):
    copy = await add(tn, "Use  helm")
    kept = await add(tn, "Use helm", topic="deploys")
    for options in ({}, {"apply": True, "dry_run": True}, {"apply": True}):
        assert (await tn.read(copy)).unwrap().status == "active"
        assert await plan(tn, **options) == {copy: ("duplicate", kept)}
    assert (await tn.read(copy)).unwrap().status == "archived"
    assert await plan(tn) == {}
    assert (await tn.restore(copy)).unwrap().status == "active"


async def test_copies_that_add_something_stay(tn):
    await add(tn, "Use helm", topic="a", tags=["ops"])
    await add(tn, "Use helm", topic="b", tags=["k8s"])
    await add(tn, "Use helm", topic="c", kind="preference")
    await add(tn, "Use helm", external_id="row-1")
    await add(tn, "Use helm", project="blog")
    assert await plan(tn) == {}


async def test_old_handoffs_and_trials_go_but_not_the_last_or_the_pinned(tn, clock):
    old = await add(tn, "task: old\nbranch: dead", kind="handoff", topic="dead")
    pinned = await add(tn, "task: mine\nbranch: kept", kind="handoff", topic="kept")
    trial = await add(tn, "Trying it", kind="smoke")
    await tn.feedback(pinned, "pin")
    clock.advance(timedelta(days=20))
    earlier = await add(tn, "task: 1\nbranch: main", kind="handoff")
    await add(tn, "task: 2\nbranch: carts", kind="handoff")
    clock.advance(timedelta(days=20))
    latest = await add(tn, "task: 3\nbranch: main", kind="handoff", topic="main")
    clock.advance(60)
    await add(tn, "branch: main", kind="handoff", topic="auto-precompact")
    assert await plan(tn) == {
        old: ("old_handoff", None),
        trial: ("old_trial", None),
        earlier: ("older_handoff", latest),
    }
    assert list(await plan(tn, kind="smoke")) == [trial]
    assert list(await plan(tn, topic="dead")) == [old]
    clock.advance(timedelta(days=400))
    assert latest not in await plan(tn)


async def test_contradictions_are_listed_and_left(tn):
    await add(tn, "Use pnpm for installs")
    await add(tn, "Do not use pnpm for installs")
    made = (await tn.compact(project="shop", apply=True)).unwrap()
    assert ([each.relation for each in made.to_review], made.archived) == (["contradiction"], ())


async def test_it_needs_a_project(tn):
    assert "project" in str((await tn.compact(apply=True)).failure())
