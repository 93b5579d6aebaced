"""Tying a text to a tree: what it names, the values it gives, and the code that supports it."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from attrs import evolve

from threadnote.pure.anchors import manifests
from threadnote.pure.anchors.file import File
from threadnote.pure.anchors.literals import digits_of, label_of, literals_in, states
from threadnote.pure.anchors.mentions import Amount, Mentions, mentions_in
from threadnote.pure.anchors.names import compound_anchor, name_anchor, option_anchors
from threadnote.pure.anchors.passages import ROLES, Cited, nearest, passages_for
from threadnote.pure.anchors.terms import terms_in, words_in
from threadnote.pure.anchors.tree import Tree
from threadnote.pure.code.baseline import Anchor, Anchoring

MAX_ANCHORS = 40

_RARE = 0.6


class Tied(NamedTuple):
    """`unknown` are the paths and symbols that the text names and the tree lacks."""

    anchoring: Anchoring
    unknown: tuple[str, ...]


def tie(
    text: str,
    tree: Tree,
    cited: Sequence[Cited] = (),
    *,
    also: Sequence[str] = (),
    folder: str = "",
    match: bool = True,
) -> Tied:
    """`also` are paths to take as named. Paths run from `folder`, or from the root.

    Without `match`, no passage is taken for sharing the text's words alone.
    """
    said = mentions_in(text)
    paths = {it: at for it in (*said.paths, *also) if (at := _path(it, tree, folder))}
    packages = [*said.names, *said.words, *(it for it in said.paths if it not in paths)]
    anchors = [
        *paths.values(),
        *(_command(command, task, tree, folder) for command, task in said.commands),
        *(_dependency(word, tree) for word in packages),
    ]
    named = [tree.files[it.path] for it in paths.values() if it.code in tree.files]
    stems = {part for path in paths for part in path.replace(".", "/").split("/")}
    types = [it for it in said.words if it.istitle() and any(each.defines(it) for each in named)]
    wanted = [it for it in (*said.names, *types) if it not in stems]
    is_searched = match or wanted or said.amounts
    weights = {term: tree.weight(term) for term in sorted(said.terms)} if is_searched else {}
    near = nearest(tree, weights, [*(each.file for each in cited), *named])
    names = {name: name_anchor(name, text, tree, near, named) for name in wanted}
    anchors += names.values()
    anchors += (
        it for at in names.values() if at and at.defined for it in option_anchors(at, text, tree)
    )
    anchors += (compound_anchor(word, near) for word in said.words if match)
    anchors += (_value(amount, weights, near, tree) for amount in said.amounts)
    found = [*filter(None, anchors)]
    support = passages_for(said, weights, tree, cited, near, found, by_words=match)
    unknown = list(_unknown(said, tree, paths, names))
    found += _absences(said, tree, support, unknown)
    kept = list(
        {(it.kind, it.name, it.path, it.line, it.value): it for it in (*support, *found)}.values()
    )
    anchoring = Anchoring(tuple(kept[:MAX_ANCHORS]), weights if kept else {})
    return Tied(anchoring, tuple(it for it in unknown if it not in said.absent))


def _absences(
    said: Mentions, tree: Tree, passages: Sequence[Anchor], unknown: Sequence[str]
) -> Iterator[Anchor]:
    """What the text says is not there: in the file that it is about, or else anywhere."""
    file = tree.files[passages[0].path] if passages else None
    for word in said.absent:
        if word in unknown:
            yield Anchor(kind="absence", name=word, path="")
            continue
        terms = terms_in(word)
        if file and min(map(tree.weight, terms), default=0) > _RARE and not file.line_with(terms):
            yield Anchor(kind="absence", name=word, path=file.path, digest=file.digest)


def _path(written: str, tree: Tree, folder: str) -> Anchor | None:
    plain = posixpath.normpath(written).strip("/")
    local = posixpath.normpath(posixpath.join(folder, plain))
    found = [it for it in (local, plain) if it in tree.ending(it)] or tree.ending(plain)
    if not found or plain == ".":
        return None
    inside = (path for path in tree.paths if path.startswith(f"{found[0]}/"))
    witness = found[0] if found[0] in tree.paths else min(inside)
    # Only a path that was given in full says where the file is.
    placed = found[0] in (local, plain) and "/" in written.strip("/")
    return Anchor(kind="path", name=written, path=witness, code=found[0], placed=placed)


def _command(command: str, task: str, tree: Tree, folder: str) -> Anchor | None:
    runner = manifests.runner_of(command)
    files = manifests.task_files(tree, runner)
    for file in sorted(files, key=lambda file: posixpath.dirname(file.path) != folder):
        if line := manifests.task_line(file, runner, task):
            return file.anchor("command", f"{command} {task}", line)
    return None


def _dependency(word: str, tree: Tree) -> Anchor | None:
    found = manifests.declaring(tree, word)
    return found[0].anchor("dependency", word, found[1]) if found else None


def _value(
    amount: Amount, weights: Mapping[str, float], near: Sequence[File], tree: Tree
) -> Anchor | None:
    """The line that has a number of the text, and most of the words that stand by it there."""
    best, least = None, 0.55 if amount.written.isdecimal() else 0.3
    declared = manifests.declaring(tree, amount.before)
    digits = digits_of(amount.spellings)
    settings = [tree.files[path] for path in tree.memo(_settings)]
    for place, file in enumerate(dict.fromkeys([*near, *settings])):
        for number in file.lines_with(digits) if file.role in ("code", "config") else ():
            if not (value := states(line := file.lines[number - 1], amount.spellings)):
                continue
            block = file.around(number)
            own = terms_in(line) & weights.keys()
            outer = terms_in(f"{file.stem} {block.name if block else ''}") & weights.keys() - own
            score = sum(weights[it] * (1 if it in amount.near else 0.5) for it in own)
            score += sum(weights[it] for it in outer) / 2
            score += 0.6 * (amount.before.lower() in words_in(line.lower().replace("_", " ")))
            score += declared == (file, number)
            score *= ROLES[file.role] * 0.98**place * (0.6 if value in "01" else 1)
            if score > least and len(literals_in(line)) < 8:
                anchor = file.anchor("value", label_of(line, value), number)
                best, least = evolve(anchor, value=value), score
    return best


def _settings(tree: Tree) -> list[str]:
    """The configuration at the root and for CI, where versions and limits are set."""
    return sorted(
        path
        for path, file in tree.files.items()
        if file.role == "config" and ("/" not in path or path.startswith(".github/workflows/"))
    )


def _suffixes(tree: Tree) -> set[str]:
    return {name.rpartition(".")[2] for name in tree.names() if "." in name}


def _unknown(
    said: Mentions, tree: Tree, paths: Mapping[str, Anchor], names: Mapping[str, Anchor | None]
) -> Iterator[str]:
    if said.loose:
        return
    suffixes = tree.memo(_suffixes)
    for path in said.paths:
        top, _, name = path.removeprefix("./").rpartition("/")
        first, suffix = top.partition("/")[0], name.lstrip(".").rpartition(".")[1:]
        is_file = all(suffix) and (suffix[1] in suffixes or bool(tree.ending(first)))
        # Neither Node.js nor example.com/a.js is one of ours.
        is_ours = "." not in first.lstrip(".") and path[0] != "/" if top else name[:1].islower()
        if path not in paths and is_file and is_ours and not tree.mentioning(name):
            yield path
    for name, anchor in names.items():
        if not anchor and name in said.symbols and not tree.mentioning(name):
            yield name
