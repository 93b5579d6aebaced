"""Detecting corrections of the agent, and things to remember, in a user's prompt.

The two tests differ in strictness. After a correction the agent is only asked what to remember, so
that test is lenient. A `Lesson` is shown in later briefs as it was typed, so it must make sense out
of context.
"""

import re
from typing import Literal, NamedTuple

from threadnote.pure.hooks.prompts import words_of_user
from threadnote.pure.search.similarity import subject_terms

_LONGEST_LESSON = 500
_CODE = re.compile(r"(?s)```.*?(?:```|\Z)")
_QUOTED_LINE = re.compile(r"(?m)^\s*>.*$")
# A full stop within a word, as in a file's name, ends no sentence.
_SENTENCE = re.compile(r"((?:[^.!?\n]|[.!?]++(?=\S))+)([.!?]*)")
_POLITE = r"(?:(?:please|actually|and|also|oh|but|so|ok|okay|hey|hmm+|ugh),? +)*"

_ASKS_TO_KEEP = re.compile(
    rf"(?i){_POLITE}(?:remember(?: that|:|,)|don'?t forget(?: that|:)"
    r"|(?P<chore>remember|don'?t forget) to"
    r"|keep in mind(?: that|:)|note for (?:the future|next time|later)[:,]"
    r"|for future reference[:,]"
    r"|(?P<rule>(?:from now on|going forward),?|(?:next time|in (?:the )?future)"
    r"(?:,|(?= (?:please|always|never|do|don'?t|use|ask|run|make|just)\b)))) +"
)
# "Remember to" is about the task at hand, unless its sentence says that the occasion recurs.
_RECURS = re.compile(r"(?i)\b(?:always|never|every|each|whenever|before \w+ing)\b")
_SPECULATES = re.compile(r"(?i)(?:we|i|it|this) (?:might|may|could)\b(?! not)")
# A sentence that starts with "next time" is kept whole, since the occasion is part of the rule.
_NEXT_TIME = re.compile(rf"(?i){_POLITE}next time\b")
# The opening words of a reply that rejects what the agent did.
_REJECTS = re.compile(
    rf"(?i){_POLITE}(?:(?:no+|nope|wrong|stop|correction"
    r"|(?:that'?s|that is|this is) (?:wrong|incorrect|not right)) *(?:[,.:;!—–]+|-+ |$) *"
    r"|no+ (?=we |you |use |don'?t |do not |never |always |that|it'?s |i )"
    r"|i (?:already |just )?(?:told you|said)(?: before| already)?(?: that| to)?[,:]? +)"
)
_DECLINES = re.compile(
    r"(?i)(?:no|nope)\W+(?:thanks?|thank you|that'?s (?:all|it|fine|ok|good)|it'?s (?:fine|ok)"
    r"|all good|go ahead|nothing|not (?:now|yet)|no need|leave it|never ?mind)\b|(?:no|nope)\W*$"
)
_NOT = r"(?:n'?t| not)"
# Most corrections have no such opening. They say what the agent did, or that it is not right.
_COMPLAINS = re.compile(
    rf"(?i)\bi (?:already |just )?(?:told you|said)\b|\bi (?:did{_NOT}|never) (?:ask|say|tell|want)"
    r"|\bi (?:specifically )?meant\b|\bnot what i\b|\bhow many times\b|\bmore careful"
    rf"|\bwhy (?:(?:did|are|do|have|would){_NOT}? you|do we keep)\b|\bdid you forget\b"
    rf"|(?<!if )(?<!did )(?<!do )\byou (?:(?:still |just )?(?:did|have|should|were|are){_NOT}"
    r"|should have|keep \w+ing|(?:just )?(?:forgot|missed|left out|ignored|skipped|broke))\b"
    r"|(?:^|[.,!] +)you(?:'re| are| seem to be) (?:\w+ing|in|still|not|wrong)\b"
    rf"|\b(?:that|this|it)(?:'?s| is| was| still is)?(?: still)?(?: wrong| incorrect"
    rf"|{_NOT} (?:right|correct|true|how))\b|\bthe wrong \w"
)
_FORBIDS = re.compile(rf"(?i){_POLITE}(?:don'?t|do not|stop \w+ing)\b(?! (?:worry|forget))")
# These openings state a rule in any prompt, whether or not it is a correction.
_STANDING = re.compile(
    rf"(?i){_POLITE}(?:(?:(?:we|you) (?:should |must )?)?(?:always|never(?! ?mind))|don'?t ever"
    r"|do not ever|we (?:don'?t|do not) (?:use|allow|do))\b"
)
# "Always" and "never" give an order only before a bare verb. These forms report what has happened
# instead.
_REPORTS = re.compile(
    rf"(?i){_POLITE}(?:(?:we )?(?:always|never) (?:\w{{2,}}(?<!e)(?<!\bemb)ed|\w+(?<![sua])s"
    r"|seen|been|got|had|has|was|were|did|heard|saw|knew|thought|said|told|made|ran|went|came|found"
    r"|the|an?)|we (?:always|never) (?:get|see|hit|end up))\b"
)
# "You never run the tests" is a complaint. As a rule it would say the opposite of what is meant.
_BLAMES = re.compile(rf"(?i){_POLITE}you (?:always|never)\b")
# These phrases state a rule only in a correction. Elsewhere they may apply to just the current
# task.
_RULE = re.compile(
    r"(?i)\b(?:always|never(?! ?mind)|we (?:use|don'?t|do not|prefer)|i prefer|instead of"
    r"|rather than|(?:don'?t|do not|stop) us(?:e|ing)|in this (?:repo|repository|project))\b|, not "
)
_PREFERS = re.compile(rf"(?i){_POLITE}(?:we )?use [^,]{{1,60}}, (?:not|never) ")
# A sentence with one of these applies only to the moment, or means nothing outside its
# conversation.
_FOR_NOW = re.compile(
    r"(?i)\b(?:for now|this time|this once|right now|(?:this|that|other) one|do (?:this|that|it))\b"
    r"|^(?:you|i)\b(?! (?:prefer|should|must|always|never))"
)


class Lesson(NamedTuple):
    """A sentence from the user to remember.

    A rule has the kind `preference`, and appears in every brief once it is approved.
    """

    text: str
    kind: Literal["durable", "preference"]


def is_correction(prompt: str) -> bool:
    """Whether the user says that the agent got something wrong.

    >>> [is_correction(it) for it in ("No, the other file", "No, thanks", "No tests fail. Why?")]
    [True, False, False]
    """
    text = _prose_of(prompt)
    return _opens_with_correction(text) or bool(_COMPLAINS.search(text))


def _opens_with_correction(text: str) -> bool:
    if text.lower().startswith("actually") and _RULE.search(text):
        return True
    openings = (_REJECTS, _FORBIDS, _STANDING, _PREFERS)
    is_harmless = _DECLINES.match(text) or _REPORTS.match(text) or _ASKS_TO_KEEP.match(text)
    return any(each.match(text) for each in openings) and not is_harmless


def lessons_in(prompt: str) -> list[Lesson]:
    """What the user asked to have remembered, and the rules that they stated.

    >>> for lesson in lessons_in("No, we use pnpm, not npm. Remember that CI has two cores."):
    ...     print(*lesson, sep=": ")
    We use pnpm, not npm: preference
    CI has two cores: durable
    >>> lessons_in("No, the other file. Do you remember that bug?")
    []
    """
    text = _prose_of(prompt)
    corrects = _opens_with_correction(text)
    found = (
        _lesson_of(sentence.strip(), corrects)
        for sentence, ending in _SENTENCE.findall(text)
        if "?" not in ending
    )
    return [
        lesson._replace(text=_capitalised(lesson.text))
        for lesson in found
        if lesson and len(lesson.text) <= _LONGEST_LESSON and len(subject_terms(lesson.text)) > 1
    ]


def _lesson_of(sentence: str, corrects: bool) -> Lesson | None:
    while (opening := _REJECTS.match(sentence)) and opening.end():
        sentence = sentence[opening.end() :]
    if asked := _ASKS_TO_KEEP.match(sentence):
        text = sentence[asked.end() :]
        if (asked["chore"] and not _RECURS.search(text)) or (
            asked["rule"] and _SPECULATES.match(text)
        ):
            return None
        is_order = asked["rule"] or asked["chore"] or _RULE.search(text)
        return Lesson(text, "preference" if is_order else "durable")
    if _REPORTS.match(sentence) or _BLAMES.match(sentence):
        return None
    is_standing = _STANDING.match(sentence) or _NEXT_TIME.match(sentence)
    is_rule = is_standing or (corrects and _RULE.search(sentence))
    return Lesson(sentence, "preference") if is_rule and not _FOR_NOW.search(sentence) else None


def _prose_of(prompt: str) -> str:
    """The user's own sentences, without the code and the quotations that they pasted."""
    return _QUOTED_LINE.sub("", _CODE.sub(" ", words_of_user(prompt))).replace("’", "'").strip()


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:] if text.split()[0].replace("'", "").isalpha() else text
