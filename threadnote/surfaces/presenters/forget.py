"""Presents what `forget` erased. It is apart so that other commands need not import that flow."""

from collections.abc import Iterator

from threadnote.operations.flows.forget import FolderForgotten, Forgotten
from threadnote.surfaces.presenters.lines import (
    Line,
    Wording,
    counted,
    good,
    plain,
    view,
    warning_lines,
)


@view.register
def _forgotten(result: Forgotten) -> Iterator[Line]:
    yield f"{good('Forgot')} {result.id}, with its history."
    if result.erased:
        yield Wording(
            agent=f"Also forgot {counted(len(result.erased), 'note')} that held its words."
        )
    if result.restored:
        yield f"Restored {', '.join(result.restored)}, which had been merged with it."
    yield from warning_lines(result.warnings)


@view.register
def _folder_forgotten(result: FolderForgotten) -> Iterator[Line]:
    yield f"{good('Forgot')} {counted(len(result.ids), 'note')} under {plain(result.uri)}"
    yield from warning_lines(result.warnings)
