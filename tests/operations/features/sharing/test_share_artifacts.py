"""Skills, commands and packs, from one person's folders to another's."""

import json

import pytest

from tests.support.git import write
from tests.support.mcp import embedded_agent
from tests.support.teams import sync

SKILL = "agent-artifacts/skills/codex/review"
TOKEN = "ghp_" + "a1B2c3D4e5" * 4


@pytest.fixture
def skill(tmp_path):
    folder = tmp_path / ".codex" / "skills" / "review"
    write(folder, {"SKILL.md": "# Review\n", "bin/lint.sh": "#!/bin/sh\n", ".env": "A=1"})
    return folder


async def test_a_skill_is_previewed_published_and_installed(ann, bob, remote, skill, user_home):
    preview = (await ann.share_publish_artifact(skill, preview=True)).unwrap()
    assert preview.files[0].text == "# Review\n" and remote.files() == []
    (await ann.share_publish_artifact(skill / "SKILL.md")).unwrap()
    assert remote.files() == [f"{SKILL}/SKILL.md", f"{SKILL}/bin/lint.sh"]
    assert (await ann.share_publish_artifact(skill)).unwrap().status == "unchanged"
    [seen] = (await bob.share_install_artifacts()).unwrap().artifacts
    assert seen.state == "not_installed" and not (user_home / ".codex").exists()
    (await bob.share_install_artifacts("review", apply=True)).unwrap()
    script = user_home / ".codex/skills/threadnote/default/review/bin/lint.sh"
    assert script.read_text() == "#!/bin/sh\n" and not script.stat().st_mode & 0o111
    assert (await bob.share_artifacts()).unwrap().artifacts[0].state == "current"


async def test_nothing_is_overwritten_unless_forced(ann, remote, skill, user_home):
    await ann.share_publish_artifact(skill)
    await ann.share_install_artifacts(apply=True)
    write(skill, {"SKILL.md": "# Better\n"})
    (skill / "bin" / "lint.sh").unlink()
    assert (await ann.share_publish_artifact(skill)).failure().code == "artifact_taken"
    (await ann.share_publish_artifact(skill, force=True)).unwrap()
    assert remote.files() == [f"{SKILL}/SKILL.md"]
    installed = user_home / ".codex/skills/threadnote/default/review/SKILL.md"
    assert not (await ann.share_install_artifacts(apply=True)).unwrap().ok
    assert installed.read_text() == "# Review\n"
    assert (await ann.share_install_artifacts(apply=True, force=True)).unwrap().ok
    assert installed.read_text() == "# Better\n"


@pytest.mark.parametrize(
    ("data", "options", "code"),
    [
        (TOKEN.encode(), {"redact": True}, "secret_found"),
        (TOKEN.encode("utf-16"), {"allow_binary": True}, "secret_found"),
        (b"see /home/ann/x", {}, "home_path_found"),
        (b"\x89PNG\0", {}, "not_shareable"),
    ],
)
async def test_files_are_screened(ann, remote, skill, data, options, code):
    (skill / "more").write_bytes(data)
    assert (await ann.share_publish_artifact(skill, **options)).failure().code == code
    assert remote.files() == []


async def test_a_link_out_of_a_skill_is_refused(ann, skill, tmp_path):
    write(tmp_path, {"diary.txt": "private"})
    (skill / "notes.txt").symlink_to(tmp_path / "diary.txt")
    assert "leads outside" in (await ann.share_publish_artifact(skill)).failure().message


async def test_a_teams_link_is_not_installed(ann, remote, user_home):
    remote.edit({f"{SKILL}/SKILL.md": "# Review"}, lambda it: (it / SKILL / "x").symlink_to("../y"))
    [seen] = (await ann.share_install_artifacts(apply=True)).unwrap().artifacts
    assert seen.state == "refused" and not (user_home / ".codex").exists()


async def test_a_queued_command_goes_with_the_next_sync(ann, remote, tmp_path):
    write(tmp_path, {"ship.md": "Ship it"})
    queued = (await ann.share_publish_artifact("ship.md", cwd=tmp_path, push=False)).unwrap()
    assert (queued.status, remote.files()) == ("queued", [])
    assert [(await sync(ann)).sent for _ in "12"] == [1, 0]
    assert remote.files() == ["agent-artifacts/commands/claude/ship.md"]


async def test_a_pack_finds_its_files_wherever_it_is_installed(ann, remote, tmp_path, user_home):
    kit = tmp_path / "kit"
    manifest = {"name": "kit", "agent": "claude", "skills": ["skills/a"], "include": ["lib"]}
    manifest |= {"pathRewrites": [{"from": "/home/ann/kit"}], "deps": {"cli": ["gh"]}}
    text = f"Run {kit}/lib/x.sh or /home/ann/kit/lib/x.sh"
    write(kit, {"skills/a/SKILL.md": text, "lib/x.sh": "true", "other.txt": "stays"})
    write(kit, {"threadnote-bundle.json": json.dumps(manifest)})
    async with embedded_agent(ann, "full") as agent:
        await agent.call("share_bundle", path=str(kit))
        assert (await agent.call("list_shared_skills", kind="pack"))["artifacts"][0][
            "name"
        ] == "kit"
        await agent.call("install_shared_skill", name="kit", dryRun=True)
        assert not (user_home / ".claude").exists()
        await agent.call("install_shared_skill", name="kit")
        assert "no such" in await agent.error("install_shared_skill", name="kid")
    names = [each.removeprefix("agent-artifacts/packs/claude/kit/") for each in remote.files()]
    assert names == ["files/lib/x.sh", "files/skills/a/SKILL.md", "kit.pack.json", "kit.pack.md"]
    root = user_home / ".claude/skills/threadnote-packs/default/kit"
    assert (root / "skills/a/SKILL.md").read_text() == f"Run {root}/lib/x.sh or {root}/lib/x.sh"


@pytest.mark.parametrize("outside", ["../diary.txt", "..", "ABSOLUTE"])
async def test_a_pack_cannot_reach_outside_its_folder(ann, tmp_path, outside):
    outside = outside.replace("ABSOLUTE", str(tmp_path / "diary.txt"))
    manifest = json.dumps({"name": "kit", "agent": "claude", "skills": ["a"], "include": [outside]})
    write(
        tmp_path, {"diary.txt": "x", "kit/a/SKILL.md": "A", "kit/threadnote-bundle.json": manifest}
    )
    assert "leads outside" in (await ann.share_publish_bundle(tmp_path / "kit")).failure().message


def test_the_commands_read_well(cli, remote, skill):
    cli("share", "init", remote.url)
    assert "has no such" in cli("share", "artifacts").stdout
    assert "| # Review" in cli("share", "publish-artifact", skill, "--preview").stdout
    assert "Published the codex skill" in cli("share", "publish-artifact", skill).stdout
    assert "add --apply" in cli("share", "install-artifacts").stdout
    assert "installed" in cli("share", "install-artifacts", "--apply").stdout
