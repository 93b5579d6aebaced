"""What other memory tools keep: Claude Code, the reference MCP memory server, mem0, and wikis."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

# In Claude Code's folder, a line for each of the other files.
INDEX = "MEMORY.md"
MAX_LINKS = 200

_INDEX_LINE = re.compile(r"(?m)^[ \t]*+[-*][ \t]++\**\[[^\n]*?\]\([^()\n]+\.md\).*\n?")
_HEADINGS = re.compile(r"(?m)^#+ .*")
_CODE = re.compile(r"(?s)```.*?(?:```|\Z)|`[^`\n]*`")
_WIKI_LINK = re.compile(
    r"(?m)(?:^[-*] +(\w[\w ]{0,40}?) +)?\[\[([^\[\]\n|#^]{1,200})[^\[\]\n]{0,400}\]\]"
)
_LISTS = ("results", "memories", "entities", "relations")


class Relation(NamedTuple):
    """A link between two things that go by their names."""

    source: str
    target: str
    comment: str | None = None


def without_index(text: str) -> str:
    """What an index says besides listing the other files, if anything."""
    rest = _INDEX_LINE.sub("", text)
    return rest if _HEADINGS.sub("", rest).strip() else ""


def link_key(name: str) -> str:
    """
    >>> link_key("notes/Deploy Plan.md") == link_key("deploy-plan")
    True
    """
    return "-".join(
        re.findall(r"[^\W_]+|[+#]", name.rpartition("/")[2].removesuffix(".md").lower())
    )


def wiki_links(source: str, text: str) -> list[Relation]:
    """
    >>> [each[1:] for each in wiki_links("a", "- part_of [[Shop|our shop]]\\n`[[ -f x ]]`")]
    [('Shop', 'part_of')]
    """
    found = _WIKI_LINK.findall(_CODE.sub(" ", text)) if "[[" in text else []
    return [Relation(source, target.strip(), kind or None) for kind, target in found[:MAX_LINKS]]


def rows_in(document: object) -> Iterator[object]:
    """The rows of a JSON file: a list of them, an export that has such lists, or just one."""
    fields = document if isinstance(document, dict) and "text" not in document else {}
    if lists := [it for key in _LISTS if isinstance(it := fields.get(key), list)]:
        document = [row for rows in lists for row in rows]
    yield from document if isinstance(document, list) else [document]


def relation_in(row: Mapping[str, Any]) -> Relation | None:
    match row:
        case {"from": str(source), "to": str(target), "relationType": str(kind)}:
            return None if "text" in row else Relation(source, target, kind)
    return None


def as_our_row(row: dict[str, Any]) -> dict[str, Any]:
    """A row of the memory server or of mem0, in our words. Any other is left as it is."""
    match row:
        case {"text": _}:
            return row
        case {"name": str(name), "entityType": str(kind), "observations": list(seen)}:
            text = "\n".join([f"{name} ({kind})", *(f"- {each}" for each in seen)])
            ours = {"text": text, "title": name, "tags": [kind], "external_id": f"entity:{name}"}
            return _without(row, "type", "name", "entityType", "observations") | ours
        case {"memory": str(text)}:
            known = {"external_id": f"mem0:{row['id']}"} if row.get("id") else {}
            tags = {"tags": row["categories"]} if row.get("categories") else {}
            return _without(row, "memory", "categories") | {"text": text} | known | tags
    return row


def _without(row: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in row.items() if key not in keys}
