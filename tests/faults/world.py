"""A furnished home that can be put back as it was, and a use of every operation that writes."""

import json
import os
import shutil
import sqlite3
from collections import Counter
from contextlib import asynccontextmanager, chdir, closing
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

from tests.support.git import make_repository, write
from tests.support.teams import Remote, memory_file
from threadnote.operations.catalog import LISTED
from threadnote.testing import FakeIds, FakeOpenViking, Sandbox
from threadnote.workflow import Graph, Manager

VIKING = "http://viking.test"
THEIRS = "viking://user/tester/memories/events/launch.md"
SHARED = "durable/projects/shop/tax.md"
DONE = {"outcome": "Merged", "commit": "9f2c1e0", "project": "shop"}
BUNDLE = {"name": "kit", "agent": "claude", "skills": ["a"]}
FILES = {
    "rows.jsonl": '{"text": "Carts last 2 hours"}\n{"text": "Stock is not cached"}\n',
    ".codex/skills/review/SKILL.md": "# Review\n",
    ".codex/skills/lint/SKILL.md": "# Lint\n",
    "kit/a/SKILL.md": "# A\n",
    "kit/threadnote-bundle.json": json.dumps(BUNDLE),
    "old/data/local/user/ann/memories/durable/projects/shop/cart.md": memory_file("Carts expire"),
}

# By operation, its arguments given what `_furnish` made. Paths are relative to the world.
WRITES = {
    "remember": lambda it: {"text": "Deploys use argo", "topic": "deploys", "project": "shop"},
    "archive": lambda it: {"ref": it.helm},
    "restore": lambda it: {"ref": it.helm, "version": 1},
    "forget": lambda it: {"ref": it.helm},
    "forget_folder": lambda it: {"uri": "threadnote://user/tester/memories/handoffs"},
    "embeddings_install": lambda it: {"model": "another"},
    "embeddings_remove": lambda it: {},
    "import": lambda it: {"paths": ["rows.jsonl"]},
    "confirm": lambda it: {"ref": it.cited, "cwd": "shop"},
    "handoff": lambda it: {"task": "Fix VAT", "project": "shop"},
    "closeout": lambda it: {"task": "Tax", **DONE, "decisions": ["Tax is per line"]},
    "approve_candidate": lambda it: {"candidate": f"{it.review}-1"},
    "defer_candidate": lambda it: {"candidate": f"{it.review}-1"},
    "reject_candidate": lambda it: {"candidate": f"{it.review}-1"},
    "refresh_review": lambda it: {"id": it.review},
    "feedback": lambda it: {"ref": it.helm, "action": "useful", "query": "deploys"},
    "compact": lambda it: {"project": "shop", "apply": True},
    "share_init": lambda it: {"url": "spare/team.git", "team": "spare", "cwd": "."},
    "share_publish": lambda it: {"uri": it.helm},
    "share_sync": lambda it: {},
    "share_unpublish": lambda it: {"uri": it.published},
    "share_conflict_resolve": lambda it: {"id": f"default:{SHARED}", "take": "local"},
    "share_publish_artifact": lambda it: {"path": ".codex/skills/review"},
    "share_publish_bundle": lambda it: {"path": "kit"},
    "share_install_artifacts": lambda it: {"apply": True},
    "share_rename": lambda it: {"to": "web"},
    "share_set_url": lambda it: {"url": "moved.git", "cwd": "."},
    "share_remove": lambda it: {"team": "default"},
    "init_manifest": lambda it: {"repos": ["shop"], "manifest": "another.yaml"},
    "seed": lambda it: {"commits": True},
    "init": lambda it: {"apply": True, "cwd": "shop"},
    "lint": lambda it: {"fix": True, "apply": True, "cwd": "shop"},
    "reopen_candidate": lambda it: WRITES["reject_candidate"](it),
    "live_import": lambda it: {"files": ["../junit.xml"], "cwd": "shop"},
    "seed_skills": lambda it: {},
    "add_resource": lambda it: {"path": "shop/README.md"},
    "install": lambda it: {"clients": ["claude", "codex"], "apply": True},
    "mcp_install": lambda it: {"client": "cursor", "apply": True},
    "install_hooks": lambda it: {"client": "claude", "apply": True},
    "hooks_off": lambda it: {"cwd": "shop"},
    "hooks_on": lambda it: {"cwd": "shop"},
    "repair": lambda it: {},
    "import_pack": lambda it: {"path": "other.tnpack"},
    "migrate": lambda it: {"path": "old", "from_": "threadnote", "apply": True},
    "scan_conflicts": lambda it: {"project": "shop"},
    "settle_conflict": lambda it: {"keep": it.pnpm, "other": it.no_pnpm},
    "dismiss_conflict": lambda it: {"ref": it.pnpm, "other": it.no_pnpm},
    "relate": lambda it: {"source": it.helm, "target": it.cited, "type": "supersedes"},
    "unrelate": lambda it: {"source": it.helm, "target": it.pnpm},
    "merge": lambda it: {"refs": [it.pnpm, it.no_pnpm], "text": "Use pnpm only in CI"},
    "rate": lambda it: {"ref": it.helm, "useful": True},
    "create_guide": lambda it: {"name": "releases", "description": "Tag first"},
    "practise_guide": lambda it: {"name": "react", "outcome": "success"},
    "distil_guide": lambda it: {"ref": it.helm, "name": "react"},
    "update_guide": lambda it: {"name": "react", "new_name": "views"},
    "merge_guides": lambda it: {"names": ["react", "preact"], "into": "react"},
    "forget_guide": lambda it: {"name": "react"},
    "start_session": lambda it: {"task_type": "testing", "agent": "me"},
    "record_attempt": lambda it: {"approach": "Raise the pool size", "agent": "me"},
    "end_session": lambda it: {"outcome": "success", "lessons": ["Lock"], "agent": "me"},
    "track_call": lambda it: {"tool": "edit_file", "agent": "me"},
    "answer_suggestion": lambda it: {"id": it.suggestion, "action": "dismiss"},
    "knowledge_settings": lambda it: {"full_tokens": 2000},
    "reason_view": lambda it: {"graph": "vat", "browser": False},
    "reason_approve": lambda it: {"graph": "vat", "atoms": ["H"]},
    "reason_reject": lambda it: {"graph": "vat", "atoms": ["H"], "comment": "No"},
    "reason_approval": lambda it: {"graph": "vat"},
    "reason_save": lambda it: {"graph": "vat", "atom": "C"},
    "reason_new": lambda it: {"graph": "tax"},
    "reason_add": lambda it: {"content": "It rounds", "id": "P", "type": "premise", "graph": "vat"},
    "reason_decompose": lambda it: {"graph": "vat", "atom": "C"},
    "reason_complete": lambda it: {"graph": "vat", "decomposition": it.decomposition},
    "reason_limit": lambda it: {"graph": "vat", "max_depth": 8},
    "reason_reset": lambda it: {"graph": "vat"},
    "reason_delete": lambda it: {"graph": "vat"},
    "workflow_answer": lambda it: {"run_id": "asking", "answer": "yes"},
    "workflow_cancel": lambda it: {"run_id": "asking"},
    "workflow_fork": lambda it: {"run_id": "ended", "new_id": "fork"},
    "workflow_prune": lambda it: {"older_than_days": 0},
    "disable_live_testing": lambda it: {"cwd": "shop"},
    "set_run_policy": lambda it: {"category": "unit", "policy": "demand", "cwd": "shop"},
    "copy_store": lambda it: {"source": "home", "target": "copy"},
    "token_create": lambda it: {"name": "bob", "all_projects": True},
    "token_revoke": lambda it: {"name": "ann"},
    "viking_connect": lambda it: {"url": VIKING, "min_score": 0.9},
    "viking_push": lambda it: {},
    "viking_pull": lambda it: {},
    "viking_remove": lambda it: {"uri": THEIRS},
    "viking_disconnect": lambda it: {},
}


class World:
    """A folder that holds a home, its user's files, a repository and a team's remote."""

    def __init__(self, folder):
        self.folder, self._pristine = folder / "world", folder / "pristine"
        self.home, self.database = self.folder / "home", self.folder / "home" / "threadnote.db"
        self.made = None

    async def furnish(self):
        write(self.folder, FILES)
        with chdir(self.folder):
            async with self.client(Sandbox(http=_viking())) as tn:
                self.made = await _furnish(tn, self.folder)
        for samples in list(self.folder.rglob("hooks")):
            shutil.rmtree(samples)
        shutil.copytree(self.folder, self._pristine)
        self._stamps = dict(_stamps(self.folder))

    def restore(self):
        """Undo every change, copying only the files that were touched."""
        found = dict(_stamps(self.folder))
        for path, stamp in reversed(found.items()):
            if path not in self._stamps:
                (Path.unlink if stamp else Path.rmdir)(Path(path))
        for path, stamp in self._stamps.items():
            if not stamp and path not in found:
                Path(path).mkdir()
            elif found.get(path) != stamp:
                Path(path).unlink(missing_ok=True)
                shutil.copy2(self._pristine / Path(path).relative_to(self.folder), path)

    def sandbox(self):
        """Its ids are new to the home, and its clock is later than anything there."""
        sandbox = Sandbox(http=_viking(), ids=FakeIds(1))
        sandbox.time.advance(timedelta(minutes=1))
        return sandbox

    @asynccontextmanager
    async def client(self, sandbox, **services):
        with chdir(self.folder):
            async with sandbox.open(self.home, **services) as tn:
                yield tn

    def write(self, tn, name):
        return getattr(tn, LISTED[name].attribute)(**WRITES[name](self.made))

    def rows(self):
        """All that the store holds, but for what is derived."""
        with closing(sqlite3.connect(self.database)) as database:
            tables = ("notes", "journal", "records")
            found = {it: set(database.execute(f"SELECT * FROM {it}")) for it in tables}
        # A reader notes what it showed, whatever becomes of the write that it read for.
        return found | {"records": {it for it in found["records"] if it[0] != "local.code.shown"}}

    def outline(self):
        """What is the same however an operation got there: no ids, times or counts of versions."""
        rows = self.rows()
        notes = [json.loads(body) for *_, body, _checksum in rows["notes"]]
        return {
            "notes": Counter((it["text"], it.get("status"), it.get("project")) for it in notes),
            "records": Counter(row[0] for row in rows["records"]),
            "files": sorted(self._user_files()),
        }

    def _user_files(self):
        for path in self.folder.iterdir():
            if path.name.startswith(".") or path.name.endswith(".yaml"):
                yield from (it for it in (path, *path.rglob("*")) if it.is_file())


def _stamps(folder):
    """Each path below, parents first, with the size and time of a file or None for a folder."""
    for entry in list(os.scandir(folder)):
        if entry.is_dir():
            yield entry.path, None
            yield from _stamps(entry)
        else:
            yield entry.path, (entry.stat().st_size, entry.stat().st_mtime_ns)


def _viking():
    server = FakeOpenViking()
    server.files[THEIRS] = "The launch is in May"
    return server


async def _furnish(tn, folder):
    async def do(name, /, *args, **kwargs):
        outcome = await getattr(tn, name)(*args, **kwargs)
        return outcome.alt(_refuse).unwrap()

    async def note(text, **options):
        return (await do("remember", text, project="shop", **options)).id

    made = SimpleNamespace()
    shop = make_repository(folder / "shop", {"cart.py": "VAT = 1\n", "README.md": "# Shop\nHats\n"})
    write(folder, {"junit.xml": '<testsuite><testcase classname="cart" name="vat"/></testsuite>'})
    await note("Deploys use kubectl", topic="deploys")
    made.helm = await note("Deploys use helm", topic="deploys")
    made.pnpm = await note("Use pnpm for installs")
    made.no_pnpm = await note("Do not use pnpm for installs")
    made.cited = await note("VAT is a constant", cites=["cart.py"], cwd=shop)
    write(shop, {"cart.py": "VAT = 2\n"})
    for task in ("Fix totals", "Fix totals again"):
        await do("handoff", task, project="shop", timestamped=True)
    made.review = (await do("closeout", "VAT", **DONE, decisions=["Round once"])).review_id
    await do("relate", made.helm, made.pnpm)
    for guide in ("react", "preact"):
        await do("create_guide", guide, description="Small components")
    await do("start_session", "debugging")
    made.suggestion = (await do("end_session", "success", lessons=["Ask"])).suggestions[0].id
    await do("start_session", "debugging", agent="me")
    await do("reason_add", "VAT is rounded twice", id="H", type="hypothesis", graph="vat")
    concluded = {"type": "conclusion", "dependencies": ["H"], "verified": True}
    await do("reason_add", "Round once", id="C", graph="vat", **concluded)
    made.decomposition = (await do("reason_decompose", "vat", "H")).decomposition
    for run_id, node in {"asking": lambda ctx: ctx.ask("go?"), "ended": lambda ctx: ctx}.items():
        (await Manager(Graph("g").node("a", node), tn).start(run_id=run_id)).unwrap()
    await do("token_create", "ann", all_projects=True)
    await do("viking_connect", VIKING)
    await do("embeddings_install")
    await do("init_manifest", repos=[shop])
    async with Sandbox(ids=FakeIds(2)).open(folder / "other") as other:
        await other.remember("Packs carry notes")
        (await other.export_pack(folder / "other.tnpack")).unwrap()

    team, _ = Remote(folder / "team"), Remote(folder / "spare")
    await do("share_init", team.url)
    made.published, disputed = await note("Ship daily", topic="ship"), await note("1", topic="tax")
    for each in (made.published, disputed):
        await do("share_publish", each)
    await do("share_publish_artifact", folder / ".codex/skills/lint")
    team.edit({SHARED: memory_file("Tax is 2")})
    await do("remember", "Tax is 3", replace=disputed)
    await do("share_sync")
    team.edit({"durable/projects/shop/new.md": memory_file("A teammate's note")})
    shutil.copytree(team.path, folder / "moved.git")
    return made


def _refuse(problem):
    raise AssertionError(problem.message)
