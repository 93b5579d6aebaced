"""share conflicts, conflict show and conflict resolve: notes that both sides changed."""

from difflib import unified_diff
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileProblem, Files
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.sharing.incoming import Importer
from threadnote.operations.features.sharing.publish import publish
from threadnote.operations.features.sharing.session import SessionProblem, in_session
from threadnote.operations.features.sharing.state import (
    CONFLICTS,
    TRACKED,
    Conflict,
    Message,
    Redact,
    Team,
    TeamName,
    Tracked,
    agreed,
    conflict_id,
    team_named,
    teams_named,
    tracking,
)
from threadnote.operations.features.sharing.sync import EveryTeam
from threadnote.operations.fields import as_optional_path
from threadnote.operations.notes.shared import TOUCHED
from threadnote.operations.notes.write import WriteProblem, revise
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.malformed import Malformed
from threadnote.pure.formats.markdown import MAX_MARKDOWN_BYTES
from threadnote.pure.formats.memory_file import read_memory_file
from threadnote.pure.formats.text import decode_text, trimmed
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import Draft, vet
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.revision import default_title
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.shape import Spec
from threadnote.pure.sharing.content import Content, content_of, outline, overlaid, with_content
from threadnote.pure.sharing.problems import ConflictNotFound, NotShareable, TeamNotFound

_MAX_DIFF_LINES = 2000

ConflictId = Annotated[
    str, Spec("A conflict's id, or its note's id or URI.", minimum=1, maximum=limits.MAX_REF)
]


@frozen(kw_only=True)
class ListConflicts:
    team: EveryTeam = None


@frozen(kw_only=True)
class TeamConflict:
    """A conflict between your note and the team's file. `uri` and `title` describe your note."""

    id: str
    team: str
    path: str
    uri: str
    title: str
    reason: str


@frozen
class TeamConflicts:
    conflicts: tuple[TeamConflict, ...]


@frozen
class _Sides:
    team: Team
    note: Note
    tracked: Tracked
    conflict: Conflict

    def described(self) -> TeamConflict:
        theirs = self.conflict.theirs
        if theirs.fault:
            reason = f"the team's file cannot be read ({theirs.fault})"
        elif theirs.blob is None:
            reason = "you changed it, and a teammate deleted it"
        else:
            reason = f"you and a teammate both {'changed' if self.tracked.blob else 'added'} it"
        return TeamConflict(
            id=conflict_id(self.team, theirs.path),
            team=self.team.name,
            path=theirs.path,
            uri=self.note.uri,
            title=self.note.title,
            reason=reason,
        )


def _sides_at(tx: Transaction, team: Team, path: str) -> _Sides | None:
    key = team.key(path)
    conflict, tracked = tx.records.get(CONFLICTS, key), tx.records.get(TRACKED, key)
    if conflict and tracked and (note := tx.notes.get(conflict.note_id)):
        return _Sides(team, note, tracked, conflict)
    return None


def _find(tx: Transaction, ref: str, team: str | None) -> Outcome[_Sides, ConflictNotFound]:
    if (note := tx.notes.find(ref)) and (tracked := tracking(tx, note)):
        sides = _sides_at(tx, tracked[0], tracked[1].path)
    else:
        name, _, path = ref.strip().rpartition(":")
        named = team_named(tx, name or team).value_or(None)
        sides = _sides_at(tx, named, path) if named else None
    return Success(sides) if sides else Failure(ConflictNotFound(ref))


@operation(ListConflicts, "reads")
@fallible
async def conflicts(
    ok: Ok[TeamNotFound | StoreProblem], env: Env, request: ListConflicts
) -> TeamConflicts:
    """List the shared notes that both you and a teammate changed.

    $ threadnote share conflicts
    """

    @fallible
    def listed(ok: Ok[TeamNotFound], tx: Transaction) -> TeamConflicts:
        found = (
            _sides_at(tx, team, conflict.theirs.path)
            for team in ok(teams_named(tx, request.team))
            for conflict in tx.records.scan(CONFLICTS, team.key()).values()
        )
        return TeamConflicts(tuple(sides.described() for sides in found if sides))

    return ok(ok(await env.store.read(listed)))


@frozen(kw_only=True)
class ShowConflict:
    id: ConflictId = field(kw_only=False)
    team: TeamName = None


@frozen(kw_only=True)
class ConflictShown:
    """The local, shared and common base texts of a conflict, and a diff from local to shared."""

    id: str
    uri: str
    reason: str
    local: str
    shared: str | None
    base: str | None
    diff: str


@operation(ShowConflict, "reads")
@fallible
async def show(
    ok: Ok[ConflictNotFound | StoreProblem], env: Env, request: ShowConflict
) -> ConflictShown:
    """Show both sides of a conflict.

    $ threadnote share conflict show default:durable/projects/shop/deploys.md
    """

    @fallible
    def shown(ok: Ok[ConflictNotFound], tx: Transaction) -> ConflictShown:
        sides = ok(_find(tx, request.id, request.team))
        about, said = sides.described(), sides.conflict.theirs.said
        mine, theirs = outline(content_of(sides.note)), outline(said.content) if said else []
        mine, theirs = mine[:_MAX_DIFF_LINES], theirs[:_MAX_DIFF_LINES]
        return ConflictShown(
            id=about.id,
            uri=about.uri,
            reason=about.reason,
            local=sides.note.text,
            shared=said.content.text if said else None,
            base=sides.tracked.blob and agreed(tx, sides.note, sides.tracked.version).text,
            diff="\n".join(unified_diff(mine, theirs, "local", "shared", lineterm="")),
        )

    return ok(ok(await env.store.read(shown)))


@frozen(kw_only=True)
class Resolve:
    id: ConflictId = field(kw_only=False)
    take: Annotated[Literal["shared", "local"] | None, Spec("Whose side to keep.")] = None
    merged_content: Annotated[
        str | None, Spec("The text to keep instead.", minimum=1, maximum=MAX_MARKDOWN_BYTES)
    ] = None
    from_file: Annotated[Path | None, Spec("A file with the text to keep instead.")] = field(
        default=None, converter=as_optional_path
    )
    team: TeamName = None
    message: Message = None
    push: Annotated[bool, Spec("Push the result now; otherwise the next sync does.")] = True
    redact: Redact = False
    dry_run: Annotated[bool, Spec("Show what would be kept, and change nothing.")] = False


@frozen(kw_only=True)
class Resolved:
    """The result of resolving a conflict.

    `text` is the text that was kept, or None if the team's deletion was accepted.

    `unsent` says why the result could not be pushed yet.
    """

    id: str
    uri: str
    text: str | None
    dry_run: bool
    commit: str | None = None
    unsent: str | None = None
    redacted: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return self.unsent is None


ResolveProblem: TypeAlias = (
    Invalid | Malformed | ConflictNotFound | NotShareable | WriteProblem | SessionProblem
)


@operation(Resolve, "writes", local=True)
@fallible
async def resolve(ok: Ok[ResolveProblem], env: Env, request: Resolve) -> Resolved:
    """Settle a conflict with one side, or with a merged text. Both stay in the note's history.

    $ threadnote share conflict resolve default:durable/projects/shop/deploys.md --take shared
    $ threadnote share conflict resolve tn_5f0c2a9be1d34c77 --from-file merged.md
    """
    if [request.take, request.merged_content, request.from_file].count(None) != 2:
        return ok(invalid("take", "give exactly one of take, merged_content and from_file"))
    text, redacted = ok(await _merged_text(env.files, request))
    sides = ok(ok(await env.store.read(lambda tx: _find(tx, request.id, request.team))))
    name = sides.described().id
    said = sides.conflict.theirs.said
    theirs = said.content.text if said else None
    kept = theirs if request.take == "shared" else text or sides.note.text
    result = Resolved(
        id=name, uri=sides.note.uri, text=kept, dry_run=request.dry_run, redacted=redacted
    )
    if request.dry_run:
        return result
    settle = partial(_settle, seen=sides, request=request, text=text)
    settled = ok(await in_session(env, sides.team.name, lambda session: session.write(settle)))
    result = evolve(result, uri=ok(settled).uri)
    if request.take == "shared" or not request.push:
        return result
    sent = await publish(env, sides.note.id, message=request.message, redact=request.redact)
    if isinstance(sent, Failure):
        return evolve(result, unsent=sent.failure().message)
    return evolve(result, commit=sent.unwrap().commit)


@fallible
async def _merged_text(
    ok: Ok[Invalid | Malformed | FileProblem], files: Files, request: Resolve
) -> tuple[str | None, tuple[str, ...]]:
    """Return the user's merged text, if any, and the kinds of secret redacted from it.

    The input may be a whole note file, in which case only its body is used.
    """
    text = request.merged_content
    if request.from_file:
        text = ok(decode_text(ok(await files.read_bytes(request.from_file, MAX_MARKDOWN_BYTES))))
    if text is None:
        return None, ()
    body = (read_memory_file(text) or {}).get("text", text)
    vetted = ok(vet(Draft(text=trimmed(body))))
    return vetted.draft.text, vetted.redacted


def _settle(
    importer: Importer, seen: _Sides, request: Resolve, text: str | None
) -> Outcome[Note, NotShareable | WriteProblem]:
    sides = _sides_at(importer.tx, importer.team, seen.tracked.path)
    if sides is None or sides.conflict != seen.conflict:
        return Failure(NotShareable(request.id, "has just changed; look at the conflict again"))
    note, theirs = sides.note, sides.conflict.theirs
    if request.take == "shared":
        if theirs.said:
            return Success(importer.accept(note, theirs))
        released = importer.release(note, theirs.path, archived=True)
        importer.take(theirs)
        return Success(released)
    kept = content_of(note)
    if theirs.said and sides.tracked.blob:
        # Keep changes that only the teammate made, such as an added header: they are not in
        # conflict.
        kept = overlaid(agreed(importer.tx, note, sides.tracked.version), kept, theirs.said.content)
    kept = _retitled(kept, text or kept.text, note)
    if theirs.said:
        return Success(importer.accept(note, theirs, kept))
    # Clearing the blob makes the note be sent as new, replacing a deletion or a broken file.
    key = importer.team.key(theirs.path)
    importer.tx.records.put(TRACKED, key, evolve(sides.tracked, blob=None), about=[note.id])
    importer.tx.records.put(TOUCHED, note.id, True, about=[note.id])
    importer.tx.records.delete(CONFLICTS, key)
    return revise(importer.env, importer.tx, note, with_content(note, kept), "merged")


def _retitled(content: Content, text: str, note: Note) -> Content:
    """Replace the content's text, and derive a new title unless the note has an explicit one."""
    titled = note.title != default_title(note.text)
    return evolve(content, text=text, title=content.title if titled else default_title(text))
