"""Checking a note's quotes against a checkout: resolving, pinning and later tracing them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from threadnote.effects.sources import NoSource
from threadnote.operations.doubt.baselines import baselines_of
from threadnote.operations.repository.checkouts import Checkout, Checkouts
from threadnote.operations.repository.views import tree_at
from threadnote.pure.code.baseline import Baseline
from threadnote.pure.doubt.file import File
from threadnote.pure.doubt.picking import deciding_quotes, picked_quotes
from threadnote.pure.doubt.quotes import (
    Trace,
    follow,
    pin,
    pin_all,
    renewed,
    trace_in,
    why_lost,
    with_their_order,
    without_secrets,
    words_to_follow,
)
from threadnote.pure.doubt.relevance import expect_words
from threadnote.pure.memory.draft import Draft
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.quote import PinnedQuote, Quote, joined_quotes, quote_fault
from threadnote.pure.outcome import Invalid, Outcome, Success, invalid
from threadnote.pure.redaction import redact


class Resolved(NamedTuple):
    """Quotes that are safe to store, and warnings about them for their writer."""

    quotes: tuple[Quote, ...]
    warnings: tuple[str, ...]


class Traced(NamedTuple):
    """What has become of a note's quotes. `unexamined` says why that is not known, if it is not."""

    traces: Sequence[Trace] = ()
    checkout: Checkout | None = None
    baseline: Baseline | None = None
    unexamined: str | None = None

    @property
    def lost(self) -> list[Trace]:
        return [trace for trace in self.traces if trace.state == "lost"]

    @property
    def distance(self) -> tuple[bool, int]:
        """A sort key for how far the code has moved from the baseline."""
        return bool(self.unexamined), sum(trace.needs_a_look for trace in self.traces)


async def resolve_quotes(
    checkout: Checkout, quotes: Sequence[Quote], cwd: Path | None
) -> Outcome[Resolved, Invalid]:
    """Locate quotes by paths relative to `cwd` or the root, and warn of any that are not found.

    A quote from an ignored or secret file is left out, and one from outside the repository is
    refused.
    """
    kept, warnings = [], []
    for written in quotes:
        path = checkout.locate(written.path, cwd) if written.path.isprintable() else written.path
        if path is None:
            return invalid("quotes", redact(f"{written.path} leads out of the repository")[0])
        quote = Quote(path, written.text)
        if quote_fault(quote):
            # The draft's own checks say what is wrong with it.
            kept.append(written)
        elif await checkout.is_private(path):
            warnings.append(f"The quote from {path} was left out: that file is ignored or secret")
        elif isinstance(file := await checkout.read_file(path), File):
            trace = trace_in(pin(quote, file), file)
            warnings += [why_lost(trace)] if trace.state == "lost" else []
            kept.append(without_secrets(quote, file))
        else:
            warnings.append(f"The quote from {path} was not found: that file {file.reason}")
            kept.append(quote)
    return Success(Resolved(tuple(kept), tuple(redact(each)[0] for each in warnings)))


async def pin_quotes(
    checkout: Checkout, note: Note | Draft, commit: str | None = None
) -> tuple[PinnedQuote, ...] | None:
    """Pin a note's quotes, or pick some if it has none, at a commit or in the work tree.

    Returns None if git cannot list the files.
    """
    text, quotes, cites = note.text, note.quotes or (), note.cites or ()
    if _rests_on_no_code(note):
        return ()
    if quotes and not commit:
        files = {quote.path: await checkout.read_file(quote.path) for quote in quotes}
        return await checkout.sources.work(
            partial(pin_all, text, quotes, lambda path: _if_read(files[path]))
        )
    if (tree := await tree_at(checkout, commit)) is None:
        return None
    if quotes:
        return await checkout.sources.work(partial(pin_all, text, quotes, tree.file))
    return tuple(await checkout.sources.work(lambda: picked_quotes(text, tree, cites)))


def _rests_on_no_code(note: Note | Draft) -> bool:
    """Whether a note is a preference or an incident with no quotes or citations.

    Such a note stays true whatever happens to code that has the same words.
    """
    return note.kind in ("preference", "incident") and not (note.quotes or note.cites)


async def expect_texts(checkout: Checkout, texts: Iterable[str]) -> None:
    """Say which texts will have lines picked or cases built, so that one search serves them all."""
    if tree := await tree_at(checkout):
        for text in texts:
            expect_words(text, tree)


async def pin_confirmed(
    checkout: Checkout, note: Note, pinned: Sequence[PinnedQuote], *, lost_some: bool, line: str
) -> tuple[PinnedQuote, ...]:
    """Return the quotes for a confirmed note: `pinned`, plus the deciding `line` if it is found.

    With `lost_some`, quotes are also picked, so that the note is still tied to some code.
    """
    if (
        _rests_on_no_code(note)
        or not (line or lost_some)
        or (tree := await tree_at(checkout)) is None
    ):
        return tuple(pinned)

    def more() -> list[PinnedQuote]:
        picked = picked_quotes(note.text, tree, note.cites, always=True) if lost_some else []
        return [*deciding_quotes(line, note.text, tree), *picked]

    every = [*pinned, *await checkout.sources.work(more)]
    return tuple({(it.path, it.text): it for it in reversed(every)}.values())[::-1]


async def trace_quotes(
    checkouts: Checkouts, notes: Sequence[Note], baselines: Mapping[str, Sequence[Baseline]]
) -> dict[str, Traced]:
    """Trace the quotes, given or picked, of each note that has any. Returns them by note id.

    A note was true at each of its baselines, so it is judged by the one with the fewest lost
    quotes.
    """
    options = {it.id: await _in_place(checkouts, it, baselines.get(it.id, ())) for it in notes}
    for traced in (each for found in options.values() for each in found if each.lost):
        words = [word for trace in traced.lost for word in words_to_follow(trace.quote)]
        if traced.checkout:
            await tree_at(traced.checkout, None, words)
    best = {}
    # In the order of their commits, since one earlier tree is kept at a time.
    for note in sorted(notes, key=lambda it: [str(at.commit) for at in baselines.get(it.id, ())]):
        if followed := [await _followed(note, each) for each in options[note.id]]:
            best[note.id] = min(followed, key=lambda it: it.distance)
    return best


async def renewed_quotes(
    checkouts: Checkouts, note: Note, *, guess: bool = True
) -> tuple[Quote, ...]:
    """Return a note's own quotes, updated to the current code.

    With `guess`, a lost quote is replaced by its closest match. Without `guess`, or if nothing is
    close, it is dropped.
    """
    if not note.quotes:
        return ()
    read = await checkouts.env.store.read(lambda tx: baselines_of(tx, [note]))
    traced = (await trace_quotes(checkouts, [note], read.value_or({}))).get(note.id)
    if traced is None or traced.unexamined:
        return note.quotes
    if all(trace.state == "kept" for trace in traced.traces):
        return note.quotes
    found = (
        renewed(it) for it in traced.traces if not it.quote.picked and (guess or it.state != "lost")
    )
    return joined_quotes(filter(None, found))


async def _in_place(checkouts: Checkouts, note: Note, known: Sequence[Baseline]) -> list[Traced]:
    """Look up each baseline's quotes in their own files. If one is intact, return only that."""
    if not known and note.quotes:
        known = [Baseline(key="", quotes=tuple(pin(quote, None) for quote in note.quotes))]
    if not known or not known[0].quotes:
        return []
    found = []
    # Skip an earlier baseline whose quotes are a strict subset of the latest's: it describes the
    # same code less fully.
    latest = _texts(known[0])
    for baseline in (each for each in known if each.quotes and not _texts(each) < latest):
        checkout = await checkouts.of(baseline.place, note.project)
        if checkout is None:
            found.append(Traced(unexamined="no checkout of its repository is known here"))
            continue
        traced = (await _looked_up(checkout, baseline.quotes or ()))._replace(baseline=baseline)
        if not any(traced.distance):
            return [traced]
        found.append(traced)
    return found


def _texts(baseline: Baseline) -> set[tuple[str, str]]:
    return {(quote.path, quote.text) for quote in baseline.quotes or ()}


async def _looked_up(checkout: Checkout, quotes: Sequence[PinnedQuote]) -> Traced:
    traces, unexamined = [], None
    for quote in quotes:
        file = await checkout.read_file(quote.path, known=quote.digest)
        if isinstance(file, NoSource) and not file.absent:
            unexamined = f"{quote.path} {file.reason}"
        elif isinstance(file, File) and file.digest == quote.digest:
            last_line = quote.line + quote.text.count("\n")
            traces.append(Trace(quote, "kept", file, quote.line, last_line))
        elif isinstance(file, File) and quote in file.traces:
            # `trace_in` would give the same, but only after a hop to the worker thread.
            traces.append(file.traces[quote])
        else:
            traces.append(await checkout.sources.work(partial(trace_in, quote, _if_read(file))))
    return Traced(with_their_order(traces), checkout, unexamined=unexamined)


async def _followed(note: Note, traced: Traced) -> Traced:
    if not traced.lost or traced.checkout is None or traced.baseline is None:
        return traced
    traces = await _with_moves(traced.checkout, note.text, traced.traces, traced.baseline.commit)
    return traced._replace(traces=traces)


async def _with_moves(
    checkout: Checkout, text: str, traces: Sequence[Trace], commit: str | None
) -> Sequence[Trace]:
    """Follow lost quotes to other files. With no earlier tree, only from a file that is gone."""
    if all(trace.state != "lost" for trace in traces) or not (now := await tree_at(checkout)):
        return traces
    then = await tree_at(checkout, commit) if commit else None

    def followed(trace: Trace) -> Trace:
        if trace.state != "lost" or not trace.quote.line or (trace.file and then is None):
            return trace
        found = follow(trace, now, then.file if then else lambda _: None)
        # If the note names the file, moving the code may make the note false, so the quote stays
        # lost.
        names_file = trace.quote.path.rpartition("/")[2] in text
        return found._replace(state="lost") if names_file else found

    return await checkout.sources.work(lambda: [followed(trace) for trace in traces])


def _if_read(file: File | NoSource) -> File | None:
    return file if isinstance(file, File) else None
