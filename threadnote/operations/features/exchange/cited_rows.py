"""Imported rows that cite code as people write it, and so have no fingerprints yet."""

from pathlib import Path

from attrs import evolve

from threadnote.effects.env import Env
from threadnote.operations.doubt.citations import NO_REPOSITORY, resolve_in
from threadnote.operations.features.exchange.sources import Entry, Records, Rejected
from threadnote.operations.repository.checkouts import Checkout
from threadnote.pure.code.citation import Citation
from threadnote.pure.memory.repository import Repository
from threadnote.pure.outcome import Failure


async def with_fingerprints(
    env: Env, records: Records, repository: Repository | None, cwd: Path | None
) -> Records:
    """Resolve them as remember would. An exported citation keeps the fingerprint that it has."""
    checkout = Checkout(env, repository) if repository else None
    return [await _resolved(it, checkout, cwd) if isinstance(it, Entry) else it for it in records]


async def _resolved(entry: Entry, checkout: Checkout | None, cwd: Path | None) -> Entry | Rejected:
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


def _is_plain(citation: Citation) -> bool:
    return citation.fingerprint is None and citation.repository is None
