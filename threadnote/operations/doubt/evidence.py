"""Checking whether cited code has changed. Nothing here writes, or runs the user's code."""

from collections.abc import Sequence
from typing import TypeAlias

from attrs import evolve

from threadnote.effects.env import Env
from threadnote.effects.sources import NoSource
from threadnote.operations.repository.checkouts import Checkout, Checkouts
from threadnote.operations.repository.moves import cited_code, follow, look, look_in
from threadnote.pure.code.assessment import DOUBTFUL, Assessment
from threadnote.pure.code.citation import Citation, fault_of
from threadnote.pure.code.snippets import diff_of, redacted_lines
from threadnote.pure.doubt.citation_states import assessment_of, unchecked
from threadnote.pure.doubt.source import CitationMatch, Source
from threadnote.pure.memory.repository import Repository

# The citations of a note, or of anything else, and its project.
CitationGroup: TypeAlias = tuple[Sequence[Citation], str | None]
_Key: TypeAlias = tuple[Citation, str | None]

# A search of a large repository for code that is gone is too slow to repeat on every recall.
_SLOW_SECONDS = 0.5
_REST_SECONDS = 60.0


async def assess(
    env: Env,
    citations: Sequence[Citation],
    repository: Repository | None,
    *,
    project: str | None = None,
    diffs: bool = False,
) -> list[Assessment]:
    """The state of each citation, in order. `repository` is where the caller is, if anywhere.

    Each citation is compared with the caller's checkout if that is of the cited repository, and
    otherwise with the checkout where it was cited. If neither is available, it is compared with the
    caller's checkout if that belongs to `project`, and otherwise its state is "none". `overall`
    combines the states.
    """
    return (await assess_all(Checkouts(env, repository), [(citations, project)], diffs=diffs))[0]


async def assess_all(
    checkouts: Checkouts, claims: Sequence[CitationGroup], *, diffs: bool = False
) -> list[list[Assessment]]:
    """Like `assess`, for many claims at once, with far fewer queries to git and test results."""
    found: dict[_Key, Assessment] = {}
    tests: dict[Checkout, list[_Key]] = {}
    keys = [[(each, project) for each in citations] for citations, project in claims]
    await checkouts.expect(each for citations, _ in claims for each in citations)
    # File by file, so that each is parsed once however few are kept in memory.
    for key in sorted({key for claim in keys for key in claim}, key=lambda key: key[0].path):
        citation, project = key
        if fault := fault_of(citation):
            found[key] = unchecked(citation, f"it {fault}")
        elif (checkout := await checkouts.of(citation, project)) is None:
            found[key] = unchecked(citation, "no checkout of its repository is known here")
        elif citation.kind == "test":
            tests.setdefault(checkout, []).append(key)
        else:
            found[key] = await _assess(checkout, citation, diffs)
    for checkout, cited in tests.items():
        from threadnote.operations.doubt.cited_tests import assess_cited_tests

        assessed = await assess_cited_tests(checkout, [citation for citation, _ in cited])
        found |= zip(cited, assessed, strict=True)
    return [[found[key] for key in claim] for claim in keys]


async def _assess(checkout: Checkout, citation: Citation, diffs: bool) -> Assessment:
    if citation.fingerprint is None:
        return unchecked(citation, "it has no fingerprint; confirm the note to take one")
    source = await checkout.read_cited(citation)
    if isinstance(source, Source) and source.digest == citation.digest:
        return Assessment(cite=str(citation), state="fresh")
    if isinstance(source, NoSource) and not source.absent:
        return unchecked(citation, f"{citation.path} {source.reason}")
    if isinstance(source, NoSource) and await _belongs_elsewhere(checkout, citation):
        return unchecked(citation, "git ignores it, and it was cited in another checkout")
    found = await look_in(checkout, citation, source) if isinstance(source, Source) else None
    if found is None or (found.verdict == "gone" and citation.kind == "symbol"):
        found = await _search(checkout, citation, thorough=diffs) or found
    assessment = assessment_of(citation, found)
    if diffs and assessment.state in DOUBTFUL and not (found and found.verdict == "broken"):
        return evolve(assessment, diff=await _diff(checkout, citation, found))
    return assessment


async def _belongs_elsewhere(checkout: Checkout, citation: Citation) -> bool:
    """Whether a missing file is git-ignored and was cited in another checkout.

    Each checkout has its own ignored files, so such a file has not been deleted.
    """
    return citation.checkout != checkout.mark and await checkout.git.ignores(citation.path)


async def _search(
    checkout: Checkout, citation: Citation, *, thorough: bool
) -> CitationMatch | None:
    time = checkout.env.time
    slow: dict[Citation, tuple[float, str | None]] = checkout.env.shared(
        (_search, checkout.mark), dict
    )
    began = time.monotonic()
    until, path = slow.get(citation, (began, None))
    if began < until and not thorough:
        if path is None:
            return None
        if (found := await look(checkout, citation, path)) and found.verdict != "gone":
            return found
    found = await follow(checkout, citation)
    slow.pop(citation, None)
    if time.monotonic() - began > _SLOW_SECONDS:
        slow[citation] = time.monotonic() + _REST_SECONDS, found.place.path if found else None
    return found


async def _diff(checkout: Checkout, citation: Citation, found: CitationMatch | None) -> str | None:
    source = await checkout.read_cited(found.place) if found else None
    if not found or not isinstance(source, Source):
        return diff_of(citation.code or "", "", 1)
    if source.text is None or await checkout.is_private(source.path):
        return None
    if (old := await cited_code(checkout, citation)) is None:
        return None
    text, new = source.text, source.excerpt(found.spans)
    first_line = found.spans[0][0] if found.spans else 1
    return await checkout.sources.work(lambda: diff_of(old, redacted_lines(text, new), first_line))
