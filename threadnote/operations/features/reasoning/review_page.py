"""The review page: one HTML file that needs no network."""

from base64 import b64encode
from collections import Counter
from datetime import datetime
from functools import cache
from hashlib import sha256
from urllib.parse import urlsplit

from jinja2 import Environment, PackageLoader

from threadnote.operations.features.reasoning.reports import GraphShown
from threadnote.pure.diagram.svg import STYLE
from threadnote.pure.reasoning.diagram import BADGES, diagram
from threadnote.pure.reasoning.graph import MAX_COMMENT

_MEANINGS = {
    "checked": "by passing tests",
    "claimed": "on the agent's word",
    "doubted": "since a change",
    "refuted": "by evidence",
    "open": "",
}


@cache
def _templates() -> Environment:
    loader = PackageLoader("threadnote.operations.features.reasoning", "page")
    return Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)


def _allowed(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def review_page(graph: GraphShown, decisions: str, callback: str | None, now: datetime) -> str:
    """Render a page that runs only its own script, and reaches only `callback`.

    `graph` must have every atom. `decisions` is JSON that is safe inside a script element.
    """
    templates = _templates()
    style = STYLE + templates.get_template("review.css").render()
    script = templates.get_template("review.js").render()
    policy = f"default-src 'none'; img-src data:; style-src {_allowed(style)}"
    policy += f"; script-src {_allowed(script)}"
    if callback:
        policy += f"; connect-src http://{urlsplit(callback).netloc}"
    return templates.get_template("review.html").render(
        graph=graph,
        diagram=diagram(graph.title, graph.atoms),
        numbers={atom.id: number for number, atom in enumerate(graph.atoms, 1)},
        states=Counter(atom.state for atom in graph.atoms),
        meanings=_MEANINGS,
        badges=BADGES,
        max_comment=MAX_COMMENT,
        decisions=decisions,
        callback=callback,
        now=now,
        policy=policy,
        style=style,
        script=script,
    )
