"""Presents local AI, enrichment and drafts."""

from collections.abc import Iterator

from threadnote.operations.features.ai.consolidate import Consolidated
from threadnote.operations.features.ai.control import LocalAiStatus
from threadnote.operations.features.ai.enrich import Enriched
from threadnote.operations.features.ai.install_model import LocalAiUninstalled
from threadnote.surfaces.presenters.lines import (
    NOT_APPLIED,
    bad,
    bold,
    counted,
    dim,
    facts,
    good,
    indented,
    plain,
    redactions,
    table,
    view,
    warning,
)

_STYLES = {"running": good, "loading": warning, "stopped": plain, "unverified": bad}


@view.register
def _status(result: LocalAiStatus) -> Iterator[str]:
    if not result.installed:
        yield "Local AI is not installed. To install it: threadnote local-ai install"
    else:
        switch = good("enabled") if result.enabled else warning("disabled")
        details = facts(result.url, result.pid and f"pid {result.pid}")
        yield f"{bold('Local AI')} {switch}, {_STYLES[result.state](result.state)} {details}"
        yield from indented(model_rows(result))
    if result.provider and result.provider != result.model:
        place = "on this machine" if result.provider_is_local else "remote"
        yield f"THREADNOTE_EFFECT_AI chooses {bold(result.provider)} ({place})."
    elif result.enabled and not result.troubles:
        if not result.provider:
            yield warning("THREADNOTE_EFFECT_AI turns it off for this process.")
        elif result.state == "stopped":
            yield dim("It starts when it is next needed.")
    yield from map(warning, result.troubles)


def model_rows(result: LocalAiStatus) -> Iterator[str]:
    return table(
        [
            [
                good("*") if each.name == result.model else " ",
                plain(each.name),
                f"{each.size / 1e6:,.0f} MB",
                dim(each.path),
            ]
            for each in result.models
        ]
    )


@view.register
def _uninstalled(result: LocalAiUninstalled) -> Iterator[str]:
    yield f"{good('Uninstalled')} local AI." if result.was_installed else "It was not installed."
    yield from (f"  Deleted {plain(path)}" for path in result.erased)
    yield from (f"  Kept {plain(path)}" for path in result.kept)
    if result.kept:
        yield dim("To delete what was kept: threadnote local-ai uninstall --erase-model")


@view.register
def _enriched(result: Enriched) -> Iterator[str]:
    had = f" {counted(result.skipped, 'note')} had keywords already." if result.skipped else ""
    if not result.selected:
        yield f"Nothing to enrich.{had}"
    elif not result.applied:
        yield f"Would enrich {counted(result.selected, 'note')}.{had}"
        yield from indented(table([[dim(each.id), plain(each.title)] for each in result.notes]))
        if more := result.selected - len(result.notes):
            yield dim(f"  and {more:,} more")
        yield dim(NOT_APPLIED)
    else:
        yield f"{good('Enriched')} {result.enriched:,} of {counted(result.selected, 'note')}.{had}"
        if result.unusable:
            yield warning(f"The model had no usable keywords for {result.unusable:,}.")
        for each in result.notes:
            if each.error:
                yield f"{bad('Failed')} {dim(each.id)} {plain(each.error)}"
        if result.remaining:
            yield f"{counted(result.remaining, 'note')} to go: run it again."
        for team in result.teams:
            yield f"To send the changes to the team: threadnote share sync --team {plain(team)}"


@view.register
def _consolidated(result: Consolidated) -> Iterator[str]:
    yield f"{bold('Draft')} {facts(counted(len(result.sources), 'note'), result.model)}"
    yield ""
    yield from indented([plain(result.draft)])
    yield ""
    yield from map(warning, result.warnings)
    yield from redactions(result.redacted)
    ids = " ".join(each.id for each in result.sources)
    yield dim(f'Nothing was changed. To use it: threadnote merge {ids} --text "..."')
