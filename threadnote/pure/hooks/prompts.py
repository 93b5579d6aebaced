"""What a user's prompt asks of memory: something to recall, or something to keep."""

import re

from threadnote.pure.hooks.typed import typed_in
from threadnote.pure.search.similarity import subject_terms

_FEWEST_TERMS = 2
_LONGEST_QUERY = 4000
_LONGEST_LESSON = 500
_SHORTEST_REPEAT = 15
# A slash command or a shell escape.
_COMMAND = re.compile(r"/[\w:-]+(?!\S)|!\w")
_SMALL_TALK = subject_terms(
    """
    yes yeah yep ok okay sure fine good great nice perfect thanks thank go ahead continue proceed
    carry keep going right correct sounds looks lgtm try again done next stop wait cool commit push
    now fix work works run tests
    """
)
_CODE = re.compile(r"(?s)```.*?(?:```|\Z)")
_SENTENCE = r"((?:[^.!?\n]|[.](?=\S))+)(?!\?)(?=[.!\n]|$)"
_ASKED_TO_KEEP = re.compile(
    r"(?im)(?:^|[.!] +)(?:(?:please|and|also|oh),? )*"
    r"(?:remember(?: that|:| to|,)|don['’]t forget(?: that|:| to)|keep in mind(?: that|:)"
    r"|note for (?:the future|next time|later)[:,]|for future reference[:,]|from now on,?) +"
    + _SENTENCE
)
_CORRECTS = re.compile(
    r"(?i)\A\s*(?:no|nope|wrong|that['’]?s (?:wrong|not right|incorrect)|that is wrong|actually"
    rf"|correction)\s*[,.:!—-]+\s*{_SENTENCE}"
)
# A correction is worth keeping if it states a rule, and does not merely steer this turn.
_RULE = re.compile(r"(?i)\b(?:always|never|we (?:use|don['’]t|do not|prefer)|instead of)\b|, not ")


def query_of(prompt: str) -> str | None:
    """The query to recall for a prompt, or None if the prompt asks about nothing.

    >>> [query_of(each) for each in ("yes, go on", "/clear", "why is tax rounded?")]
    [None, None, 'why is tax rounded?']
    """
    text = typed_in(prompt)[:_LONGEST_QUERY]
    has_subject = len(subject_terms(text) - _SMALL_TALK) >= _FEWEST_TERMS
    return text if has_subject and not _COMMAND.match(text) else None


def lessons_in(prompt: str) -> list[str]:
    """What the user asked to have remembered, or set right.

    >>> lessons_in("No, we use pnpm, not npm. Remember that deploys wait for Monday.")
    ['We use pnpm, not npm', 'Deploys wait for Monday']
    >>> lessons_in("No, the other file. Do you remember that bug?")
    []
    """
    text = _CODE.sub(" ", typed_in(prompt))[:_LONGEST_QUERY]
    if _COMMAND.match(text):
        return []
    corrections = [it for it in _CORRECTS.findall(text) if _RULE.search(it)]
    found = (each.strip() for each in (*corrections, *_ASKED_TO_KEEP.findall(text)))
    kept = (it for it in found if len(it) <= _LONGEST_LESSON and len(subject_terms(it)) > 1)
    return [it.capitalize()[0] + it[1:] if it.split()[0].isalpha() else it for it in kept]


def bare_words(text: str) -> str:
    """A text's words in lower case, without its punctuation, markup or layout."""
    return " ".join(re.findall(r"\w+", text.casefold()))


def is_in(loaded: str, text: str) -> bool:
    """Whether the `bare_words` of an agent's instructions already have a text.

    >>> is_in(bare_words("# Rules\\n- Use `pnpm`, never npm."), "Use pnpm, never npm")
    True
    """
    words = bare_words(text) if loaded else ""
    return len(words) >= _SHORTEST_REPEAT and words in loaded
