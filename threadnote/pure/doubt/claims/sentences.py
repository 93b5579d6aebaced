"""Splitting a text into sentences and tokens, and classifying how each token is meant.

A name in a text is not always a claim that the name is there. It may be forbidden ("never use x"),
belong to the past ("x was removed"), or be an example. Each token's `stance` says which.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

Stance: TypeAlias = Literal["asserted", "example", "denied", "past"]

# Longer sentences are split, which bounds the cost of every step that works on a sentence.
_LONGEST_SENTENCE = 120
_LONGEST_TOKEN = 300

_BOLD = re.compile(r"(?<![\w/*])\*\*(?=[^\s*/])([^*\n]{1,200}+)\*\*(?!/)")
_TOKEN = re.compile(
    r"`++(?P<code>[^`]*+)`*+"
    r"|(?P<word>(?:[\w@$~/*{}]|<(?=[A-Za-z])|[.-]++(?=[\w/]))"
    r"(?>(?:[\w@$~/*{}<>+%#=\\-]|[.:'’]++(?=[\w/*{<])|(?<=\d),(?=\d{3}\b))*))"
    r"|\n[ \t]*+(?=[\n*#-]|\d+\.)|[<>]=|[.-]++|\S"
)
_ABBREVIATIONS = frozenset({"e.g", "i.e", "vs", "cf", "eg", "incl", "approx"})
_CHANGED = "removed|renamed|deleted|replaced|dropped|moved|merged|retired|split|superseded|folded"
_PAST = re.compile(
    r"\b(?:no longer|formerly|previously|originally|historically|former|anymore"
    r"|(?<!is )(?<!are )(?<!be )(?<!, )(?<!- )(?<!\( )(?<=\w )used to (?:be|have|live|use|call|run)"
    rf"|(?:was|were|been|we|got|now|since) (?:\w++ )?(?:{_CHANGED})"
    rf"|(?:{_CHANGED}|migrated|ported|extracted) (?:from|in v?\d|in #|in favou?r)"
    r"|(?:was|were|been) (?:\w++ )?(?:completed|finished)"
    r"|(?:is|are) gone|replaces|supersedes|the (?:old|removed|deleted|retired)"
    r"|(?:does|do) ?n[o'’]t (?:yet )?exist|not yet|will be (?:added|created)|planned)\b"
    rf"|(?:^|\( )(?:{_CHANGED}|was)\b"
)
_OPTIONAL = re.compile(r"\bif (?:\S++ ){0,3}(?:exists?|present|available|any|missing|absent)\b")
_NEGATIONS = frozenset({"never", "not", "no", "avoid", "without", "nor", "cannot", "forbidden"})
# "Never use x" is true whether or not x exists. "Never edit x" assumes that x exists.
_VERBS_OF_USE = re.compile(
    r"(?:us|creat|introduc|re-?introduc|add|call|run|runn|import|writ|invok|install|recreat|rely"
    r"|referenc|hav|put|pass|need|requir|generat|includ)(?:e|es|s|ing)?"
)
_VERBS_IMPLYING_EXISTENCE = re.compile(
    r"(?:hand-)?edit|modify|change|touch|alter|update|delete|remove|rename|move|overwrite|commit"
    r"|forget|skip|bypass|disable|break|mutate|raise|lower|increase|reduce|exceed"
)
_DETERMINERS = frozenset({"a", "an", "the", "any", "of", "than", "on", "in", "via", "with", "to"})
_ENDS_DENIAL = frozenset(
    {";", "—", "–", "-", "--", ")", "but", "unless", "except", "use", "prefer", "see"}
)
_EXAMPLE_OPENERS = frozenset({"e.g", "eg", "example", "examples", "like", "such", "instance"})
_MAKING = re.compile(r"(?:creat|generat|writ|sav|output|produc|emit|nam|add)(?:e|es|s|ed|ing|ten)?")


class Token(NamedTuple):
    """A word, a punctuation mark, or the text between backticks."""

    text: str
    start: int
    kind: Literal["word", "code", "mark"]
    bold: bool = False
    stance: Stance = "asserted"

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def word(self) -> str:
        """The token in lower case, for matching against words. Code becomes a single backtick."""
        return "`" if self.kind == "code" else self.text.lower().replace("’", "'")


def sentences_in(text: str) -> Iterator[list[Token]]:
    """Split a text into sentences, whose tokens each have a stance.

    >>> [it.stance for it in next(sentences_in("Use `a`, not `b`.")) if it.kind == "code"]
    ['asserted', 'denied']
    """
    sentence: list[Token] = []
    for token in _tokens(text):
        is_stop = token.kind == "mark" and token.text[0] in ".!?\n"
        if is_stop and sentence and sentence[-1].word in _ABBREVIATIONS:
            continue
        if not is_stop:
            sentence.append(token)
        if sentence and (is_stop or len(sentence) == _LONGEST_SENTENCE):
            yield _with_stances(sentence)
            sentence = []
    if sentence:
        yield _with_stances(sentence)


def _tokens(text: str) -> Iterator[Token]:
    bold = {it.span(1) for it in _BOLD.finditer(text)}
    # Bold markers are replaced with spaces, so that every token keeps its offset.
    for found in _TOKEN.finditer(_BOLD.sub(r"  \1  ", text)):
        if len(found[0]) > _LONGEST_TOKEN and found["code"] is None:
            continue
        if found["code"] is not None:
            yield Token(found["code"], found.start("code"), "code")
        else:
            kind: Literal["word", "mark"] = "word" if found["word"] else "mark"
            yield Token(found[0], found.start(), kind, found.span() in bold)


def _with_stances(tokens: Sequence[Token]) -> list[Token]:
    words = [it.word for it in tokens]
    plain = " ".join(words)
    if _PAST.search(plain):
        return [it._replace(stance="past") for it in tokens]
    if _OPTIONAL.search(plain):
        return [it._replace(stance="denied") for it in tokens]
    found = []
    denied = example = False
    denial_starts = -1
    for at, (token, word) in enumerate(zip(tokens, words, strict=True)):
        if word in _ENDS_DENIAL and at > denial_starts:
            denied = False
        if (start := _denial_at(words, at)) is not None:
            denied, denial_starts = True, start
        is_opener = word in _EXAMPLE_OPENERS or bool(_MAKING.fullmatch(word))
        example = (example or is_opener) and word not in (")", ";")
        stance: Stance = "denied" if denied else "example" if example else "asserted"
        found.append(token._replace(stance=stance))
    return found


def _denial_at(words: Sequence[str], at: int) -> int | None:
    """Return the index at which a denial starts, if the word at `at` forbids or denies."""
    word, following = words[at], words[at + 1 : at + 4]
    if word in ("instead", "rather"):
        return at + 1 if following[:1] in (["of"], ["than"]) else None
    if word in ("❌", "✗", "bad", "wrong"):
        return at
    if word not in _NEGATIONS and not word.endswith("n't"):
        return None
    for step, each in enumerate(following, 1):
        if each == "`" or _VERBS_OF_USE.fullmatch(each):
            return at + step
        if each not in _DETERMINERS and not each.endswith("ly"):
            break
    if word in ("never", "don't") or words[at - 1 : at + 1] == ["do", "not"]:
        verb = next((it for it in following if not it.endswith("ly")), "")
        return None if _VERBS_IMPLYING_EXISTENCE.fullmatch(verb) else at
    return at if word in ("no", "avoid", "without") else None
