"""Re-seeding a repository automatically, so that its notes keep up with its files."""

from attrs import evolve

from threadnote.effects.console import SilentConsole
from threadnote.effects.env import Env
from threadnote.effects.store.service import Transaction
from threadnote.operations.doubt.seeded import FOLDERS
from threadnote.operations.project_names import project_of
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Problem


@fallible
async def refresh_seeds(ok: Ok[Problem], env: Env) -> None:
    """Read the changed documents of this repository, and its new commits, if it was seeded before.

    Only sources that the user has already seeded are read.
    """
    if not (env.repository and ok(await env.store.read(lambda tx: tx.records.count(FOLDERS)))):
        return
    from threadnote.operations.features.seeding.commits import has_seeded_commits
    from threadnote.operations.features.seeding.manifests import load_manifest
    from threadnote.operations.features.seeding.seed import seed

    if (loaded := (await load_manifest(env, None)).value_or(None)) is None:
        return

    def seeded(tx: Transaction) -> dict[str, bool]:
        """Map the manifest's names for this project to whether their commits were seeded too."""
        here, folders = project_of(tx, None, env.repository), tx.records.scan(FOLDERS)
        return {
            it.name: has_seeded_commits(tx, it.name)
            for it in loaded.manifest.projects
            if project_of(tx, it.name, None) == here and it.uri in folders
        }

    for name, commits in ok(await env.store.read(seeded)).items():
        ok(await seed(evolve(env, console=SilentConsole()), only=[name], commits=commits))
