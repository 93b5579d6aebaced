"""migrate: bring in what another memory tool has stored."""

from pathlib import Path
from typing import Annotated, Literal

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.operations.operation import operation
from threadnote.operations.setup.from_threadnote import migrate_threadnote
from threadnote.operations.setup.settings_files import Apply, DryRun
from threadnote.pure.outcome import Outcome, Problem, Success
from threadnote.pure.setup.migrated import Migrated
from threadnote.pure.shape import Spec

_USUAL_HOMES = {"threadnote": (".threadnote", ".openviking"), "lemma": (".lemma",)}


@frozen(kw_only=True)
class Migrate:
    path: Annotated[Path | None, Spec("That tool's home; by default, its usual one.")] = field(
        default=None, kw_only=False
    )
    from_: Annotated[Literal["threadnote", "lemma"], Spec("The tool to migrate from.")]
    apply: Apply = False
    dry_run: DryRun = False


@operation(Migrate, "writes", local=True)
async def migrate(env: Env, request: Migrate) -> Outcome[Migrated, Problem]:
    """Copy in the notes of Threadnote 3 or 4, or of Lemma.

    That tool's files are only read. Running it again is safe, and takes what has changed there.

    $ threadnote migrate --from threadnote ~/.openviking
    $ threadnote migrate --from lemma ~/.lemma --apply
    """
    home, apply = await _home(env, request), request.apply and not request.dry_run
    if request.from_ == "threadnote":
        return await migrate_threadnote(env, home, apply=apply)
    from threadnote.operations.knowledge.from_lemma import migrate_lemma

    return await migrate_lemma(env, home, apply=apply)


async def _home(env: Env, request: Migrate) -> Path:
    user_home = env.settings.user_home
    if (path := request.path) is not None:
        return user_home.joinpath(*path.parts[1:]) if path.parts[:1] == ("~",) else path
    usual = [user_home / name for name in _USUAL_HOMES[request.from_]]
    stats = await env.files.stat_many(usual)
    return next(
        (it for it, stat in zip(usual, stats, strict=True) if isinstance(stat, Success)), usual[0]
    )
