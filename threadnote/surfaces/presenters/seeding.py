"""Presents seeding and worksets."""

from collections.abc import Iterable, Iterator

from threadnote.operations.features.seeding.manifests import ManifestWritten
from threadnote.operations.features.seeding.mirror import Mirrored, Skipped
from threadnote.operations.features.seeding.seed import Seeded
from threadnote.operations.features.seeding.worksets import Worksets, WorksetShown
from threadnote.surfaces.presenters.lines import (
    DRY_RUN,
    bad,
    bold,
    counted,
    dim,
    good,
    indented,
    left_alone,
    plain,
    table,
    view,
    warning,
)


@view.register
def _manifest_written(result: ManifestWritten) -> Iterator[str]:
    if result.added:
        verb = "Would add" if result.dry_run else good("Added")
        yield f"{verb} {plain(', '.join(result.added))} to {plain(result.path)}."
    else:
        yield f"Already listed in {plain(result.path)}."
    yield from indented(table([[bold(each.name), dim(each.path)] for each in result.projects]))
    if not result.dry_run:
        yield "Next: threadnote seed"


@view.register
def _seeded(result: Seeded) -> Iterator[str]:
    for folder in result.folders:
        yield from _folder(folder)
    if not result.folders:
        yield "There is nothing to seed."
    if result.graph:
        yield bold("Dependencies")
        edges = [f"{each.project} depends on {each.depends_on}" for each in result.graph.edges]
        yield from indented(map(plain, edges or ["No project depends on another."]))
        yield from _skipped(result.graph.skipped)
    if result.dry_run:
        yield dim(DRY_RUN)


def _folder(folder: Mirrored) -> Iterator[str]:
    yield f"{bold(folder.project)}  {dim(folder.uri)}" if folder.project else bold(folder.uri)
    if folder.error:
        yield f"  {bad(folder.error)} Its notes were left as they are."
        return
    counts = {"added": folder.added, "updated": folder.updated, "dropped": folder.dropped}
    changes = ", ".join(f"{counted(n, 'note')} {what}" for what, n in counts.items() if n)
    read = counted(folder.files, "file")
    if folder.commits is not None:
        read = counted(folder.commits, "new commit")
    yield f"  {read}: {good(changes) if changes else 'nothing changed'}."
    yield from _skipped(folder.skipped)
    yield from indented(left_alone(folder.kept, folder.forgotten))


def _skipped(files: Iterable[Skipped]) -> Iterator[str]:
    for each in files:
        yield f"  {warning('Skipped')} {plain(each.file)}: {plain(each.reason)}"


@view.register
def _worksets(result: Worksets) -> Iterator[str]:
    if not result.worksets:
        yield f"There are no worksets. Define them under `worksets:` in {plain(result.manifest)}."
    yield from table(
        [
            [bold(each.name), plain(", ".join(each.projects)), dim(each.description)]
            for each in result.worksets
        ]
    )


@view.register
def _workset(result: WorksetShown) -> Iterator[str]:
    yield f"{bold(result.name)}  {dim(result.description)}".rstrip()
    rows = [
        [plain(each.project), counted(each.notes, "note"), dim(each.path or "not in the manifest")]
        for each in result.members
    ]
    yield from indented(table(rows))
