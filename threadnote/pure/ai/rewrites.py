"""Asking a model to rewrite a query that found little.

A local model is shown a shortlist of notes, and its rewrites must be grounded in it: each is the
name of a note that it picks, or contains a term from the shortlist. A remote model is shown no
notes, so its rewrites are limited only in number and length.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from attrs import frozen

from threadnote.pure.ai.problems import BadReply
from threadnote.pure.ai.prompt import Prompt
from threadnote.pure.memory.summary import opening
from threadnote.pure.outcome import Failure, Outcome, Success, mapped
from threadnote.pure.redaction import redact
from threadnote.pure.search.english import STOP_WORDS
from threadnote.pure.search.hits import Hit, Level

MOST_CANDIDATES = 24
LONGEST_REWRITE = 512

_EXCERPT_TERMS = 6
_LONGEST_NAME = 60
_LONGEST_TERM = 30
_TERM = re.compile(r"\w+(?:[-./']\w+)*")


@frozen
class SelectionReply:
    ids: tuple[str, ...]


@frozen
class RewritesReply:
    queries: tuple[str, ...]


def rewrites_allowed(level: Level) -> int:
    return {"high": 0, "medium": 1}.get(level, 2)


def scrubbed(text: str, length: int) -> str:
    """Redact text and then truncate it. In the other order, half a secret would go unrecognised."""
    return opening(redact(text)[0], length)


def asked(query: str, project: str | None) -> dict[str, Any]:
    """Return the redacted query and project, which is all that a remote model is ever sent."""
    return {"query": scrubbed(query, LONGEST_REWRITE), "project": project and redact(project)[0]}


def terms_of(text: str) -> list[str]:
    """List the distinct words and identifiers in lower case, without stop words.

    >>> terms_of("How do we run src/app.py? Run it.")
    ['run', 'src/app.py']
    """
    found = dict.fromkeys(_TERM.findall(text.lower()))
    return [each for each in found if each not in STOP_WORDS and len(each) <= _LONGEST_TERM]


def names_of(hit: Hit) -> dict[str, str]:
    names = {"topic": hit.topic, "title": hit.title}
    return {key: scrubbed(name, _LONGEST_NAME) for key, name in names.items() if name}


def entry_for(hit: Hit) -> dict[str, str]:
    """A note on the shortlist: its names, and six more terms from the part that matched."""
    names = names_of(hit)
    named = terms_of(" ".join(names.values()))
    terms = [each for each in terms_of(redact(hit.excerpt)[0]) if each not in named]
    return names | {"terms": " ".join(terms[:_EXCERPT_TERMS])}


def numbered(entries: Iterable[dict[str, str]]) -> list[dict[str, str]]:
    """Give each entry a short id: c1, c2 and so on.

    Short ids cost fewer tokens than the notes' own, and a small model copies them better.
    """
    return [{"id": f"c{number}", **entry} for number, entry in enumerate(entries, 1)]


def ids_hint(candidates: Sequence[dict[str, str]], most: int) -> dict[str, Any]:
    ids = [each["id"] for each in candidates]
    return {"ids": {"maxItems": most, "items": {"type": "string", "enum": ids}}}


def named_by(ids: Sequence[str], hits: Sequence[Hit]) -> Outcome[list[Hit], BadReply]:
    """The hits that these short ids stand for. Invented ids are ignored, unless all are."""
    known = {f"c{number}": hit for number, hit in enumerate(hits, 1)}
    found = [known[each] for each in dict.fromkeys(ids) if each in known]
    return (
        Failure(BadReply("names no note that it was shown"))
        if ids and not found
        else Success(found)
    )


def picking_prompt(
    about: dict[str, Any], shortlist: Sequence[Hit], most: int
) -> Prompt[SelectionReply]:
    candidates = numbered(map(entry_for, shortlist))
    return Prompt(
        name="pick_notes",
        instructions=(
            f"Pick at most {most} of the candidate notes, those most likely to answer the query, "
            'best first. Pick none if none is on its subject. Reply as {"ids": [...]}.'
        ),
        data={"candidates": candidates, **about},
        reply=SelectionReply,
        hints=ids_hint(candidates, most),
        most_tokens=48,
    )


def rewriting_prompt(
    about: dict[str, Any], shortlist: Sequence[Hit], most: int
) -> Prompt[RewritesReply]:
    grounding = " Each must use a term from the shortlist, spelled exactly." if shortlist else ""
    return Prompt(
        name="rewrite_query",
        instructions=(
            f"A search of a software team's notes found little. Write at most {most} short "
            f"queries that ask the same in the words that a note would use.{grounding} "
            'Reply as {"queries": [...]}.'
        ),
        data={"shortlist": [*map(entry_for, shortlist)], **about} if shortlist else about,
        reply=RewritesReply,
        hints={"queries": {"maxItems": most}},
        most_tokens=256,
    )


def picked_names(
    reply: SelectionReply, query: str, most: int, shortlist: Sequence[Hit]
) -> Outcome[tuple[str, ...], BadReply]:
    """Turn the notes that the model picked into queries: their topics, or else their titles."""
    return mapped(
        named_by(reply.ids, shortlist),
        lambda hits: usable([hit.topic or hit.title for hit in hits], query, most),
    )


def usable(
    rewrites: Iterable[str], query: str, most: int, shortlist: Sequence[Hit] = ()
) -> tuple[str, ...]:
    """Keep the first `most` rewrites that are new, short and grounded in the shortlist, if any.

    >>> usable(["Ship it", " helm  deploy", "HELM deploy", "x" * 513, "k8s", "more"], "ship it", 2)
    ('helm deploy', 'k8s')
    """
    shown = " ".join(text for hit in shortlist for text in entry_for(hit).values())
    ground = set(terms_of(shown))
    kept = {" ".join(query.split()).casefold(): ""}
    for rewrite in rewrites:
        text = " ".join(redact(rewrite)[0].split())
        grounded = not shortlist or not ground.isdisjoint(terms_of(text))
        if grounded and len(text) <= LONGEST_REWRITE:
            kept.setdefault(text.casefold(), text)
    return tuple(filter(None, kept.values()))[:most]
