"""Checking notes' anchors against their checkouts, and describing what was found."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import trio
from attrs import evolve

from threadnote.effects.sources import NoSource
from threadnote.operations.repository.checkouts import Checkout, Checkouts
from threadnote.operations.repository.history import Edit, commits_behind
from threadnote.operations.repository.removals import removals_of
from threadnote.operations.repository.views import tree_at
from threadnote.pure.code.assessment import CodeChange
from threadnote.pure.code.baseline import Anchor, Baseline
from threadnote.pure.code.snippets import diff_of
from threadnote.pure.doubt import rules
from threadnote.pure.doubt.anchors import Sign, claims_of, signs_of
from threadnote.pure.doubt.file import File
from threadnote.pure.doubt.messages import message_of
from threadnote.pure.doubt.tree import Contents, Tree
from threadnote.pure.lint.secrets import without_secrets
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import DOUBTED

_SHORT_HASH = 7


class Examined(NamedTuple):
    """The findings against one baseline's anchors. `unexamined` says why any were skipped."""

    checkout: Checkout | None = None
    baseline: Baseline | None = None
    signs: Sequence[Sign] = ()
    unexamined: str | None = None

    @property
    def distance(self) -> tuple[bool, float]:
        """A sort key for how far the code has moved from the baseline."""
        return bool(self.unexamined), max((it.finding.doubt for it in self.signs), default=0)

    @property
    def outlived(self) -> set[str]:
        """The files that are gone, although every claim that they supported still holds."""
        if self.checkout is None or self.baseline is None or self.unexamined:
            return set()
        paths = {it.path for it in self.baseline.anchoring.anchors if it.digest}
        paths -= {sign.anchor.path for sign in self.signs}
        return {path for path in paths if not self.checkout.has(path)}


class _Suspects(NamedTuple):
    """The anchors of a baseline whose files have changed, and those files as they are."""

    examined: Examined
    anchors: Sequence[Anchor] = ()
    files: Mapping[str, File] = {}


async def examine(
    checkouts: Checkouts, notes: Sequence[Note], baselines: Mapping[str, Sequence[Baseline]]
) -> dict[str, Examined]:
    """Check the anchors of each note, and return the results by note id.

    A note was true at each of its baselines, so it is judged by the one closest to the current
    code.
    """
    options = {it.id: await _options(checkouts, it, baselines.get(it.id, ())) for it in notes}
    by_checkout: dict[Checkout, list[tuple[Note, _Suspects]]] = {}
    found: dict[str, list[Examined]] = {note.id: [] for note in notes}
    for note in notes:
        for each in options[note.id]:
            if each.anchors and each.examined.checkout:
                by_checkout.setdefault(each.examined.checkout, []).append((note, each))
            else:
                found[note.id].append(each.examined)
    for checkout, batch in by_checkout.items():
        judged = await checkout.sources.work(partial(_judged, checkout, batch))
        judged = await _without_ignored_paths(checkout, judged)
        for (note, _), examined in zip(batch, judged, strict=True):
            found[note.id].append(examined)
    return {
        note_id: min(each, key=lambda it: it.distance, default=Examined())
        for note_id, each in found.items()
    }


async def changes_of(examined: Mapping[str, Examined], diffs: bool) -> dict[str, list[CodeChange]]:
    """Describe each note's signs as `CodeChange`s, asking git once per baseline commit."""
    groups: dict[tuple[Checkout, str | None], list[tuple[str, Sign]]] = {}
    for note_id, (checkout, baseline, signs, _) in examined.items():
        if checkout and baseline and signs:
            groups.setdefault((checkout, baseline.commit), []).extend((note_id, it) for it in signs)
    found: dict[str, list[CodeChange]] = {note_id: [] for note_id in examined}
    successors = {it: await _successors(it, examined.values()) for it in {at for at, _ in groups}}
    for (checkout, since), group in groups.items():
        shown = [_edit(sign) for _, sign in group if sign.finding.doubt >= DOUBTED]
        commits = await commits_behind(checkout, since, shown) if since else {}
        for note_id, sign in group:
            told = _with_successor(sign, successors[checkout])
            found[note_id].append(_change(told, commits.get(_edit(sign)), diffs))
    return found


async def _options(checkouts: Checkouts, note: Note, known: Sequence[Baseline]) -> list[_Suspects]:
    """List the anchors to check in each baseline. If one is unchanged, return only that one."""
    found = []
    for baseline in known:
        if not baseline.anchoring.anchors:
            return []
        if checkout := await checkouts.of(baseline.place, note.project):
            suspects = await _suspects(checkout, baseline)
            if not suspects.anchors and not suspects.examined.unexamined:
                return [suspects]
            found.append(suspects)
        else:
            unknown = "no checkout of its repository is known here"
            found.append(_Suspects(Examined(baseline=baseline, unexamined=unknown)))
    return found


async def _suspects(checkout: Checkout, baseline: Baseline) -> _Suspects:
    anchors, files, unexamined = [], {}, None
    for anchor in baseline.anchoring.anchors:
        if anchor.kind == "path" and checkout.has(anchor.subject):
            continue
        file = await checkout.read_file(anchor.path, anchor.digest) if anchor.digest else None
        if isinstance(file, NoSource) and not file.absent:
            unexamined = f"{anchor.path} {file.reason}"
        elif not isinstance(file, File):
            anchors.append(anchor)
        elif file.digest != anchor.digest:
            anchors.append(anchor)
            files[anchor.path] = file
    return _Suspects(Examined(checkout, baseline, (), unexamined), anchors, files)


def _judged(checkout: Checkout, batch: Sequence[tuple[Note, _Suspects]]) -> list[Examined]:
    """Check a batch of notes' anchors with one search of the files. Runs in the worker thread."""
    files = {path: file for _, each in batch for path, file in each.files.items()}
    tree, found = Tree(_ReadFirst(checkout, files)), []
    for note, each in batch:
        keys = {anchor.claim for anchor in each.anchors}
        rules.expect((claim for claim in claims_of(note.text) if claim.key in keys), tree)
    for note, each in batch:
        try:
            found.append(each.examined._replace(signs=signs_of(note.text, each.anchors, tree)))
        except _NotListed:
            found.append(each.examined._replace(unexamined="git could not list the files"))
    return found


class _NotListed(Exception):
    """Git failed while a rule was waiting for it."""


class _ReadFirst:
    """A checkout's contents that serves the files already read before it asks git.

    Most claims are settled by the file that supported them, so git is asked for other files only
    when a rule needs more.
    """

    def __init__(self, checkout: Checkout, files: Mapping[str, File]) -> None:
        self._checkout, self._files = checkout, files
        self._expected: set[bytes] = set()

    def paths(self) -> Collection[str]:
        return self._whole.paths()

    def read(self, paths: Collection[str]) -> Mapping[str, File]:
        at_hand = {path: self._files[path] for path in paths if path in self._files}
        others = [path for path in paths if path not in at_hand]
        return {**self._whole.read(others), **at_hand} if others else at_hand

    def expect(self, terms: Iterable[bytes]) -> None:
        self._expected.update(terms)

    def having(self, term: bytes) -> Collection[str]:
        self._whole.expect(self._expected)
        self._expected = set()
        return self._whole.having(term)

    @cached_property
    def _whole(self) -> Contents:
        if (tree := trio.from_thread.run(tree_at, self._checkout)) is None:
            raise _NotListed
        return tree.contents


async def _without_ignored_paths(checkout: Checkout, judged: Sequence[Examined]) -> list[Examined]:
    """Drop the signs about paths that git now ignores, which are generated and may be absent."""
    gone = {it.finding.path for each in judged for it in each.signs if _is_of_path(it)}
    # A pattern that ends in a slash matches a missing folder only if it is asked about as one.
    asked = [spelling for path in gone for spelling in (path, f"{path}/")]
    ignored = {it.rstrip("/") for it in await checkout.git.ignored(asked)} if gone else set()
    return [
        each._replace(
            signs=[it for it in each.signs if not (_is_of_path(it) and it.finding.path in ignored)]
        )
        for each in judged
    ]


def _is_of_path(sign: Sign) -> bool:
    return sign.finding.rule == "path-gone"


async def _successors(checkout: Checkout, examined: Iterable[Examined]) -> dict[str, str]:
    """What the paths that are gone were renamed to, where git is sure of it."""
    signs = (it for each in examined if each.checkout is checkout for it in each.signs)
    paths = {it.finding.path for it in signs if _is_of_path(it)}
    removals = (await removals_of(checkout, paths)).value_or({})
    return {path: it.successor for path, it in removals.items() if it.successor}


def _with_successor(sign: Sign, successors: Mapping[str, str]) -> Sign:
    after = successors.get(sign.finding.path) if _is_of_path(sign) else None
    return sign._replace(finding=evolve(sign.finding, after=after)) if after else sign


def _edit(sign: Sign) -> Edit:
    found, anchor, now = sign
    if anchor.kind == "path":
        return Edit(anchor.path)
    if anchor.kind == "absence":
        return Edit(found.path, anchor.name)
    has_new_line = anchor.kind == "value" or found.rule == "version-changed"
    return Edit(found.path, now) if has_new_line else Edit(anchor.path, found.claim.written)


def _change(sign: Sign, commit: str | None, diff: bool) -> CodeChange:
    found, anchor, now = sign
    has_diff = diff and now and anchor.code and now != anchor.code
    return CodeChange(
        doubt=found.doubt,
        reason=without_secrets(message_of(found), [found]),
        path=found.path or anchor.path,
        line=found.line or 1,
        commit=commit and commit[:_SHORT_HASH],
        before=without_secrets(found.before, [found]),
        after=without_secrets(found.after, [found]),
        diff=diff_of(anchor.code, now, found.line) if has_diff else None,
        rule=found.rule,
    )
