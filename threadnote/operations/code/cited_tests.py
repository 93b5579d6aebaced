"""Citations of tests, whose meaning comes from the live tests' stored results."""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from attrs import evolve

from threadnote.operations.code.checkouts import Checkout
from threadnote.pure.code.assessment import Assessment
from threadnote.pure.code.citation import Citation, parse_citation
from threadnote.pure.code.wording import unchecked
from threadnote.pure.outcome import Failure, Outcome, Problem, Success, invalid

_UNAVAILABLE = "tests cannot be cited in this version; cite the test's code, without test:"


async def resolve_test(checkout: Checkout, citation: Citation) -> Citation | str:
    """The citation with its node id tidied, or else why there is no such test."""
    if (cited := _live("cited")) is None:
        return _UNAVAILABLE
    found = await cited.find_test(checkout.env, checkout.repository.root, _node_id(citation))
    if isinstance(found, Failure):
        return str(found.failure())
    return evolve(citation, symbol=parse_citation(f"test:{found.unwrap()}").symbol)


async def assess_tests(checkout: Checkout, citations: Sequence[Citation]) -> list[Assessment]:
    if (cited := _live("cited")) is None:
        return [unchecked(each, _UNAVAILABLE) for each in citations]
    ids = [*map(_node_id, citations)]
    read = await cited.assess_tests(checkout.env, checkout.repository.root, ids)
    if isinstance(read, Failure):
        return [unchecked(each, str(read.failure())) for each in citations]
    found = [read.unwrap()[each] for each in ids]
    return [
        Assessment(cite=str(citation), state=evidence.state, detail=evidence.detail)
        for citation, evidence in zip(citations, found, strict=True)
    ]


async def run_tests(
    checkout: Checkout, citations: Sequence[Citation], python: Path | None
) -> Outcome[None, Problem]:
    if (runs := _live("cited_runs")) is None:
        return invalid("run", _UNAVAILABLE)
    ids = list(dict.fromkeys(map(_node_id, citations)))
    ran = await runs.run_cited(checkout.env, checkout.repository.root, ids, python)
    return ran if isinstance(ran, Failure) else Success(None)


def _node_id(citation: Citation) -> str:
    return str(citation).removeprefix("test:")


def _live(module: str) -> Any:
    name = f"threadnote.operations.live.{module}"
    return import_module(name) if find_spec(name) else None
