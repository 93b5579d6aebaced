"""What a user's prompt asks of memory."""

import re

from threadnote.pure.hooks.typed import typed_in
from threadnote.pure.search.similarity import subject_terms

_FEWEST_TERMS = 2
_LONGEST_QUERY = 4000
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


def query_of(prompt: str) -> str | None:
    """The query to recall for a prompt, or None if the prompt asks about nothing.

    >>> [query_of(each) for each in ("yes, go on", "/clear", "why is tax rounded?")]
    [None, None, 'why is tax rounded?']
    """
    text = words_of_user(prompt)
    return text if len(subject_terms(text) - _SMALL_TALK) >= _FEWEST_TERMS else None


def words_of_user(prompt: str) -> str:
    """The start of what the user typed, unless that is a command to the client."""
    text = typed_in(prompt)[:_LONGEST_QUERY]
    return "" if _COMMAND.match(text) else text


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
