"""Finding the notes that bear on a file, a folder or a symbol, under any name that it has had."""

from pathlib import Path

from threadnote.effects.env import Env
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.code.checkouts import Checkout, Checkouts
from threadnote.operations.code.evidence import assess_all
from threadnote.pure.code.citation import CITING, Citation, overlaps, parse_citation
from threadnote.pure.code.source import Source
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.repository import Repository
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid


async def ids_about(
    env: Env, about: str, repository: Repository | None, cwd: Path | None
) -> Outcome[frozenset[str], Invalid | StoreProblem]:
    """The ids of all such notes, of any project and status."""
    read = await env.store.read(lambda tx: list(tx.notes.each(Selection(labels=[CITING]))))
    if isinstance(read, Failure):
        return read
    found = await only_about(Checkouts(env, repository), read.unwrap(), about, cwd)
    if isinstance(found, Failure):
        return found
    return Success(frozenset(note.id for note in found.unwrap()))


async def only_about(
    checkouts: Checkouts, notes: list[Note], about: str, cwd: Path | None
) -> Outcome[list[Note], Invalid]:
    """The path runs from `cwd` or from the repository's root, and outside one is taken as is."""
    written = parse_citation(about)
    if checkouts.here is None and Path(written.path).is_absolute():
        checkouts = checkouts.around(Path(written.path))
    here = checkouts.here
    path = here.locate(written.path, cwd) if here else Path(written.path).as_posix()
    if path is None:
        return invalid("about", f"{written.path} leads out of the repository")
    wanted = Citation(path=path, symbol=written.symbol)
    if here is None:
        return Success([it for it in notes if any(overlaps(each, wanted) for each in it.cites)])
    await checkouts.expect(each for note in notes for each in note.cites)
    target = await here.read(path)
    text = target.text if isinstance(target, Source) else None
    return Success([it for it in notes if await _bears_on(checkouts, here, it, wanted, text)])


async def _bears_on(
    checkouts: Checkouts, here: Checkout, note: Note, wanted: Citation, text: str | None
) -> bool:
    for citation in note.cites:
        direct = overlaps(citation, wanted)
        if direct and note.project:
            return True
        if not direct and not _may_have_moved(here, citation, text):
            continue
        # A global note may cite another repository's README.md, which is not the one asked about.
        if await checkouts.of(citation, note.project) is not here:
            continue
        if direct:
            return True
        [[found]] = await assess_all(checkouts, [([citation], note.project)])
        if found.now and overlaps(parse_citation(found.now), wanted):
            return True
    return False


def _may_have_moved(here: Checkout, citation: Citation, text: str | None) -> bool:
    """Into a file with this text, or a folder. It spares parsing every file that is cited."""
    name = (citation.symbol or "").rpartition(".")[2]
    named = citation.kind == "symbol" and (text is None or name in text)
    return named or not here.has(citation.path)
