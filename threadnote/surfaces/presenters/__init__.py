"""How each result is put into words, with one module for each subject of the catalog.

A view is a function from a result to lines, registered for its type with `@view.register`. It
passes user-written text through `plain` or a style, which escape terminal control characters.
The command line and MCP share a view, which yields a `Wording` where the two must differ.
"""

from collections.abc import Iterator
from types import ModuleType

from threadnote.surfaces.presenters.lines import Wording, unstyled, view


def lines_of(subject: str, result: object) -> Iterator[str]:
    """The lines that show a result in a terminal."""
    _load_views(subject, result)
    for line in view(result):
        if (text := line.terminal if isinstance(line, Wording) else line) is not None:
            yield text


def text_for_agent(subject: str, result: object) -> str:
    """The same lines as one text without styles, worded for an agent that calls tools."""
    _load_views(subject, result)
    lines = (line.agent if isinstance(line, Wording) else line for line in view(result))
    return unstyled("\n".join(line for line in lines if line is not None))


def _load_views(subject: str, result: object) -> ModuleType | None:
    """Import a subject's presenter, which registers its views.

    A presenter imports the operations whose results it shows, so a command loads only one.
    A result has its own presenter if it needs far fewer, or far more, imports than its subject.
    """
    match subject:
        case "memory" | "search" if type(result).__name__ in ("Forgotten", "FolderForgotten"):
            from threadnote.surfaces.presenters import forget

            return forget
        case "memory":
            from threadnote.surfaces.presenters import memory

            return memory
        case "search" if type(result).__name__ == "Recalled":
            from threadnote.surfaces.presenters import recall

            return recall
        case "search":
            from threadnote.surfaces.presenters import search

            return search
        case "exchange":
            from threadnote.surfaces.presenters import exchange

            return exchange
        case "trust" if type(result).__name__ == "Rated":
            from threadnote.surfaces.presenters import feedback

            return feedback
        case "trust":
            from threadnote.surfaces.presenters import trust

            return trust
        case "verify":
            from threadnote.surfaces.presenters import verify

            return verify
        case "lint":
            from threadnote.surfaces.presenters import lint

            return lint
        case "briefing" if type(result).__name__ == "ProjectStatus":
            from threadnote.surfaces.presenters import status

            return status
        case "handoff" | "briefing":
            from threadnote.surfaces.presenters import handoff

            return handoff
        case "hooks":
            from threadnote.surfaces.presenters import hooks

            return hooks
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
