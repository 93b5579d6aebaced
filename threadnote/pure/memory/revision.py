"""Build a note's next version from a draft: a new note, a replacement, or a repeat."""

from datetime import datetime
from typing import Any

from attrs import evolve

from threadnote.pure.code.citation import joined, renewed
from threadnote.pure.memory.draft import Draft, tidy_name
from threadnote.pure.memory.limits import MAX_CUES
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.uri import canonical, folder_for, uri_by_id

_TITLE_LENGTH = 80
_CLEARABLE = ("project", "topic", "external_id", "session", "source", "fixed_uri", "description")
_COPIED = (
    *("kind", "status", "type", "tags", "keywords", "authority", "trust"),
    *("references", "cites", "quotes", "files", "when", "valid_from", "valid_to", "extra"),
)


def default_title(text: str) -> str:
    """The start of the first line, cut at a word.

    >>> default_title("# Deploys\\nWe use helm.")
    'Deploys'
    """
    line = text.lstrip()[: _TITLE_LENGTH * 2].partition("\n")[0]
    line = tidy_name(line.lstrip("#") if line.lstrip("#").startswith(" ") else line)
    if len(line) <= _TITLE_LENGTH:
        return line or "Untitled"
    start = line[:_TITLE_LENGTH]
    return (start.rpartition(" ")[0] or start).rstrip() + "…"


def _said(draft: Draft) -> dict[str, Any]:
    said = {name: value for name in _COPIED if (value := getattr(draft, name)) is not None}
    for name in _CLEARABLE:
        if (value := getattr(draft, name)) is not None:
            said[name] = value or None
    return said


def _aliases(draft: Draft) -> tuple[str, ...]:
    return (*(draft.aliases or ()), *([canonical(draft.uri)] if draft.uri else []))


def created(
    draft: Draft, note_id: str, now: datetime, user: str, source: str | None = None
) -> Note:
    """The first version of a note, at the URI made from its id until it is `placed` elsewhere."""
    born = draft.created_at or draft.updated_at or now
    folder = folder_for(draft.kind or "durable", draft.status or "active", draft.project)
    said = _said(draft)
    if source and draft.id is None:
        said.setdefault("source", source)
    return Note(
        id=note_id,
        uri=uri_by_id(user, folder, note_id, born),
        text=draft.text,
        title=draft.title or default_title(draft.text),
        created_at=born,
        updated_at=max(born, draft.updated_at or born),
        aliases=_aliases(draft),
        **said,
    )


def replaced(note: Note, draft: Draft) -> Note:
    """Give a note the draft's text, and every other field that the draft sets."""
    if draft.id is not None:
        base = created(draft, note.id, note.created_at, user="")
        base = evolve(base, uri=note.uri, version=note.version, updated_at=note.updated_at)
    else:
        titled = draft.title is None and note.title != default_title(note.text)
        title = note.title if titled else draft.title or default_title(draft.text)
        base = evolve(note if draft.text == note.text else unendorsed(note), **_said(draft))
        base = evolve(base, text=draft.text, title=title, cites=renewed(note.cites, base.cites))
    return evolve(base, aliases=_union(note.aliases, _aliases(draft)))


def unendorsed(note: Note) -> Note:
    """Clear a note's approval, keywords and description, which applied only to its old text."""
    return evolve(
        note, authority="agent_generated", trust="inferred", keywords=(), description=None
    )


def repeated(note: Note, draft: Draft) -> Note:
    """Merge a draft that repeats a note's text into the note, adding its new tags and the like.

    Nothing is removed, except that new quotes replace the old ones, so that sending the note again
    corrects a mistyped quote.
    """
    return evolve(
        note,
        title=draft.title or note.title,
        tags=_union(note.tags, draft.tags),
        keywords=_union(note.keywords, draft.keywords),
        references=_union(note.references, draft.references),
        files=_union(note.files, draft.files),
        when=_union(note.when, draft.when)[:MAX_CUES],
        cites=joined(note.cites, draft.cites or ()),
        quotes=draft.quotes or note.quotes,
        aliases=_union(note.aliases, _aliases(draft)),
        extra={**(draft.extra or {}), **note.extra},
    )


def restored(note: Note, past: Note) -> Note:
    """Give a note the content of a past version and make it active. Its URI and aliases stay."""
    return evolve(
        past,
        status="active",
        uri=note.uri,
        aliases=note.aliases,
        version=note.version,
        updated_at=note.updated_at,
    )


def placed(note: Note, uri: str) -> Note:
    """Move a note to `uri`, keeping its previous URI as an alias."""
    known = _union(note.aliases, (note.uri,) if note.uri else ())
    return evolve(note, uri=uri, aliases=tuple(alias for alias in known if alias != uri))


def as_next_version(before: Note, after: Note, at: datetime) -> Note:
    """Number and date `after` as the version that follows `before`.

    Its date is never earlier than that of `before`, even if the clock went backwards.
    """
    return evolve(after, version=before.version + 1, updated_at=max(at, before.updated_at))


def _union(old: tuple[str, ...], new: tuple[str, ...] | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*old, *new))) if new else old
