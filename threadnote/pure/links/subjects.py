"""Decide whether two notes are about the same subject, from their headings, files and full text.

Documents are written from templates, so two of them often have a sentence that differs in one word.
That word is then what each is about, and neither is wrong.
"""

import re
from functools import lru_cache

from threadnote.pure.memory.note import Note
from threadnote.pure.search.english import STOP_WORDS, stem

# In characters. A longer note counts as a document, whose statements apply only to its own subject.
_DOCUMENT = 600
_READ = 8000
_THEME_MENTIONS = 3
_HEADING = re.compile(r"\s*#+ +(.+)")
_FRAGMENT = re.compile(r"(?i)\W*(?:an? |the )?\w+ (?:of|at) (?!.*\b(?:is|are)\b)")
_WORD = re.compile(r"[^\W\d_][^\W_]*\+*")


def are_on_one_subject(one: Note, other: Note, clauses: tuple[str, str]) -> bool:
    """Whether two notes share a subject. `clauses` are the two that disagree, one from each."""
    if one.topic and one.topic == other.topic:
        return True
    cited = [{each.path for each in note.cites} or set(note.files) for note in (one, other)]
    if all(cited) and cited[0].isdisjoint(cited[1]):
        return False
    said = _words(clauses[0]), _words(clauses[1])
    changed = said[0] ^ said[1]
    ours, theirs = _heading(one), _heading(other)
    apart = bool(ours - theirs and theirs - ours)
    if min(len(one.text), len(other.text)) >= _DOCUMENT:
        is_theme = _is_theme(one, said[0] - said[1]) and _is_theme(other, said[1] - said[0])
        return not (apart or is_theme)
    if not apart or (ours ^ theirs) <= changed:
        return True
    # The headings differ, so the clauses must name their own subject. Even that is not enough if
    # the headings follow one template, because the clauses then come from the template too.
    is_template = len(ours & theirs) >= max(len(ours - theirs), len(theirs - ours))
    return not is_template and not all(map(_is_fragment, clauses))


def under_other_headings(one: str, other: str) -> bool:
    """Whether two texts open with headings that have not a word in common."""
    ours, theirs = _HEADING.match(one), _HEADING.match(other)
    return bool(ours and theirs and _words(ours[1]).isdisjoint(_words(theirs[1])))


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    return frozenset(stem(it) for it in _WORD.findall(text.lower()) if it not in STOP_WORDS)


def _heading(note: Note) -> frozenset[str]:
    """The words of a note's heading or title. Empty if the title is just the start of the text."""
    if found := _HEADING.match(note.text):
        return _words(found[1])
    is_opening = " ".join(note.text[:200].split()).startswith(note.title.rstrip("…")[:40])
    return frozenset() if is_opening else _words(note.title)


def _is_theme(note: Note, words: frozenset[str]) -> bool:
    """Whether a note keeps coming back to one of these words."""
    found = [stem(word) for word in _WORD.findall(note.text[:_READ].lower())]
    return any(found.count(word) >= _THEME_MENTIONS for word in words)


def _is_fragment(clause: str) -> bool:
    """Whether a clause is a fragment that describes its heading: "Creator of the Java language"."""
    return _FRAGMENT.match(clause) is not None
