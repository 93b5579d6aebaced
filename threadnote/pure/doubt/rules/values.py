"""Rules for claims about values: value-changed, value-differs and list-changed.

A number counts only where its sentence says what it is the value of: by the setting's name, or by
all the words of that name.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from threadnote.pure.doubt.claims import HasValue, Lists
from threadnote.pure.doubt.facts import Value
from threadnote.pure.doubt.file import File
from threadnote.pure.doubt.findings import Finding, Support
from threadnote.pure.doubt.quantities import UNITS, Quantity, agree, fold, name_parts
from threadnote.pure.doubt.roles import role_of
from threadnote.pure.doubt.rules.table import finding
from threadnote.pure.doubt.tree import Tree
from threadnote.pure.search.terms import word_term

_MOST_FILES = 12
_LONGEST_LIST = 1500
# A sentence need not repeat these parts of a name.
_IDLE = frozenset({"default", "defaults", "max", "num", "count", "value", "in", "of", "k", "after"})
_SAME_MEANING = {"ttl": "expire", "expiry": "expire", "expiration": "expire", "lifetime": "expire"}
_SWITCHES = {"true": True, "false": False, "on": True, "off": False}
_STRING = re.compile(r"\"([^\"\\\n]*+)\"|'([^'\\\n]*+)'")
_BRACKET = re.compile(r"[][(){}]")


class _Setting(NamedTuple):
    file: File
    value: Value

    @property
    def name(self) -> str:
        return f"{self.value.owner}.{self.value.name}".lstrip(".")

    @property
    def label(self) -> str:
        """What a reader knows it by. `timeout: {default: 5}` is the setting `timeout`."""
        is_idle = self.value.name.lower() in _IDLE and self.value.owner
        return self.value.owner.rpartition(".")[2] if is_idle else self.value.name


def holds(claim: HasValue, tree: Tree, folder: str) -> bool:
    verdicts = [_agrees(claim, it) for it in _settings(claim, tree)]
    return True in verdicts or False not in verdicts


def support(claim: HasValue, tree: Tree, folder: str) -> Support | None:
    for setting in _settings(claim, tree):
        if _agrees(claim, setting):
            return Support(
                claim=claim.key,
                kind="value",
                name=setting.name,
                path=setting.file.path,
                line=setting.value.line,
                value=setting.value.source,
            )
    return None


def check(claim: HasValue, was: Support | None, tree: Tree, folder: str) -> Finding | None:
    if was is None:
        return _differs(claim, tree)
    file = tree.file(was.path)
    beside = [_Setting(file, it) for it in file.facts.values] if file else []
    same = [it for it in beside if it.name == was.name]
    if any(it.value.source == was.value or _agrees(claim, it) for it in same):
        return None
    others = list(_settings(claim, tree))
    same = same or [it for it in others if it.name == was.name]
    if any(_agrees(claim, it) for it in others):
        return None
    # The setting has gone or is now computed, so its value cannot be shown.
    if not same or any(_agrees(claim, it) is None for it in same):
        return finding("support-changed", claim, was.name.rpartition(".")[2], was.path)
    now = same[0]
    place = now.file.path, now.value.line
    return finding(
        "value-changed", claim, now.label, *place, before=was.value, after=now.value.source
    )


def _differs(claim: HasValue, tree: Tree) -> Finding | None:
    """With no history, only "`LIMIT` is 3" can be shown false, and only of the one constant."""
    if not claim.firm or isinstance(claim.value, str) or not claim.subjects[0].isupper():
        return None
    found = [it for it in _settings(claim, tree) if it.value.name == claim.subjects[0]]
    if len(found) != 1 or found[0].file.role != "code" or _agrees(claim, found[0]) is not False:
        return None
    file, value = found[0]
    return finding(
        "value-differs",
        claim,
        value.name,
        file.path,
        value.line,
        before=claim.written,
        after=value.source,
    )


def _agrees(claim: HasValue, setting: _Setting) -> bool | None:
    """Whether a setting has the stated value, or None if its value cannot be worked out."""
    constants = {it.name: it.source for it in setting.file.facts.values if it.kind == "assignment"}
    source = constants.get(setting.value.source, setting.value.source).strip()
    plain, switch = source.strip("\"'"), _SWITCHES.get(source.strip("\"'").lower())
    if isinstance(claim.value, bool):
        return None if switch is None else switch == claim.value
    if isinstance(claim.value, Quantity):
        amount = fold(source, setting.label, constants)
        return None if amount is None else agree(claim.value, amount)
    if plain == claim.value:
        return True
    is_literal = _STRING.fullmatch(source) or switch is not None or setting.value.kind == "key"
    return False if is_literal and "$" not in source else None


def _settings(claim: HasValue, tree: Tree) -> Iterator[_Setting]:
    """The settings that a sentence names or describes."""
    said = {_term(part) for it in (*claim.words, *claim.subjects) for part in name_parts(it)}
    for file in _files(claim, tree):
        for value in file.facts.values:
            setting = _Setting(file, value)
            if _is_named(claim, setting, said) or _is_described(claim, setting, said):
                yield setting


def _files(claim: HasValue, tree: Tree) -> Iterator[File]:
    paths = [it for name in claim.subjects for it in tree.mentioning(name)[:_MOST_FILES]]
    yield from tree.files(it for it in dict.fromkeys(paths) if role_of(it) != "test")
    counts = Counter(it for fragment in claim.searched for it in tree.containing(fragment))
    likely = [it for it, _ in counts.most_common(4 * _MOST_FILES) if it not in paths]
    # Parsing is the dear part, so first see that the file gives some such name a number.
    fragments = "|".join(map(re.escape, claim.searched))
    assigned = re.compile(rf"(?:{fragments})\w{{0,40}}+[^=:\n]{{0,20}}+[=:][^\d\n]{{0,60}}+\d")
    yield from (it for it in tree.files(likely) if assigned.search(it.text.lower()))


def _is_named(claim: HasValue, setting: _Setting, said: set[int]) -> bool:
    subjects = [name_parts(it) for it in claim.subjects]
    if name_parts(setting.label) in subjects:
        return setting.value.kind != "argument"
    own = _terms(setting.label)
    is_inside = not set(claim.subjects).isdisjoint(setting.value.owner.split("."))
    return is_inside and bool(own) and own <= said and isinstance(claim.value, Quantity)


def _is_described(claim: HasValue, setting: _Setting, said: set[int]) -> bool:
    # 0 and 1 are everywhere, and mostly not amounts.
    if not claim.words or claim.value in (Quantity(0), Quantity(1)):
        return False
    own = _terms(setting.label)
    if not own or not own <= said:
        return False
    stem = setting.file.path.rpartition("/")[2].partition(".")[0]
    return len(own | _terms(f"{setting.value.owner} {stem}") & said) > 1


def _terms(name: str) -> set[int]:
    return {_term(it) for it in name_parts(name) if it not in _IDLE and it not in UNITS}


def _term(word: str) -> int:
    return word_term(_SAME_MEANING.get(word, word))


def list_holds(claim: Lists, tree: Tree, folder: str) -> bool:
    found = [members for _, _, members in _collections(claim, tree)]
    return not found or set(claim.members) in map(set, found)


def list_support(claim: Lists, tree: Tree, folder: str) -> Support | None:
    for file, line, members in _collections(claim, tree):
        # One member may go without saying, as a default does.
        if len(members) <= len(claim.members) + 1:
            value = ", ".join(members)
            return Support(
                claim=claim.key,
                kind="list",
                name=claim.written,
                path=file.path,
                line=line,
                value=value,
            )
    return None


def list_check(claim: Lists, was: Support | None, tree: Tree, folder: str) -> Finding | None:
    if was is None:
        return None
    found, before = list(_collections(claim, tree)), set(was.value.split(", "))
    if not found or any(set(members) <= before for _, _, members in found):
        return None
    file, line, members = min(found, key=lambda it: len(it[2]))
    if len(members) > 2 * len(before):
        return None
    return finding(
        "list-changed", claim, was.name, file.path, line, before=was.value, after=", ".join(members)
    )


def _collections(claim: Lists, tree: Tree) -> Iterator[tuple[File, int, list[str]]]:
    """The innermost brackets that have every member as a string, with all their strings."""
    paths = set.intersection(*(set(tree.mentioning(it)) for it in claim.members))
    for file in tree.files(sorted(it for it in paths if role_of(it) == "code")[:_MOST_FILES]):
        if not all(f'"{it}"' in file.text or f"'{it}'" in file.text for it in claim.members):
            continue
        opened: list[int] = []
        last_found = -1
        for bracket in _BRACKET.finditer(file.code):
            if bracket[0] in "([{":
                opened.append(bracket.start())
            elif opened and bracket.end() - (start := opened.pop()) < _LONGEST_LIST:
                inside = file.code[start : bracket.end()]
                if start < last_found or claim.members[0] not in inside:
                    continue
                members = list(dict.fromkeys(a or b for a, b in _STRING.findall(inside)))
                if set(claim.members) <= set(members):
                    last_found = start
                    yield file, file.code.count("\n", 0, start) + 1, members
