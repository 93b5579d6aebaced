"""Turning what people write, such as src/a.py::f, into citations with fingerprints."""

import re
from collections.abc import Sequence
from pathlib import Path

from attrs import evolve

from threadnote.effects.env import Env
from threadnote.effects.sources import NoSource
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.repository.checkouts import Checkout
from threadnote.pure.code.citation import Citation, fault_of, parse_citation
from threadnote.pure.code.snippets import holds_secrets, keepable, redacted_lines
from threadnote.pure.doubt.source import Source, find, pin
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.repository import Repository
from threadnote.pure.outcome import FieldError, Invalid, Outcome, Success, invalid
from threadnote.pure.redaction import redact

NO_REPOSITORY = "needs a git repository: work inside one, or name it with cwd"

_NODE_ID = re.compile(
    r"(?:[^:]*/)?(?:test_[^/:]*|[^/:]*_test|tests?)\.py::(?:\w+::)*(?:test\w*(?:\[.*\])?|Test\w*)$"
)


async def resolve_cites(
    env: Env, specs: Sequence[str], repository: Repository | None, cwd: Path | None = None
) -> Outcome[tuple[Citation, ...], Invalid | StoreProblem]:
    """Resolve and fingerprint citations. Paths are relative to `cwd`, or else to the root.

    Every citation that names nothing, or leads out of the repository, is refused.
    """
    if not specs:
        return Success(())
    if repository is None:
        return invalid("cites", NO_REPOSITORY)
    return await resolve_in(Checkout(env, repository), [*map(_as_meant, specs)], cwd)


def _as_meant(spec: str) -> Citation:
    """Parse a citation, treating a pytest node id as a test although it looks like a symbol."""
    return parse_citation(f"test:{spec.strip()}" if _NODE_ID.match(spec.strip()) else spec)


@fallible
async def resolve_in(
    ok: Ok[Invalid | StoreProblem],
    checkout: Checkout,
    wanted: Sequence[Citation],
    cwd: Path | None = None,
) -> tuple[Citation, ...]:
    """Like `resolve_cites`, in a `checkout` whose cached git answers many calls can share."""
    found = [await _resolve(checkout, each, cwd) for each in wanted]
    if errors := [FieldError("cites", redact(each)[0]) for each in found if isinstance(each, str)]:
        ok.fail(Invalid(tuple(errors)))
    ok(await checkout.register())
    return tuple({str(it): it for it in found if isinstance(it, Citation)}.values())


async def _resolve(checkout: Checkout, wanted: Citation, cwd: Path | None) -> Citation | str:
    if not wanted.path or not wanted.path.isprintable():
        return "must name a file, as in src/a.py, src/a.py:10-20 or src/a.py::Class.method"
    if (path := checkout.locate(wanted.path, cwd)) is None:
        return f"{wanted.path} leads out of the repository"
    citation = evolve(wanted, path=path, code=None)
    if fault := fault_of(citation):
        return f"{wanted} {fault}"
    source = await checkout.read_cited(citation)
    if isinstance(source, NoSource):
        one_colon = re.fullmatch(r"([^:]+\.\w+)[:#]([^\W\d][\w.]*)", path)
        advice = f"; for a symbol, write {one_colon[1]}::{one_colon[2]}" if one_colon else ""
        return f"{path} {source.reason}{advice}"
    if citation.kind in ("lines", "symbol") and holds_secrets(path):
        # The hash of one short line could be reversed by guessing.
        return f"{path} may hold secrets, so cite the whole file"
    citation = evolve(
        citation,
        commit=await checkout.git.head(),
        repository=checkout.marks[-1],
        checkout=checkout.mark,
    )
    if citation.kind == "test":
        from threadnote.operations.doubt.cited_tests import resolve_test

        return await resolve_test(checkout, citation)
    private = await checkout.is_private(path)
    return await checkout.sources.work(lambda: _pinned(citation, source, private))


def _pinned(citation: Citation, source: Source, private: bool) -> Citation | str:
    pinned = pin(citation, source)
    if isinstance(pinned, str) or private or source.text is None:
        return pinned
    code = keepable(source.excerpt(find(pinned, source).spans))
    return evolve(pinned, code=code and keepable(redacted_lines(source.text, code)))
