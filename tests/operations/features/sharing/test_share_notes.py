"""Publishing, syncing and conflicts, between real homes and a real remote."""

import shutil

import pytest
import trio

import threadnote
from tests.support.git import git
from tests.support.mcp import embedded_agent, spawned_agent
from tests.support.teams import (
    FOLDER,
    Remote,
    homes,
    memory_file,
    notes_of,
    publish,
    sync,
    texts_of,
)
from threadnote.operations.features.sharing.background import fetch_in_background
from threadnote.operations.features.sharing.checks import check_teams
from threadnote.operations.features.sharing.session import in_session
from threadnote.pure.outcome import Success
from threadnote.testing import FakeCommand, FakeTime

PATH = f"{FOLDER}/deploys.md"
TOKEN = "ghp_" + "a1B2c3D4e5" * 4


async def test_a_published_note_is_one_note_in_threadnotes_format(ann, bob, remote):
    private = {"session": "s1", "references": ["secret-plan"], "external_id": "/home/ann/a.md"}
    note = (await ann.remember("Use helm", project="shop", topic="deploys", **private)).unwrap()
    published = (await ann.share_publish(note.uri)).unwrap()
    assert published.uri == f"threadnote://user/tester/memories/shared/default/{PATH}"
    marker, *headers, blank, body = remote.read(PATH).split("\n")
    assert (marker, blank, body) == ("MEMORY", "", "Use helm")
    assert [each.split(":")[0] for each in headers] == [
        "kind",
        "status",
        "project",
        "topic",
        "timestamp",
    ]
    [mine] = await notes_of(ann)
    assert (mine.id, mine.uri, mine.session) == (note.id, published.uri, "s1")
    assert (await sync(bob)).added == 1
    assert (await bob.recall("helm", project="shop")).unwrap().results[0].uri == published.uri


async def test_a_preview_changes_nothing(ann, remote):
    note = (await ann.remember("Use helm")).unwrap()
    preview = (await ann.share_publish(note.id, preview=True)).unwrap()
    assert preview.file.endswith("\n\nUse helm\n") and remote.files() == []
    assert (await ann.read(note.id)).unwrap().version == 1


async def test_a_home_path_blocks_unless_redacted(ann, remote):
    text = "See\n/Users/ann/src/a.py"
    note = (await ann.remember(text, topic="in /home/ann/x", tags=[r"C:\Users\ann"])).unwrap()
    assert (await ann.share_publish(note.id)).failure().code == "home_path_found"
    path = (await ann.share_publish(note.id, redact=True)).unwrap().path
    assert "ann" not in git(remote.path, "log", "--patch")
    assert remote.read(path).endswith("See\n<local-path>")


async def test_a_secret_in_the_message_blocks(ann, remote):
    note = (await ann.remember("Use helm")).unwrap()
    assert (await ann.share_publish(note.id, message=TOKEN)).failure().code == "secret_found"
    assert remote.files() == []


@pytest.mark.parametrize("how", [{"kind": "preference"}, {"status": "archived"}])
async def test_only_active_durable_notes_are_shared(ann, how):
    note = (await ann.remember("Use helm", **how)).unwrap()
    assert (await ann.share_publish(note.id)).failure().code == "not_shareable"


async def test_publishing_never_overwrites_or_doubles(ann, bob, remote):
    await publish(ann, "Use helm")
    rival = (await bob.remember("Use argo", project="shop", topic="deploys")).unwrap()
    assert (await bob.share_publish(rival.id)).failure().code == "path_taken"
    await ann.remember("Use argo", replace=(await notes_of(ann))[0].id)
    await sync(ann)
    assert (await bob.share_publish(rival.id)).unwrap().status == "already_shared"
    assert await texts_of(bob) == ["Use argo"] and remote.commits() == 2


async def test_topics_that_slug_alike_get_their_own_files(ann, bob):
    first, second = await publish(ann, "RAII", "C++ tips"), await publish(bob, "LINQ", "C# tips")
    assert first.path != second.path


async def test_a_queued_note_goes_with_the_next_sync(ann, remote):
    note = (await ann.remember("Use helm", project="shop", topic="deploys")).unwrap()
    queued = (await ann.share_publish(note.id, push=False)).unwrap()
    assert (await ann.share_status()).unwrap().teams[0].unsent == (queued.uri,)
    assert [each.state for each in await check_teams(ann.env)] == ["warning"]
    assert (await sync(ann, push=False)).sent == 0
    assert (await sync(ann)).sent == 1 and remote.files() == [PATH]
    assert [each.state for each in await check_teams(ann.env)] == ["ok"]


async def test_hand_edits_come_in_and_their_headers_survive_ours(ann, remote):
    headers = {"memory_id": "tn_theirs", "owner": "ops", "references": "wiki", "trust": "approved"}
    remote.edit({PATH: memory_file("Use helm", **headers).replace("\n", "\r\n"), "README.md": "Hi"})
    remote.edit({f"{FOLDER}/plain.md": "# Tax\n\nRound last.", f"{FOLDER}/.abstract.md": "Summary"})
    assert (await sync(ann)).added == 2
    note = next(each for each in await notes_of(ann) if each.uri.endswith(PATH))
    assert (note.project, note.extra) == ("shop", {"owner": "ops"})
    await ann.remember("Use argo", replace=note.id)
    await sync(ann)
    lines = remote.read(PATH).split("\n")
    assert {f"{k}: {v}" for k, v in headers.items()} <= set(lines) and lines[-1] == "Use argo"


async def test_a_project_is_one_whatever_its_letter_case_or_its_files_encoding(ann, remote):
    await ann.remember("Mine", project="Shop")
    remote.edit({PATH: memory_file("Use helm", project="shop", memory_id="x").encode("utf-16")})
    await sync(ann)
    [hit] = (await ann.recall("helm", project="Shop")).unwrap().results
    await ann.remember("Use argo", replace=hit.id)
    assert [(await sync(ann)).sent for _ in range(2)] == [1, 0]
    assert {"project: shop", "memory_id: x"} <= set(remote.read(PATH).split("\n"))
    assert {note.project for note in await notes_of(ann)} == {"Shop"}


async def test_a_file_cannot_claim_a_personal_note_or_raise_itself(ann, remote):
    mine = (await ann.remember("Mine", project="shop", topic="deploys", external_id="e")).unwrap()
    before = (await ann.read(mine.id)).unwrap()
    claims = dict.fromkeys(["uri", "fixed_uri", "aliases", "replace", "supersedes"], mine.uri)
    claims |= {"memory_id": mine.id, "id": mine.id, "external_id": "e", "topic": "deploys"}
    claims |= {"authority": "canonical_repo", "trust": "approved", "kind": "preference"}
    remote.edit({PATH: memory_file("Theirs", timestamp="2999-01-01T00:00:00Z", **claims)})
    await sync(ann)
    assert (await ann.read(mine.id)).unwrap() == (await ann.read(mine.uri)).unwrap() == before
    [theirs] = [each for each in await notes_of(ann) if each.text == "Theirs"]
    assert (theirs.authority, theirs.trust, theirs.kind) == (
        "reviewed_shared",
        "inferred",
        "durable",
    )
    assert (theirs.aliases, theirs.external_id) == ((), None) and theirs.updated_at.year < 2999


async def test_what_comes_in_is_scrubbed_and_bounded(ann, remote, tmp_path):
    (tmp_path / "private.md").write_text("private words")
    files = {"token": f"Log in with {TOKEN}", "binary": b"\0\1\xff", "huge": "word " * 900_000}
    files |= {"empty": "", "merge": "<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n", "a:b": "text"}
    remote.edit(
        {f"{FOLDER}/{name}.md": text for name, text in files.items()},
        lambda clone: (clone / FOLDER / "link.md").symlink_to(tmp_path / "private.md"),
    )
    team = await sync(ann)
    assert await texts_of(ann) == ["Log in with [REDACTED:github-token]"]
    assert (len(team.skipped), len(team.redacted)) == (6, 1)
    remote.edit({f"{FOLDER}/empty.md": "Mended"})
    assert (await sync(ann)).added == 1
    assert len((await ann.share_status()).unwrap().teams[0].skipped) == 5


async def test_a_deletion_archives_and_frees_the_path(ann, bob):
    shared = await publish(ann, "Use helm")
    await sync(bob)
    assert "/shared/" not in (await ann.share_unpublish(shared.uri)).unwrap().uri
    assert (await sync(bob)).removed == 1
    assert (await texts_of(ann), await texts_of(bob)) == (["Use helm"], [])
    assert (await bob.read(shared.uri)).unwrap().status == "archived"
    await publish(bob, "Use argo")
    assert (await bob.read(shared.uri)).unwrap().text == "Use argo"


async def test_a_path_that_once_held_another_topic_keeps_its_uri(ann, remote):
    for text in (memory_file("One", topic="a"), None, memory_file("Two", topic="b")):
        remote.edit({PATH: text})
        await sync(ann)
    [note] = await notes_of(ann)
    assert note.uri.endswith(PATH)


async def test_archiving_and_forgetting_are_private(ann, bob, cat, remote):
    shared = await publish(ann, "Use helm")
    await sync(bob), await sync(cat)
    await bob.archive(shared.uri)
    assert "share unpublish" in (await cat.forget(shared.uri)).unwrap().warnings[0]
    await sync(bob), await sync(cat)
    assert remote.commits() == 1 and await texts_of(bob) == await texts_of(cat) == []
    await ann.remember("Use argo", replace=shared.id)
    await sync(ann), await sync(bob), await sync(cat)
    assert [note.text for note in await notes_of(bob, "archived")] == ["Use argo"]
    await cat.forget(shared.uri)
    assert (await cat.share_unpublish(shared.uri)).unwrap().id is None and remote.files() == []


async def test_an_edit_that_would_leak_is_held_back_alone(ann, remote):
    first, second = await publish(ann, "One", "one"), await publish(ann, "Two", "two")
    await ann.remember("See /home/ann/x", replace=first.id)
    await ann.remember("Three", replace=second.id)
    result = (await ann.share_sync()).unwrap()
    assert (result.ok, result.teams[0].sent, remote.read(first.path)[-3:]) == (False, 1, "One")
    await sync(ann, redact=True)
    assert await texts_of(ann) == ["See <local-path>", "Three"]


@pytest.mark.parametrize(
    ("choice", "kept"),
    [
        ({"take": "local"}, "Use flux"),
        ({"take": "shared"}, "Use argo"),
        ({"merged_content": memory_file("Use both")}, "Use both"),
    ],
)
async def test_concurrent_edits_keep_both_sides(ann, remote, choice, kept):
    shared = await publish(ann, "Use helm")
    remote.edit({PATH: memory_file("Use argo", topic="deploys", owner="ops")})
    await ann.remember("Use flux", replace=shared.id)
    [name] = (await sync(ann)).conflicts
    assert name == f"default:{PATH}" and remote.commits() == 2
    shown = (await ann.share_conflict_show(name)).unwrap()
    assert (shown.base, shown.local, shown.shared) == ("Use helm", "Use flux", "Use argo")
    assert (await ann.share_conflict_resolve(name, dry_run=True, **choice)).unwrap().text == kept
    (await ann.share_conflict_resolve(name, **choice)).unwrap()
    assert await texts_of(ann) == [kept] and remote.read(PATH).endswith(f"owner: ops\n\n{kept}")
    history = {each.text for each in (await ann.history(shared.id)).unwrap().revisions}
    assert {"Use flux", "Use argo"} <= history
    assert (await ann.share_conflicts()).unwrap().conflicts == ()


@pytest.mark.parametrize("theirs", [None, b"\0"])
@pytest.mark.parametrize("take", ["local", "shared"])
async def test_an_edit_against_a_deleted_or_broken_file(ann, remote, theirs, take):
    shared = await publish(ann, "Use helm")
    remote.edit({PATH: theirs})
    await ann.remember("Use flux", replace=shared.id)
    assert (await sync(ann)).conflicts
    (await ann.share_conflict_resolve(shared.id, take=take)).unwrap()
    assert not (await sync(ann)).conflicts
    assert await texts_of(ann) == (["Use flux"] if take == "local" else [])
    assert take == "shared" or remote.read(PATH).endswith("Use flux")


async def test_changes_to_different_fields_merge(ann, remote):
    shared = await publish(ann, "Use helm")
    remote.edit({PATH: remote.read(PATH).replace("helm", "argo")})
    await ann.remember("Use helm", replace=shared.id, tags=["ops"])
    assert not (await sync(ann)).conflicts
    assert remote.read(PATH).endswith("tags: ops\n\nUse argo")


async def test_several_teams(ann, remote, tmp_path):
    web = Remote(tmp_path / "web", branch="trunk")
    assert (await ann.share_init(web.url)).failure().code == "team_exists"
    (await ann.share_init(web.url, team="web")).unwrap()
    note = (await ann.remember("Use vite")).unwrap()
    old = (await ann.share_publish(note.id, team="web")).unwrap()
    assert (web.files(), remote.files()) == ([old.path], [])
    (await ann.share_rename("front", team="web")).unwrap()
    assert "/shared/front/" in (await ann.read(old.uri)).unwrap().uri
    moved = remote.path.rename(tmp_path / "moved.git")
    first, second = (await ann.share_sync()).unwrap().teams
    assert first.error and (second.team, second.error, second.sent) == ("front", None, 0)
    (await ann.share_set_url(str(moved))).unwrap()
    assert (await ann.share_sync()).unwrap().ok
    (await ann.share_remove()).unwrap()
    assert [(t.team, t.default) for t in (await ann.share_list()).unwrap().teams] == [
        ("front", True)
    ]


async def test_leaving_keeps_what_the_team_lacks(ann, remote, tmp_path):
    await publish(ann, "One", "one")
    await ann.remember("Three", replace=(await publish(ann, "Two", "two")).id)
    left = (await ann.share_remove()).unwrap()
    assert (left.erased, left.kept, await texts_of(ann)) == (1, 1, ["Three"])
    assert not list((tmp_path / "ann" / "share").glob("*.git")) and len(remote.files()) == 2


async def test_a_lost_clone_and_a_rewritten_branch_are_survived(ann, remote, tmp_path):
    remote.edit({PATH: "Use helm", f"{FOLDER}/tax.md": "Round last"})
    await sync(ann)
    git(remote.clone, "rm", PATH)
    git(remote.clone, "commit", "--amend", "--no-edit")
    git(remote.clone, "push", "--force", "origin", "HEAD")
    shutil.rmtree(tmp_path / "ann" / "share")
    assert (await sync(ann)).removed == 1 and await texts_of(ann) == ["Round last"]


async def test_locks_left_by_a_killed_git_are_cleared(ann, remote, tmp_path):
    [clone] = (tmp_path / "ann" / "share").glob("*.git")
    (clone / "refs" / "heads" / "main.lock").touch()
    remote.edit({PATH: "Use helm"})
    assert (await sync(ann)).added == 1


async def test_an_emptied_remote_deletes_nothing(ann, remote):
    await publish(ann, "Use helm")
    git(remote.path, "update-ref", "-d", "refs/heads/main")
    assert (await ann.share_sync()).failure().code == "branch_missing"
    assert await texts_of(ann) == ["Use helm"]


async def test_the_callers_git_settings_do_not_mislead(tmp_path, remote, user_home, monkeypatch):
    hook = user_home / "hooks" / "pre-push"
    hook.parent.mkdir()
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    settings = f"[user]\nname = Ann\nemail = ann@example.com\n[core]\nhooksPath = {hook.parent}\n"
    (user_home / ".gitconfig").write_text(settings + "[commit]\ngpgSign = true\n")
    with monkeypatch.context() as patch:
        for name in ("DIR", "WORK_TREE", "INDEX_FILE", "AUTHOR_DATE", "DEFAULT_HASH", "NAMESPACE"):
            patch.setenv(f"GIT_{name}", str(tmp_path / "wrong"))
        patch.setenv("GIT_GLOB_PATHSPECS", "1")
        async with homes(tmp_path, remote, "ann") as [ann]:
            await publish(ann, "Use helm")
    assert git(remote.path, "log", "--format=%an %ae") == "Ann ann@example.com"
    assert not (tmp_path / "wrong").exists()


@pytest.mark.parametrize("url", ["--upload-pack=x", "ext::x", "https://me:hunter2@git.invalid/a"])
async def test_unsafe_addresses_never_reach_git(home, url):
    async with threadnote.open(home, command=(command := FakeCommand())) as tn:
        refusal = (await tn.share_init(url)).failure()
    assert refusal.code == "invalid" and "hunter2" not in refusal.message and not command.calls


async def test_a_server_fetches_in_the_background_and_never_pushes(home, remote):
    clock = FakeTime(autojump=False)
    async with threadnote.open(home, time=clock) as tn:
        await tn.share_init(remote.url)
        await tn.remember("Unsent", replace=(await publish(tn, "Sent", "mine")).id)
        remote.edit({PATH: "Use helm"})
        fetch_in_background(tn.env)
        with trio.fail_after(60):
            while 300 not in clock.sleeps:
                clock.advance(1)
                await trio.sleep(0.01)
        assert await texts_of(tn) == ["Unsent", "Use helm"] and remote.commits() == 2


async def test_recall_does_not_wait_for_a_sync(ann):
    await publish(ann, "Use helm")

    async def while_syncing(_):
        return Success((await ann.recall("helm")).unwrap().results)

    assert (await in_session(ann.env, None, while_syncing)).unwrap()


async def test_an_agent_publishes_and_resolves(ann, remote):
    note = (await ann.remember("Use helm", project="shop", topic="deploys")).unwrap()
    async with embedded_agent(ann, "core") as agent:
        assert "MEMORY" in await agent.text("share_publish", uri=note.uri, preview=True)
        assert (await agent.call("share_publish", uri=note.uri))["status"] == "published"
    remote.edit({PATH: memory_file("argo " * 100_000)})
    await ann.remember("Use flux", replace=note.id)
    async with embedded_agent(ann, "full") as agent:
        await agent.call("share_sync")
        [conflict] = (await agent.call("share_conflicts"))["conflicts"]
        shown = await agent.text("share_conflict_show", id=conflict["id"])
        assert len(shown) < 21_000 and "was cut" in shown
        await agent.call("share_conflict_resolve", id=conflict["id"], mergedContent="Use both")
    assert remote.read(PATH).endswith("Use both")


def test_the_commands_read_well(cli, remote):
    assert "share init" in cli("share", "sync").stderr
    assert "Joined default" in cli("share", "init", "team.git").stdout
    uri = cli.json("remember", "Use helm", "--project", "shop", "--topic", "deploys")["uri"]
    assert "Would publish" in cli("share", "publish", uri, "--preview").stdout
    assert "Published" in cli("share", "publish", uri).stdout
    remote.edit({PATH: memory_file("Use \x1b[2Jargo", topic="deploys")})
    cli("remember", "Use flux", "--replace", uri)
    for command in ("sync", "status", "conflicts"):
        assert f"default:{PATH}" in cli("share", command).stdout
    assert "-Use flux\n+Use \\x1b[2Jargo" in cli("share", "conflict", "show", uri).stdout
    assert cli("share", "conflict", "resolve", uri).exit_code == 2
    assert "and pushed" in cli("share", "conflict", "resolve", uri, "--take", "local").stdout
    assert "1 note" in cli("share", "list").stdout
    assert "Your copy is" in cli("share", "unpublish", uri).stdout
    assert "Left default" in cli("share", "remove").stdout


async def test_the_mcp_server_takes_in_notes_unasked(ann, remote, tmp_path, monkeypatch):
    monkeypatch.setenv("THREADNOTE_SHARE_INTERVAL", "0.2")
    async with spawned_agent(tmp_path / "ann", cwd=tmp_path) as agent:
        remote.edit({PATH: "Use helm"})
        with trio.fail_after(60):
            while not (await agent.call("list_context"))["total"]:  # noqa: ASYNC110
                await trio.sleep(0.1)


async def test_a_copy_from_an_import_is_adopted_and_not_doubled(ann, bob, tmp_path):
    await publish(ann, "Use helm")
    (await ann.export(tmp_path / "all.jsonl")).unwrap()
    (await bob.import_(tmp_path / "all.jsonl")).unwrap()
    await sync(bob)
    assert await texts_of(bob) == ["Use helm"]
    assert (await bob.share_list()).unwrap().teams[0].notes == 1


@pytest.mark.parametrize("first", ["Sessions expire after 60 minutes", "Deploys go through helm"])
async def test_a_teammates_note_or_edit_is_compared_with_ours(ann, bob, first):
    ours = (await bob.remember("Sessions expire after 30 minutes", project="shop")).unwrap()
    note = (await ann.remember(first, project="shop", topic="sessions")).unwrap()
    (await ann.share_publish(note.id)).unwrap()
    await sync(bob)
    (await ann.remember("Sessions expire after 60 minutes", replace=note.id)).unwrap()
    await sync(ann)
    await sync(bob)
    hits = (await bob.recall("when do sessions expire", project="shop")).unwrap().results
    assert ours.id in [hit.id for hit in hits]
    assert sum("conflict" in warning for hit in hits for warning in hit.warnings) == 1
