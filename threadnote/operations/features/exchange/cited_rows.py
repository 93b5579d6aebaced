"""Resolving the plain-text citations and quotes of imported rows against the checkout."""

from pathlib import Path

from attrs import evolve

from threadnote.effects.env import Env
from threadnote.operations.doubt.citations import NO_REPOSITORY, resolve_in
from threadnote.operations.doubt.quotes import resolve_quotes
from threadnote.operations.features.exchange.sources import Entry, Records, Rejected
from threadnote.operations.repository.checkouts import Checkout
from threadnote.pure.code.citation import Citation
from threadnote.pure.memory.repository import Repository
from threadnote.pure.outcome import Failure


async def with_fingerprints(
    env: Env, records: Records, repository: Repository | None, cwd: Path | None
) -> Records:
    """Resolve citations and quotes as remember would. Exported citations keep fingerprints."""
    checkout = Checkout(env, repository) if repository else None
    return [await _resolved(it, checkout, cwd) if isinstance(it, Entry) else it for it in records]


async def _resolved(entry: Entry, checkout: Checkout | None, cwd: Path | None) -> Entry | Rejected:
    if checkout and entry.vetted.draft.quotes and entry.vetted.draft.id is None:
        quoted = await _with_quotes(entry, checkout, cwd)
        if isinstance(quoted, Rejected):
            return quoted
        entry = quoted
    draft = entry.vetted.draft
    cites = draft.cites or ()
    if not (plain := [each for each in cites if _is_plain(each)]):
        return entry
    if checkout is None:
        return Rejected(entry.file, entry.line, f"cites: {NO_REPOSITORY}")
    resolved = await resolve_in(checkout, plain, cwd)
    if isinstance(resolved, Failure):
        return Rejected(entry.file, entry.line, resolved.failure().message)
    cites = (*(each for each in cites if not _is_plain(each)), *resolved.unwrap())
    return entry._replace(vetted=evolve(entry.vetted, draft=evolve(draft, cites=cites)))


async def _with_quotes(entry: Entry, checkout: Checkout, cwd: Path | None) -> Entry | Rejected:
    draft = entry.vetted.draft
    resolved = await resolve_quotes(checkout, draft.quotes or (), cwd)
    if isinstance(resolved, Failure):
        return Rejected(entry.file, entry.line, resolved.failure().message)
    quotes, warnings = resolved.unwrap()
    for warning in warnings:
        checkout.env.console.say(f"{entry.file}:{entry.line}: {warning}")
    return entry._replace(vetted=evolve(entry.vetted, draft=evolve(draft, quotes=quotes)))


def _is_plain(citation: Citation) -> bool:
    return citation.fingerprint is None and citation.repository is None
