"""What a home remembers about its teams.

The store is the source of truth for this home, and the remote branch for the team. `Team.head` is
the commit up to which the two have been reconciled, and each `Tracked` records the last state that
they agreed on for one file. So a sync looks only at the files in a diff and at the notes marked as
touched.
"""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Annotated

from attrs import frozen

from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.operations.notes.shared import TOUCHED
from threadnote.pure.memory import limits
from threadnote.pure.memory.note import Note, Status
from threadnote.pure.outcome import Failure, Outcome, Success, mapped
from threadnote.pure.shape import Spec
from threadnote.pure.sharing.artifacts import Artifact
from threadnote.pure.sharing.content import Content, content_of
from threadnote.pure.sharing.note_file import Incoming
from threadnote.pure.sharing.problems import TeamNotFound

TeamName = Annotated[
    str | None, Spec("Which team; by default the default one.", minimum=1, maximum=64)
]
Message = Annotated[str | None, Spec("The commit's message.", maximum=limits.MAX_REF)]
Redact = Annotated[bool, Spec("Replace paths in home folders, instead of refusing them.")]


@frozen(kw_only=True)
class Team:
    """A team that this home has joined.

    Its clone and its records are keyed by `id`, so that it can be renamed.

    `taking` is a commit that has been only partly imported. `trouble` is why the last fetch failed,
    if it did.
    """

    id: str
    name: str
    remote: str
    branch: str
    default: bool = False
    head: str | None = None
    taking: str | None = None
    fetched_at: datetime | None = None
    trouble: str | None = None

    def key(self, path: str = "") -> str:
        return f"{self.id}/{path}"


@frozen(kw_only=True)
class Tracked:
    """The last point at which a note and its file matched: its `version`, and the file's `blob`.

    There is no blob while a note is waiting for its first push.
    """

    path: str
    note_id: str
    version: int
    blob: str | None = None
    status: Status = "active"


@frozen
class TeamFile:
    """One file from a team's repository.

    `blob` is None if the file was deleted. Otherwise `said` is its parsed content, or `fault` is
    why it cannot be used.
    """

    path: str
    blob: str | None = None
    said: Incoming | None = None
    fault: str | None = None


@frozen
class Conflict:
    """The team's side of a conflict. The local side is the note as it is now."""

    note_id: str
    theirs: TeamFile


@frozen(kw_only=True)
class Sent:
    """One file of a commit that was about to be pushed, kept until we know whether it landed."""

    commit: str
    note_id: str
    version: int
    file: TeamFile


@frozen(kw_only=True)
class Queued:
    """A skill, command or pack for the next sync to push. Its files are in base64, by path."""

    artifact: Artifact
    files: Mapping[str, str]
    message: str
    force: bool


TEAMS = Collection("local.sharing.teams", Team)
TRACKED = Collection("local.sharing.tracked", Tracked)
CONFLICTS = Collection("local.sharing.conflicts", Conflict)
SENT = Collection("local.sharing.sent", Sent)
QUEUED = Collection("local.sharing.queued", Queued)
# For each file that could not be imported as a note, the reason.
SKIPPED = Collection("local.sharing.skipped", str)


def teams_of(tx: Transaction) -> list[Team]:
    """List the teams: the default one first, then by name."""
    return sorted(tx.records.scan(TEAMS).values(), key=lambda team: (not team.default, team.name))


def team_named(tx: Transaction, name: str | None) -> Outcome[Team, TeamNotFound]:
    teams = teams_of(tx)
    found = next((team for team in teams if name in (None, team.name)), None)
    return Success(found) if found else Failure(TeamNotFound(name, tuple(t.name for t in teams)))


def teams_named(tx: Transaction, name: str | None) -> Outcome[list[Team], TeamNotFound]:
    """Return the named team, or all teams if `name` is None."""
    return Success(teams_of(tx)) if name is None else mapped(team_named(tx, name), lambda it: [it])


def tracking(tx: Transaction, note: Note) -> tuple[Team, Tracked] | None:
    for key, tracked in tx.records.about(TRACKED, [note.id]).items():
        if team := tx.records.get(TEAMS, key.partition("/")[0]):
            return team, tracked
    return None


def agreed(tx: Transaction, note: Note, version: int) -> Content:
    """Return the note's content at the given version."""
    return content_of(note if note.version == version else tx.notes.at(note.id, version) or note)


def is_unsent(tx: Transaction, note: Note, tracked: Tracked) -> bool:
    if tracked.blob is None:
        return note.status == "active"
    return content_of(note) != agreed(tx, note, tracked.version)


def touched_in(tx: Transaction, team: Team) -> Iterator[tuple[Note, Tracked]]:
    found = tx.records.about(TRACKED, tx.records.scan(TOUCHED))
    ours = [tracked for key, tracked in found.items() if key.startswith(team.key())]
    notes = tx.notes.get_many(tracked.note_id for tracked in ours)
    return ((notes[tracked.note_id], tracked) for tracked in ours)


def unsent_in(tx: Transaction, team: Team) -> list[tuple[Note, Tracked]]:
    """List the notes with unsent changes, excluding those in conflict."""
    return [
        (note, tracked)
        for note, tracked in touched_in(tx, team)
        if is_unsent(tx, note, tracked) and not tx.records.get(CONFLICTS, team.key(tracked.path))
    ]


def conflict_id(team: Team, path: str) -> str:
    return f"{team.name}:{path}"
