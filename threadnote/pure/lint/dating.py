"""Finding the commit that wrote each statement, through reformatting and moved text.

`git blame` gives the last commit to touch a line, so after a formatter had run, every statement
would look new, and therefore true. Instead we compare only a statement's words. The statement is
passed from each commit to a parent that has the same words, in the same file or in one that they
were moved or copied from. The commit that has no such parent wrote it.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from threadnote.pure.doubt.instruction_files import (
    WELL_KNOWN_NAMES,
    agent_folder_of,
    folder_of,
    may_hold_instructions,
)
from threadnote.pure.lint.statements import Statement

WORK_TREE = ""
_MARKER = re.compile(r"[\s>#]*+\d++[.)]\s")
_WORD = re.compile(r"[^\W_]++(?>(?:_++[^\W_]++)*)")
# Fewer words than this would be found by chance inside some other line.
_FEWEST_WORDS = 4
_MOST_PATHSPECS = 300


class Commit(NamedTuple):
    """A commit that changed documents, with each one's blob before and after, or None.

    Its `parents` are the nearest such commits before it. The changes are from the first.
    """

    id: str
    parents: tuple[str, ...]
    changes: Mapping[str, tuple[str | None, str | None]]


class Wording(NamedTuple):
    """The words of the statement that starts at `line` of `document`, line by line."""

    document: str
    line: int
    lines: tuple[str, ...]


class Earlier(NamedTuple):
    """A file in a parent commit, from which a statement may have come."""

    commit: str
    path: str
    blob: str


@lru_cache(maxsize=4096)
def words_of(line: str) -> str:
    """A line without its markup, punctuation, spacing and number in a list.

    >>> words_of("2. **Retries**: `MAX_RETRIES` is _3_")
    'Retries MAX_RETRIES is 3'
    """
    marker = _MARKER.match(line)
    return " ".join(_WORD.findall(line, marker.end() if marker else 0))


class Version:
    """One version of a document, as words."""

    def __init__(self, text: str) -> None:
        self._text = text

    def has(self, wording: Wording) -> bool:
        """Whether a statement's words are here, however they are broken into lines."""
        if self._lines.issuperset(wording.lines):
            return True
        words = " ".join(wording.lines)
        if words in self._lines:
            return True
        return words.count(" ") + 1 >= _FEWEST_WORDS and f" {words} " in self._words

    @cached_property
    def _in_order(self) -> list[str]:
        return list(filter(None, map(words_of, self._text.split("\n"))))

    @cached_property
    def _lines(self) -> frozenset[str]:
        return frozenset(self._in_order)

    @cached_property
    def _words(self) -> str:
        return f" {' '.join(self._in_order)} "


class HistoryWalk:
    """The state of a walk back through history, newest first, to find each statement's commit.

    `written` maps each statement that is resolved to its commit. `lost` has the statements whose
    walk needed a version of a file that the clone does not have.
    """

    def __init__(self, commits: Sequence[Commit], wordings: Iterable[Wording]) -> None:
        self._commits = {commit.id: commit for commit in commits}
        self._waiting: dict[str, dict[str, list[Wording]]] = {WORK_TREE: {}}
        for wording in wordings:
            self._waiting[WORK_TREE].setdefault(wording.document, []).append(wording)
        self.written: dict[Wording, str] = {}
        self.lost: set[Wording] = set()

    def blobs_for(self, commits: Iterable[Commit]) -> set[str]:
        """Return the blobs that `pass_through` may need for these commits."""
        paths = {path for files in self._waiting.values() for path in files}
        found: set[str] = set()
        for commit in commits:
            for path in paths & commit.changes.keys():
                earlier = list(self._earlier(commit, path))
                found.update(it.blob for it in earlier)
                paths.update(it.path for it in earlier)
        return found

    def pass_through(self, commit: Commit, versions: Mapping[str, Version]) -> None:
        """Pass a commit's pending statements to its parents, or record that it wrote them."""
        for path, wordings in self._waiting.pop(commit.id, {}).items():
            if path not in commit.changes and commit.parents:
                self._hand(wordings, commit.parents[0], path)
                continue
            for parent, source, blob in self._earlier(commit, path):
                if not wordings:
                    break
                if blob in versions:
                    older = set(filter(versions[blob].has, wordings))
                    self._hand(list(older), parent, source)
                    wordings = [it for it in wordings if it not in older]
                elif source == path:
                    self.lost.update(wordings)
            self.written.update(dict.fromkeys(wordings, commit.id))

    def _hand(self, wordings: list[Wording], commit: str, path: str) -> None:
        if wordings:
            waiting = self._waiting.setdefault(commit, {})
            waiting[path] = waiting[path] + wordings if path in waiting else wordings

    def _earlier(self, commit: Commit, path: str) -> Iterator[Earlier]:
        """Where a changed file's text may have been before, the likeliest first."""
        if not commit.parents:
            return
        first, *others = commit.parents
        if before := commit.changes[path][0]:
            yield Earlier(first, path, before)
        yield from self._found((parent, path) for parent in others)
        for other, (blob, _) in commit.changes.items():
            if blob and other != path and may_hold_instructions(other):
                yield Earlier(first, other, blob)
        if not before:
            yield from self._found((first, it) for it in _well_known_beside(path))

    def _found(self, files: Iterable[tuple[str, str]]) -> Iterator[Earlier]:
        for commit, path in files:
            if blob := _blob_at(self._commits, commit, path):
                yield Earlier(commit, path, blob)


def wordings_of(document: str, text: str, statements: Iterable[Statement]) -> list[Wording]:
    """The words of each of a document's statements."""
    lines = [words_of(line) for line in text.split("\n")]
    spans = ((it.start, lines[it.start - 1 : it.end]) for it in statements)
    return [Wording(document, start, tuple(filter(None, its))) for start, its in spans]


def with_work_tree(
    commits: Sequence[Commit], documents: Iterable[str], edited: Collection[str]
) -> list[Commit]:
    """Prepend the work tree to the history, as a commit of the edited and new documents."""
    committed = {
        path: it.changes[path][1] for it in reversed(_first_parents(commits)) for path in it.changes
    }
    new = (path for path in documents if not committed.get(path))
    changed = {*new, *(path for path in edited if path in committed)}
    changes = {path: (committed.get(path), None) for path in sorted(changed)}
    return [Commit(WORK_TREE, tuple(it.id for it in commits[:1]), changes), *commits]


def _first_parents(commits: Sequence[Commit]) -> list[Commit]:
    found = list(commits[:1])
    for commit in commits[1:]:
        if found[-1].parents[:1] == (commit.id,):
            found.append(commit)
    return found


def _blob_at(commits: Mapping[str, Commit], at: str, path: str) -> str | None:
    """A document's blob at a commit, if it was there."""
    commit = commits.get(at)
    while commit and path not in commit.changes:
        commit = commits.get(commit.parents[0]) if commit.parents else None
    return commit.changes[path][1] if commit else None


def pathspecs_for(documents: Collection[str]) -> list[str]:
    """Return the pathspecs for `git log`: the documents, and the files that text moves between.

    Git is much faster with literal paths than with a wildcard, unless there are very many.
    """
    paths = set()
    for document in documents:
        folder, name = posixpath.split(document)
        is_page = name not in WELL_KNOWN_NAMES and folder
        paths.add(agent_folder_of(document) or (folder if is_page else document))
        paths.update(_well_known_beside(document))
    paths.update(WELL_KNOWN_NAMES, (".claude", ".cursor", ".github/copilot-instructions.md"))
    if len(paths) > _MOST_PATHSPECS:
        return sorted({"*" + (posixpath.splitext(it)[1] or it) for it in (*documents, "a.md")})
    return sorted(f":(literal){path}" for path in paths)


def _well_known_beside(path: str) -> list[str]:
    names = WELL_KNOWN_NAMES if not folder_of(path) else ("CLAUDE.md", "AGENTS.md")
    return [posixpath.join(folder_of(path), name) for name in names]


def read_log(log: str) -> list[Commit]:
    """The commits of `git log --raw -z --format='%H %P'`."""
    commits: list[Commit] = []
    changes: dict[str, tuple[str | None, str | None]] = {}
    fields = iter(log.split("\0"))
    for field in fields:
        if (field := field.strip()).startswith(":"):
            before, after = (blob if blob.strip("0") else None for blob in field.split()[2:4])
            changes[next(fields)] = before, after
        elif field:
            commit, *parents = field.split()
            changes = {}
            commits.append(Commit(commit, tuple(parents), changes))
    return commits
