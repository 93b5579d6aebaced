"""What can be cited in files that are not code: keys of TOML, JSON and YAML, and headings."""

import re
import tomllib
from collections.abc import Iterator
from functools import partial
from typing import Any

from threadnote.pure.code.outline import Definition, NoOutline, Outline
from threadnote.pure.doubt.facts import MAX_VALUE, DefinitionKind, Facts, Symbol, Value

_TOML_NAME = r"""(?:[\w-]+|"[^"]*"|'[^']*')(?:\s*\.\s*(?:[\w-]+|"[^"]*"|'[^']*'))*"""
_TOML_LINE = re.compile(rf"\s*(?:\[+\s*({_TOML_NAME})\s*\]+\s*(?:#.*)?$|({_TOML_NAME})\s*=)")
_GIVES = re.compile(r"""["']? *[:=]""")
_INLINE_END = re.compile(r"[,}]")
_JSON_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//.*')


def document_facts(outline: Outline | NoOutline, code: str, kind: DefinitionKind) -> Facts | None:
    """The facts of TOML, YAML or Markdown. `code` is the text with its comments blanked."""
    if isinstance(outline, NoOutline):
        return None
    symbols = [Symbol(name, kind, *it[:2]) for name, each in outline.items() for it in each]
    lines, values = code.split("\n"), []
    tables = {name.rpartition(".")[0] for name in outline}
    for symbol in symbols if kind == "key" else ():
        if symbol.name not in tables and (source := _source_of(symbol, lines)):
            owner = symbol.name.rpartition(".")[0]
            values.append(Value(symbol.leaf, source, symbol.start, owner, "key"))
    return Facts(tuple(symbols), tuple(values), is_complete=True)


def _source_of(key: Symbol, lines: list[str]) -> str:
    """Return the source text of a key's value. In an inline table, it ends at the next comma."""
    written = "\n".join(lines[key.start - 1 : key.end])
    if len(written) > MAX_VALUE:
        return ""
    before, after = "", written
    while key.leaf and key.leaf in after:
        skipped, _, after = after.partition(key.leaf)
        before += skipped
        if mark := _GIVES.match(after):
            rest = after[mark.end() :]
            return (_INLINE_END.split(rest, maxsplit=1)[0] if "{" in before else rest).strip()
    return ""


def toml_outline(text: str) -> Outline | NoOutline:
    r"""
    >>> found = toml_outline('[project]\nname = "a"\nrequires-python = ">=3.11"')
    >>> [(it.start, it.meaning()) for it in found["project.requires-python"]]
    [(3, "'>=3.11'")]
    """
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        return NoOutline(f"does not parse ({error})")
    spans: dict[str, tuple[int, int]] = {}
    table = key = ""
    for number, line in enumerate(text.split("\n"), 1):
        if found := _TOML_LINE.match(line):
            name = re.sub(r"[\"']|\s*(\.)\s*", r"\1", found[1] or found[2])
            table, key = (name, name) if found[1] else (table, f"{table}.{name}".lstrip("."))
        owner = key if line.strip() and not line.lstrip().startswith("#") else ""
        while owner:
            spans[owner] = spans.get(owner, (number,))[0], number
            owner = owner.rpartition(".")[0]
    outline = {}
    for name, value in _keys(document, ""):
        # A key of an inline table is on its table's line.
        owner = name
        while owner and owner not in spans:
            owner = owner.rpartition(".")[0]
        outline[name] = [Definition(*spans.get(owner, (1, 1)), partial(_spelled, value))]
    return outline


def _keys(table: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield prefix + key, value
        if isinstance(value, dict):
            yield from _keys(value, f"{prefix}{key}.")


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        return str(sorted((key, _spelled(each)) for key, each in value.items()))
    return str([*map(_spelled, value)]) if isinstance(value, list) else ascii(value)


def json_outline(text: str) -> Outline | NoOutline:
    """Outline JSON as YAML, after removing tabs and the comments that editors' settings have."""
    return yaml_outline(_JSON_COMMENT.sub(r"\1", text).replace("\t", " "))


def yaml_outline(text: str, *, fast: bool = False) -> Outline | NoOutline:
    """Outline the keys of a YAML file.

    It reads parser events and builds no values, so that aliases cannot make a small file huge.

    The `fast` parser accepts slightly different files, so fingerprints are never taken with it.
    """
    import yaml

    fast = fast and yaml.__with_libyaml__
    try:
        events = list(yaml.parse(text, yaml.CSafeLoader if fast else yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError):
        return NoOutline("does not parse")

    def meaning(start: int, end: int) -> str:
        parts = (getattr(it, "value", type(it).__name__) for it in events[start : end + 1])
        return "\0".join(parts)

    outline: dict[str, list[Definition]] = {}
    # For each open collection: whether it is a mapping, and where its present key is.
    opened: list[tuple[bool, int | None]] = []
    last = 1
    for at, event in enumerate(events):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((isinstance(event, yaml.MappingStartEvent), None))
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            opened.pop()
        if (end := event.end_mark) and event.start_mark and end.index > event.start_mark.index:
            last = end.line + bool(end.column)
        if not opened or not opened[-1][0]:
            continue
        if (key := opened[-1][1]) is not None:
            keys = (str(getattr(events[it], "value", "")) for _, it in opened if it is not None)
            start = mark.line + 1 if (mark := events[key].start_mark) else last
            found = Definition(start, max(last, start), partial(meaning, key + 1, at))
            outline.setdefault(".".join(keys), []).append(found)
        opened[-1] = (True, at if key is None else None)
    return outline


def markdown_outline(text: str) -> Outline:
    r"""Each heading, with all that is under it. The way that lines are wrapped means nothing.

    >>> {name: it[0][:2] for name, it in markdown_outline("# A\n## B\nb\n# C\nc").items()}
    {'A': (1, 3), 'B': (2, 3), 'C': (4, 5)}
    """
    from markdown_it import MarkdownIt

    lines, tokens = text.rstrip().split("\n"), MarkdownIt().disable("inline").parse(text)
    headings = [
        (token.map[0], token.tag, tokens[at + 1].content.replace("`", ""))
        for at, token in enumerate(tokens)
        if token.type == "heading_open" and token.map
    ]
    outline: dict[str, list[Definition]] = {}
    for at, (start, level, name) in enumerate(headings):
        end = next((it for it, other, _ in headings[at + 1 :] if other <= level), len(lines))
        meaning = partial(_unwrapped, lines, start, end)
        outline.setdefault(name, []).append(Definition(start + 1, end, meaning))
    return outline


def _unwrapped(lines: list[str], start: int, end: int) -> str:
    return " ".join("\n".join(lines[start:end]).split())
