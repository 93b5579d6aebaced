"""Parsing git's status of a work tree."""

from attrs import frozen

_FIELDS_BEFORE_PATH = {"1": 8, "2": 9, "u": 10, "?": 1}


@frozen
class Change:
    """One changed file. `code` is its two-letter status from `git status --short`."""

    code: str
    path: str
    renamed_from: str | None = None


@frozen(kw_only=True)
class WorkTree:
    """The state of a git work tree.

    `branch` is None when HEAD is detached, and `commit` is None before the first one.
    """

    name: str
    path: str
    branch: str | None = None
    commit: str | None = None
    changes: tuple[Change, ...] = ()
    diff_stat: str = ""


def read_status(name: str, path: str, status: str) -> WorkTree:
    r"""Read the output of `git status --porcelain=v2 --branch -z`.

    >>> tree = read_status("shop", "/shop", "# branch.head main\0? a b.py\0")
    >>> tree.branch, tree.changes
    ('main', (Change(code='??', path='a b.py', renamed_from=None),))
    """
    headers: dict[str, str] = {}
    changes = []
    entries = iter(status.split("\0"))
    for entry in entries:
        if entry.startswith("# "):
            key, _, value = entry[2:].partition(" ")
            headers[key] = value
        elif (sort := entry[:1]) in _FIELDS_BEFORE_PATH:
            *fields, changed = entry.split(" ", _FIELDS_BEFORE_PATH[sort])
            code = "??" if sort == "?" else fields[1].replace(".", " ")
            changes.append(Change(code, changed, next(entries, None) if sort == "2" else None))
    branch, commit = headers.get("branch.head"), headers.get("branch.oid")
    return WorkTree(
        name=name,
        path=path,
        branch=None if branch == "(detached)" else branch,
        commit=None if commit == "(initial)" else commit,
        changes=tuple(changes),
    )
