import json
import shutil
import subprocess

import pytest

from tests.support.git import make_repository, write
from tests.support.mcp import embedded_agent
from threadnote import ThreadnoteError

ROOT = "threadnote://resources/repos/shop"
GUIDE = "# Shop\nWe sell hats.\n## Deploys\nUse helm.\n## Carts\nCarts expire in two hours.\n"
SECRET = "ghp_" + "aB3xY9" * 6


@pytest.fixture
def shop(tmp_path, sync):
    folder = make_repository(tmp_path / "shop", {"README.md": GUIDE, "docs/tax.md": "VAT is 20%."})
    sync.init_manifest(cwd=folder / "docs")
    return folder


def uris(sync, under=ROOT):
    return {each.uri.removeprefix(under) for each in sync.list(under).memories}


def score(seeded):
    [folder] = seeded.folders
    return folder.read, folder.added, folder.updated, folder.dropped


def test_sections_are_found_from_the_repository(sync, shop):
    assert score(sync.seed()) == (2, 4, 0, 0)
    hit = sync.recall("when do carts expire?", cwd=shop).results[0]
    assert (hit.uri, hit.title) == (f"{ROOT}/README.md#carts", "Shop > Carts")
    assert sync.read(hit.uri).authority == "canonical_repo"
    assert hit.uri in sync.read("viking://resources/repos/shop/README.md").references


def test_only_what_changed_is_read_and_written(sync, shop):
    sync.seed()
    assert score(sync.seed()) == (0, 0, 0, 0)
    assert score(sync.seed(force=True)) == (2, 0, 0, 0)
    write(shop, {"README.md": GUIDE.replace("helm", "kustomize")})
    assert score(sync.seed(dry_run=True)) == score(sync.seed()) == (1, 0, 1, 0)
    assert len(sync.history(f"{ROOT}/README.md#deploys").revisions) == 2


def test_what_was_deleted_leaves_recall_and_can_come_back(sync, shop):
    sync.seed()
    write(shop, {"README.md": GUIDE.partition("## Carts")[0]})
    (shop / "docs/tax.md").unlink()
    assert score(sync.seed())[3] == 2
    assert uris(sync) == {"/README.md", "/README.md#deploys"}
    assert not sync.recall("carts expire", threshold=0).results
    write(shop, {"docs/tax.md": "VAT is 20%."})
    sync.seed()
    assert sync.read(f"{ROOT}/docs/tax.md").status == "active"


def test_a_section_that_the_user_archived_stays_so(sync, shop):
    sync.seed()
    sync.archive(f"{ROOT}/README.md#carts")
    sync.seed(force=True)
    assert sync.read(f"{ROOT}/README.md#carts").status == "archived"


def test_a_repository_that_is_away_keeps_its_notes(sync, shop):
    sync.seed()
    shutil.rmtree(shop)
    seeded = sync.seed()
    assert not seeded.ok and "does not exist" in seeded.folders[0].error
    assert len(uris(sync)) == 4


def test_secrets_ignored_files_and_links_out_are_left_out(sync, shop, home, tmp_path):
    files = {"docs/key.md": f"Use {SECRET}", "docs/old/a.md": "zebra", ".env": "A=zebra"}
    write(shop, files | {".threadnoteignore": "old/\n"})
    write(tmp_path, {"private.md": "zebra"})
    (shop / "docs/out.md").symlink_to(tmp_path / "private.md")
    (shop / "docs/env.md").symlink_to(shop / ".env")
    (shop / "docs/binary.md").write_bytes(b"zebra\xff\x00\xfe")
    [folder] = sync.seed().folders
    assert {each.file for each in folder.skipped} == {
        f"docs/{name}.md" for name in ("out", "env", "binary")
    }
    assert sync.read(f"{ROOT}/docs/key.md").text.startswith("Use [REDACTED:")
    stored = b"".join(path.read_bytes() for path in home.glob("threadnote.db*"))
    assert b"hats" in stored and b"zebra" not in stored and SECRET.encode() not in stored


def test_awkward_names_and_encodings(sync, shop):
    (shop / "docs/C# café.md").write_bytes("# Größe\r\n\r\nZebras.\r\n".encode("utf-16"))
    sync.seed()
    assert sync.read(f"{ROOT}/docs/C%23%20café.md").text == "# Größe\n\nZebras."


def test_init_manifest_adds_once_and_tells_namesakes_apart(sync, shop, tmp_path):
    other = make_repository(tmp_path / "b" / "shop")
    assert sync.init_manifest([shop]).added == ()
    [name] = sync.init_manifest([other]).added
    assert name != "shop" and sync.read(sync.remember("x", cwd=other).id).project == name
    assert [each.name for each in sync.init_manifest([shop], replace=True).projects] == ["shop"]


def test_a_broken_manifest_is_not_rewritten(sync, shop, home):
    (home / "seed-manifest.yaml").write_text("projects: [")
    with pytest.raises(ThreadnoteError, match="not YAML"):
        sync.init_manifest([shop])
    assert (home / "seed-manifest.yaml").read_text() == "projects: ["


def test_only_names_the_projects(sync, shop):
    with pytest.raises(ThreadnoteError, match="projects: shop"):
        sync.seed(only=["shpo"])


@pytest.fixture
def three(sync, shop, home, tmp_path):
    write(shop, {"package.json": json.dumps({"name": "shop", "dependencies": {"pay": "1"}})})
    for name in ("pay", "blog"):
        files = {"packages/lib/package.json": json.dumps({"name": name})}
        sync.init_manifest([make_repository(tmp_path / name, files)])
        sync.remember(f"Retries back off for {len(name)} seconds", project=name)
    with (home / "seed-manifest.yaml").open("a") as manifest:
        manifest.write("worksets:\n- {name: Checkout, projects: [shop, PAY]}\n")


def test_dependencies_count_in_ranking(sync, shop, three):
    def ranked():
        return sync.recall("retries back off", cwd=shop, all_projects=True).results

    assert [hit.project for hit in ranked()] == ["blog", "pay"]
    [edge] = sync.seed(graph=True).graph.edges
    assert (edge.project, edge.depends_on) == ("shop", "pay")
    assert [hit.project for hit in ranked()] == ["pay", "blog"]
    assert "shop depends on pay" in [reason.detail for reason in ranked()[0].reasons]
    assert "[[pay]]" in sync.read(f"{ROOT}/.graph.md").text
    sync.seed()
    assert sync.read(f"{ROOT}/.graph.md").status == "active"
    (shop / "package.json").write_text("{")
    assert len(sync.seed(graph=True).graph.skipped) == 1
    assert [hit.project for hit in ranked()] == ["blog", "pay"]


def test_a_workset_searches_its_projects(sync, three, cli):
    assert [hit.project for hit in sync.recall("retries", workset="checkout").results] == ["pay"]
    assert "shop, PAY" in cli("workset", "list").stdout
    assert [each.notes for each in sync.workset_show("checkout").members] == [0, 1]
    with pytest.raises(ThreadnoteError, match="Choose one of Checkout"):
        sync.recall("retries", workset="nope")


def test_skills_are_global_and_follow_their_files(sync, user_home, shop):
    skill = "---\nname: release\ndescription: Use when tagging a version.\n---\nBump it."
    write(user_home, {".claude/skills/release/SKILL.md": skill})
    assert score(sync.seed_skills()) == (1, 1, 0, 0)
    assert sync.recall("tagging a version", cwd=shop).results[0].title == "release"
    shutil.rmtree(user_home / ".claude")
    assert score(sync.seed_skills()) == (0, 0, 0, 1)


def test_a_resource_is_added_once_and_survives_seeding(sync, shop):
    write(shop, {"notes/raft.txt": "Leaders win votes.", "notes/no.md": "x"})
    write(shop, {".threadnoteignore": "notes/no.md"})
    assert score(sync.add_resource("notes", cwd=shop)) == (1, 1, 0, 0)
    assert score(sync.add_resource("notes/raft.txt", cwd=shop)) == (1, 0, 0, 0)
    sync.seed()
    assert sync.read(f"{ROOT}/notes/raft.txt").status == "active"


def test_resources_with_one_name_stay_apart(sync, tmp_path):
    write(tmp_path, {"a/README.md": "Apples.", "b/README.md": "Pears."})
    sync.add_resource(tmp_path / "a/README.md")
    sync.add_resource(tmp_path / "b/README.md", description="Fruit")
    sync.add_resource(tmp_path / "a/README.md", to="viking://resources/fruit/")
    assert len(uris(sync, "threadnote://resources")) == 3
    assert sync.read("threadnote://resources/fruit/README.md").authority == "external"
    assert sync.recall("pears").results[0].excerpt.startswith("Fruit")


@pytest.mark.parametrize(
    ("path", "to", "said"),
    [
        ("https://example.com/a.md", None, "on this machine"),
        ("a.md", "threadnote://resources/../x", "to: must be under"),
        ("a.md", "threadnote://user/me/memories/x.md", "to: must be under"),
        (".env", None, "credentials"),
        ("gone.md", None, "does not exist"),
    ],
)
def test_a_bad_resource_is_refused(sync, tmp_path, path, to, said):
    write(tmp_path, {"a.md": "A.", ".env": "A=1"})
    with pytest.raises(ThreadnoteError, match=said):
        sync.add_resource(path, to=to, cwd=tmp_path)
    assert sync.list().total == 0


def test_the_commands_read_well(cli, shop, tmp_path):
    elsewhere = tmp_path / "other.yaml"
    assert "Added shop" in cli("--manifest", elsewhere, "init-manifest", "--repo", shop).stdout
    assert "2 files: 4 notes added." in cli("seed", "--manifest", elsewhere, "--graph").stdout
    assert "2 files: nothing changed." in cli("seed", "--only", "shop").stdout


async def test_an_agent_adds_a_resource_and_searches_a_workset(tn, home, tmp_path):
    write(tmp_path, {"raft.md": "Leaders win votes."})
    write(home, {"seed-manifest.yaml": "worksets: [{name: core, projects: [db]}]"})
    await tn.remember("Leaders write blog posts", project="blog")
    async with embedded_agent(tn, "full", cwd=tmp_path) as agent:
        await agent.call("add_resource", path="raft.md", project="db")
        found = await agent.call("recall_context", query="leaders", workset="core")
    assert [hit["project"] for hit in found["results"]] == ["db"]


def test_a_linked_file_is_read_once_and_an_ignored_one_not_at_all(sync, shop):
    write(shop, {"AGENTS.md": "Releases use okapi.", "docs/built/old.md": "okapi"})
    write(shop, {".gitignore": "docs/built/\n"})
    (shop / "CLAUDE.md").symlink_to("AGENTS.md")
    sync.seed()
    assert [it.uri for it in sync.recall("okapi").results] == [f"{ROOT}/AGENTS.md"]


def test_a_documents_own_status_and_date_count(sync, shop):
    write(shop, {"docs/adr.md": "---\nstatus: accepted\ndate: 2021-02-03\n---\nUse okapi."})
    sync.seed()
    assert sync.read(f"{ROOT}/docs/adr.md").created_at.year == 2021
    write(shop, {"docs/adr.md": "---\nstatus: superseded by 7\n---\nUse okapi."})
    sync.seed()
    assert sync.read(f"{ROOT}/docs/adr.md").status == "superseded"


def test_commits_that_explain_become_notes_once(sync, shop):
    def commit(path, message):
        write(shop, {path: message})
        for words in (["add", path], ["commit", "-qm", message]):
            who = ["-c", "user.name=t", "-c", "user.email=t@example.test"]
            subprocess.run(["git", *who, *words], cwd=shop, check=True)

    why = "The tax office rounds each line, so totals were a cent out, as ann@example.test saw."
    commit("tax.py", f"Round half up\n\n{why}\n\nSigned-off-by: Bob <bob@example.test>")
    commit("typo.py", "Fix a typo in rounding")
    assert sync.seed(commits=True, dry_run=True).folders[-1].added == 1
    assert sync.seed(commits=True).folders[-1].added == 1
    hit = sync.recall("why do we round half up?").results[0]
    note = sync.read(hit.id)
    assert (hit.origin, note.files) == ("seeded from git history", ("tax.py",))
    assert "a cent out" in note.text and "@" not in note.text and "Bob" not in note.text
    sync.forget(note.id)
    for seconds in (2, 5):
        commit("wait.py", f"The timeout is {seconds} seconds\n\n{why}")
    commit("version.py", f"chore: release v1.0.1\n\n{why}")
    assert sync.seed(commits=True).folders[-1].added == 2 and sync.scan_conflicts().total == 0
    commit("cart.py", f"Cap the cart\n\n{why}")
    again = sync.seed(commits=True).folders[-1]
    assert (again.commits, again.added) == (1, 1)


def test_a_remembered_note_is_not_drowned_by_sections(sync, shop):
    parts = (f"## Release step {n}\nThe release pipeline runs step {n}.\n" for n in range(9))
    write(shop, {"docs/release.md": "".join(parts)})
    sync.seed()
    mine = sync.remember("On Fridays the release pipeline hangs, since the cache is cold", cwd=shop)
    assert mine.id in [it.id for it in sync.recall("release pipeline", cwd=shop).results[:3]]
