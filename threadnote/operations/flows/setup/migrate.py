"""migrate: bring in what another memory tool has stored."""

from pathlib import Path
from typing import Annotated, Literal

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.needs import UsesFiles
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.edits import Apply, DryRun
from threadnote.operations.features.knowledge.from_lemma import LemmaHomeProblem, migrate_lemma
from threadnote.operations.fields import as_optional_path
from threadnote.operations.flows.setup.from_threadnote import migrate_threadnote
from threadnote.operations.notes import compare_queue
from threadnote.operations.operation import operation
from threadnote.pure.outcome import Invalid, Outcome, Success
from threadnote.pure.paths import expand_home
from threadnote.pure.setup.reports import Migrated
from threadnote.pure.shape import Spec

_USUAL_HOMES = {"threadnote": (".threadnote", ".openviking"), "lemma": (".lemma",)}


@frozen(kw_only=True)
class Migrate:
    path: Annotated[Path | None, Spec("That tool's home; by default, its usual one.")] = field(
        default=None, kw_only=False, converter=as_optional_path
    )
    from_: Annotated[Literal["threadnote", "lemma"], Spec("The tool to migrate from.")]
    apply: Apply = False
    dry_run: DryRun = False


@operation(Migrate, "writes", local=True, upkeep=True)
async def migrate(
    env: Env, request: Migrate
) -> Outcome[Migrated, Invalid | LemmaHomeProblem | StoreProblem]:
    """Copy in the notes of Threadnote 3 or 4, or of Lemma.

    That tool's files are only read. Running it again is safe, and takes what has changed there.

    $ threadnote migrate --from threadnote ~/.openviking
    $ threadnote migrate --from lemma ~/.lemma --apply
    """
    home, apply = await _home(env, request), request.apply and not request.dry_run
    copy = migrate_threadnote if request.from_ == "threadnote" else migrate_lemma
    migrated = await copy(env, home, apply=apply)
    if apply:
        await compare_queue.compare(env, env.time.now())
    return migrated


async def _home(env: UsesFiles, request: Migrate) -> Path:
    user_home = env.settings.user_home
    if (path := request.path) is not None:
        return expand_home(path, user_home)
    usual = [user_home / name for name in _USUAL_HOMES[request.from_]]
    stats = await env.files.stat_many(usual)
    return next(
        (it for it, stat in zip(usual, stats, strict=True) if isinstance(stat, Success)), usual[0]
    )
