"""The part of a note that a team has in common, and the merging of two changes to it.

Everything else about a shared note (its id, URIs, session, references, authority) is each home's
own. It is never sent, and is ignored in a team's files.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from attrs import asdict, evolve, field, frozen

from threadnote.pure.code.citation import Citation
from threadnote.pure.encoding import to_document
from threadnote.pure.formats.text import trimmed
from threadnote.pure.memory.note import Note, NoteType
from threadnote.pure.memory.quote import Quote
from threadnote.pure.memory.revision import default_title

# Headers that point into one person's store or conversations. Threadnote strips the same.
PRIVATE_HEADERS = frozenset(
    {"supersedes", "archived_from", "candidate_id", "evidence", "references", "relation"}
    | {"source_session_id"}
)


@frozen(kw_only=True)
class Content:
    text: str
    title: str
    project: str | None = None
    topic: str | None = None
    type: NoteType = "fact"
    description: str | None = None
    tags: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    when: tuple[str, ...] = ()
    source: str | None = None
    valid_from: datetime | None = None
    valid_to: datetime | None = None
    cites: tuple[Citation, ...] = ()
    quotes: tuple[Quote, ...] = ()
    extra: Mapping[str, Any] = field(factory=dict, hash=False)


def public_extra(extra: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in extra.items() if key.lower() not in PRIVATE_HEADERS}


def shareable_citation(citation: Citation) -> Citation:
    """Prepare a citation for sharing, by removing its checkout and its copy of the code.

    The team's repository may not be entitled to hold that code.
    """
    return evolve(citation, code=None, checkout=None)


def content_of(note: Note) -> Content:
    return Content(
        text=trimmed(note.text),
        title=note.title,
        project=note.project,
        topic=note.topic,
        type=note.type,
        description=note.description,
        tags=note.tags,
        keywords=note.keywords,
        when=note.when,
        source=note.source,
        valid_from=note.valid_from,
        valid_to=note.valid_to,
        cites=tuple(map(shareable_citation, note.cites)),
        quotes=note.quotes,
        extra=public_extra(note.extra),
    )


def with_content(note: Note, content: Content) -> Note:
    """The note with its shared fields replaced by `content`, and its private ones kept."""
    known = {shareable_citation(each): each for each in note.cites}
    private = {key: value for key, value in note.extra.items() if key.lower() in PRIVATE_HEADERS}
    return evolve(
        evolve(note, **asdict(content, recurse=False)),
        cites=tuple(known.get(each, each) for each in content.cites),
        extra={**content.extra, **private},
        # An external id is unique only within a project. In another project it could clash with a
        # personal note's.
        external_id=note.external_id if content.project == note.project else None,
    )


def merge(base: Content, mine: Content, theirs: Content) -> Content | None:
    """Merge both sides' changes field by field. Return None if they changed a field differently.

    Texts are never merged line by line: two edits that are each true can be false together.

    >>> base = Content(text="a", title="T")
    >>> both = merge(base, evolve(base, tags=("db",)), evolve(base, text="b"))
    >>> both.text, both.tags, merge(base, evolve(base, text="c"), evolve(base, text="b"))
    ('b', ('db',), None)
    """
    merged = overlaid(base, mine, theirs)
    return merged if merged == overlaid(base, theirs, mine) else None


def overlaid(base: Content, changed: Content, other: Content) -> Content:
    """Apply to `other` the fields in which `changed` differs from `base`."""
    fields = asdict(changed, recurse=False).items()
    return evolve(other, **{name: new for name, new in fields if new != getattr(base, name)})


def outline(content: Content) -> list[str]:
    """Render content as lines for a diff: the non-empty fields, and then the text."""
    fields = to_document(content) | {
        "cites": [*map(str, content.cites)],
        "quotes": [" ".join(str(each).split()) for each in content.quotes],
    }
    text = fields.pop("text")
    if content.title == default_title(text):
        del fields["title"]
    fields |= fields.pop("extra", {})
    said = {k: ", ".join(map(str, v)) if isinstance(v, list) else v for k, v in fields.items()}
    return [*(f"{name}: {value}" for name, value in said.items() if value), "", *text.split("\n")]
