"""A guide: know-how about one subject, with a record of how well it has served."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from difflib import SequenceMatcher
from typing import Literal, TypeAlias

from attrs import evolve, frozen

from threadnote.pure.memory.draft import tidy_name
from threadnote.pure.outcome import Blame, Problem
from threadnote.pure.search.similarity import rarity, term_counts

GuideRole: TypeAlias = Literal["source", "validated_by", "related"]

DEFAULT_CATEGORY = "dev-tool"

_WEAK_AFTER, _WEAK_BELOW = 3, 0.4
_ALIKE = 0.85


@frozen(kw_only=True)
class Guide:
    name: str
    created_at: datetime
    updated_at: datetime
    category: str = DEFAULT_CATEGORY
    description: str = ""
    contexts: tuple[str, ...] = ()
    learnings: tuple[str, ...] = ()
    anti_patterns: tuple[str, ...] = ()
    pitfalls: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    enables: tuple[str, ...] = ()
    deprecated: bool = False
    superseded_by: str | None = None
    uses: int = 0
    successes: int = 0
    failures: int = 0
    last_used: datetime | None = None


@frozen(kw_only=True)
class GuideNote:
    """A link from a guide to a note.

    A distilled `learning` is stored here, so that forgetting the note erases it.
    """

    guide: str
    note: str
    role: GuideRole
    learning: str | None = None


@frozen(kw_only=True)
class GuideReport(Guide):
    """A guide with its distilled learnings. `success_rate` is None until an outcome is known."""

    success_rate: float | None
    source_notes: tuple[str, ...]
    validated_by: tuple[str, ...]
    related_notes: tuple[str, ...]


@frozen
class GuideNotFound(Problem):
    code = "guide_not_found"
    blame = Blame.MISSING

    name: str
    similar: tuple[str, ...] = ()

    @property
    def message(self) -> str:
        advice = f"Did you mean {self.similar[0]!r}?" if self.similar else "List the guides."
        return f"No guide is named {self.name!r:.200}. {advice}"


@frozen
class GuideExists(Problem):
    code = "guide_exists"
    blame = Blame.CONFLICT

    name: str

    @property
    def message(self) -> str:
        return (
            f"A guide named {self.name!r:.200} exists, and was left as it is. "
            "Update it, or choose another name."
        )


@frozen
class GuideChanged(Problem):
    """Someone else changed the guide after the caller read it. Nothing was done."""

    code = "guide_changed"
    blame = Blame.CONFLICT

    name: str

    @property
    def message(self) -> str:
        return f"The guide {self.name!r:.200} changed after you read it. Read it again."


def guide_name(name: str) -> str:
    """Normalise a guide's name or category."""
    return " ".join(tidy_name(name).lower().split())


def joined(*lists: Iterable[str]) -> tuple[str, ...]:
    """Concatenate lists, dropping blank entries and case-insensitive duplicates."""
    entries: dict[str, str] = {}
    for entry in (each.strip() for given in lists for each in given):
        if entry:
            entries.setdefault(entry.casefold(), entry)
    return tuple(entries.values())


def similar_names(name: str, names: Iterable[str]) -> tuple[str, ...]:
    """Names that may be another spelling of this one, or the same subject.

    >>> similar_names("react hooks", ["react", "react-hook", "redux"])
    ('react', 'react-hook')
    """
    ours = re.findall(r"\w+", name)

    def is_alike(other: str) -> bool:
        theirs = re.findall(r"\w+", other)
        if ours and theirs and (set(ours) <= set(theirs) or set(theirs) <= set(ours)):
            return True
        one, two = ("".join(words).removesuffix("js") for words in (ours, theirs))
        return bool(one) and SequenceMatcher(None, one, two).ratio() >= _ALIKE

    return tuple(other for other in names if other != name and is_alike(other))[:5]


def success_rate(guide: Guide) -> float | None:
    outcomes = guide.successes + guide.failures
    return round(guide.successes / outcomes, 2) if outcomes else None


def is_weak(guide: Guide) -> bool:
    rate = success_rate(guide)
    tried = guide.uses >= _WEAK_AFTER and not guide.deprecated
    return tried and rate is not None and rate < _WEAK_BELOW


def credited(guide: Guide, outcome: str | None) -> Guide:
    return evolve(
        guide,
        successes=guide.successes + (outcome == "success"),
        failures=guide.failures + (outcome == "failure"),
    )


def absorbed(guide: Guide, sources: Sequence[Guide]) -> Guide:
    """Merge other guides' lists and counts into a guide, and drop its references to them."""
    every = [guide, *sources]
    gone = {each.name for each in every}

    def names(lists: Iterable[Sequence[str]]) -> tuple[str, ...]:
        return tuple(name for name in joined(*lists) if name not in gone)

    return evolve(
        guide,
        description=guide.description or "\n\n".join(joined(s.description for s in sources)),
        contexts=joined(*(each.contexts for each in every)),
        learnings=joined(*(each.learnings for each in every)),
        anti_patterns=joined(*(each.anti_patterns for each in every)),
        pitfalls=joined(*(each.pitfalls for each in every)),
        depends_on=names(each.depends_on for each in every),
        enables=names(each.enables for each in every),
        uses=sum(each.uses for each in every),
        successes=sum(each.successes for each in every),
        failures=sum(each.failures for each in every),
        last_used=max((each.last_used for each in every if each.last_used), default=None),
        created_at=min(each.created_at for each in every),
    )


def redirected(guide: Guide, old: str, new: str | None) -> Guide:
    """Update a guide's references after `old` was renamed or merged to `new`, or deleted (None)."""

    def moved(names: Sequence[str]) -> tuple[str, ...]:
        followed = ((new or "") if name == old else name for name in names)
        return joined(name for name in followed if name != guide.name)

    successor = moved([guide.superseded_by or ""])
    return evolve(
        guide,
        depends_on=moved(guide.depends_on),
        enables=moved(guide.enables),
        superseded_by=successor[0] if successor else None,
    )


def fitting(task: str, guides: Sequence[GuideReport]) -> list[GuideReport]:
    """The guides in use that share words with a task, best first.

    A word counts most in a guide's name, then in its contexts. The success rate breaks near ties.
    """
    wanted = term_counts(task).keys()
    weights: dict[str, dict[int, float]] = {}
    for guide in guides:
        body = " ".join((guide.category, guide.description, *guide.learnings))
        parts = ((body, 1.0), (" ".join(guide.contexts), 2.0), (guide.name, 4.0))
        found = {term: weight for text, weight in parts for term in wanted & term_counts(text)}
        if found and not (guide.deprecated or guide.superseded_by):
            weights[guide.name] = found
    holders = Counter(term for found in weights.values() for term in found)

    def score(guide: GuideReport) -> float:
        found = weights[guide.name].items()
        merit = (guide.successes + 1) / (guide.successes + guide.failures + 2)
        return (0.75 + merit / 2) * sum(w * rarity(holders[t], len(guides)) for t, w in found)

    return sorted((each for each in guides if each.name in weights), key=score, reverse=True)
