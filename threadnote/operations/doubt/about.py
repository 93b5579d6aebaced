"""Finding the notes tied to a file, a folder or a symbol, under any name that it has had."""

from collections.abc import Sequence
from pathlib import Path

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.baselines import anchored_ids, baselines_of
from threadnote.operations.doubt.evidence import assess_all
from threadnote.operations.doubt.since import fork_from
from threadnote.operations.repository.checkouts import Checkout, Checkouts
from threadnote.pure.code.citation import CITES, Citation, overlaps, parse_citation, place_of
from threadnote.pure.doubt.source import Source
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.repository import Repository
from threadnote.pure.outcome import Invalid, Outcome, Success, invalid


@frozen
class _Target:
    """The code asked about: its path from the root of `checkouts.here`, and its file's text."""

    checkouts: Checkouts
    place: Citation
    text: str | None = None


@fallible
async def ids_about(
    ok: Ok[Invalid | StoreProblem],
    env: Env,
    about: str,
    repository: Repository | None,
    cwd: Path | None,
) -> frozenset[str]:
    """Return the ids of the notes tied to the code `about`, in any project and with any status.

    The cited paths are filtered first, so that notes about other code are never read.
    """
    target = ok(await _locate(Checkouts(env, repository), about, cwd))
    cited = ok(await env.store.read(lambda tx: tx.notes.labels_under(CITES)))
    labels = [each for each in cited if _may_match(target, place_of(each))]
    read = ok(await env.store.read(lambda tx: tx.notes.with_any_label(labels)))
    anchored = ok(await env.store.read(lambda tx: _anchored_at(tx, target.place)))
    return frozenset(note.id for note in (*await _matching(target, read), *anchored))


@fallible
async def only_about(
    ok: Ok[Invalid | StoreProblem],
    checkouts: Checkouts,
    notes: list[Note],
    about: str,
    cwd: Path | None,
) -> list[Note]:
    target = ok(await _locate(checkouts, about, cwd))
    anchored = ok(await checkouts.env.store.read(lambda tx: _anchored_at(tx, target.place)))
    ids = {note.id for note in (*await _matching(target, notes), *anchored)}
    return [note for note in notes if note.id in ids]


async def _locate(checkouts: Checkouts, about: str, cwd: Path | None) -> Outcome[_Target, Invalid]:
    """Resolve `about` from `cwd` or the repository's root. Outside one, use the path as it is."""
    written = parse_citation(about)
    if checkouts.here is None and Path(written.path).is_absolute():
        checkouts = checkouts.around(Path(written.path))
    here = checkouts.here
    path = here.locate(written.path, cwd) if here else Path(written.path).as_posix()
    if path is None:
        return invalid("about", f"{written.path} leads out of the repository")
    source = await here.read(path) if here else None
    text = source.text if isinstance(source, Source) else None
    return Success(_Target(checkouts, Citation(path=path, symbol=written.symbol), text))


def _may_match(target: _Target, place: Citation) -> bool:
    if overlaps(place, Citation(path=target.place.path)):
        return True
    here = target.checkouts.here
    return here is not None and _may_have_moved(here, place, target.text)


async def _matching(target: _Target, notes: list[Note]) -> list[Note]:
    if (here := target.checkouts.here) is None:
        return [it for it in notes if any(overlaps(each, target.place) for each in it.cites)]
    await target.checkouts.expect(each for note in notes for each in note.cites)
    return [it for it in notes if await _matches(target, here, it)]


async def _matches(target: _Target, here: Checkout, note: Note) -> bool:
    checkouts, wanted = target.checkouts, target.place
    for citation in note.cites:
        direct = overlaps(citation, wanted)
        if direct and note.project:
            return True
        if not direct and not _may_have_moved(here, citation, target.text):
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
    """Whether cited code may have moved into the target. This quick test saves parsing files."""
    name = (citation.symbol or "").rpartition(".")[2]
    named = citation.kind == "symbol" and (text is None or name in text)
    return named or not here.has(citation.path)


@fallible
async def only_changed(
    ok: Ok[Invalid | StoreProblem], checkout: Checkout, notes: Sequence[Note], base: str
) -> list[Note]:
    """The notes tied to a file changed since the checkout forked from `base`, or to a test.

    A change to any file can make a test fail.
    """
    changed = await checkout.git.changed_since(ok(await fork_from(checkout, "base", base))) or {}
    anchored = ok(await checkout.env.store.read(lambda tx: baselines_of(tx, notes)))

    def is_touched(note: Note) -> bool:
        anchors = (it for each in anchored.get(note.id, ()) for it in each.anchoring.anchors)
        cited = any(each.path in changed or each.kind == "test" for each in note.cites)
        quotes = (it for each in anchored.get(note.id, ()) for it in each.quotes or ())
        cited = cited or any(each.path in changed for each in quotes)
        return cited or any(each.path in changed for each in anchors)

    return [*filter(is_touched, notes)]


def _anchored_at(tx: Transaction, wanted: Citation) -> list[Note]:
    ids = anchored_ids(tx, f"{wanted.path}\t") | anchored_ids(tx, f"{wanted.path}/")
    notes = tx.notes.get_many(anchored_ids(tx) if wanted.path == "." else ids)
    return [
        notes[note_id]
        for note_id, baselines in baselines_of(tx, notes.values()).items()
        if notes[note_id].project
        and (
            any(it.is_at(wanted) for each in baselines for it in each.anchoring.anchors)
            or any(it.is_at(wanted) for each in baselines for it in each.quotes or ())
        )
    ]
