"""Tools that write, read and list notes. Replies are bounded, and say how to get the rest."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, NamedTuple

from attrs import evolve, frozen

from threadnote.operations.flows.read import Listed, ReadNote, list_notes, read
from threadnote.operations.flows.remember import remember
from threadnote.pure.code.assessment import Assessment
from threadnote.pure.encoding import encode
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.draft import Ref
from threadnote.pure.memory.summary import Summary, opening
from threadnote.pure.outcome import Failure, Problem, Success, invalid
from threadnote.pure.shape import Spec
from threadnote.surfaces.mcp.tool import (
    Argument,
    Connection,
    Reply,
    Tool,
    daily,
    forwarding,
    presented,
    same,
)
from threadnote.surfaces.presenters import text_for_agent

# Characters of notes in one reply: about 5,000 tokens.
PAGE = 20_000
_MOST_NOTES = 20
_MOST_ITEMS = 20


_REMEMBER = forwarding(
    "remember_context",
    remember,
    "Store one fact, decision or lesson. Secrets are redacted.",
    {
        "text": "text",
        "topic": Argument("topic", "Stable name; a later note on it replaces this one"),
        "project": Argument("project", "Default: this repository"),
        **same("kind", "status", "title", "tags", "references"),
        "quotes": Argument("quotes", "1-3 short code fragments that make it true"),
        "cites": Argument("cites", "Code it relies on: a.py::Class.f, a.py:10-20, a.py, test:ID"),
        "when": Argument(
            "when", "When it matters: '$ git push', '@ src/db/**', '! error text', a task"
        ),
        "replaceUri": Argument("replace", "The note it corrects"),
        "callerCwd": "cwd",
        "sourceAgentClient": "source",
    },
    reply=presented("memory"),
    outputs={"id": "string", "uri": "string", "status": "string", "redacted": "array"},
)
REMEMBER_CONTEXT = daily(_REMEMBER)


@frozen(kw_only=True)
class _ReadContext:
    uri: Ref | None = None
    uris: Annotated[Sequence[Ref], Spec(maximum=_MOST_NOTES)] = ()
    offset: Annotated[int, Spec("First character", minimum=0)] = 0


@fallible
async def _read_context(ok: Ok[Problem], connection: Connection, sent: _ReadContext) -> Reply:
    refs = list(dict.fromkeys(filter(None, [sent.uri, *sent.uris])))
    if not refs:
        ok(invalid("uri", "is required, unless uris is given"))
    outcomes = {ref: await read(connection.env, ref, cwd=connection.cwd) for ref in refs}
    notes = [each.unwrap() for each in outcomes.values() if isinstance(each, Success)]
    failed = {ref: each.failure() for ref, each in outcomes.items() if isinstance(each, Failure)}
    if not notes:
        ok.fail(failed[refs[0]])
    share = _share_of(PAGE, [len(note.text) - sent.offset for note in notes])
    cut = [_page(note, sent.offset, share) for note in notes]
    pages = [*map(_page_fields, cut)]
    texts = [*map(_page_text, cut), *(problem.message for problem in failed.values())]
    # The usual call reads one note, whose fields then go at the top level of the reply.
    data = pages[0] if sent.uri and not sent.uris else {"memories": pages, "missing": [*failed]}
    return Reply("\n\n".join(texts), data)


def _share_of(budget: int, lengths: list[int]) -> int:
    """Find the longest excerpt length at which all notes fit the budget.

    Space that short notes do not use goes to the long ones.
    """
    for taken, length in enumerate(sorted(lengths)):
        if length > (share := budget // (len(lengths) - taken)):
            return share
        budget -= max(length, 0)
    return PAGE


class _Page(NamedTuple):
    """A note that is cut to fit a reply. `length` is that of its whole text."""

    note: ReadNote
    length: int
    next_offset: int | None


def _page(note: ReadNote, offset: int, length: int) -> _Page:
    end, room = offset + length, length // 4
    ruling = note.ruling
    if ruling and len(ruling.correction) > length:
        ruling = evolve(ruling, correction=f"{ruling.correction[:length]}…")
    cut = evolve(
        note,
        text=note.text[offset:end],
        ruling=ruling,
        tags=note.tags[:_MOST_ITEMS],
        when=note.when[:_MOST_ITEMS],
        references=note.references[:_MOST_ITEMS],
        warnings=note.warnings[:_MOST_ITEMS],
        quotes=tuple(evolve(it, text=opening(it.text)) for it in note.quotes),
        evidence=tuple(_evidence(note, room))[:_MOST_ITEMS],
        changes=tuple(evolve(it, diff=(it.diff or "")[:room]) for it in note.changes),
    )
    return _Page(cut, len(note.text), end if end < len(note.text) else None)


def _evidence(note: ReadNote, room: int) -> Iterator[Assessment]:
    """A note's citations, the doubtful ones first, with as many diffs as fit in `room`."""
    for each in sorted(note.evidence, key=lambda each: each.state != note.evidence_state):
        if each.diff and (room := room - len(each.diff)) < 0:
            yield evolve(each, diff="[The diff was cut. See it with: threadnote check]")
        else:
            yield each


def _page_fields(page: _Page) -> dict[str, Any]:
    note = page.note
    fields = {
        k: v for k, v in encode(note).items() if v and k not in ("aliases", "extra", "changes")
    }
    fields["doubt"] = note.doubt
    if note.changes and not any(each.diff for each in note.evidence):
        fields["diff"] = note.changes[0].diff
    if note.cites:
        fields |= {"cites": [*map(str, note.cites)], "evidence": encode(note.evidence)}
    return {
        **{k: v[:_MOST_ITEMS] if isinstance(v, list) else v for k, v in fields.items()},
        "text": note.text,
        "length": page.length,
        "nextOffset": page.next_offset,
    }


def _page_text(page: _Page) -> str:
    text = text_for_agent("search", page.note)
    if (end := page.next_offset) is None:
        return text
    return f"{text}\n[Cut at {end} of {page.length} characters. Read on with offset={end}.]"


READ_CONTEXT = Tool(
    name="read_context",
    description="Read whole notes by URI or id, if an excerpt is too short.",
    arguments=_ReadContext,
    handle=_read_context,
    outputs={"text": "string", "nextOffset": ["integer", "null"], "memories": "array"},
    read_only=True,
    spellings={"ref": "uri", "id": "uri"},
)


def _entry(note: Summary) -> dict[str, Any]:
    return {
        "id": note.id,
        "uri": note.uri,
        "title": opening(note.title, 100),
        "kind": note.kind,
        "status": note.status,
        "updated_at": encode(note.updated_at),
    }


def _list_fields(result: Listed) -> dict[str, Any]:
    entries = [_entry(note) for note in result.memories]
    return {"memories": entries, "total": result.total, "nextOffset": result.next_offset}


LIST_CONTEXT = forwarding(
    "list_context",
    list_notes,
    "List notes, newest first. To search, use recall_context.",
    {
        "uri": Argument("uri", "Folder URI"),
        "project": "project",
        "all": Argument("include_archived", "Inactive notes too"),
        "nodeLimit": Argument("limit", default=25, maximum=100),
        "offset": "offset",
    },
    reply=presented("search", _list_fields),
    outputs={"memories": "array", "total": "integer", "nextOffset": ["integer", "null"]},
    # A listing always includes subfolders, and is always brief.
    ignored={"recursive": bool, "simple": bool},
)
