"""Reading and writing a shared note as a file in Threadnote's format."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any

from attrs import asdict, evolve, fields_dict, frozen

from threadnote.pure.code.citation import MAX_CITES, Citation, fault_of
from threadnote.pure.decoding import decode
from threadnote.pure.encoding import encode, from_document, to_document
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.malformed import Malformed
from threadnote.pure.formats.markdown import read_markdown
from threadnote.pure.formats.memory_file import read_memory_file, write_memory_file
from threadnote.pure.formats.text import decode_text
from threadnote.pure.memory.draft import Draft, vet
from threadnote.pure.memory.note import Kind, Note, Status
from threadnote.pure.memory.quote import Quote, joined_quotes, quote_fault
from threadnote.pure.memory.revision import default_title
from threadnote.pure.outcome import Failure, Invalid, Outcome
from threadnote.pure.scrubbing import scrub
from threadnote.pure.sharing.content import (
    PRIVATE_HEADERS,
    Content,
    content_of,
    public_extra,
    shareable_citation,
)
from threadnote.pure.sharing.layout import project_in
from threadnote.pure.sharing.leaks import LeakProblem, Screen, SecretFound

_READ_FIELDS = fields_dict(Content).keys() | {"kind", "status", "created_at", "updated_at"}
# Headers that we neither write nor read. Editing a teammate's file keeps those that it has.
_NOT_OURS = PRIVATE_HEADERS | {"memory_id", "authority", "trust", "external_id", "fixed_uri"}
_LEFT_OUT = _NOT_OURS | {"updated_at", "created_at"}


@frozen(kw_only=True)
class Incoming:
    """What a team's file says, checked and redacted. `redacted` names the secrets that it held."""

    content: Content
    kind: Kind = "durable"
    status: Status = "active"
    created_at: datetime | None = None
    updated_at: datetime | None = None
    redacted: tuple[str, ...] = ()

    def draft(self, now: datetime) -> Draft:
        """Convert the file to a draft.

        Dates are capped at `now`, or the note would always rank as the newest.
        """
        return Draft(
            **asdict(self.content, recurse=False),
            status=self.status,
            created_at=min(self.created_at or self.updated_at or now, now),
            updated_at=min(self.updated_at or self.created_at or now, now),
        )


def read_note_file(path: str, data: bytes) -> Outcome[Incoming, str]:
    """Read a memory file or plain Markdown, or say why it cannot be a note."""
    read = _parse(path, data)
    return Failure(str(read.failure())) if isinstance(read, Failure) else read


@fallible
def _parse(ok: Ok[Malformed | Invalid | str], path: str, data: bytes) -> Incoming:
    text = ok(decode_text(data))
    if _is_half_merged(text):
        ok.fail("holds the markers of an unfinished git merge")
    read = ok(read_markdown(text, PurePosixPath(path).stem))
    fields = {name: value for name, value in read.items() if name in _READ_FIELDS}
    extra = public_extra(fields.get("extra", {}))
    cites = tuple(_valid_citations(fields.pop("cites", ())))[:MAX_CITES]
    quotes = joined_quotes(_valid_quotes(fields.pop("quotes", ())))
    draft = ok(decode(Draft, {"project": project_in(path), **fields, "extra": extra}))
    vetted = ok(vet(evolve(draft, cites=cites, quotes=quotes)))
    return _incoming(vetted.draft, vetted.redacted)


def _is_half_merged(text: str) -> bool:
    """Whether git's three conflict markers all start lines, outside fenced examples."""
    prose = "".join(text.split("```")[::2])
    return len(set(re.findall(r"^(?:<{7} |={7}$|>{7} )", prose, re.MULTILINE))) == 3


def _incoming(draft: Draft, redacted: tuple[str, ...]) -> Incoming:
    content = Content(
        text=draft.text,
        title=draft.title or default_title(draft.text),
        project=draft.project or None,
        topic=draft.topic or None,
        type=draft.type or "fact",
        description=draft.description or None,
        tags=draft.tags or (),
        keywords=draft.keywords or (),
        when=draft.when or (),
        source=draft.source or None,
        valid_from=draft.valid_from,
        valid_to=draft.valid_to,
        cites=draft.cites or (),
        quotes=draft.quotes or (),
        extra=draft.extra or {},
    )
    return Incoming(
        content=content,
        kind=draft.kind or "durable",
        status=draft.status or "active",
        created_at=draft.created_at,
        updated_at=draft.updated_at,
        redacted=redacted,
    )


def _valid_citations(cites: Iterable[object]) -> Iterator[Citation]:
    """Yield the valid citations.

    A bad one is skipped instead of failing the note. Unknown fields are ignored, since a later
    release may add some.
    """
    for each in cites:
        said = each if isinstance(each, dict) else {}
        known = {name: said[name] for name in said.keys() & fields_dict(Citation).keys()}
        citation = decode(Citation, known).value_or(None)
        if citation is not None and fault_of(citation) is None:
            yield shareable_citation(citation)


def _valid_quotes(quotes: Iterable[object]) -> Iterator[Quote]:
    """Yield the valid quotes. A bad one is skipped instead of failing the note."""
    for each in quotes:
        said = each if isinstance(each, dict) else {}
        quote = decode(Quote, {name: said.get(name) for name in fields_dict(Quote)}).value_or(None)
        if quote is not None and quote_fault(quote) is None:
            yield quote


@fallible
def write_note_file(
    ok: Ok[LeakProblem],
    note: Note,
    screen: Screen,
    *,
    status: Status = "active",
    replacing: str = "",
) -> str:
    """Render a note's file, or fail if it would leak. `replacing` is the team's current file."""
    public = set(screen.home_paths(replacing))
    content = content_of(note)
    if kinds := scrub(content)[1]:
        ok.fail(SecretFound(note.uri, kinds))
    # Check each field separately, since in the rendered file a path may be escaped, or follow an
    # escaped line break.
    for text in _texts(encode(content)):
        ok(screen.check(note.uri, text, public))
    content = from_document(Content, _cleaned(to_document(content), screen, public))
    if note.title == default_title(note.text):
        content = evolve(content, title=default_title(content.text))
    # Each home spells a project in its own letter case, and an edit must not force ours on others.
    theirs = (read_memory_file(replacing) or {}).get("project")
    if theirs and content.project and theirs.lower() == content.project.lower():
        content = evolve(content, project=theirs)
    shown = evolve(note, **asdict(content, recurse=False), kind="durable", status=status)
    headers, _, body = write_memory_file(shown, omit=_LEFT_OUT).partition("\n\n")
    return "\n".join([headers, *_headers_not_ours(replacing), "", body])


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for item in [*value, *value.values()] if isinstance(value, Mapping) else value:
            yield from _texts(item)


def _cleaned(value: Any, screen: Screen, public: set[str]) -> Any:
    if isinstance(value, str):
        return screen.cleaned(value, public)
    if isinstance(value, Mapping):
        return {screen.cleaned(k, public): _cleaned(v, screen, public) for k, v in value.items()}
    return [_cleaned(each, screen, public) for each in value] if isinstance(value, list) else value


def _headers_not_ours(file: str) -> list[str]:
    marker, *lines = file.lstrip().partition("\n\n")[0].split("\n")
    if marker.strip().upper() != "MEMORY":
        return []
    kept = _NOT_OURS | {"created_at"}
    return [line for line in lines if line.partition(":")[0].strip().lower() in kept]
