"""The formats of other memory tools: Claude Code, the reference MCP server, mem0 and wikis."""

import re
from collections.abc import Collection, Iterator, Mapping
from hashlib import sha256
from typing import Any, NamedTuple
from urllib.parse import unquote

from threadnote.pure.memory.owners import OWNER
from threadnote.pure.memory.revision import default_title

# The index of Claude Code's memory folder, with a line for each of the other files.
INDEX = "MEMORY.md"
# What the external id of a memory server's entity starts with.
ENTITY = "entity:"

_INDEX_LINE = re.compile(r"(?m)^[ \t]*+[-*][ \t]++\**\[[^\n]*?\]\(([^()\n]+\.md)\).*\n?")
_HEADINGS = re.compile(r"(?m)^#+ .*")
_CODE = re.compile(r"(?s)```.*?(?:```|\Z)|`[^`\n]*`")
_WIKI_LINK = re.compile(
    r"(?m)(?:^[-*] +(\w[\w ]{0,40}?) +)?\[\[([^\[\]\n|#^]{1,200})[^\[\]\n]{0,400}\]\]"
)
_LISTS = ("results", "memories", "entities", "relations")


class Relation(NamedTuple):
    """A link between two notes or entities, which are identified by name."""

    source: str
    target: str
    comment: str | None = None


def indexed_files(text: str) -> set[str]:
    """Return the paths linked at the start of an index's list items."""
    return {unquote(path) for path in _INDEX_LINE.findall(text)}


def without_index(text: str, files: Collection[str]) -> str:
    """Remove the index lines that link to `files`. Returns "" if only headings remain."""
    rest = _INDEX_LINE.sub(lambda line: "" if unquote(line[1]) in files else line[0], text)
    return rest if _HEADINGS.sub("", rest).strip() else ""


def link_key(name: str) -> str:
    """Normalise a page name or path into the key by which links are matched.

    >>> link_key("notes/Deploy Plan.md") == link_key("deploy-plan")
    True
    """
    return "-".join(
        re.findall(r"[^\W_]+|[+#]", name.rpartition("/")[2].removesuffix(".md").lower())
    )


def wiki_links(source: str, text: str) -> list[Relation]:
    """Find the `[[wiki links]]` in a text, ignoring any inside code.

    >>> [each[1:] for each in wiki_links("a", "- part_of [[Shop|our shop]]\\n`[[ -f x ]]`")]
    [('Shop', 'part_of')]
    """
    found = _WIKI_LINK.findall(_CODE.sub(" ", text)) if "[[" in text else []
    return [Relation(source, target.strip(), kind or None) for kind, target in found]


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
    """Convert a row from the memory server or mem0 to our fields. Other rows are unchanged."""
    match row:
        case {"text": _}:
            return row
        case {"name": str(name), "entityType": str(kind), "observations": list(seen)}:
            text = "\n".join([f"{name} ({kind})", *(f"- {each}" for each in seen)])
            ours = {"text": text, "title": name, "tags": [kind], "external_id": ENTITY + name}
            return _without(row, "type", "name", "entityType", "observations") | ours
        case {"memory": str(text)}:
            return _without(row, "memory", "categories") | _mem0_fields(row, text)
    return row


def _mem0_fields(row: Mapping[str, Any], text: str) -> dict[str, Any]:
    """Convert a mem0 memory to a note's fields.

    A memory such as "Prefers tea" does not say whose it is, so the title names the user.
    """
    fields: dict[str, Any] = {"text": text}
    if row.get("categories"):
        fields["tags"] = row["categories"]
    if row.get("expiration_date") and not row.get("valid_to"):
        fields["valid_to"] = row["expiration_date"]
    if user := row.get(OWNER):
        fields["title"] = row.get("title") or f"{user}: {default_title(text)}"
    if row.get("id"):
        fields["external_id"] = f"mem0:{row['id']}"
    elif user:
        digest = sha256(f"{user} {text}".encode(errors="replace")).hexdigest()
        fields["external_id"] = f"mem0:{digest[:16]}"
    return fields


def joined_observations(first: str, second: str) -> str:
    r"""Merge the texts of an entity that was listed twice, without repeating lines.

    >>> joined_observations("Tax (job)\n- a", "Tax (job)\n- a\n- b")
    'Tax (job)\n- a\n- b'
    """
    known = set(first.split("\n"))
    return "\n".join([first, *(line for line in second.split("\n") if line not in known)])


def _without(row: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in row.items() if key not in keys}
