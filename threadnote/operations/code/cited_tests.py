"""Citations of tests, whose meaning comes from the live tests' stored results."""

from collections.abc import Sequence
from pathlib import Path

from attrs import evolve

from threadnote.effects.live.interpreter import PythonNotFound
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.code.checkouts import Checkout
from threadnote.operations.live.cited import assess_tests, find_test
from threadnote.pure.chaining import mapped
from threadnote.pure.code.assessment import Assessment
from threadnote.pure.code.citation import Citation, parse_citation
from threadnote.pure.code.messages import unchecked
from threadnote.pure.outcome import Failure, Outcome


async def resolve_test(checkout: Checkout, citation: Citation) -> Citation | str:
    """The citation with its node id tidied, or else why there is no such test."""
    found = await find_test(checkout.env, checkout.repository.root, _node_id(citation))
    if isinstance(found, Failure):
        return found.failure().message
    return evolve(citation, symbol=parse_citation(f"test:{found.unwrap()}").symbol)


async def assess_cited_tests(checkout: Checkout, citations: Sequence[Citation]) -> list[Assessment]:
    ids = [*map(_node_id, citations)]
    read = await assess_tests(checkout.env, checkout.repository.root, ids)
    if isinstance(read, Failure):
        return [unchecked(each, read.failure().message) for each in citations]
    found = [read.unwrap()[each] for each in ids]
    return [
        Assessment(cite=str(citation), state=evidence.state, detail=evidence.detail)
        for citation, evidence in zip(citations, found, strict=True)
    ]


async def run_tests(
    checkout: Checkout, citations: Sequence[Citation], python: Path | None
) -> Outcome[None, PythonNotFound | StoreProblem]:
    from threadnote.operations.live.cited_runs import run_cited

    ids = list(dict.fromkeys(map(_node_id, citations)))
    return mapped(
        await run_cited(checkout.env, checkout.repository.root, ids, python), lambda _: None
    )


def _node_id(citation: Citation) -> str:
    return str(citation).removeprefix("test:")
