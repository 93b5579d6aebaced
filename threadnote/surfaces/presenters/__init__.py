"""How each result is put into words, with one module for each subject of the catalog.

A view is a function from a result to lines, registered for its type with `@view.register`. It
passes whatever a user wrote through `plain` or a style, so that it cannot command the terminal.
"""

from collections.abc import Iterable
from types import ModuleType

from threadnote.surfaces.presenters.lines import view


def lines_of(subject: str, result: object) -> Iterable[str]:
    """The lines that show a result in a terminal."""
    _load_views(subject, result)
    return view(result)


def _load_views(subject: str, result: object) -> ModuleType | None:
    """Import a subject's presenter, which registers its views.

    A presenter imports the operations whose results it shows, so a command loads only one. `init`
    has its own because it uses linting, seeding and importing, which the rest of set-up does not.
    """
    match subject:
        case "memory":
            from threadnote.surfaces.presenters import memory

            return memory
        case "search":
            from threadnote.surfaces.presenters import search

            return search
        case "exchange":
            from threadnote.surfaces.presenters import exchange

            return exchange
        case "trust":
            from threadnote.surfaces.presenters import trust

            return trust
        case "lint":
            from threadnote.surfaces.presenters import lint

            return lint
        case "handoff" | "briefing":
            from threadnote.surfaces.presenters import handoff

            return handoff
        case "review":
            from threadnote.surfaces.presenters import review

            return review
        case "links":
            from threadnote.surfaces.presenters import links

            return links
        case "sharing":
            from threadnote.surfaces.presenters import sharing

            return sharing
        case "seeding":
            from threadnote.surfaces.presenters import seeding

            return seeding
        case "setup" if type(result).__name__ == "Initialised":
            from threadnote.surfaces.presenters import init

            return init
        case "setup":
            from threadnote.surfaces.presenters import setup

            return setup
        case "knowledge":
            from threadnote.surfaces.presenters import knowledge

            return knowledge
        case "reasoning" if type(result).__name__ == "Reviewed":
            # Saving a conclusion proposes it for review.
            from threadnote.surfaces.presenters import review

            return review
        case "reasoning":
            from threadnote.surfaces.presenters import reasoning

            return reasoning
        case "workflow":
            from threadnote.surfaces.presenters import workflow

            return workflow
        case "live":
            from threadnote.surfaces.presenters import live

            return live
        case "fleet":
            from threadnote.surfaces.presenters import fleet

            return fleet
        case "ai":
            from threadnote.surfaces.presenters import ai

            return ai
        case "viking":
            from threadnote.surfaces.presenters import viking

            return viking
    return None
