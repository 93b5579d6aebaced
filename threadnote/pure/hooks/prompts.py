"""Turning a user's prompt into a recall query."""

import re
from math import log10

from threadnote.pure.hooks.typed import typed_in
from threadnote.pure.search.confidence import HIGH
from threadnote.pure.search.similarity import subject_terms

_FEWEST_TERMS = 2
_LONGEST_QUERY = 4000
_SHORTEST_REPEAT = 15
# A slash command or a shell escape.
_COMMAND = re.compile(r"/[\w:-]+(?!\S)|!\w")
_SMALL_TALK = subject_terms(
    """
    yes yeah yep ok okay sure fine good great nice perfect thanks thank go ahead continue proceed
    carry keep going right correct sounds looks lgtm try again done next stop wait cool now works
    """
)
# In an instruction these words are too common to search for, but a question may well be about them.
_CHORES = subject_terms("commit push fix run tests")
_QUESTION = re.compile(r"(?i)\W*(?:how|what|when|where|which|who|why|is|are|does|do|did|explain)\b")
_SENTENCE_END = re.compile(r"[.!?]\s|\n")

# The minimum recall confidence for showing a note. It is lower for a task: an agent that is asked a
# question will search for the answer itself, but one that is given a task will not search for a
# pitfall that it has never heard of.
_FOR_A_TASK, _FOR_A_QUESTION = 0.25, 0.5
# A store with more notes than this was filled in bulk, and some will match any prompt by chance.
_MANY_NOTES = 200


def query_of(prompt: str) -> str | None:
    """The query to recall for a prompt, or None if the prompt asks about nothing.

    >>> [query_of(each) for each in ("yes, go on", "/clear", "why is tax rounded?")]
    [None, None, 'why is tax rounded?']
    """
    text = words_of_user(prompt)
    terms = subject_terms(text) - _SMALL_TALK - (frozenset() if _QUESTION.match(text) else _CHORES)
    return text if len(terms) >= _FEWEST_TERMS else None


def sentences_of(prompt: str) -> list[frozenset[int]]:
    """The terms of each sentence that the user typed, without small talk."""
    sentences = _SENTENCE_END.split(words_of_user(prompt))
    return [terms for it in sentences if (terms := subject_terms(it) - _SMALL_TALK)]


def least_confidence(query: str, *, by_meaning: bool, uncued_notes: int) -> float:
    """Return the minimum confidence for a prompt to bring up a note.

    It rises with the number of notes that have no cues.

    >>> [least_confidence("add a flag", by_meaning=True, uncued_notes=it) for it in (50, 5000)]
    [0.25, 0.8]
    """
    least = _FOR_A_TASK if by_meaning and not _QUESTION.match(query) else _FOR_A_QUESTION
    crowding = min(log10(max(uncued_notes / _MANY_NOTES, 1)), 1)
    return least + (HIGH - least) * crowding


def words_of_user(prompt: str) -> str:
    """The start of what the user typed, unless that is a command to the client."""
    text = typed_in(prompt)[:_LONGEST_QUERY]
    return "" if _COMMAND.match(text) else text


def bare_words(text: str) -> str:
    """A text's words in lower case, without its punctuation, markup or layout."""
    return " ".join(re.findall(r"\w+", text.casefold()))


def is_in(loaded: str, text: str) -> bool:
    """Whether a text is already in `loaded`, the `bare_words` of an agent's instructions.

    >>> is_in(bare_words("# Rules\\n- Use `pnpm`, never npm."), "Use pnpm, never npm")
    True
    """
    words = bare_words(text) if loaded else ""
    return len(words) >= _SHORTEST_REPEAT and words in loaded
