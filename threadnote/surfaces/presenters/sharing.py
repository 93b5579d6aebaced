"""Presents teams."""

from collections.abc import Iterable, Iterator

from threadnote.operations.features.sharing.conflicts import ConflictShown, Resolved, TeamConflicts
from threadnote.operations.features.sharing.install_artifacts import (
    Artifacts,
    Installed,
    SharedArtifact,
)
from threadnote.operations.features.sharing.publish import Published, Unpublished
from threadnote.operations.features.sharing.publish_artifacts import ArtifactPublished
from threadnote.operations.features.sharing.sync import Notice, Synced, TeamSynced
from threadnote.operations.features.sharing.teams import Joined, Left, Membership, Statuses, Teams
from threadnote.pure.sharing.artifacts import FileChange
from threadnote.surfaces.presenters.lines import (
    Line,
    Wording,
    bad,
    bold,
    counted,
    diff_lines,
    dim,
    facts,
    good,
    indented,
    minute,
    plain,
    redactions,
    table,
    tallied,
    view,
    warning,
)

_NO_TEAMS = "This home is in no team. Join one with: threadnote share init URL"
_SEE_CONFLICT = "See both sides with: threadnote share conflict show ID"
_QUEUED = "It goes out with the next: threadnote share sync"


@view.register
def _joined(result: Joined) -> Iterator[str]:
    yield f"{good('Joined')} {bold(result.team)} at {plain(result.remote)}"
    yield from _team_synced(result.synced)
    yield dim("Share a note with: threadnote share publish URI")


@view.register
def _synced(result: Synced) -> Iterator[str]:
    for team in result.teams:
        yield from _team_synced(team)


def _team_synced(team: TeamSynced) -> Iterator[str]:
    counts = {name: getattr(team, name) for name in ("added", "updated", "removed", "sent")}
    troubled = team.conflicts or team.held
    summary = tallied(counts) or ("nothing taken in or sent" if troubled else "up to date")
    yield f"{bold(team.team)}: {bad(team.error) if team.error else summary}"
    yield from indented(_notices("skipped", team.skipped))
    yield from indented(_notices("redacted", team.redacted))
    yield from indented(f"{bad('not sent')} {plain(each.detail)}" for each in team.held)
    yield from indented(_conflict_ids(team.conflicts))


def _notices(word: str, notices: Iterable[Notice]) -> Iterator[str]:
    return (f"{warning(word)} {plain(each.path)}: {plain(each.detail)}" for each in notices)


def _conflict_ids(ids: tuple[str, ...]) -> Iterator[str]:
    yield from (f"{warning('conflict')} {plain(each)}" for each in ids)
    if ids:
        yield dim(_SEE_CONFLICT)


@view.register
def _statuses(result: Statuses) -> Iterator[str]:
    if not result.teams:
        yield _NO_TEAMS
    for team in result.teams:
        fetched = f"fetched {minute(team.fetched_at)}" if team.fetched_at else "never fetched"
        yield f"{bold(team.team)} {facts(team.remote, counted(team.notes, 'note'), fetched)}"
        if team.trouble:
            yield from indented([bad(team.trouble)])
        yield from indented(f"{warning('unsent')} {plain(each)}" for each in team.unsent)
        yield from indented(_notices("skipped", team.skipped))
        yield from indented(_conflict_ids(team.conflicts))
        if not team.unsent and not team.conflicts:
            yield "  Nothing to send or resolve."


@view.register
def _teams(result: Teams) -> Iterator[str]:
    yield from table([_cells(team) for team in result.teams]) if result.teams else [_NO_TEAMS]


@view.register
def _membership(result: Membership) -> Iterator[str]:
    return table([_cells(result)])


def _cells(team: Membership) -> list[str]:
    details = facts(team.branch, counted(team.notes, "note"), team.default and "default")
    return [bold(team.team), plain(team.remote), details]


@view.register
def _left(result: Left) -> Iterator[str]:
    kept = f", and kept {result.kept:,} as personal" if result.kept else ""
    yield f"{good('Left')} {bold(result.team)}: erased {counted(result.erased, 'note')} here{kept}."
    yield from map(warning, result.warnings)


@view.register
def _published(result: Published) -> Iterator[Line]:
    if result.status == "preview":
        yield f"Would publish to {bold(result.team)} as {plain(result.path)}:"
        yield ""
        yield from indented([plain((result.file or "").rstrip("\n"))])
        return
    words = {"published": "Published", "queued": "Queued", "already_shared": "Already shared"}
    yield f"{good(words[result.status])} {plain(result.uri)}"
    if result.status == "queued":
        yield Wording(dim(_QUEUED), "It goes out with the next sync.")


@view.register
def _unpublished(result: Unpublished) -> Iterator[str]:
    yield f"{good('Unpublished')} {plain(result.path)} from {bold(result.team)}."
    if result.uri:
        yield f"Your copy is {plain(result.uri)}"


@view.register
def _conflicts(result: TeamConflicts) -> Iterator[str]:
    for each in result.conflicts:
        yield bold(each.id)
        yield f"  {facts(each.title, each.reason)}"
    yield dim(_SEE_CONFLICT) if result.conflicts else "No conflicts."


@view.register
def _conflict(result: ConflictShown) -> Iterator[str]:
    yield f"{bold(result.id)}: {plain(result.reason)}"
    yield ""
    yield from diff_lines(result.diff.split("\n"))
    yield ""
    yield dim(f"threadnote share conflict resolve {result.id} \\")
    yield dim("  --take local | --take shared | --from-file FILE")


@view.register
def _resolved(result: Resolved) -> Iterator[str]:
    verb = "Would resolve" if result.dry_run else good("Resolved")
    ending = ": your note is archived" if result.text is None else ""
    yield f"{verb} {plain(result.id)}{', and pushed' if result.commit else ending}."
    if result.dry_run and result.text:
        yield from indented([plain(result.text)])
    yield from redactions(result.redacted)
    if result.unsent:
        yield bad(result.unsent)
        yield dim(_QUEUED)


@view.register
def _artifact_published(result: ArtifactPublished) -> Iterator[str]:
    what = f"the {result.agent} {result.kind} {bold(result.name)}"
    if result.status == "unchanged":
        yield f"{bold(result.team)} already has {what}."
        return
    verb = "Would publish" if result.status == "preview" else good(result.status.capitalize())
    yield f"{verb} {what} to {bold(result.team)}:"
    yield from indented(_files(result.files))
    if result.status == "queued":
        yield dim(_QUEUED)


def _files(files: Iterable[FileChange]) -> Iterator[str]:
    for file in files:
        yield f"{(good if file.action == 'create' else warning)(file.action)} {plain(file.path)}"
        if file.text:
            yield from (dim(f"  | {line}") for line in file.text.splitlines())


@view.register
def _artifacts(result: Artifacts) -> Iterator[str]:
    if result.warning:
        yield warning(f"As of the last fetch. {result.warning}")
    if not result.artifacts:
        yield f"{bold(result.team)} has no such skills, commands or packs."
    for each, row in zip(result.artifacts, table([*map(_row, result.artifacts)]), strict=True):
        yield row
        yield from indented(_files(each.files))
    states = {each.state for each in result.artifacts}
    if isinstance(result, Installed):
        if not result.applied and states & {"not_installed", "differs"}:
            yield dim("Nothing was written. To install, add --apply.")
        if "differs" in states:
            yield dim("To replace files that differ, add --force.")


def _row(artifact: SharedArtifact) -> list[str]:
    style = {"refused": bad, "differs": warning, "not_installed": plain}.get(artifact.state, good)
    state = ": ".join(filter(None, [artifact.state.replace("_", " "), artifact.reason]))
    return [bold(artifact.name), dim(f"{artifact.agent} {artifact.kind}"), style(state)]
