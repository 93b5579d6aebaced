"""A handoff's text: `key: value` lines, with a value of several lines indented under its key.

What the person said comes before what git says, so that an excerpt begins with the next step.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from textwrap import dedent, indent

from attrs import asdict, frozen

from threadnote.pure.handoff.work_tree import Change, WorkTree
from threadnote.pure.memory.draft import tidy_name
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.repository import Repository
from threadnote.pure.memory.summary import Summary, opening
from threadnote.pure.memory.uri import short_hash

SNAPSHOT_TOPIC = "auto-precompact"
# The key in a snapshot's `extra` that marks the folder in which it was taken.
FOLDER_KEY = "folder_mark"

_MOST_FILES = 50
_TITLE_LENGTH = 100


@frozen(kw_only=True)
class Progress:
    """Where a piece of work stands, in the words of whoever was doing it."""

    task: str | None = None
    next_step: str | None = None
    blockers: str | None = None
    tests: str | None = None
    outcome: str | None = None
    earlier_requests: str | None = None
    pr: str | None = None
    issue: str | None = None
    ci: str | None = None


_FROM_GIT = ("repo", "repo_path", "branch", "commit", "files_touched", "git_status", "diff_stat")
_KEY = re.compile(rf"^({'|'.join((*asdict(Progress()), *_FROM_GIT))}):(?: |$)", re.MULTILINE)


def handoff_text(progress: Progress, tree: WorkTree | None) -> str:
    r"""Format a handoff's text. It is empty if there is nothing to report.

    >>> print(handoff_text(Progress(task="Fix tax", tests="a passes\nb fails"), None))
    task: Fix tax
    tests:
      a passes
      b fails
    """
    groups = [_entries(asdict(progress).items())]
    if tree is not None:
        place = {"repo": tree.name, "repo_path": tree.path, "branch": tree.branch}
        groups.append(_entries([*place.items(), ("commit", tree.commit)]))
        touched = [f"- {tidy_name(each.path)}" for each in tree.changes]
        groups.append(_block("files_touched", _cut(touched)))
        groups.append(_block("git_status", _cut([*map(_status_line, tree.changes)])))
        groups.append(_block("diff_stat", dedent(tree.diff_stat).splitlines()))
    return "\n\n".join(filter(None, groups))


def handoff_title(task: str | None, branch: str | None) -> str:
    """Make a one-line title for a handoff, to show in lists.

    >>> handoff_title("Fix tax", "main")
    'Handoff on main: Fix tax'
    """
    start = f"Handoff on {branch}" if branch else "Handoff"
    return opening(f"{start}: {task}" if task and task.strip() else start, _TITLE_LENGTH)


def read_handoff(text: str) -> dict[str, str]:
    r"""Parse a handoff's fields into a dictionary. A free-form handoff may have none.

    >>> read_handoff("task: Fix tax\n\nnext_step:\n  Round\n  branch: no")
    {'task': 'Fix tax', 'next_step': 'Round\nbranch: no'}
    """
    _, *pieces = _KEY.split(text)
    pairs = zip(pieces[::2], pieces[1::2], strict=True)
    return {key: said for key, value in pairs if (said := dedent(value).strip())}


def is_snapshot(note: Note | Summary) -> bool:
    return (note.topic or "").startswith(SNAPSHOT_TOPIC)


def folder_mark(repository: Repository | None, cwd: Path | None) -> str:
    """Return a hash that identifies a session's checkout, or else its folder."""
    return short_hash(ascii(str(repository.root if repository else cwd)))


def was_taken_in(snapshot: Note, repository: Repository | None, cwd: Path | None) -> bool:
    """Whether a snapshot was taken in this checkout or folder.

    A snapshot with no folder mark is matched by the repository path in its text.
    """
    if FOLDER_KEY in snapshot.extra:
        return bool(snapshot.extra[FOLDER_KEY] == folder_mark(repository, cwd))
    stated = read_handoff(snapshot.text).get("repo_path")
    return repository is not None and stated == str(repository.root)


def branch_of(note: Note) -> str | None:
    """Return a handoff's branch: from its text, or from `extra` for a free-form handoff."""
    stated = read_handoff(note.text).get("branch", "").partition("\n")[0]
    return stated or (branch if isinstance(branch := note.extra.get("branch"), str) else None)


def this_branch_first(newest_first: Iterable[Note], branch: str | None) -> list[Note]:
    """Put other branches' handoffs last. One that names no branch may be about any."""
    return sorted(newest_first, key=lambda note: bool(branch and on_another_branch(note, branch)))


def on_another_branch(note: Note, branch: str) -> bool:
    return branch_of(note) not in (None, branch)


def _entries(pairs: Iterable[tuple[str, str | None]]) -> str:
    def each() -> Iterator[str]:
        for key, value in pairs:
            lines = (value or "").strip().splitlines()
            yield f"{key}: {lines[0]}" if len(lines) == 1 else _block(key, lines)

    return "\n".join(filter(None, each()))


def _block(key: str, lines: Sequence[str]) -> str:
    return f"{key}:\n" + indent("\n".join(lines), "  ") if lines else ""


def _cut(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_FILES
    return [*lines[:_MOST_FILES], f"and {more:,} more"] if more > 0 else lines


def _status_line(change: Change) -> str:
    paths = filter(None, [change.renamed_from, change.path])
    return f"{change.code} {' -> '.join(map(tidy_name, paths))}"
