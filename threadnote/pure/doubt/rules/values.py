"""Rules for claims about values: value-changed and value-differs.

A number counts only where its sentence says what it is the value of: by the setting's name, or by
all the words of that name.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from threadnote.pure.doubt.claims import HasValue
from threadnote.pure.doubt.claims.values import SAME_MEANING
from threadnote.pure.doubt.facts import Value
from threadnote.pure.doubt.file import File, whole_word_pattern
from threadnote.pure.doubt.findings import Finding, Support
from threadnote.pure.doubt.quantities import UNITS, Quantity, agree, fold, name_parts
from threadnote.pure.doubt.roles import role_of
from threadnote.pure.doubt.rules.table import finding
from threadnote.pure.doubt.tree import Tree
from threadnote.pure.search.terms import word_term

_MOST_FILES = 12
# A sentence need not repeat these parts of a name.
_IDLE = frozenset({"default", "defaults", "max", "num", "count", "value", "in", "of", "k", "after"})
_SWITCHES = {"true": True, "false": False, "on": True, "off": False}
_STRING = re.compile(r"\"([^\"\\\n]*+)\"|'([^'\\\n]*+)'")
# What follows a name that is given a value: perhaps a type, the sign, and the rest of the line.
_GIVEN = (
    r"""["']?+(?>(?::[ \w\[\].|<>?&]{1,40}+(?==)| [\w.]{1,20}+(?= =))?) *+(?::=|=(?![=>])|:(?!:))"""
)
_REST = r" *+([^\n]{0,120}+)"
_END_OF_VALUE = re.compile(r"[,;]|\)[ :]|\)$| #| //| CACHE ")


class _Setting(NamedTuple):
    file: File
    value: Value

    @property
    def name(self) -> str:
        return f"{self.value.owner}.{self.value.name}".lstrip(".")

    @property
    def label(self) -> str:
        """The name to show for the setting. For `timeout: {default: 5}` it is `timeout`."""
        is_idle = self.value.name.lower() in _IDLE and self.value.owner
        return self.value.owner.rpartition(".")[2] if is_idle else self.value.name


def holds(claim: HasValue, tree: Tree, folder: str) -> bool:
    """Check a value quickly from its line, without a parser. That settles nearly every claim."""
    lines = (it for file in _files(claim, tree) for it in _lines(claim, file))
    verdicts = {_line_agrees(claim, name, rest) for name, rest in lines}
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
    beside = [_Setting(file, it) for it in _values(claim, file)] if file else []
    same = [it for it in beside if it.name == was.name]
    if any(it.value.source == was.value or _agrees(claim, it) for it in same):
        return None
    others = list(_settings(claim, tree))
    same = same or [it for it in others if it.name == was.name]
    if any(_agrees(claim, it) for it in others):
        return None
    # `limit=limit` only passes the setting along.
    same = [it for it in same if not whole_word_pattern(it.value.name).search(it.value.source)]
    # The setting has gone or is now computed, so its value cannot be shown.
    if not same or any(_agrees(claim, it) is None for it in same):
        return finding("support-changed", claim, was.name.rpartition(".")[2], was.path)
    now = same[0]
    place = now.file.path, now.value.line
    return finding(
        "value-changed", claim, now.label, *place, before=was.value, after=now.value.source
    )


def _differs(claim: HasValue, tree: Tree) -> Finding | None:
    """Check a value that has no stored support against the current code.

    Only a claim like "`LIMIT` is 3" can be shown false, and only if one constant has that name.
    """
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
    is_text = setting.value.kind == "key"
    return _source_agrees(claim, setting.label, source, constants, is_text=is_text)


def _line_agrees(claim: HasValue, name: str, rest: str) -> bool | None:
    """Like `_agrees`, but from the text after the name. Also False if only a parser could tell."""
    rest = rest.strip()
    sources = rest, _END_OF_VALUE.split(rest)[0], rest.partition(")")[0] + ")"
    verdicts = {_source_agrees(claim, name, it, {}, is_text=" " not in it) for it in sources}
    if True in verdicts:
        return True
    return False if False in verdicts or rest.endswith(("{", "(")) or rest.isupper() else None


def _source_agrees(
    claim: HasValue, name: str, source: str, constants: Mapping[str, str], *, is_text: bool
) -> bool | None:
    """Whether source text has the claimed value, or None if that cannot be worked out.

    `is_text` says that a word without quotes is a string, as it is in YAML.
    """
    plain, switch = source.strip("\"'"), _SWITCHES.get(source.strip("\"'").lower())
    if isinstance(claim.value, bool):
        return None if switch is None else switch == claim.value
    if isinstance(claim.value, Quantity):
        amount = fold(source, name, constants)
        return None if amount is None else agree(claim.value, amount)
    if plain == claim.value:
        return True
    is_literal = _STRING.fullmatch(source) or switch is not None or is_text
    return False if is_literal and "$" not in source else None


def _settings(claim: HasValue, tree: Tree) -> Iterator[_Setting]:
    """The settings that a sentence names or describes."""
    said = _said(claim)
    for file in _files(claim, tree):
        for value in _values(claim, file) if any(_lines(claim, file)) else ():
            setting = _Setting(file, value)
            if _is_named(claim, setting, said) or _is_described(claim, setting, said):
                yield setting


def _values(claim: HasValue, file: File) -> Sequence[Value]:
    """A file's values, by its lines if no parser knows its language."""
    if file.facts.is_complete or file.facts.values:
        return file.facts.values
    lines = ((name, rest, file.line_of(name)) for name, rest in _lines(claim, file))
    return [Value(name, _END_OF_VALUE.split(rest)[0], line) for name, rest, line in lines if line]


def _files(claim: HasValue, tree: Tree) -> Iterator[File]:
    """The files that have a subject, and those that have most of the sentence's words."""
    paths = [it for name in claim.subjects for it in tree.mentioning(name)[:_MOST_FILES]]
    counts = Counter(it for fragment in claim.searched for it in tree.containing(fragment))
    # A file whose path has one of the words gets two extra points.
    any_word = re.compile("|".join(map(re.escape, claim.searched)))
    counts.update([it for it in counts if any_word.search(it.lower())] * 2)
    paths += (it for it, count in counts.most_common(2 * _MOST_FILES) if count > 1)
    return tree.files(it for it in dict.fromkeys(paths) if role_of(it) != "test")


def _lines(claim: HasValue, file: File) -> Iterator[tuple[str, str]]:
    """Yield the name and the rest of the line wherever a file seems to assign the setting."""
    subjects = [it for it in claim.subjects if it in file.text]
    for name in subjects:
        for found in re.finditer(rf"{re.escape(name)}(?:{_GIVEN}| (?=\")){_REST}", file.text):
            yield name, found[1]
    said, lowered = _said(claim), file.text.lower() if claim.searched else ""
    for fragment in filter(lowered.__contains__, claim.searched):
        pattern = rf"{re.escape(fragment)}\w{{0,40}}+(?={_GIVEN}(?=[^\d\n]{{0,60}}+\d){_REST})"
        for found in re.finditer(pattern, lowered):
            name = re.split(r"\W", file.text[max(found.start() - 40, 0) : found.end()])[-1]
            own = _terms(name)
            is_told = subjects or len(own | _terms(_stem(file.path)) & said) > 1
            if own and own <= said and is_told:
                yield name, file.text[slice(*found.span(1))]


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
    return len(own | _terms(f"{setting.value.owner} {_stem(setting.file.path)}") & said) > 1


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def _said(claim: HasValue) -> set[int]:
    return {_term(part) for it in (*claim.words, *claim.subjects) for part in name_parts(it)}


@lru_cache(maxsize=4096)
def _terms(name: str) -> frozenset[int]:
    return frozenset(_term(it) for it in name_parts(name) if it not in _IDLE and it not in UNITS)


def _term(word: str) -> int:
    return word_term(SAME_MEANING.get(word, word))
