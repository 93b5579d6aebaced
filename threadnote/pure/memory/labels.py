"""The exact-match keys under which a store files a note, all derived from the note itself."""

import re
from hashlib import blake2b

from threadnote.pure.code.citation import labels_for
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.uri import holds_topic

_SEPARATORS = re.compile(r"[\s_./-]+")


def tag_label(tag: str) -> str:
    return f"tag:{tag}"


def alias_label(ref: str) -> str:
    return f"alias:{ref}"


def topic_label(kind: str, project: str | None, topic: str) -> str:
    # Names hold no control characters, so a tab cannot be mistaken for part of one.
    return f"topic:{kind}\t{project or ''}\t{topic}"


def topic_key(topic: str) -> str:
    return _SEPARATORS.sub("", topic).casefold()


def spellings_of(topic: str) -> set[str]:
    """The usual ways to write a topic's words.

    >>> {"my_plan", "My Plan", "myPlan"} <= spellings_of("my-plan")
    True
    """
    words = _SEPARATORS.sub(" ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", topic)).lower()
    camel = words[:1] + words.title()[1:]
    cases = (words, words.title(), words.upper(), words.capitalize(), camel)
    return {each.replace(" ", gap) for each in cases for gap in ("", " ", "-", "_", ".", "/")}


def labels_of(note: Note) -> set[str]:
    labels = {*map(tag_label, note.tags), *map(alias_label, note.aliases)}
    if note.topic is not None and holds_topic(note):
        labels.add(topic_label(note.kind, note.project, note.topic))
    return labels | labels_for(note.cites) if note.cites else labels


def digest_of(project: str | None, topic: str | None, text: str) -> int:
    """Hash a note's project, topic and text, for finding duplicates.

    Different notes can collide, so compare the notes after a look-up.
    """
    content = f"{project or ''}\t{topic or ''}\t{text.strip()}".encode()
    return int.from_bytes(blake2b(content, digest_size=6).digest())
