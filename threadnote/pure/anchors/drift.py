"""Whether what a text relies on has changed in a way that touches what it says.

Each anchor may give one sign, with the chance that it alone makes the text false. docs/doubt.md
has the table.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from difflib import get_close_matches
from math import prod

from threadnote.pure.anchors import manifests
from threadnote.pure.anchors.file import File, role_of
from threadnote.pure.anchors.literals import changed_value, digits_of, label_of, shape_of, states
from threadnote.pure.anchors.mentions import Mentions, mentions_in
from threadnote.pure.anchors.names import parameters_of
from threadnote.pure.anchors.rewrites import passage_drift
from threadnote.pure.anchors.sign import Drift
from threadnote.pure.anchors.successors import renamed_path, renamed_symbol
from threadnote.pure.anchors.terms import terms_in
from threadnote.pure.anchors.tree import Tree
from threadnote.pure.code.baseline import Anchor, Anchoring, AnchorKind
from threadnote.pure.redaction import redact

GONE, MOVED, VALUE_CHANGED = 0.95, 0.85, 0.9
LIKELY, UNSURE, POSSIBLE = 0.65, 0.45, 0.3
# Signs after the strongest mostly tell of the same change, so they count for this share.
_ECHO = 0.25


def drifts_of(text: str, anchoring: Anchoring, tree: Tree) -> list[Drift]:
    """The signs that a text is false of this tree, the strongest first."""
    said, found = mentions_in(text), []
    for anchor in anchoring.anchors:
        file = tree.files.get(anchor.path)
        # A file that is there and was not read, as a huge one is not, tells nothing.
        if file.digest == anchor.digest if file else anchor.path in tree.paths:
            continue
        if anchor.kind == "passage":
            found.append(passage_drift(anchor, said, anchoring.weights, tree))
        else:
            found.append(_CHECKS[anchor.kind](anchor, said, tree))
    return sorted(filter(None, found), key=lambda drift: -drift.doubt)


def doubt_of(signs: Iterable[float]) -> float:
    strongest = sorted(signs, reverse=True)[:3]
    chances = [each * (_ECHO if place else 1) for place, each in enumerate(strongest)]
    return round(1 - prod(1 - chance for chance in chances), 4)


def _path(anchor: Anchor, _: Mentions, tree: Tree) -> Drift | None:
    was, written = anchor.code, anchor.name
    if anchor.path in tree.paths or was in tree.ending(was):
        return None
    plain = posixpath.normpath(written).strip("/")
    if not anchor.placed and (others := tree.ending(plain)):
        doubt = POSSIBLE if "." in plain or anchor.path.startswith("test") else LIKELY
        return Drift(doubt, f"`{was}` is gone, though there is a `{others[0]}`", anchor, written)
    if (found := renamed_path(was, tree)) is None:
        return Drift(GONE, f"`{was}` is gone", anchor, written)
    after = found if anchor.placed else "/".join(found.split("/")[-1 - plain.count("/") :])
    after += "/" * written.endswith("/")
    return Drift(
        GONE, f"`{was}` is gone; it may now be `{found}`", anchor, written, after, path=found
    )


def _command(anchor: Anchor, _: Mentions, tree: Tree) -> Drift | None:
    runner, task = manifests.runner_of(anchor.name), anchor.name.split()[-1]
    if (file := tree.files.get(anchor.path)) and manifests.task_line(file, runner, task):
        return None
    folder = posixpath.dirname(anchor.path)
    rivals = [
        it for it in manifests.task_files(tree, runner) if manifests.task_line(it, runner, task)
    ]
    if any(folder or "/" not in each.path for each in rivals):
        return None
    why = f"{anchor.path} has no `{task}`" if file else f"{anchor.path} is gone"
    if other := next(manifests.other_runners(tree, task), None):
        after = f"{manifests.INVOKED.get(other[0], other[0])} {task}"
        reason = f"`{anchor.name}`: {why}; {other[1].path} has `{task}`"
        return Drift(GONE, reason, anchor, anchor.name, after)
    keys = [it for it in file.defined if manifests.task_line(file, runner, it)] if file else []
    close = get_close_matches(task, keys, n=1)
    hint = f"; the nearest is `{close[0]}`" if close else ""
    return Drift(GONE, f"`{anchor.name}`: {why}{hint}", anchor, task)


def _dependency(anchor: Anchor, _: Mentions, tree: Tree) -> Drift | None:
    file, name = tree.files.get(anchor.path), anchor.name
    if file and any(it == name.lower() for it, _ in manifests.dependencies_in(file)):
        return None
    if manifests.declaring(tree, name):
        return None
    # A tool may now be installed in some other way, and a plain word may have been only a word.
    roles = ("code",) if "/" in name else ("code", "config")
    used = any(it.role in roles and it.line_of(name) for it in tree.mentioning(name))
    reason = f"`{name}` is no longer a dependency in {anchor.path}"
    return Drift(POSSIBLE if used else MOVED, reason, anchor, name)


def _name(anchor: Anchor, said: Mentions, tree: Tree) -> Drift | None:
    name, file = anchor.name, tree.files.get(anchor.path)
    if file and (name in file.defined if anchor.defined else file.line_of(name)):
        return _setting(anchor, said, file)
    in_test = role_of(anchor.path) == "test"
    using = [it for it in tree.mentioning(name) if in_test or it.role != "test"]
    using = [it for it in using if it.line_of(name)]
    owners = [it for it in using if it.defines(name)] if anchor.defined else using
    if owners:
        if not anchor.placed or not file:
            return None
        reason = f"`{name}` has moved from {anchor.path} to {owners[0].path}"
        return Drift(MOVED, reason, anchor, name, path=owners[0].path)
    sure = anchor.tied == "named"
    if sure and (successor := renamed_symbol(anchor, tree)):
        reason = f"`{name}` is now `{successor.name}`, {successor.path}:{successor.line}"
        return Drift(GONE, reason, anchor, name, successor.name, not using, *successor[1:])
    if using:
        return Drift(LIKELY if sure else POSSIBLE, f"`{name}` is no longer defined", anchor, name)
    doubt = GONE if sure else LIKELY if anchor.tied == "used" else UNSURE
    return Drift(doubt, f"`{name}` is gone from {anchor.path}", anchor, name)


def _option(anchor: Anchor, _: Mentions, tree: Tree) -> Drift | None:
    name, option, file = anchor.name, anchor.value, tree.files.get(anchor.path)
    owners = [file] if file and file.defines(name) else tree.mentioning(name)
    owners = [it for it in owners if it.role == role_of(anchor.path) and it.defines(name)]
    if not owners or any(option in parameters_of(name, it) for it in owners):
        return None
    path, line = owners[0].path, owners[0].defined[name][0].start
    reason = f"`{name}` no longer takes `{option}`, {path}:{line}"
    return Drift(MOVED, reason, anchor, option, path=path, line=line)


def _setting(anchor: Anchor, said: Mentions, file: File) -> Drift | None:
    """A named setting that has another value, where the text gives the old one in words."""
    changes = list(_revalued(anchor, file))
    for line, (old, new) in changes if len(changes) == 1 else ():
        terms = terms_in(old)
        is_stated = terms and terms <= said.terms and not terms_in(new) <= said.terms
        if is_stated and " " not in old and label_of(anchor.code, old) == anchor.name:
            return _was_and_is(anchor, old, new, file, line)
    return None


def _absence(anchor: Anchor, _: Mentions, tree: Tree) -> Drift | None:
    name = anchor.name
    if anchor.path:
        file = tree.files.get(anchor.path)
        found = [(file.path, file.line_with(terms_in(name)))] if file else []
    else:
        found = [(it.path, it.line_of(name)) for it in tree.mentioning(name) if it.role != "test"]
        found += [(path, 1) for path in tree.ending(name)]
    for path, line in found:
        if line:
            reason = f"`{name}` was absent, and is now in {path}:{line}"
            return Drift(LIKELY, reason, anchor, name, path=path, line=line)
    return None


def _value(anchor: Anchor, said: Mentions, tree: Tree) -> Drift | None:
    stated = [it.spellings for it in said.amounts if states(anchor.code, it.spellings)]
    spellings = frozenset({anchor.value.replace("_", "")}).union(
        *stated[:1] if len(stated) == 1 else ()
    )
    key = terms_in(anchor.code) & said.terms or terms_in(anchor.name)

    def holds_in(file: File) -> bool:
        lines = (file.lines[number - 1] for number in file.lines_with(digits_of(spellings)))
        return any(key <= terms_in(line) and states(line, spellings) for line in lines)

    file = tree.files.get(anchor.path)
    if file and _is_unchanged(anchor, file):
        return None
    for line, (old, new) in _revalued(anchor, file) if file else ():
        if file and anchor.value in old and not states(new, spellings):
            return _was_and_is(anchor, old, new, file, line)
    if file and holds_in(file):
        return None
    others = [it for it in set.intersection(*map(tree.with_term, key or {""})) if it.role != "test"]
    if any(map(holds_in, others)):
        return None
    reason = f"`{anchor.name}` is no longer {anchor.value} in {anchor.path}"
    return Drift(LIKELY, reason, anchor, anchor.value)


def _is_unchanged(anchor: Anchor, file: File) -> bool:
    """Of several lines of one shape, the nearest to where it was is taken for the anchor's."""
    alike = _same_shape(anchor, file)
    return bool(alike) and not changed_value(anchor.code, redact(file.lines[alike[0] - 1])[0])


def _same_shape(anchor: Anchor, file: File) -> list[int]:
    shape = shape_of(anchor.code)
    word = max(re.findall(r"[A-Za-z_]\w*", shape.replace("#", " ")) or [""], key=len)[:4]
    lines = [n for n, it in enumerate(file.lines, 1) if word in it and shape_of(it) == shape]
    return sorted(lines, key=lambda line: abs(line - anchor.line))


def _revalued(anchor: Anchor, file: File) -> Iterator[tuple[int, tuple[str, str]]]:
    lines = {line: redact(file.lines[line - 1])[0] for line in _same_shape(anchor, file)[:20]}
    changes = {line: changed_value(anchor.code, text) for line, text in lines.items()}
    if all(changes.values()):
        yield from ((line, change) for line, change in changes.items() if change)


def _was_and_is(anchor: Anchor, old: str, new: str, file: File, line: int) -> Drift:
    reason = f"`{label_of(anchor.code, old)}` was {old}, is {new}, {file.path}:{line}"
    now = redact(file.lines[line - 1].strip())[0]
    return Drift(VALUE_CHANGED, reason, anchor, old, new, path=file.path, line=line, now=now)


_CHECKS: dict[AnchorKind, Callable[[Anchor, Mentions, Tree], Drift | None]] = {
    "path": _path,
    "command": _command,
    "dependency": _dependency,
    "name": _name,
    "option": _option,
    "value": _value,
    "absence": _absence,
}
