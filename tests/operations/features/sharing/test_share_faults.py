"""A fault at every step of publish, unpublish and sync loses nothing and doubles nothing."""

import os
import signal
from collections import Counter
from itertools import count

import pytest
import trio

from tests.support.teams import FOLDER, Fault, memory_file, notes_of, publish, sync, texts_of
from threadnote.operations.features.sharing import publish as publishing
from threadnote.operations.features.sharing import sync as syncing
from threadnote.pure.outcome import Success

# A step that was done but not acknowledged differs from one not done only if it changes something.
CHANGING = {"write", "fetch", "fast-import", "push"}
WAYS = [("fails", False), ("fails", True), ("cancelled", True), ("killed", True)]


async def every_fault(how, after, trial):
    """Run `trial(fault, name)` once to learn the steps, and then with a fault at each of them."""
    await trial(rehearsal := Fault(), "rehearsal")
    assert set(rehearsal.steps) >= CHANGING
    for step, name in enumerate(rehearsal.steps):
        if name in CHANGING or not after:
            await trial(fault := Fault(step, how, after), f"step-{step}")
            assert fault.steps[step] == name


async def converged(*clients):
    for client in clients:
        team = await sync(client)
        assert not team.conflicts and not team.held
    first, *others = [await texts_of(client) for client in clients]
    assert all(other == first for other in others)
    assert len(set(first)) == len(first)
    return first


@pytest.mark.parametrize(("how", "after"), WAYS)
async def test_publish(ann, bob, cat, remote, how, after):
    await publish(bob, "The first note", "first")
    await sync(ann)
    names = []

    async def trial(fault, name):
        names.append(name)
        note = (await ann.remember(name, project="shop", topic=name)).unwrap()
        outcome = await fault.during(ann, publishing.publish, note.uri)
        [kept] = [each for each in await notes_of(ann) if each.text == name]
        if isinstance(outcome, Success):
            assert "/shared/" in kept.uri
        if "/shared/" in kept.uri:
            assert f"{FOLDER}/{name}.md" in remote.files()
        again = (await ann.share_publish(note.uri)).unwrap()
        assert again.id == note.id
        assert (await ann.read(note.uri)).unwrap().uri == again.uri

    await every_fault(how, after, trial)
    assert await converged(ann, bob, cat) == sorted(["The first note", *names])
    assert remote.commits() == len(remote.files()) == len(names) + 1


@pytest.mark.parametrize(("how", "after"), WAYS)
async def test_sync(ann, bob, cat, remote, how, after):
    mine, theirs = await publish(ann, "mine", "mine"), await publish(bob, "theirs", "theirs")
    await sync(ann)

    async def trial(fault, name):
        (await ann.remember(f"mine {name}", replace=mine.id)).unwrap()
        (await bob.remember(f"theirs {name}", replace=theirs.id)).unwrap()
        await sync(bob)
        await fault.during(ann, syncing.sync)
        assert len(await notes_of(ann)) == 2
        assert not (await sync(ann)).conflicts
        assert await texts_of(ann) == [f"mine {name}", f"theirs {name}"]
        assert remote.read(mine.path).endswith(f"mine {name}")

    await every_fault(how, after, trial)
    assert len(await converged(ann, bob, cat)) == 2


@pytest.mark.parametrize(("how", "after"), [("fails", False), ("killed", True)])
async def test_unpublish(ann, bob, remote, how, after):
    shared = await publish(ann, "Deploys use helm")

    async def trial(fault, name):
        await fault.during(ann, publishing.unpublish, shared.uri)
        assert await texts_of(ann) == ["Deploys use helm"]
        assert "/shared/" not in (await ann.share_unpublish(shared.uri)).unwrap().uri
        assert remote.files() == []
        (await ann.share_publish(shared.id)).unwrap()

    await every_fault(how, after, trial)
    assert await converged(ann, bob) == ["Deploys use helm"]


class LostAnswer(Fault):
    """The push lands, and we never hear of it."""

    def __init__(self):
        super().__init__(after=True)

    async def at(self, name, do, problem):
        self.step = len(self.steps) if name == "push" else None
        return await super().at(name, do, problem)


@pytest.mark.parametrize("theirs", ["Deploys use argo", None])
async def test_a_teammate_builds_on_a_push_whose_answer_was_lost(ann, remote, theirs):
    note = (await ann.remember("Deploys use helm", project="shop", topic="deploys")).unwrap()
    assert (await LostAnswer().during(ann, publishing.publish, note.uri)).failure()
    remote.edit({f"{FOLDER}/deploys.md": theirs and memory_file(theirs)})
    assert not (await sync(ann)).conflicts
    [only] = await notes_of(ann, "active", "archived")
    expected = (theirs, "active") if theirs else ("Deploys use helm", "archived")
    assert (only.id, only.text, only.status) == (note.id, *expected)


async def test_an_edit_made_after_a_lost_answer_is_sent(ann, remote):
    note = (await ann.remember("Deploys use helm", project="shop", topic="deploys")).unwrap()
    await LostAnswer().during(ann, publishing.publish, note.uri)
    await ann.remember("Deploys use argo", replace=note.id)
    assert (await sync(ann)).sent == 1
    assert await texts_of(ann) == ["Deploys use argo"]
    assert remote.read(f"{FOLDER}/deploys.md").endswith("argo")


async def test_a_refused_push_leaves_the_note_personal_even_after_a_sync(ann, remote):
    note = (await ann.remember("Deploys use helm", project="shop", topic="deploys")).unwrap()
    remote.refuse_pushes()
    refusal = (await ann.share_publish(note.uri)).failure()
    assert refusal.code == "push_refused" and "frozen for the release" in refusal.message
    remote.refuse_pushes(False)
    await sync(ann)
    assert ((await ann.read(note.id)).unwrap().uri, remote.files()) == (note.uri, [])
    assert (await ann.share_publish(note.uri)).unwrap().status == "published"


async def test_a_remote_that_is_out_of_reach(ann, remote):
    note = (await ann.remember("Deploys use helm", project="shop", topic="deploys")).unwrap()
    away = remote.path.rename(remote.path.with_name("away"))
    assert (await ann.share_publish(note.uri)).failure().code == "remote_unreachable"
    assert "Could not reach" in (await ann.share_status()).unwrap().teams[0].trouble
    away.rename(remote.path)
    assert (await ann.share_publish(note.uri)).unwrap().status == "published"
    assert (await ann.share_status()).unwrap().teams[0].trouble is None


async def test_homes_that_publish_at_once_all_succeed(ann, bob, cat, remote):
    async with trio.open_nursery() as nursery:
        for number, client in enumerate([ann, bob, cat, ann]):
            nursery.start_soon(publish, client, f"note {number}", f"topic-{number}")
    assert len(await converged(ann, bob, cat)) == remote.commits() == 4


async def test_a_large_intake_cut_short_is_finished_before_the_next(ann, remote, monkeypatch):
    monkeypatch.setattr("threadnote.operations.features.sharing.session._BATCH_FILES", 1)
    paths = [f"{FOLDER}/{name}.md" for name in "abc"]
    remote.edit({path: memory_file("old") for path in paths})
    await sync(ann)
    remote.edit({path: memory_file("new") for path in paths})
    for step in count():
        await Fault(step, "killed", after=True).during(ann, syncing.sync)
        if "new" in await texts_of(ann):
            break
    assert Counter(await texts_of(ann)) == {"new": 1, "old": 2}
    remote.edit({path: memory_file("old") for path in paths})
    await sync(ann)
    assert await texts_of(ann) == ["old"] * 3


@pytest.mark.parametrize("hook", ["pre-receive", "post-receive"])
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_real_process_ended_in_the_middle_of_its_push(cli, remote, tmp_path, hook, ending):
    cli.json("share", "init", remote.url)
    note = cli.json("remember", "Deploys use helm", "--project", "shop", "--topic", "deploys")
    reached, release = tmp_path / "reached", tmp_path / "release"
    os.mkfifo(reached), os.mkfifo(release)
    script = remote.path / "hooks" / hook
    script.parent.mkdir(exist_ok=True)
    script.write_text(f'#!/bin/sh\nrm "$0"\nexec 3<>"{release}"\necho >"{reached}"\nread _ <&3\n')
    script.chmod(0o755)
    with (
        os.fdopen(os.open(release, os.O_RDWR), "wb", buffering=0) as gate,
        cli.spawn("share", "publish", note["uri"]) as run,
    ):
        reached.read_bytes()
        run.send_signal(ending)
        run.wait()
        gate.write(b"\n")
    assert cli.json("list")["total"] == 1
    assert cli.json("share", "publish", note["uri"])["id"] == note["id"]
    cli.json("share", "sync")
    [only] = cli.json("list", "--all")["memories"]
    assert "/shared/" in only["uri"] and remote.commits() == 1
