"""Rendering notes as inert HTML: no raw HTML, no images, no styles and only plain links."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup

from threadnote.surfaces.web.addresses import address

# Parsing takes about a second a megabyte, and far longer for some runs of punctuation.
MOST_RENDERED = 100_000

_OUTSIDE = ("http://", "https://", "mailto:")
_NOTES = ("threadnote://", "viking://")


def render_markdown(text: str) -> Markup:
    """Render Markdown as safe HTML. A text longer than `MOST_RENDERED` is shown as written."""
    if len(text) > MOST_RENDERED:
        return Markup('<pre class="wrapped">{}</pre>').format(text)
    return Markup(_parser().render(text))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": False, "maxNesting": 20})
    parser.core.ruler.push("disarm", _disarm)
    parser.add_render_rule("image", _image)
    return parser


def _disarm(state: StateCore) -> None:
    for token in state.tokens:
        if token.type in ("heading_open", "heading_close"):
            # The page has the only h1.
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
        if style := token.attrs.pop("style", None):
            token.attrs["class"] = f"align-{str(style).rpartition(':')[2]}"
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs = _link(str(child.attrs["href"]))


def _link(target: str) -> dict[str, str | int | float]:
    if target.lower().startswith(_OUTSIDE):
        return {"href": target, "rel": "noreferrer nofollow", "title": target}
    if target.startswith(_NOTES):
        return {"href": address("/open", ref=target)}
    # A relative link is to a file beside the note's source, which is not served here.
    return {"title": target}


def _image(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    """Render an image as a placeholder, since loading it would tell its host the note was read."""
    source, words = tokens[index].attrs["src"], tokens[index].content
    shown = Markup('<span class="unloaded" title="{}">Image: {}</span>')
    # As plain text, or the renderer's own markup would be escaped on being joined to it.
    return str(shown.format(source, words or source))
