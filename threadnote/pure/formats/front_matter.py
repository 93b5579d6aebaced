"""YAML front matter, in which every value is text: `no`, `1.10` and `2026-01-02` stay as typed."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from threadnote.pure.encoding import to_json
from threadnote.pure.formats.fields import (
    EXTRA_JSON,
    as_header,
    exported_fields,
    field_named,
    group_headers,
    header_fields,
)
from threadnote.pure.formats.malformed import Malformed
from threadnote.pure.formats.self_description import fields_from_metadata
from threadnote.pure.memory import limits
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Failure, Outcome, Success

MAX_CHARS = 2 * limits.MAX_EXTRA_BYTES
MAX_DEPTH = 32
_OPENING = re.compile(r"\s*+---[ \t]*+\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*+$", re.MULTILINE)
_ENTRY = re.compile(r"""([\w"'$@][^:\n]{0,200}):(?:[ \t]++|$)(.*)""", re.MULTILINE)
_FIRST_CONTENT = re.compile(r"^[ \t]*+(?=[^#\s])", re.MULTILINE)
_CLOSERS = {"[": "]", "{": "}", '"': '"', "'": "'"}
# Editors and chat tools put these where the writer meant a space.
_ODD_SPACES = re.compile(r"(?m)^[\w \t\xa0-]*+:?[\xa0\u2000-\u200a\u202f\u3000]*+")
# To YAML both are comments, but `#41` and `#tag` are what the writer meant to say.
_HASH_WORD = re.compile(r"[ \t]*+#[^\s#].*")
_HASH_IN_PROSE = re.compile(r"[ \t]?#.*")
_PROSE_KEYS = ("description", "summary")

_Pairs = list[tuple[str, Any]]


class _TooLarge(Exception):
    """The front matter is too large or too deeply nested, counting expanded aliases."""


def read_front_matter(text: str) -> Outcome[tuple[dict[str, Any], str], Malformed]:
    r"""Give the fields in the front matter, if there is any, and the text after it.

    >>> read_front_matter("---\ntitle: Plan: phase 2\ntags: [no, 1.10]\n---\nGo.").unwrap()
    ({'title': 'Plan: phase 2', 'tags': ['no', '1.10']}, '\nGo.')
    """
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing:
        return Success(({}, text))
    block, first_line = text[opening.end() : closing.start()], opening[0].count("\n") + 1
    block = _ODD_SPACES.sub(lambda lead: re.sub(r"[^\S\t]", " ", lead[0]), block)
    content = _FIRST_CONTENT.search(block)
    if block.strip() and not (content and _ENTRY.match(block, content.end())):
        return Success(({}, text))  # Prose between two horizontal rules.
    try:
        pairs = _read_block(block, first_line)
    except (_TooLarge, RecursionError):
        reason = "the front matter is too large or too deep, counting what its aliases repeat"
        return Failure(Malformed(first_line, reason))
    if _is_prose(block, pairs):
        return Success(({}, text))
    if isinstance(pairs, Malformed):
        return Failure(pairs)
    fields = header_fields(group_headers(pairs))
    # A file that we exported already has every field under our own names.
    meant = {} if "id" in fields else fields_from_metadata(fields.get("extra", {}))
    return Success((meant | fields, text[closing.end() :]))


def write_front_matter(note: Note) -> str:
    """The note as a Markdown file with front matter."""
    fields = exported_fields(note)
    del fields["text"], fields["extra"]
    fields["cites"] = [as_header(each) for each in note.cites]
    fields["quotes"] = [as_header(each) for each in note.quotes]
    headers = {name: value for name, value in fields.items() if value not in (None, [])}
    plain = {key: value for key, value in note.extra.items() if _reads_back(key, value)}
    if rest := {key: value for key, value in note.extra.items() if key not in plain}:
        plain[EXTRA_JSON] = to_json(rest)
    headers |= plain
    # Left raw, these would be read back as line breaks.
    readable = not re.search("[\x85\u2028\u2029]", to_json(headers))
    block = yaml.safe_dump(headers, sort_keys=False, allow_unicode=readable, width=MAX_CHARS)
    return f"---\n{block}---\n\n{note.text}\n"


def _reads_back(key: str, value: object) -> bool:
    return bool(key) and key != EXTRA_JSON and field_named(key) is None and _is_text(value, 0)


def _is_text(value: object, depth: int) -> bool:
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return depth < MAX_DEPTH and all(_is_text(item, depth + 1) for item in items)
    return isinstance(value, str)


def _is_prose(block: str, pairs: _Pairs | Malformed) -> bool:
    """Whether this is text between two rules, of which some line happens to have a colon."""
    entries = _ENTRY.findall(block)
    if any(key.islower() and " " not in key.strip() for key, _ in entries if field_named(key)):
        return False
    has_plain_key = any(key.islower() and " " not in key for key, _ in entries)
    if isinstance(pairs, Malformed):
        lines = (line for line in block.splitlines() if line[:1].isalnum())
        return not has_plain_key or not all(map(_ENTRY.match, lines))
    are_sentences = all(value.count(" ") > 2 and value[-1] in ".!?" for _, value in entries)
    return bool(entries) and not has_plain_key and (are_sentences or block.startswith("\n"))


def _read_block(block: str, first_line: int) -> _Pairs | Malformed:
    """Parse the block as YAML or, if it is not valid YAML, one entry at a time."""
    if len(block) > MAX_CHARS:
        raise _TooLarge
    reader = _YamlReader()
    if (pairs := reader.pairs(block)) is not None:
        return pairs
    pairs = []
    for line, entry in _entries(block, first_line):
        read = reader.pairs(entry)
        if read is None and (read := _as_typed(entry)) is None:
            return Malformed(line, "the front matter is not YAML here; check quotes and brackets")
        pairs += read
    return pairs


def _entries(block: str, line: int) -> Iterator[tuple[int, str]]:
    """Each top-level key with the lines that belong to it, and the number of its first line."""
    for entry in re.split(r"\n(?=[^\s\]}-])", block):
        yield line, entry
        line += entry.count("\n") + 1


def _as_typed(entry: str) -> _Pairs | None:
    first, *more = entry.rstrip().split("\n")
    if not (match := _ENTRY.fullmatch(first)) or (more and not match[2]):
        return None
    key, value = match[1], " ".join(map(str.strip, [match[2], *more]))
    unclosed = value[:1] in _CLOSERS and _CLOSERS[value[0]] not in value[1:]
    return None if unclosed else [(key.strip(), value)]


class _YamlReader:
    """Builds plain values from YAML's nodes, within one budget for all that aliases repeat."""

    def __init__(self) -> None:
        self._room = MAX_CHARS
        self._source = ""

    def pairs(self, source: str) -> _Pairs | None:
        """The entries of a YAML mapping, or None if the source is not one."""
        try:
            # The loader written in C overflows its stack on deep nesting.
            root = yaml.compose(source, Loader=yaml.BaseLoader)
        except (yaml.YAMLError, ValueError, OverflowError):
            return None
        if not isinstance(root, yaml.MappingNode):
            return [] if root is None else None
        self._source = source
        pairs = []
        for key, node in root.value:
            name = str(self._plain(key, 0))
            value = self._plain(node, 0, is_prose=name.lower() in _PROSE_KEYS)
            pairs.append((name, None if _is_plain(node) and value in ("", "~", "null") else value))
        return pairs

    def _plain(self, node: yaml.Node, depth: int, *, is_prose: bool = False) -> Any:
        self._room -= 1 + len(node.value)
        if self._room < 0 or depth > MAX_DEPTH:
            raise _TooLarge
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(item, depth + 1) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return group_headers(
                (str(self._plain(key, depth + 1)), self._plain(value, depth + 1))
                for key, value in node.value
            )
        meant = _HASH_IN_PROSE if is_prose and node.value else _HASH_WORD
        rest = meant.match(self._source, node.end_mark.index) if _is_plain(node) else None
        return (node.value + rest[0]).strip() if rest else node.value


def _is_plain(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style
