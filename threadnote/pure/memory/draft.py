"""Drafts: requests to write a note, and their validation and redaction."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Annotated, Any

from attrs import evolve, frozen

from threadnote.pure.code.citation import MAX_CITES, Citation, fault_of
from threadnote.pure.encoding import to_json
from threadnote.pure.memory import limits
from threadnote.pure.memory.note import Authority, Kind, NoteType, Status, Trust
from threadnote.pure.memory.quote import Quote, joined_quotes, quote_fault
from threadnote.pure.memory.uri import canonical, is_safe
from threadnote.pure.outcome import Failure, FieldError, Invalid, Outcome, Success
from threadnote.pure.redaction import redact
from threadnote.pure.scrubbing import scrub
from threadnote.pure.shape import Spec

Name = Annotated[str, Spec(maximum=limits.MAX_NAME)]
Names = Annotated[tuple[Name, ...], Spec(maximum=limits.MAX_LIST)]
Ref = Annotated[str, Spec(maximum=limits.MAX_REF)]
Refs = Annotated[tuple[Ref, ...], Spec(maximum=limits.MAX_LIST)]

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_NAMES = (
    *("title", "description", "project", "topic", "external_id"),
    *("session", "source", "uri", "replace"),
)
_LISTS = ("tags", "keywords", "references", "files", "when", "aliases")


# Without slots, since an import pickles each draft, and attrs pickles slots one by one in Python.
@frozen(kw_only=True, slots=False)
class Draft:
    """The fields of a note to be written.

    None means "not given": a new note takes the default, and a replaced note keeps its value.

    An empty text or list clears a field. A draft with an `id` is a whole note from elsewhere, such
    as an export, so its missing fields take the default even if the note exists.
    """

    text: str
    title: Annotated[str | None, Spec(maximum=limits.MAX_TITLE)] = None
    project: Name | None = None
    topic: Name | None = None
    kind: Kind | None = None
    status: Status | None = None
    type: NoteType | None = None
    description: Annotated[str | None, Spec(maximum=limits.MAX_DESCRIPTION)] = None
    tags: Names | None = None
    keywords: Names | None = None
    external_id: Ref | None = None
    session: Name | None = None
    source: Name | None = None
    authority: Authority | None = None
    trust: Trust | None = None
    references: Refs | None = None
    cites: Annotated[tuple[Citation, ...] | None, Spec(maximum=MAX_CITES)] = None
    quotes: Annotated[tuple[Quote, ...] | None, Spec(maximum=limits.MAX_QUOTES)] = None
    files: Annotated[tuple[Ref, ...] | None, Spec(maximum=limits.MAX_FILES)] = None
    when: Annotated[tuple[Name, ...] | None, Spec(maximum=limits.MAX_CUES)] = None
    valid_from: datetime | None = None
    valid_to: datetime | None = None
    extra: Mapping[str, Any] | None = None
    created_at: datetime | None = None
    updated_at: datetime | None = None
    replace: Ref | None = None
    id: Name | None = None
    uri: Ref | None = None
    fixed_uri: Ref | None = None
    aliases: tuple[Ref, ...] | None = None


@frozen(slots=False)
class Vetted:
    """A draft that is within limits, tidy and free of secrets. Only `vet` makes one."""

    draft: Draft
    redacted: tuple[str, ...]


def vet(draft: Draft) -> Outcome[Vetted, Invalid]:
    """Tidy a draft's names, check it and redact it. Its text is otherwise kept as typed."""
    draft = _tidied(draft)
    if errors := tuple(_faults(draft)):
        return Failure(Invalid(errors))
    clean, redacted = scrub(draft)
    if redacted:
        # Redaction can make two tags equal, or a text longer.
        clean = _kept_apart(draft, _tidied(clean))
        if errors := tuple(_faults(clean)):
            return Failure(Invalid(errors))
    return Success(Vetted(clean, redacted))


def _kept_apart(draft: Draft, clean: Draft) -> Draft:
    """Append a hash to each identifying field that redaction changed.

    Otherwise two keys that differ only in their secrets would name the same note.
    """
    keys: dict[str, Any] = {
        name: f"{redacted} {_slow_mark(typed)}"
        for name in ("project", "topic", "external_id", "session")
        if (typed := getattr(draft, name)) != (redacted := getattr(clean, name))
    }
    return evolve(clean, **keys)


def _slow_mark(key: str) -> str:
    """Hash a key with a short, slow hash, which is of little use for guessing its secret."""
    from hashlib import pbkdf2_hmac

    return pbkdf2_hmac("sha256", key.encode(), b"threadnote key", 100_000, 4).hex()


def tidy_name(name: str) -> str:
    """The one spelling of a project, topic or tag: trimmed, composed and on one line."""
    return unicodedata.normalize("NFC", _CONTROL.sub(" ", name).strip())


def _tidied(draft: Draft) -> Draft:
    changes: dict[str, Any] = {}
    for name in _NAMES:
        if (value := getattr(draft, name)) and (tidy := tidy_name(value)) != value:
            changes[name] = tidy
    for name in _LISTS:
        if values := getattr(draft, name):
            names = filter(None, map(tidy_name, values))
            changes[name] = tuple(
                dict.fromkeys(map(canonical, names) if name == "aliases" else names)
            )
    if draft.quotes:
        changes["quotes"] = joined_quotes(_without_secret_files(draft.quotes))
    return evolve(draft, **changes) if changes else draft


def _without_secret_files(quotes: tuple[Quote, ...]) -> Iterator[Quote]:
    """Redaction would miss a plain password, so nothing is quoted from a file such as `.env`."""
    from threadnote.pure.code.snippets import holds_secrets

    return (quote for quote in quotes if not holds_secrets(quote.path))


def _faults(draft: Draft) -> Iterator[FieldError]:
    if not draft.text or draft.text.isspace():
        yield FieldError("text", "must not be empty")
    elif _exceeds(draft.text, limits.MAX_TEXT_BYTES):
        yield FieldError("text", "is over the limit of 1 MiB; split it into several notes")
    if draft.extra and _exceeds(to_json(draft.extra), limits.MAX_EXTRA_BYTES):
        yield FieldError("extra", "unknown fields are over the limit of 256 KiB in all")
    if draft.id is not None and not _ID.fullmatch(draft.id):
        yield FieldError("id", "must be up to 80 letters, digits, - or _; or use external_id")
    if draft.replace == "":
        yield FieldError("replace", "must not be empty")
    if draft.fixed_uri and not is_safe(draft.fixed_uri):
        yield FieldError("fixed_uri", "must be a threadnote:// URI without empty, . or .. parts")
    for citation in draft.cites or ():
        if fault := fault_of(citation):
            yield FieldError("cites", f"{citation} {fault}")
    for quote in draft.quotes or ():
        if fault := quote_fault(quote):
            yield FieldError("quotes", f"{redact(quote.path)[0]!r:.80} {fault}")
    for cue in draft.when or ():
        if cue in ("$", "@", "!"):
            yield FieldError("when", f"{cue} needs a command, a path or an error after it")
    if draft.valid_from and draft.valid_to and draft.valid_to < draft.valid_from:
        yield FieldError("valid_to", "is before valid_from")


def _exceeds(text: str, limit: int) -> bool:
    # A character takes one to four bytes, so most texts are settled without encoding them.
    return len(text) * 4 > limit and (len(text) > limit or len(text.encode()) > limit)
