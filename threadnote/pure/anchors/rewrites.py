"""How far the rewriting of a passage touches what a text says of it."""

import re
from collections.abc import Iterable, Mapping
from math import exp
from typing import NamedTuple

from threadnote.pure.anchors.file import Block, role_of
from threadnote.pure.anchors.literals import changed_value, label_of
from threadnote.pure.anchors.mentions import Mentions
from threadnote.pure.anchors.passages import best_supported
from threadnote.pure.anchors.relocate import relocate
from threadnote.pure.anchors.sign import Drift
from threadnote.pure.anchors.statements import Statement, compared
from threadnote.pure.anchors.terms import terms_in, words_in
from threadnote.pure.anchors.tree import Tree
from threadnote.pure.code.baseline import Anchor
from threadnote.pure.code.snippets import redacted_lines

_ITEM = re.compile(r"[\"']([A-Za-z][\w./+-]*)[\"']")
_SHORT = 6
# With less weight in common than this, the text does not say which lines it relies on.
_FEW_TERMS = 0.5


class Signals(NamedTuple):
    """Each runs from 0 to 1.

    `lost`: the text's terms that the passage had, and has no more. `unnamed`: a name of the text
    is among them. `rewritten`: the lines that carry those terms, old or new. `appeared`: what the
    text denies, or an item beside those that it calls the only ones. `revalued`: a value that the
    text gives, or that stands by its terms.
    """

    lost: float
    unnamed: float
    rewritten: float
    appeared: float
    revalued: float


_BIAS = -2.6
_WEIGHTS = Signals(lost=3.0, unnamed=1.5, rewritten=3.5, appeared=3.4, revalued=4.0)
# Added to the odds: how sure it is that the passage is what the text is about.
_BY_TIE = {"cited": 0.5, "named": 0.0, "matched": -0.5, "used": -0.3}
_MOST = 0.9


class _Why(NamedTuple):
    """A sentence, in which {} stands for the passage, and the words that differ."""

    reason: str = "{} was rewritten"
    before: str = ""
    after: str = ""


def passage_drift(
    anchor: Anchor, said: Mentions, weights: Mapping[str, float], tree: Tree
) -> Drift | None:
    file, block = relocate(anchor, tree) or (None, Block("", 0, 0))
    now = redacted_lines(file.text, file.excerpt(block.start, block.end)) if file else ""
    was, name = anchor.name.rpartition(".")[2], block.leaf
    is_renamed = bool(was and name and was != name)
    old, new = compared(anchor.code, now.replace(name, was) if is_renamed else now, anchor.path)
    if file and is_renamed and was in said.names and anchor.tied != "used":
        reason = f"`{was}` is now `{name}`, {file.path}:{block.start}"
        return Drift(_MOST, reason, anchor, was, name, path=file.path, line=block.start, now=now)
    if not any(each.changed for each in (*old, *new)) or (not file and anchor.tied == "used"):
        return None
    change = _Change(anchor, said, weights, old, new)
    signals = change.signals(file.code_terms if file else frozenset())
    if _chance(signals._replace(appeared=0, revalued=0)) > 0.25:
        # Code that was moved or split up supports the text as well as it did.
        left = change.unsupported(tree, in_place=bool(file) and anchor.tied == "cited")
        lost, unnamed, rewritten = (each * left for each in signals[:3])
        signals = signals._replace(lost=lost, unnamed=unnamed, rewritten=rewritten)
    doubt = round(_MOST * _chance(signals, _BY_TIE[anchor.tied]), 4)
    what = f"`{anchor.name}`" if anchor.name else "the supporting code"
    if file is None:
        return Drift(doubt, f"{what} is gone from {anchor.path}", anchor, now="")
    reason, before, after = change.why(signals)
    before_lines = set(anchor.code.split("\n"))
    fresh = (n for n, it in enumerate(now.split("\n")) if after in it and it not in before_lines)
    line = block.start + next(fresh, 0)
    reason = f"{reason.replace('{}', what, 1)}, {file.path}:{line}"
    return Drift(doubt, reason, anchor, before, after, path=file.path, line=block.start, now=now)


def _chance(signals: Signals, lean: float = 0) -> float:
    odds = _BIAS + lean + sum(weight * each for weight, each in zip(_WEIGHTS, signals, strict=True))
    return 1 / (1 + exp(-odds))


class _Change:
    """Two versions of a passage, held against a text."""

    def __init__(
        self,
        anchor: Anchor,
        said: Mentions,
        weights: Mapping[str, float],
        old: list[Statement],
        new: list[Statement],
    ) -> None:
        self._said, self._weights, self._old, self._new = said, weights, old, new
        self._is_cited = anchor.tied == "cited" and any(each.changed for each in old)
        # Settings that stand side by side have little to do with each other, unless under one key.
        self._is_code = role_of(anchor.path) != "config" or bool(anchor.name)
        # A window has no edges of its own, so what seems new in it may only have slid in.
        self._bounded = 1.0 if anchor.name or anchor.tied == "cited" else 0.5
        self._had, self._has = (terms_in(_text(each)) & weights.keys() for each in (old, new))
        dropped = {*words_in(_text(old))} - {*words_in(_text(new))}
        self._unnamed = [name for name in said.names if name in dropped]
        self._denied = (self._has - self._had) & said.denied
        self._items = self._new_items() if said.exclusive else []
        self._value = max(self._values(), default=(0.0, _Why()))

    def signals(self, in_file: frozenset[str]) -> Signals:
        lost = self._had - self._has
        bearing = [(self._weight(terms_in(it.text)), it.changed) for it in (*self._old, *self._new)]
        touched = sum(weight * changed**0.5 for weight, changed in bearing)
        rewritten = touched / (sum(weight for weight, _ in bearing) + 0.1)
        if self._is_cited:
            # Whoever cites a few lines relies on each, whatever words the text has.
            rewritten = max(rewritten, 0.75 * min(_SHORT / len(self._old or [""]), 1) ** 3)
        if self._is_cited and self._weight(self._had) < _FEW_TERMS:
            rewritten = max(rewritten, sum(it.changed**0.5 for it in self._old) / len(self._old))
        return Signals(
            # What is still in the file has most likely moved to a helper.
            lost=self._weight([*lost, *lost - in_file]) / 2 / (self._weight(self._had) + 0.3),
            unnamed=float(bool(self._unnamed)),
            rewritten=rewritten * self._is_code,
            appeared=min(self._weight(self._denied) * 1.3 + len(self._items), 1) * self._bounded,
            revalued=self._value[0],
        )

    def unsupported(self, tree: Tree, *, in_place: bool) -> float:
        """From 0, if some passage has all of the terms that this one had, to 1.

        Where cited code was rewritten `in_place`, it matters whatever else there is.
        """
        # With no term in common, nothing else can be shown to stand in for a few cited lines.
        if in_place or (self._is_cited and not self._had and len(self._old) <= _SHORT):
            return 1.0
        had = {term: self._weights[term] for term in self._had}
        missing = self._weight(self._had - best_supported(had, tree))
        # A common word is soon lost by chance. One that has left the code altogether is not.
        extinct = any(not tree.with_term(term) for term in self._had)
        return min(0.25 + (3 if extinct else 1.5) * missing / (self._weight(self._had) + 0.1), 1)

    def why(self, signals: Signals) -> _Why:
        if signals.revalued >= 0.5:
            return self._value[1]
        if signals.appeared >= 0.5:
            word = self._items[0] if self._items else self._spelling(self._denied, self._new)
            return _Why(f"{{}} now has `{word}`", after=word)
        if self._unnamed or (lost := self._had - self._has):
            word = self._unnamed[0] if self._unnamed else self._spelling(lost, self._old)
            return _Why(f"{{}} no longer has `{word}`", before=word)
        return _Why()

    def _weight(self, terms: Iterable[str]) -> float:
        return sum(self._weights.get(term, 0) for term in terms)

    def _spelling(self, terms: frozenset[str], lines: list[Statement]) -> str:
        rarest = max(sorted(terms), key=lambda term: self._weights[term])
        return next(word for word in words_in(_text(lines)) if rarest in terms_in(word))

    def _values(self) -> Iterable[tuple[float, _Why]]:
        added = [each.text for each in self._new if each.changed]
        for line in (each.text for each in self._old if each.changed):
            for before, after in filter(None, (changed_value(line, it) for it in added)):
                why = _Why(f"`{label_of(line, before)}` was {before}, is {after}", before, after)
                yield self._bearing(line, before, after), why

    def _bearing(self, line: str, before: str, after: str) -> float:
        """How much a changed value matters: fully if the text gives it."""
        numbers = {each for amount in self._said.amounts for each in amount.spellings}
        terms, beside = terms_in(before), self._weight(terms_in(line.replace(before, " ")))
        if " " in before or (after in numbers and before not in numbers):
            return 0.0
        if before in numbers and (beside or before not in "01"):
            return 1.0
        if terms <= self._said.terms and terms - terms_in(after):
            return 1.0
        if re.fullmatch(r"[\^~v<>=]*\d+(\.\d+){2}.*|[\^~v<>=]+\d.*", before):
            return 0.0
        return min(max(beside * 0.8, self._is_code * 0.9 / len(self._old)), 1)

    def _new_items(self) -> list[str]:
        """What has joined a list of strings, if the text gives that list."""
        before = set(_ITEM.findall(_text(self._old)))
        listed = {it for it in before if terms_in(it) and terms_in(it) <= self._said.terms}
        leads = {_lead(it.text) for it in self._old if listed & set(_ITEM.findall(it.text))}
        lines = (it.text for it in self._new if _lead(it.text) in leads and len(listed) > 1)
        return [item for line in lines for item in _ITEM.findall(line) if item not in before]


def _text(lines: list[Statement]) -> str:
    return "\n".join(line.text for line in lines)


def _lead(line: str) -> str:
    return re.split(r"[\"']", line)[0].strip()
