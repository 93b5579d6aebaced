"""Recognising "where did we leave off?", which shares no word with the handoff that answers it.

Some phrases always mean that. Others, such as "what is next" or "handoff", do so only when the
question has no subject of its own: "the next step in the release" has one.
"""

import re

from threadnote.pure.search.similarity import subject_terms
from threadnote.pure.search.terms import word_term

_US = r"(?:we|i|you|things|it|work|(?:the|my|our) \w+(?: \w+)?)"
_ALWAYS_ASKS = re.compile(
    rf"\b(?:where {_US} (?:\w+ )?(?:left|stopped|got to|stands?)"
    rf"|where (?:did|do|does|had|have) {_US} (?:last )?(?:leave|left) (?:\w+ )?off"
    r"|where (?:did|had|have) (?:we|i|you) (?:last )?(?:stop|stopped|get to|got to)"
    r"|where (?:were we|was i|were you|do (?:we|things) stand)"
    r"|(?:we|i|you) (?:last )?left off"
    r"|what (?:was|were|have|had) (?:we|i|you) (?:been |last )?(?:working on|in the middle of)"
    r"|(?:catch|bring|get) (?:me|us) up"
    r"|(?:last|latest|previous|recent|newest) hand ?(?:off|over)s?)\b"
)
_ASKS_IF_NO_SUBJECT = re.compile(
    r"\b(?:hand ?(?:off|over)s?|resume|continue|carry on|recap|pick (?:\w+ ){0,2}up"
    r"|(?:leave|left) off|next|left to do|remains|remaining|unfinished|in progress|in flight"
    r"|status|progress|(?:current|latest|last) (?:state|task|work)|state of (?:play|things)"
    r"|(?:last|previous) (?:time|session|conversation)|where are we"
    r"|(?:was|were|am|are) (?:we|i|you) (?:doing|working on|up to)"
    r"|(?:we|i|you) (?:do|work on|working on) (?:last|yesterday))\b"
)
_ABOUT_RESUMING = frozenset(
    map(
        word_term,
        """
        back branch bring carry catch context continue conversation current currently earlier flight
        get give hand handoff handover happen last latest leave left middle need newest next night
        now off ok okay pick play previous progress project recap recent recently remain remind repo
        repository resume right session show speed stand start state status step still stop summary
        task tell thing time today unfinished week work yesterday
        """.split(),  # noqa: SIM905
    )
)


def resumed_subject(query: str) -> frozenset[int] | None:
    """Return the subject terms of a query that asks where work stopped, or None for any other.

    The set is empty if the query names no particular work.

    >>> resumed_subject("Where did we leave off?"), resumed_subject("what's next")
    (frozenset(), frozenset())
    >>> resumed_subject("where were we with tax") == subject_terms("tax")
    True
    >>> resumed_subject("what is the next step in a release?") is None
    True
    """
    plain = " ".join(re.findall(r"\w+", query.lower()))
    anyway = _ALWAYS_ASKS.search(plain)
    if not anyway and not _ASKS_IF_NO_SUBJECT.search(plain):
        return None
    subject = subject_terms(query) - _ABOUT_RESUMING
    return subject if anyway or not subject else None
