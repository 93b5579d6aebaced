"""Making notes of a repository's commit messages."""

from pathlib import Path

from threadnote.effects.env import Env
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.operations.features.seeding.mirror import Mirrored, MirrorProblem, Mode, offer_of
from threadnote.operations.notes.receipts import RECEIPTS, accept
from threadnote.operations.notes.write import WriteProblem
from threadnote.operations.repository.git import Git
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import Draft, vet
from threadnote.pure.memory.uri import slug
from threadnote.pure.outcome import Success
from threadnote.pure.seeding.addresses import RESOURCES
from threadnote.pure.seeding.commits import LOG_FORMAT, Commit, explaining

MAX_COMMITS = 5000

# For each project, the last commit that has been read.
_READ_UP_TO = Collection("local.seeding.commits", str)


def has_seeded_commits(tx: Transaction, project: str) -> bool:
    """Whether a project's history has ever been read."""
    return tx.records.get(_READ_UP_TO, project) is not None


@fallible
async def seed_commits(
    ok: Ok[MirrorProblem], env: Env, project: str, folder: Path, mode: Mode
) -> Mirrored:
    git, uri = Git(env, folder), f"{RESOURCES}commits/{slug(project)}"
    if (head := await git.head()) is None:
        error = git.failures[0].message if git.failures and env.repositories.find(folder) else None
        return Mirrored(project=project, uri=uri, commits=0, error=error)
    last = ok(await env.store.read(lambda tx: tx.records.get(_READ_UP_TO, project)))
    since = await git.commit_of(last) if last and not (mode.force or mode.overwrite) else None
    if (log := await git.messages(LOG_FORMAT, head, since, MAX_COMMITS)) is None:
        return Mirrored(project=project, uri=uri, error="git could not give its history.")
    vetted = [vet(_draft(each, project, uri)) for each in explaining(log)]
    drafts = [each.unwrap() for each in reversed(vetted) if isinstance(each, Success)]

    @fallible
    def write(ok: Ok[WriteProblem], tx: Transaction) -> int:
        offers = [offer_of(it)._replace(text_key="") for it in drafts]
        # A commit never changes, so one that was already imported can be skipped.
        taken = {} if mode.overwrite else tx.records.get_many(RECEIPTS, [it.key for it in offers])
        unknown = (each for each in offers if each.key not in taken)
        new = [each for each in unknown if not tx.notes.find(each.vetted.draft.fixed_uri or "")]
        if not mode.dry_run:
            for result in accept(env, tx, new, overwrite=mode.overwrite):
                ok(result)
            tx.records.put(_READ_UP_TO, project, head)
        return len(new)

    added = ok(await env.store.write(write))
    return Mirrored(project=project, uri=uri, commits=log.count("\x01"), added=added)


def _draft(commit: Commit, project: str, uri: str) -> Draft:
    return Draft(
        fixed_uri=f"{uri}/{commit.id[:12]}",
        title=commit.subject[: limits.MAX_TITLE],
        text=commit.text,
        files=commit.files,
        project=project,
        source="git",
        created_at=commit.at,
        updated_at=commit.at,
    )
