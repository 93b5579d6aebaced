"""Converting Lemma's evidence, which is a snippet of a file, into one of our citations."""

from typing import Annotated

from attrs import frozen

from threadnote.operations.doubt.citations import resolve_in
from threadnote.operations.repository.checkouts import Checkout
from threadnote.pure.code.citation import Citation
from threadnote.pure.doubt.source import Source
from threadnote.pure.outcome import Success
from threadnote.pure.shape import Spec
from threadnote.surfaces.mcp.tool import Connection


@frozen(kw_only=True)
class Evidence:
    file: Annotated[str, Spec(minimum=1, maximum=2000)]
    snippet: Annotated[str, Spec(maximum=100_000)]
    symbol: Annotated[str | None, Spec(maximum=2000)] = None


def lines_of(snippet: str, text: str) -> tuple[int, int] | None:
    """The first and last line of a snippet in a text, whatever its white space."""
    wanted = "".join(snippet.split())
    lines = ["".join(line.split()) for line in text.split("\n")]
    if not wanted or (start := "".join(lines).find(wanted)) < 0:
        return None
    touched, passed = [], 0
    for number, line in enumerate(lines, 1):
        if line and passed < start + len(wanted) and passed + len(line) > start:
            touched.append(number)
        passed += len(line)
    return touched[0], touched[-1]


async def citations_for(connection: Connection, evidence: Evidence | None) -> tuple[list[str], str]:
    """Cite the snippet's lines, or else the symbol. Failing both, return a sentence saying why."""
    if evidence is None:
        return [], ""
    if repository := connection.env.at(connection.cwd).repository:
        checkout = Checkout(connection.env, repository)
        path = (
            checkout.locate(evidence.file, connection.cwd) if evidence.file.isprintable() else None
        )
        source = await checkout.read(path) if path else None
        wanted = []
        if isinstance(source, Source) and (found := lines_of(evidence.snippet, source.text or "")):
            wanted.append(Citation(kind="lines", path=evidence.file, start=found[0], end=found[1]))
        if evidence.symbol:
            wanted.append(Citation(kind="symbol", path=evidence.file, symbol=evidence.symbol))
        for citation in wanted:
            if isinstance(await resolve_in(checkout, [citation], connection.cwd), Success):
                return [str(citation)], ""
    return [], " Its evidence was not found in this repository, so it will not be checked."
