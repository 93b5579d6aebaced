"""Each rule's own cases: texts that a change makes false, and texts that it leaves true."""

from pathlib import Path
from typing import NamedTuple

import pytest

from threadnote.pure.doubt.claims import claims_in
from threadnote.pure.doubt.messages import message_of
from threadnote.pure.doubt.rules import disturbed, findings_of, judge, support_for
from threadnote.pure.doubt.rules.table import RULES
from threadnote.pure.doubt.tree import tree_of


class Case(NamedTuple):
    text: str
    then: dict
    now: dict
    says: str = ""
    form: str = "prose"


def edit(text, path, before, after, says="", form="prose"):
    return Case(text, {path: before + "\n"}, {path: after + "\n"}, says, form)


def unchanged(text, files, says="", form="prose"):
    return Case(text, files, files, says, form)


def mixins(count):
    return {f"shop/part{it}.py": f"class Part{it}Mixin: ...\n" for it in range(count)}


APP = {"src/app.py": "port = 1\n"}
CART = "class Cart:\n    def total_price(self):\n        return round(sum(self.prices), 2)\n"
SIZE = "class Cart:\n    def size(self):\n        return len(self.prices)\n"
LOAD = "def load_cart(user):\n    return carts.get(user)"
SCRIPTS = '{"name": "%s", "scripts": {"%s": "x"}}'
NEEDS = '{"dependencies": {"%s": "%s"}}'
PYTHON = '[project]\nname = "a"\nrequires-python = "%s"'
MATRIX = "jobs:\n  test:\n    strategy:\n      matrix:\n        node-version: [%s]"
POM = "<maven.compiler.source>%s</maven.compiler.source>"
FLOW = ".github/workflows/ci.yml"

CRATE = '[package]\nname = "shop"\nversion = "%s"\n'
CLICK = "@cli.command()\n@click.option('--all')\ndef %s(all): ..."
CLAP = "#[derive(Subcommand)]\nenum Action {\n    /// Lists.\n    List,\n\n    %s { all: bool },\n}"


def program(text, path, before, after):
    files = {"Cargo.toml": CRATE % "1.0.0"}
    return Case(text, files | {path: before}, files | {path: after})


FALSE = {
    "path-gone": [
        Case("Routes are in `src/routes.py`.", APP | {"src/routes.py": ""}, APP, "`src/routes.py`"),
        Case("Never edit lib/gen.js by hand.", {"lib/gen.js": ""}, APP),
        Case("See `src/a.py:10`.", {"src/a.py": ""}, {"pkg/src/a.py": ""}),
        Case("Log through `logger.ts`.", {"src/logger.ts": ""}, APP),
        Case("Views are `app/views/*.erb`.", {"app/views/a.erb": ""}, APP),
        Case("docker build -f Dockerfile.slim .", {"Dockerfile.slim": ""}, APP, form="command"),
    ],
    "path-missing": [unchanged("Routes are in `src/routes.py`.", APP)],
    "name-gone": [
        edit("Call `load_cart()` first.", "a.py", LOAD, "# load_cart was here"),
        edit("`load_cart` reads it.", "a.py", LOAD, LOAD.replace("load", "get"), "now `get_cart`"),
        edit("cart = load_cart(user)", "a.py", LOAD, "", form="example"),
        edit("Call `load_cart()`.", "a.py", LOAD, "")._replace(
            now={"b.py": "OLD = [\n'load_cart']"}
        ),
        edit("Fire it by `warn('SHOP004')`.", "a.js", "create('SHOP004')", "create('SHOP009')"),
        edit("Our `Clock` is in `a.py`.", "a.py", "class Clock: ...", "clock = trio.Clock()"),
        edit("Set SHOP_DEBUG=1 to see.", "a.py", "on = env.get('SHOP_DEBUG')", "on = False"),
        edit("Pass `--dry-run`.", "a.py", "parser.add_argument('--dry-run')", "parser = 1"),
        edit("- **shop-admin** is the back office", "a.py", "NAME = 'shop-admin'", "NAME = 'a'"),
        Case("Run `/fix-issue`.", {".claude/commands/fix-issue.md": ""}, APP),
        edit("`cargo test --features slow-tests`", "Cargo.toml", "[features]\nslow-tests = []", ""),
        edit("`cmake -DWITH_UI=ON .`", "CMakeLists.txt", 'option(WITH_UI "" ON)', ""),
        edit("`pytest test_a.py::test_total -x`", "test_a.py", "def test_total(): ...", ""),
        Case("`draw(shape)`", {"a.py": "def draw(shape): ..."}, {"b.py": "print('to draw it')"}),
        edit("Pass `--max-size`.", "a.py", "option('--max-size')", "option('--a')\nmax_size = 1"),
        edit("`pnpm run cli --agent`", "a.js", "cli.option('-a, --agent <name>')", ""),
        edit("`cargo run -- --no-wait`", "a.rs", "#[arg(long)]\npub no_wait: bool,", ""),
        edit("Pass `--wait`.", "a.go", 'cmd.Flags().BoolVar(&wait, "wait", false, "")', ""),
        edit("`./run.sh --rebuild`", "run.sh", "case $1 in\n  --rebuild) a=1;;\nesac", ""),
        Case("Rates come from the Fixer API.", {"lib/fixer.rb": "class Fixer\nend\n"}, APP),
        Case("Settings are in `shop.sh`.", {f"{it}.go": "// Reads shop.sh" for it in "abc"}, APP),
    ],
    "name-moved": [
        Case("`load_cart` is in `a.py`.", {"a.py": LOAD}, {"a.py": "", "b.py": LOAD}, "to b.py"),
    ],
    "argument-gone": [
        edit(
            "Use `Client(proxies=table)`.",
            "a.py",
            "class Client:\n    def __init__(self, proxies=None): ...",
            "class Client:\n    def __init__(self, proxy=None): ...",
        )
    ],
    "value-changed": [
        edit("`MAX_RETRIES` is 3", "a.py", "MAX_RETRIES = 3", "MAX_RETRIES = 5", "was 3, is 5"),
        edit("Uploads are limited to 2 GB", "a.py", "UPLOAD_LIMIT = 2 << 30", "UPLOAD_LIMIT = 9"),
        edit(
            "A failed payment is retried three times", "payments.py", "attempts = 3", "attempts = 5"
        ),
        edit("`UNIT` (default: `a.d`)", "CMakeLists.txt", 'set(UNIT "a.d")', 'set(UNIT "b.d")'),
        edit("`size` is 3", "a.py", "size = 3", "size = 5\nsize = int(size)"),
        edit("`mode` defaults to `fast`", "a.yml", "mode: fast", "mode: safe"),
        edit(
            "`PollInterval` is 5s",
            "a.go",
            "package a\nconst PollInterval = 5 * time.Second",
            "package a\nconst PollInterval = 5 * time.Minute",
        ),
    ],
    "value-differs": [unchanged("`MAX_RETRIES` is 3.", {"a.py": "MAX_RETRIES = 5\n"})],
    "list-changed": [
        edit(
            "The only modes are ON and OFF.", "A.java", "enum A {ON, OFF}", "enum A {ON, OFF, UP}"
        ),
        edit(
            "The only codecs are gzip, br and deflate.",
            "a.py",
            "CODECS = ['gzip', 'br', 'deflate']",
            "CODECS = ['gzip', 'br', 'deflate', 'zstd']",
        ),
    ],
    "count-changed": [
        Case("`shop/` has 4 mixins", mixins(4), mixins(5), "and has 5"),
        Case("`shop/` has 4 mixins", mixins(4) | {"models/shop/a.py": ""}, mixins(5)),
    ],
    "task-gone": [
        edit("Run `make lint`.", "Makefile", "lint:\n\truff", "check:\n\truff"),
        edit("make lint checks the style.", "Makefile", "lint:\n\truff", "check:\n\truff"),
        edit("Run `make fix`.", "Makefile", "-include my.mk\nfix:", "-include my.mk\nfmt:"),
        Case("`make a`", {"Makefile": "a:\n\tx\n"}, {"justfile": "a:\n\tx\n"}, "`just a`"),
        Case(
            "`cd web && npm run build`",
            {"web/package.json": SCRIPTS % ("web", "build")},
            {
                "web/package.json": SCRIPTS % ("web", "bundle"),
                "api/package.json": SCRIPTS % ("api", "build"),
            },
        ),
        Case(
            "`pnpm --filter web build`",
            {"apps/site/package.json": SCRIPTS % ("@shop/web", "build")},
            {
                "apps/site/package.json": SCRIPTS % ("@shop/web", "bundle"),
                "package.json": SCRIPTS % ("shop", "build"),
            },
        ),
        edit("`rake lint`", "Rakefile", "task :lint do\nend", "task :check do\nend"),
        edit("`mise run dev`", "mise.toml", '[tasks.dev]\nrun = "x"', '[tasks.up]\nrun = "x"'),
        edit("`cmake --build . --target app`", "CMakeLists.txt", "add_custom_target(app)", ""),
    ],
    "task-missing": [
        unchanged("Run `make test`.", {"Makefile": "all:\n\tcc\n"}),
        unchanged("Run `make test`.", APP),
    ],
    "dependency-gone": [
        edit("It asks the atty crate.", "Cargo.toml", '[dependencies]\natty = "1"', ""),
        Case("Tests use tap.", {"package.json": NEEDS % ("tap", "1")}, {".gitignore": ".tap/"}),
        edit("Errors go to Sentry.", "package.json", NEEDS % ("@sentry/node", "1"), "{}"),
        edit("The cache is `tiny-lru`.", "package.json", NEEDS % ("tiny-lru", "1"), "{}"),
        edit("Lint with Biome.", "package.json", NEEDS % ("@biomejs/biome", "1"), "{}"),
        Case(
            "Lint with Biome.",
            {"package.json": NEEDS % ("@biomejs/biome", "1")},
            {"typos.toml": 'skip = ["biome.json"]'},
        ),
    ],
    "version-changed": [
        edit("It targets Java 6.", "pom.xml", POM % "1.6", POM % "8"),
        edit("We are on pino 8.", "package.json", NEEDS % ("pino", "^8.1"), NEEDS % ("pino", "^9")),
        edit("Python 3.9+.", "pyproject.toml", PYTHON % ">=3.9", PYTHON % ">=3.10"),
        edit("Python ≥3.9, <3.14", "pyproject.toml", PYTHON % ">=3.9,<3.14", PYTHON % ">=3.9"),
        edit("**Current version:** 2.1.0", "Cargo.toml", CRATE % "2.1.0", CRATE % "2.2.0"),
        edit("CI covers Node 14.", FLOW, MATRIX % "14, 16", MATRIX % "20, 22"),
    ],
    "subcommand-gone": [
        program("Run `shop sync`.", "cli.py", CLICK % "sync", CLICK % "pull"),
        program("`uv run shop db sync --all`", "cli.py", "sub.add_parser('sync')", "sync = 1"),
        program("`./shop sync`", "cmd/a.go", 'Use:   "sync [path]",', 'Use:   "pull [path]",'),
        program("`shop sync-all`", "src/main.rs", CLAP % "SyncAll", CLAP % "Pull"),
    ],
    "now-present": [edit("There is no `load_cart`.", "a.py", "", LOAD)],
}

TRUE = {
    "path-gone": [
        Case("`src/old.py` was removed.", {"src/old.py": ""}, APP),
        Case("Do not create `src/old.py`.", {"src/old.py": ""}, APP),
        Case("Log through `logger.ts`.", {"src/logger.ts": ""}, {"lib/logger.ts": ""}),
        Case("Add helpers under `scripts/`.", {"scripts/a.sh": ""}, APP),
        Case("`shop export data.json`", {"tests/data.json": ""}, APP),
        Case("It used `acme/kit`.", {"third-party/github.com/acme/kit/LICENSE": ""}, APP),
        Case("`git merge origin/main`", {"tests/repo/refs/origin/main": ""}, APP),
        Case("The work has been completed, as in `PLAN.md`.", {"PLAN.md": ""}, APP),
    ],
    "path-missing": [
        unchanged("For example, `src/routes.py`.", APP),
        unchanged("Put it in `src/my_feature.py` or `src/<name>.py`.", APP),
        unchanged("Read `src/local.py` if it exists.", APP),
        unchanged("It is in `django/db/models.py`, at https://example.com/src/a.py.", APP),
    ],
    "name-gone": [
        Case("Call `load_cart()`.", {"a.py": LOAD}, {"b.py": LOAD}),
        edit("Never use `load_cart`.", "a.py", LOAD, ""),
        edit("Never reach for `load_cart`.", "a.py", LOAD, ""),
        edit("Use `get` instead of `load_cart`.", "a.py", LOAD, ""),
        edit("Return `ctx.CancelCause()`.", "a.py", "def run(ctx):\n    ctx.CancelCause()", ""),
        edit("Pass `--dry-run`.", "a.py", "option('--dry-run')", "def main(dry_run): ..."),
        edit("Push with `--force`.", "a.py", "run(['git', 'push', '--force'])", ""),
        edit("Pass `--no-color`.", "a.py", "o.on('--no-color')", "o.on('--[no-]color', '--a')"),
        edit("Sort by `createdAt`.", "a.sh", "gh issue list --json 'createdAt'", ""),
        edit("show(raw_error)", "a.rs", "fn a() {\n    let raw_error = 1;\n}", "", form="example"),
        edit("DoWork();", "Shop.Tests/A.cs", "class A { void DoWork() {} }", "", form="example"),
        edit("`shop run script.py`", "a.py", "USAGE = 'Give a file, as in script.py'", ""),
        Case("Commit `.snap.txt` files.", {"a.py": "END = '.snap.txt'"}, {"a.snap.txt": ""}),
        Case("`load_cart` reads it.", {"a.py": LOAD}, {"tests/a.py": LOAD}),
        Case("Build and Deploy", {".github/workflows/deploy.yml": "on: push"}, APP),
        edit("It is in JavaScript.", "mkdocs.yml", "nav:\n  JavaScript: js.md", "nav: []"),
        Case("`load_cart` reads it.", {"a.py": LOAD}, {"examples/b.py": LOAD}),
        Case("`/fix-it 3`", {".claude/skills/fix-it/SKILL.md": ""}, {"commands/fix-it.md": ""}),
        edit("Call the `get_help` tool.", "a.svelte", "function get_help() {}", ""),
        edit("It runs on iOS.", "evals.json", '{"prompt": "Make an iOS app"}', "{}"),
        edit("List the `Authors`.", FLOW, "notes:\n  Authors: all", "notes: {}"),
        edit("Mend status.yaml by hand.", "a.py", "read('status.yaml')", ""),
        edit("Mark it `covered`.", "a.yml", "prompt: Say what is covered", "prompt: Review"),
        Case("Rates come from Fixer.", {"lib/fixer.rb": ""}, {"lib/rates.rb": "URL = FIXER_URL"}),
        Case("Edit your `settings.json`.", {"a.go": "// As in settings.json"}, APP),
    ],
    "name-moved": [Case("`load_cart` reads it.", {"a.py": LOAD}, {"a.py": "", "b.py": LOAD})],
    "argument-gone": [
        edit("`send(retry=1)`", "a.py", "def send(retry): ...", "def send(**k): ...")
    ],
    "value-changed": [
        edit(
            "## Step 5: Publish the release", "a.py", "PUBLISH_RELEASE = 5", "PUBLISH_RELEASE = 7"
        ),
        *(
            edit(f"`MAX_DEPTH` {said}.", "a.py", "MAX_DEPTH = 8", "MAX_DEPTH = 16")
            for said in ("is at least 8", "is 8 or more", "is a multiple of 8", "was 8 at first")
        ),
        edit("Keep files under 200 lines.", "a.py", "PAGE_SIZE = 200", "PAGE_SIZE = 50"),
        edit("Use `send(retry=True)`.", "a.py", "retry = True", "retry = False"),
        edit("`wait` takes a time, e.g. 30m.", "a.py", "wait = '30m'", "wait = '1h'"),
        edit("`MAX_RETRIES` is 3", "a.py", "MAX_RETRIES = 3", "MAX_RETRIES = setting('retries')"),
    ],
    "value-differs": [
        unchanged("`MAX_RETRIES` must be 3.", {"a.py": "MAX_RETRIES = 5\n"}),
        unchanged("`TIMEOUT` is 2 minutes.", {"a.py": "TIMEOUT = 120\n"}),
    ],
    "list-changed": [
        edit(
            "Codecs include gzip, br and deflate.",
            "a.py",
            "CODECS = ['gzip', 'br', 'deflate']",
            "CODECS = ['gzip', 'br', 'deflate', 'zstd']",
        )
    ],
    "count-changed": [Case("`shop/` has over 4 mixins", mixins(4), mixins(5))],
    "task-gone": [
        edit("Run `rake test`.", "Rakefile", "task :test", "Minitest::TestTask.create"),
        edit("`rake lint`", "Rakefile", "task :lint do\nend", "%w[lint].each { |it| task(it) }"),
        Case(
            "Run `make lint`.",
            {"Makefile": "lint:\n\truff\n"},
            {"Makefile": "include mk/*.mk\n", "mk/style.mk": "lint:\n\truff\n"},
        ),
    ],
    "task-missing": [
        unchanged("Build with `make CC=clang all`.", {"Makefile": "all:\n\tcc\n"}),
        unchanged("Run `make html`.", {"docs/Makefile": "%: Makefile\n\tsphinx-build $@\n"}),
        unchanged("Always make sure that it builds.", {"Makefile": "all:\n\tcc\n"}),
        unchanged("Never run `npm run deploy`.", {"package.json": SCRIPTS % ("a", "test")}),
        unchanged("`pnpm install && pnpm tsc`", {"package.json": SCRIPTS % ("a", "test")}),
    ],
    "dependency-gone": [
        edit("It is on Sentry.", "package.json", NEEDS % ("sentry-a", 1), NEEDS % ("sentry-b", 1)),
        edit("Never push or open a PR.", "Cargo.toml", '[dependencies]\nopen = "5"', ""),
        Case(
            "Search with `ast-grep`.",
            {"package.json": NEEDS % ("ast-grep", "1")},
            {"flake.nix": "packages = [ pkgs.ast-grep ];\n"},
        ),
    ],
    "version-changed": [
        edit("On pino 8.", "package.json", NEEDS % ("pino", "^8.1"), NEEDS % ("pino", "^8.9")),
        edit("Use Python 3.9+ syntax.", "pyproject.toml", PYTHON % ">=3.9", PYTHON % ">=3.10"),
        edit("It came in version 2.1.0.", "Cargo.toml", CRATE % "2.1.0", CRATE % "2.2.0"),
        edit("Use `zoneinfo` (Python 3.9+).", "pyproject.toml", PYTHON % "3.9", PYTHON % "3.10"),
        edit("It is there since Python 3.9.", "pyproject.toml", PYTHON % "3.9", PYTHON % "3.10"),
        edit("Needs Node 14+.", FLOW, MATRIX % "14, 16", MATRIX % "20, 22"),
        edit("Step 5: Checkout", FLOW, "uses: actions/checkout@v5", "uses: actions/checkout@v7"),
    ],
    "subcommand-gone": [
        program("Run `rclone sync`.", "cli.py", CLICK % "sync", CLICK % "pull"),
        program("`shop sync`", "cmd/a.go", 'Use: "sync",', 'Use: "pull", Aliases: {"sync"}'),
    ],
    "now-present": [edit("There is no `load_cart`.", "a.py", "", "# No load_cart here.")],
}


def each(cases):
    return [pytest.param(rule, it, id=f"{rule}: {it.text}") for rule in cases for it in cases[rule]]


def shown_false(case):
    """What lint finds from two trees. A note, from its stored support, must find the same."""
    claims, then, now = claims_in(case.text, case.form), tree_of(case.then), tree_of(case.now)
    found = [it for it in findings_of(claims, then, now) if it.doubt >= 0.5]
    assert found == [it for it in judge(claims, support_for(claims, then), now) if it.doubt >= 0.5]
    kept = disturbed(claims, then, now)
    assert all(it.claim in kept for it in found)
    return found


@pytest.mark.parametrize(("rule", "case"), each(FALSE))
def test_a_rule_shows_that_a_text_is_false(rule, case):
    [found] = shown_false(case)
    assert found.rule == rule
    assert case.says in message_of(found)
    assert case.text[slice(*found.claim.span)] == found.claim.written or rule == "list-changed"


@pytest.mark.parametrize(("rule", "case"), each(TRUE))
def test_a_rule_leaves_a_true_text_alone(rule, case):
    assert shown_false(case) == []


def test_an_unrelated_definition_is_no_successor():
    [found] = shown_false(Case("`Cart.total_price` rounds half up", {"a.py": CART}, {"a.py": SIZE}))
    assert message_of(found) == "`total_price` is gone from a.py"


def test_every_rule_has_its_section_in_the_manual():
    manual = (Path(__file__).parents[3] / "docs" / "rules.md").read_text("utf-8")
    assert [rule for rule in RULES if f"\n### {rule}\n" not in manual] == []
    assert FALSE.keys() == TRUE.keys() <= RULES.keys()
