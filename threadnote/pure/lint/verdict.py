"""Judging a statement, and mending one."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from attrs import evolve

from threadnote.pure.anchors import manifests
from threadnote.pure.anchors.mentions import mentions_in
from threadnote.pure.anchors.sign import Drift
from threadnote.pure.anchors.tie import Tied, tie
from threadnote.pure.anchors.tree import Tree
from threadnote.pure.code.baseline import Anchor
from threadnote.pure.lint.statements import Statement

# With no history to go by, a name that is missing may never have been the repository's.
NO_SUCH_FILE, NO_SUCH_TASK, NO_SUCH_NAME = 0.6, 0.6, 0.4
# The runners whose files list every task, unless they include others or have patterns.
_RUNNER_FILES = {"make": "Makefile", "just": "justfile", "task": "Taskfile.yml"}
_LISTING = ("make", "just", "task", "npm")


def tied_statement(statement: Statement, tree: Tree, folder: str) -> Tied:
    """Most instructions are advice that some code shares words with, so that ties nothing here.

    Code in a document shows how to use something, and only the names in it are claims.
    """
    tied = tie(statement.text, tree, folder=folder, match=False)
    if statement.kind != "example":
        return tied
    named = (
        it for it in tied.anchoring.anchors if it.kind in ("path", "name") and it.tied == "named"
    )
    return Tied(evolve(tied.anchoring, anchors=tuple(named)), tied.unknown)


def missing(statement: Statement, unknown: Sequence[str], tree: Tree) -> Iterator[Drift]:
    """What the present tree alone says against a statement. `unknown` are names that it lacks."""
    said = mentions_in(statement.text)
    # Many unknown names say no more than one: they are all some other program's.
    paths = [name for name in unknown if "/" in name]
    for name in (paths or unknown[:1]) if statement.kind == "prose" else ():
        is_path = name in said.paths
        anchor = Anchor(kind="path" if is_path else "name", name=name, path=name * is_path)
        doubt = NO_SUCH_FILE if "/" in name else NO_SUCH_NAME
        yield Drift(doubt, f"`{name}` does not exist", anchor, name)
    for command, task in said.commands if statement.kind != "example" and not said.loose else ():
        typed, runner = f"{command} {task}", manifests.runner_of(command)
        # "make sure" is no command, and `npm install` is no script.
        is_typed = f"`{typed}" in statement.text or (
            statement.kind == "command" and typed in statement.text.partition("#")[0]
        )
        is_task = runner != "npm" or command.endswith("run") or task == "test"
        files = manifests.task_files(tree, runner)
        is_open = any(re.search(r"(?m)^-?(?:includes?|import|mod)\b|%.*:", it.code) for it in files)
        is_known = any(manifests.task_line(file, runner, task) for file in files)
        if is_typed and not files and (absent := _RUNNER_FILES.get(runner)):
            anchor = Anchor(kind="path", name=absent, path=absent)
            yield Drift(NO_SUCH_TASK, f"`{typed}`: there is no {absent}", anchor, typed)
        if is_typed and is_task and files and runner in _LISTING and not (is_open or is_known):
            anchor = Anchor(kind="command", name=typed, path=files[0].path)
            yield Drift(NO_SUCH_TASK, f"`{typed}`: {files[0].path} has no `{task}`", anchor, task)


def respelled(markdown: str, renames: Sequence[tuple[int, int, str, str]]) -> str:
    r"""Make renames, each on its lines only, and only of a whole name.

    >>> respelled("a.py lib/a.py\na.py", [(1, 1, "a.py", "b.py")])
    'b.py lib/a.py\na.py'
    """
    lines = markdown.split("\n")
    for start, end, before, after in renames:
        whole = re.compile(rf"(?<![\w/-]){re.escape(before)}(?![\w-])")
        lines[start - 1 : end] = [after.join(whole.split(it)) for it in lines[start - 1 : end]]
    return "\n".join(lines)


def as_renamed(drift: Drift, renamed: str) -> Drift:
    """A path that is gone, given what git says its file became, spelled as the text had it."""
    anchor = drift.anchor
    inner = anchor.path.removeprefix(anchor.code)
    if not renamed.endswith(inner):
        return drift
    now, written = renamed.removesuffix(inner), posixpath.normpath(anchor.name).strip("/")
    above = anchor.code.removesuffix(written) if anchor.code.endswith(written) else ""
    after = now.removeprefix(above) + "/" * anchor.name.endswith("/")
    if f"/{now}".endswith(f"/{written}") and not anchor.placed:
        return drift
    # One file of a folder does not say where the rest went, and `..` is not ours to work out.
    certain = not inner and ".." not in anchor.name
    reason = f"`{anchor.code}` was renamed to `{now}`" if certain else drift.reason
    return drift._replace(reason=reason, after=after if certain else drift.after, certain=certain)
