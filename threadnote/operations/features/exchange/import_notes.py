"""import: bring notes in from files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import trio
from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileProblem
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.features.exchange.batches import MAX_ANCHORED, Batches
from threadnote.operations.features.exchange.sources import (
    Defaults,
    Rejected,
    Source,
    find_sources,
    read_source,
)
from threadnote.operations.fields import Cwd, Overwrite, as_optional_path, as_paths
from threadnote.operations.operation import operation
from threadnote.operations.search.backlog import embed_pending
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import Name
from threadnote.pure.memory.note import Kind
from threadnote.pure.outcome import Failure, Invalid, Success, invalid
from threadnote.pure.shape import Spec


@frozen(kw_only=True)
class Import:
    paths: Annotated[
        Sequence[Path], Spec("JSON Lines or Markdown files, or folders of them.", minimum=1)
    ] = field(kw_only=False, converter=as_paths)
    project: Annotated[
        str | None,
        Spec("For notes that name none; by default the git repository's.", maximum=limits.MAX_NAME),
    ] = None
    kind: Annotated[Kind | None, Spec("For notes that name none; by default, durable.")] = None
    tags: Annotated[Sequence[Name], Spec("Added to every note.", maximum=limits.MAX_LIST)] = ()
    all_projects: Annotated[bool, Spec("Make notes that name no project global.")] = False
    overwrite: Overwrite = False
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Imported:
    """The result of an import.

    `imported` notes were created or `updated`; `skipped` ones were already there as they are.

    `errors` has the first of the `failed` records. `redacted` names the kinds of secret removed.
    `conflicts` counts the imported notes' conflicts, and is None if there were too many notes to
    compare.

    `kept` notes differ from their source because people changed them; `clashes` has the first of
    those where the source changed the same lines. `forgotten` records were left out, and `expired`
    notes lost their source. `projects` are the first of those that records named for themselves.
    """

    imported: int
    updated: int
    skipped: int
    failed: int
    errors: tuple[Rejected, ...]
    redacted: tuple[str, ...]
    conflicts: int | None
    links: int = 0
    kept: int = 0
    clashes: tuple[Rejected, ...] = ()
    forgotten: int = 0
    expired: int = 0
    projects: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.failed


@operation(Import, "writes", local=True)
@fallible
async def import_notes(
    ok: Ok[Invalid | FileProblem | StoreProblem], env: Env, request: Import
) -> Imported:
    """Import notes from JSON Lines, Markdown or another memory tool.

    A bad record is reported with its file and line, and the rest are imported. Importing again
    takes what changed in the files, and undoes no correction or forgetting. The path - is stdin.

    $ threadnote import docs/ --project shop --tag docs
    $ threadnote import backup.jsonl
    """
    if request.all_projects and request.project:
        return ok(invalid("project", "cannot be given for global notes"))
    found, began = ok(await find_sources(env.files, request.paths)), env.time.now()
    given = {"project": "" if request.all_projects else request.project, "kind": request.kind}
    defaults = Defaults({name: it for name, it in given.items() if it is not None}, request.tags)
    sizes = [source.size for source in found if isinstance(source, Source)]
    total = None if None in sizes else sum(filter(None, sizes))
    with env.console.progress("Importing", total, "bytes") as progress:
        async with trio.open_nursery() as nursery:
            batches = Batches(env, request.cwd, progress, nursery, overwrite=request.overwrite)
            for source in found:
                if isinstance(source, Rejected):
                    await batches.take([source], 0)
                elif not batches.problem:
                    await read_source(env.files, source.path, defaults, batches.take)
            stored = await batches.finish(request.paths)
    few_changed = 0 < len(batches.first_changed) <= MAX_ANCHORED
    if isinstance(stored, Success) and few_changed and env.repository:
        from threadnote.operations.doubt.tying import anchor_written

        await anchor_written(env, batches.first_changed, env.repository, began)
    if isinstance(embedded := await embed_pending(env), Failure) and isinstance(stored, Success):
        env.console.say(embedded.failure().message)
    ok(stored)
    return _summary(batches)


def _summary(batches: Batches) -> Imported:
    counts = batches.counts
    return Imported(
        imported=counts["created"] + counts["updated"],
        updated=counts["updated"],
        skipped=counts["skipped"],
        failed=counts["failed"],
        errors=tuple(batches.errors),
        redacted=tuple(sorted(batches.redacted)),
        conflicts=batches.conflicts,
        links=counts["links"],
        kept=counts["kept"] + counts["clashed"],
        clashes=tuple(batches.clashes),
        forgotten=counts["forgotten"],
        expired=counts["expired"],
        projects=tuple(sorted(batches.projects)),
    )
