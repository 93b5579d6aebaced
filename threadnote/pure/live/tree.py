"""A project's files at one moment, and which inputs differ between two such moments."""

import re
from collections.abc import Iterable, Iterator, Mapping
from posixpath import basename, dirname
from typing import NamedTuple

from attrs import field, frozen

from threadnote.pure.live import inputs
from threadnote.pure.live.outline import Outline, Statement, filter_of

FOLDER = "folder"
SETTINGS = frozenset(
    {"pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"}
    | {"pyproject.toml", "tox.ini", "setup.cfg"}
)

_UNWATCHED = re.compile(
    r"\.(git|hg|svn|jj|tox|nox|idea|hypothesis|benchmarks|DS_Store|\w+_cache)|__pycache__"
    r"|node_modules|htmlcov|\.coverage(\..*)?|\.testmondata.*|pytest-cache-files-.*"
    r"|.*(\.sw[a-px]|~|___jb_\w+___)|\.#.*|#.*#|4913"
)
_PROSE = (".md", ".rst", ".adoc")
_LOGS = (".log", "nohup.out")


class Version(NamedTuple):
    """One version of a file: its `stat` stamp and a digest of its content.

    An unchanged `stamp` means unchanged content, unless the stamp was taken too soon after a write,
    in which case `settled` is false.
    """

    stamp: str
    digest: str
    settled: bool = True


@frozen
class Tree:
    """A snapshot of a project's files and folders, with outlines of its Python files.

    Keys are paths relative to the root, or absolute paths for files outside it.
    """

    files: Mapping[str, Version] = field(factory=dict)
    outlines: Mapping[str, Outline] = field(factory=dict)


@frozen(kw_only=True)
class Changes:
    """The differences between two trees, as they affect test results.

    `everything` is set to the reason if the changes make every result stale.

    `test_files` changed at module level in ways that only their own tests can notice.
    """

    paths: tuple[str, ...] = ()
    inputs: frozenset[str] = frozenset()
    everything: str | None = None
    test_files: frozenset[str] = frozenset()
    may_change_collection: bool = False


def is_unwatched(name: str) -> bool:
    """Whether a name belongs to version control, a tool's cache or an editor's scratch file."""
    return _UNWATCHED.fullmatch(name) is not None


def is_outside(path: str) -> bool:
    return path.startswith(("/", "\\\\")) or path[1:3] == ":\\"


def is_log(path: str) -> bool:
    return path.endswith(_LOGS)


def is_test_file(path: str) -> bool:
    name = basename(path)
    return name.endswith("_test.py") or (name.startswith("test_") and name.endswith(".py"))


def touched(before: Tree, after: Tree) -> set[str]:
    """The paths that were written, made or removed, even if to no effect.

    A path outside the root is looked at only once a test has used it, so it is never new.
    """
    old, new = before.files, after.files
    return {
        path
        for path, _ in old.items() ^ new.items()
        if (old[path][:2] != new[path][:2] if path in old and path in new else not is_outside(path))
    }


def changes_between(before: Tree, after: Tree, paths: Iterable[str]) -> Changes:
    """Work out which inputs are changed by the edits to `paths`."""
    changed = [path for path in sorted(paths) if _digest(before, path) != _digest(after, path)]
    came_or_went = {path for path in changed if (path in before.files) != (path in after.files)}
    contained = {path for path in changed if _is_contained(path, before, after)}
    differing = {each for path in changed for each in _inputs_changed(path, before, after)}
    for path in came_or_went:
        differing |= {inputs.exists_input(path), inputs.folder_input(dirname(path) or ".")}
        differing.add(inputs.folder_input(path))
    sweeping = [
        f"{path} {_describe_change(path, before, after)}"
        for path in changed
        if path in SETTINGS or (path in came_or_went - contained and _is_importable(path))
    ]
    return Changes(
        paths=tuple(changed),
        inputs=frozenset(differing),
        everything=sweeping[0] if sweeping else None,
        test_files=frozenset(each for each in contained if inputs.module_input(each) in differing),
        # A plugin may make tests of any kind of file, and only the project's own Python, with its
        # settings for warnings, can say whether a function still compiles.
        may_change_collection=not all(map(is_log, came_or_went))
        or any(map(inputs.is_function, differing)),
    )


def changed_statements(before: Outline, after: Outline) -> set[Statement]:
    return set(before.statements) ^ set(after.statements)


def _digest(tree: Tree, path: str) -> str | None:
    return tree.files[path].digest if path in tree.files else None


def _describe_change(path: str, before: Tree, after: Tree) -> str:
    if path not in before.files:
        return "is new"
    return "changed" if path in after.files else "was removed"


def _is_importable(path: str) -> bool:
    return path.endswith((".py", ".so", ".pyd", ".pth"))


def _inputs_changed(path: str, before: Tree, after: Tree) -> Iterator[str]:
    yield inputs.file_input(path)
    if is_outside(path):
        yield from (inputs.exists_input(path), inputs.folder_input(path))
    if not is_log(path):
        yield inputs.ANYTHING
    if not path.endswith((".py", *_PROSE, *_LOGS)):
        yield inputs.ANY_DATA
    old, new = before.outlines.get(path), after.outlines.get(path)
    if old is None or new is None or old.module != new.module:
        yield inputs.module_input(path)
    if old is not None and new is not None:
        one, other = ({(each.name, each.digest) for each in side.functions} for side in (old, new))
        yield from (inputs.function_input(path, name) for name, _ in one ^ other)


def _is_contained(path: str, before: Tree, after: Tree) -> bool:
    """Whether a change to this file can affect only the file's own tests.

    That holds for a test file that no other imports, if its import-time side effects are unchanged.
    """
    if not is_test_file(path):
        return False
    old, new = (
        tree.outlines.get(path) if path in tree.files else Outline() for tree in (before, after)
    )
    name = basename(path).removesuffix(".py")
    if old is None or new is None or any(name in each.imports for each in after.outlines.values()):
        return False
    old_effects, new_effects = ([s for s in side.statements if not s.inert] for side in (old, new))
    if old_effects != new_effects:
        return False
    # A value that an effect uses, directly or through another, changes that effect.
    reached = changed_statements(old, new)
    while more := users_of(reached, new.statements) - reached:
        reached |= more
    return all(each.inert for each in reached)


def users_of(statements: Iterable[Statement], among: Iterable[Statement]) -> set[Statement]:
    """Return the statements in `among` that may use a name bound by one of `statements`."""
    names = {filter_of([name]) for each in statements for name in each.names}
    return {each for each in among if any(each.words & name == name for name in names)}
