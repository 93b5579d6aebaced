"""What can go wrong between a home and its teams."""

from attrs import frozen

from threadnote.pure.outcome import Blame, Problem


@frozen
class TeamNotFound(Problem):
    code = "team_not_found"
    blame = Blame.MISSING

    name: str | None
    known: tuple[str, ...]

    @property
    def message(self) -> str:
        if not self.known:
            return "This home is in no team. Join one with `threadnote share init URL`."
        return f"There is no team named {self.name!r}. The teams are: {', '.join(self.known)}."


@frozen
class TeamExists(Problem):
    code = "team_exists"
    blame = Blame.CONFLICT

    name: str
    remote: str

    @property
    def message(self) -> str:
        return (
            f"There is already a team named {self.name!r}, at {self.remote}. "
            "Choose another name, or change that team's address with `threadnote share set-url`."
        )


@frozen
class BranchMissing(Problem):
    """The remote has lost the team's branch. That is never taken for a deletion of every note."""

    code = "branch_missing"

    remote: str
    branch: str

    @property
    def message(self) -> str:
        return (
            f"{self.remote} has no branch {self.branch!r}, so your notes were left as they are. "
            "Push the team's history to it, or use `threadnote share set-url`."
        )


@frozen
class NotShareable(Problem):
    """A note or file cannot be shared.

    `reason` finishes a sentence that starts with `ref`, and says what to do.
    """

    code = "not_shareable"
    blame = Blame.CONFLICT

    ref: str
    reason: str

    @property
    def message(self) -> str:
        return f"{self.ref} {self.reason}."


@frozen
class PathTaken(Problem):
    """The team already has a different note at this path, and publishing never overwrites."""

    code = "path_taken"
    blame = Blame.CONFLICT

    uri: str

    @property
    def message(self) -> str:
        return (
            f"The team already has a different note on this topic: {self.uri}. Give yours another "
            "topic, or edit theirs with `remember --replace` and then `share sync`."
        )


@frozen
class ConflictNotFound(Problem):
    code = "conflict_not_found"
    blame = Blame.MISSING

    id: str

    @property
    def message(self) -> str:
        return f"There is no conflict {self.id!r:.200}. See `threadnote share conflicts`."


@frozen
class ConflictOpen(Problem):
    code = "conflict_open"
    blame = Blame.CONFLICT

    id: str

    @property
    def message(self) -> str:
        return (
            "The team's version of this note conflicts with yours. "
            f"See both with `threadnote share conflict show {self.id}`."
        )


@frozen
class ArtifactTaken(Problem):
    code = "artifact_taken"
    blame = Blame.CONFLICT

    kind: str
    name: str

    @property
    def message(self) -> str:
        return (
            f"The team already has a different {self.kind} named {self.name!r}. "
            "See what would change with --preview, and replace it with --force."
        )


@frozen
class ArtifactNotFound(Problem):
    code = "artifact_not_found"
    blame = Blame.MISSING

    name: str
    team: str

    @property
    def message(self) -> str:
        return (
            f"The team {self.team!r} has no such skill, command or pack as {self.name!r:.200}. "
            "See `threadnote share artifacts`."
        )
