"""Tying a text to a tree: what it names, the values it gives, and the code that supports it."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from attrs import evolve

from threadnote.pure.anchors import manifests
from threadnote.pure.anchors.file import File
from threadnote.pure.anchors.literals import label_of, literals_in, states
from threadnote.pure.anchors.mentions import Amount, Mentions, mentions_in
from threadnote.pure.anchors.passages import ROLES, Cited, nearest, passages_for
from threadnote.pure.anchors.successors import MOST_PEERS, peers_of
from threadnote.pure.anchors.terms import terms_in, words_in
from threadnote.pure.anchors.tree import Tree
from threadnote.pure.code.baseline import Anchor, Anchoring, AnchorKind
from threadnote.pure.code.snippets import redacted_lines

MAX_ANCHORS = 40

_FILES_READ = 12
# A name in more files than this is the language's or a library's, and will not go away.
_COMMON = 60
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
    passages: bool = True,
) -> Tied:
    """`also` are paths to take as named. Paths run from `folder`, or from the root."""
    said = mentions_in(text)
    weights = {term: tree.weight(term) for term in sorted(said.terms)}
    paths = {it: at for it in (*said.paths, *also) if (at := _path(it, tree, folder))}
    named = [tree.files[it.path] for it in paths.values() if it.code in tree.files]
    near = nearest(tree, weights, [*(each.file for each in cited), *named])
    stems = {part for path in paths for part in path.replace(".", "/").split("/")}
    names = {it: _name(it, tree, near, named) for it in said.names if it not in stems}
    packages = [*said.names, *said.words, *(it for it in said.paths if it not in paths)]
    anchors = [
        *paths.values(),
        *(_command(command, task, tree, folder) for command, task in said.commands),
        *(_dependency(word, tree) for word in packages),
        *names.values(),
        *(_compound(word, near) for word in said.words),
        *(_name(it, tree, near, named) for it in said.words if _is_type_in(it, named)),
        *(_value(amount, weights, near, tree) for amount in said.amounts),
    ]
    found = [*filter(None, anchors)]
    support = passages_for(said, weights, tree, cited, near, found) if passages else []
    unknown = list(_unknown(said, tree, paths, names))
    found += _absences(said, tree, support, unknown)
    kept = list({(it.kind, it.name, it.path, it.line): it for it in (*support, *found)}.values())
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


def _at(kind: AnchorKind, name: str, file: File, line: int) -> Anchor:
    code = redacted_lines(file.text, file.lines[line - 1].strip())
    return Anchor(kind=kind, name=name, path=file.path, line=line, code=code, digest=file.digest)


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
            return _at("command", f"{command} {task}", file, line)
    return None


def _dependency(word: str, tree: Tree) -> Anchor | None:
    found = manifests.declaring(tree, word)
    return _at("dependency", word, *found) if found else None


def _name(name: str, tree: Tree, near: Sequence[File], named: Sequence[File]) -> Anchor | None:
    files = tree.mentioning(name)
    order = {file: place for place, file in enumerate(near)}
    if len(files) > _COMMON:
        files = [file for file in files if file in order]
    files.sort(key=lambda it: (it not in named, it.role == "test", order.get(it, len(order))))
    using = [file for file in files[:_COMMON] if file.line_of(name)]
    # A flag that only scripts pass is some other program's.
    if not using or (name.startswith("--") and all(it.role != "code" for it in using)):
        return None
    peers = [it for it in using[:_FILES_READ] if (it.role == "test") == (using[0].role == "test")]
    owner = next((file for file in peers if name in file.defined and file.role != "config"), None)
    file = owner or using[0]
    line = file.defined[name][0].start if owner else file.line_of(name) or 1
    anchor = _at("name", name, file, line)
    alike = tuple(peers_of(name, anchor.code, file))[:MOST_PEERS]
    return evolve(anchor, defined=bool(owner), placed=file in named, peers=alike)


def _is_type_in(word: str, files: Sequence[File]) -> bool:
    return word.istitle() and any(word in it.defined for it in files if it.role == "code")


def _compound(word: str, near: Sequence[File]) -> Anchor | None:
    """A word in capitals or with a hyphen is a name if the code nearest to the text has it."""
    if "-" not in word and not (word.isupper() and len(word) > 3):
        return None
    file = next(
        (file for file in near[:3] if file.role in ("code", "config") and file.line_of(word)), None
    )
    return (
        evolve(_at("name", word, file, file.line_of(word) or 1), tied="matched") if file else None
    )


def _value(
    amount: Amount, weights: Mapping[str, float], near: Sequence[File], tree: Tree
) -> Anchor | None:
    """The line that has a number of the text, and most of the words that stand by it there."""
    best, least = None, 0.55 if amount.written.isdecimal() else 0.3
    declared = manifests.declaring(tree, amount.before)
    settings = [tree.files[path] for path in tree.memo(_settings)]
    for place, file in enumerate(dict.fromkeys([*near, *settings])):
        if file.role not in ("code", "config") or not any(
            each in file.code for each in amount.spellings
        ):
            continue
        for number, line in enumerate(file.lines, 1):
            if not (value := _stated(line, amount)):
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
                anchor = _at("value", label_of(line, value), file, number)
                best, least = evolve(anchor, value=value), score
    return best


def _stated(line: str, amount: Amount) -> str | None:
    has_digits = any(each in line.replace("_", "") for each in amount.spellings)
    return states(line, amount.spellings) if has_digits else None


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
