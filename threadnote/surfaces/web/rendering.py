"""Rendering templates as responses, with a Content Security Policy that allows only our files."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.responses import HTMLResponse

from threadnote.operations.features.reasoning.conclusions import graph_id
from threadnote.surfaces.web.markdown import render_markdown
from threadnote.surfaces.web.refusals import with_titles
from threadnote.surfaces.web.wording import FILTERS

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters.update(FILTERS, markdown=render_markdown, graph_id=graph_id)
    templates.filters.update(with_titles=with_titles)
    templates.tests["a_test"] = lambda cite: cite.startswith("test:")
    return templates


def html_response(template: str, context: Mapping[str, object], status: int = 200) -> HTMLResponse:
    # A workflow's state or a file's name may hold a lone surrogate.
    page = _templates().get_template(template).render(context).encode(errors="replace")
    return HTMLResponse(page, status, {"Content-Security-Policy": POLICY})
