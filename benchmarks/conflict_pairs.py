"""Pairs of notes, model-labelled as conflicting or not, and Lemma's rule as a baseline."""

import json
import re
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple

from threadnote.pure.search.english import STOP_WORDS


class Pair(NamedTuple):
    conflict: bool
    kind: str
    first: str
    second: str


def _read(name: str) -> list[Pair]:
    lines = (Path(__file__).parent / "data" / name).read_text().splitlines()
    return [Pair(**json.loads(line)) for line in lines]


def _is_held_out(pair: Pair) -> bool:
    return sha256((pair.first + pair.second).encode()).digest()[0] % 2 == 1


def load(part: Literal["tuning", "held out", "later"]) -> list[Pair]:
    """The rules were fitted to the tuning pairs alone.

    The first file was written before the rules, and a hash of each pair's text holds out half of
    it. The later pairs were written after the rules were finished, in looser wording.
    """
    if part == "later":
        return _read("conflict_pairs_later.jsonl")
    half = [p for p in _read("conflict_pairs.jsonl") if _is_held_out(p) == (part == "held out")]
    return half if part == "held out" else half + _read("conflict_pairs_tuning.jsonl")


def precision_and_recall(pairs: list[Pair], flags: Callable[[Pair], bool]) -> tuple[float, float]:
    flagged = [pair.conflict for pair in pairs if flags(pair)]
    return sum(flagged) / max(len(flagged), 1), sum(flagged) / sum(p.conflict for p in pairs)


_NEGATION = re.compile(r"\b(not|never|cannot|but|however|instead|rather|actually)\b|n't\b")
_OPPOSITES = (
    ("always", "never", 0.9),
    ("use", "don't use", 0.9),
    ("best", "worst", 0.8),
    ("recommended", "avoid", 0.8),
    ("prefer", "avoid", 0.8),
    ("good", "bad", 0.7),
    ("fast", "slow", 0.6),
    ("simple", "complex", 0.6),
)


def lemma_flags(pair: Pair) -> bool:
    """Lemma's rule, rebuilt from its thresholds and weights, with our stop words."""
    texts = pair.first.lower(), pair.second.lower()
    ours, theirs = (set(re.findall(r"\w{3,}", text)) - STOP_WORDS for text in texts)
    overlap = len(ours & theirs) / max(min(len(ours), len(theirs)), 1)
    if overlap >= 0.5 and bool(_NEGATION.search(texts[0])) != bool(_NEGATION.search(texts[1])):
        return True
    return any(
        overlap * weight >= 0.4 and re.search(rf"\b{one}\b", a) and re.search(rf"\b{other}\b", b)
        for one, other, weight in _OPPOSITES
        for a, b in (texts, texts[::-1])
    )
