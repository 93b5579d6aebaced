"""Citations of tests, whose meaning comes from the live tests' stored results."""

from collections.abc import Sequence

from attrs import evolve

from threadnote.operations.doubt.test_results.cited import assess_tests, find_test
from threadnote.operations.doubt.test_results.storage import load_suite
from threadnote.operations.repository.checkouts import Checkout
from threadnote.pure.code.assessment import Assessment
from threadnote.pure.code.citation import Citation, parse_citation
from threadnote.pure.doubt.citation_states import unchecked
from threadnote.pure.live.inputs import function_input, mask_of
from threadnote.pure.live.suite import Suite
from threadnote.pure.outcome import Failure

_MOST_SUGGESTED = 3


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


async def tests_calling(checkout: Checkout, functions: Sequence[Citation]) -> tuple[str, ...]:
    """List the tests that called these functions on their last run, fewest dependencies first."""
    root = checkout.repository.root
    suite, _ = (await checkout.env.store.read(lambda tx: load_suite(tx, root))).value_or(
        (Suite(), None)
    )
    called = mask_of(suite.table, {function_input(it.path, it.symbol or "") for it in functions})
    callers = [case for case in suite.cases.values() if case.inputs & called]
    callers.sort(key=lambda case: case.inputs.bit_count())
    ids = dict.fromkeys(f"test:{case.id.partition('[')[0]}" for case in callers)
    return tuple(ids)[:_MOST_SUGGESTED]


def _node_id(citation: Citation) -> str:
    return str(citation).removeprefix("test:")
