"""Anchors for the names in a text: where each is, and which options it is shown with."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from attrs import evolve

from threadnote.pure.anchors.file import File
from threadnote.pure.anchors.mentions import is_identifier
from threadnote.pure.anchors.successors import MOST_PEERS, peers_of
from threadnote.pure.anchors.terms import spelled, words_in
from threadnote.pure.anchors.tree import Tree
from threadnote.pure.code.baseline import Anchor, Tie

_FILES_READ = 12
# A name in more files than this is the language's or a library's, and will not go away.
_COMMON = 60
_CONSTRUCTORS = ("__init__", "constructor", "initialize", "new")
_SIGNATURE_LINES = 200
_AS_FUNCTION = re.compile(r"\(|`? (?:helper|function|method)\b")


def name_anchor(
    name: str, text: str, tree: Tree, near: Sequence[File], named: Sequence[File]
) -> Anchor | None:
    """Where it is defined, or else used. The files that the text names come first, then `near`."""
    files = tree.mentioning(name, most=_COMMON)
    files = files or [file for file in near if file.role != "prose" and name in file.text]
    order = {file: place for place, file in enumerate(near)}
    files.sort(key=lambda it: (it not in named, it.role == "test", order.get(it, len(order))))
    if name.startswith("--"):
        # A flag that only scripts pass is some other program's.
        files = [file for file in files if file.role == "code"]
    if (first := next((file for file in files if file.line_of(name)), None)) is None:
        return None
    peers = (it for it in files if (it.role == "test") == (first.role == "test"))
    owner = next((it for it in islice(peers, _FILES_READ) if it.defines(name)), None)
    file = owner or first
    anchor = file.anchor("name", name, file.defined[name][0].start if owner else file.line_of(name))
    alike = tuple(peers_of(name, anchor.code, file))[:MOST_PEERS]
    is_ours = file in named or _is_ours(name, text, file, bool(owner))
    tied: Tie = "named" if is_ours else "matched"
    return evolve(anchor, defined=bool(owner), placed=file in named, peers=alike, tied=tied)


def _is_ours(name: str, text: str, file: File, is_defined: bool) -> bool:
    """A plain word may be anybody's, and what is only ever `x.name` is a library's."""
    if is_defined:
        is_called = any(_AS_FUNCTION.match(text, it.end()) for it in spelled(name).finditer(text))
        return is_identifier(name) or is_called or name[0].isupper()
    places = spelled(name).finditer(file.code)
    leads = (file.code[max(it.start() - 5, 0) : it.start()] for it in places)
    is_own = any(not it.endswith((".", "::")) or it in ("self.", "this.") for it in leads)
    return is_own and (is_identifier(name) or "-" in name or name.isupper())


def compound_anchor(word: str, near: Sequence[File]) -> Anchor | None:
    """A word in capitals or with a hyphen is a name if the code nearest to the text has it."""
    if "-" not in word and not (word.isupper() and len(word) > 3):
        return None
    file = next((it for it in near[:3] if it.role in ("code", "config") and it.line_of(word)), None)
    return evolve(file.anchor("name", word, file.line_of(word)), tied="used") if file else None


def option_anchors(function: Anchor, text: str, tree: Tree) -> Iterator[Anchor]:
    """The parameters that a text shows a function with, as in `Client(timeout=5)`."""
    calls = [it for name, it in re.findall(r"(\w+)\((?=([^()]*))", text) if name == function.name]
    shown = re.findall(r"(?:^|,)\s*([A-Za-z_]\w*)\s*(?==|,|$)", ",".join(calls))
    taken = parameters_of(function.name, tree.files[function.path]) if shown else ()
    for option in dict.fromkeys(shown):
        if option in taken:
            yield evolve(function, kind="option", value=option, peers=())


def parameters_of(name: str, file: File) -> set[str]:
    """The words in the brackets of a function's definitions, or of a class's constructors."""
    blocks = list(file.defined.get(name, ()))
    makers = (it for each in _CONSTRUCTORS for it in file.defined.get(each, ()))
    blocks += [it for it in makers if it.name.rpartition(".")[0].endswith(name)]
    found: set[str] = set()
    for _, start, end in blocks:
        head = "\n".join(file.lines[start - 1 : min(end, start + _SIGNATURE_LINES)])
        found.update(words_in(_in_brackets(head.partition(name)[2] or head)))
    return found


def _in_brackets(code: str) -> str:
    start, depth = code.find("("), 0
    for bracket in re.finditer(r"[()]", code[max(start, 0) :]):
        if not (depth := depth + (1 if bracket[0] == "(" else -1)):
            return code[start : start + bracket.end()]
    return code
