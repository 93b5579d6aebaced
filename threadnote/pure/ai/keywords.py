"""Keywords: other words by which a note can be found."""

from collections.abc import Iterable

from attrs import frozen

from threadnote.pure.ai.prompt import Prompt
from threadnote.pure.ai.rewrites import scrubbed, terms_of
from threadnote.pure.memory.note import Note
from threadnote.pure.redaction import redact

MOST_KEYWORDS = 8

_LONGEST_KEYWORD = 60
_MOST_WORDS = 5
# With the instructions, this fits a context of 2,048 tokens.
_READ_CHARACTERS = 4000


@frozen
class KeywordsReply:
    keywords: tuple[str, ...]


def keywords_prompt(note: Note) -> Prompt[KeywordsReply]:
    said = {"project": note.project, "topic": note.topic, "title": note.title}
    return Prompt(
        name="suggest_keywords",
        instructions=(
            f"Give up to {MOST_KEYWORDS} search keywords for this note, of one to three words "
            "each: synonyms and everyday words that someone would look it up by, and that it does "
            'not already use. Reply as {"keywords": [...]}.'
        ),
        data={key: scrubbed(text, 200) for key, text in said.items() if text}
        | {"text": scrubbed(note.text, _READ_CHARACTERS)},
        reply=KeywordsReply,
        hints={"keywords": {"maxItems": MOST_KEYWORDS}},
        most_tokens=160,
    )


def tidy_keywords(suggested: Iterable[str]) -> tuple[str, ...]:
    """Keep the suggested keywords that are short, distinct and free of secrets.

    They are split at commas and line breaks, since note files use those as separators.

    >>> tidy_keywords(["Roll  out, ship", "roll out", "the", "", "a b c d e f", "k8s\\nhelm"])
    ('Roll out', 'ship', 'k8s', 'helm')
    """
    kept: dict[str, str] = {}
    for each in suggested:
        for part in () if redact(each)[1] else each.replace(",", "\n").splitlines():
            words = part.split()
            keyword = " ".join(words)
            short = len(words) <= _MOST_WORDS and len(keyword) <= _LONGEST_KEYWORD
            if short and keyword.isprintable() and terms_of(keyword) and "-->" not in keyword:
                kept.setdefault(keyword.casefold(), keyword)
    return tuple(kept.values())[:MOST_KEYWORDS]
