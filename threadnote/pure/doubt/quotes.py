"""Pinning a quote to its file, and finding out later what has become of it."""

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import unified_diff
from itertools import islice
from typing import Literal, NamedTuple

from threadnote.pure.code.snippets import redacted_lines
from threadnote.pure.doubt.additions import added_line, watching_for_additions
from threadnote.pure.doubt.file import File
from threadnote.pure.doubt.fragments import (
    Nearest,
    Place,
    between,
    joins_at,
    nearest,
    places_of,
    squeezed,
)
from threadnote.pure.doubt.roles import role_of
from threadnote.pure.doubt.surroundings import how_displaced, overtaken, with_surroundings
from threadnote.pure.doubt.tree import Tree
from threadnote.pure.memory.limits import MAX_QUOTE
from threadnote.pure.memory.quote import PinnedQuote, Quote
from threadnote.pure.memory.summary import opening
from threadnote.pure.redaction import redact

# Lines at least this similar to a lost quote are treated as its edited form.
RESEMBLES = 0.45
_CLOSE = 0.7

_REDACTED = "[REDACTED"
_AROUND = 6
_LONGEST_LINE, _LONGEST_PARAGRAPH = 300, 400
_SHOWN = 100
_MOST_DIFF_LINES = 8
_MOST_FOLLOWED = 40
# A shorter quote, such as `return nil`, is not followed: it could turn up in any new file.
_LEAST_FOLLOWED = 12


class Trace(NamedTuple):
    """The current state of a quote: kept in its file, moved to another, or lost.

    `file`, `line` and `last_line` locate the quote or, if it is lost, the closest match. `added` is
    the number of a line in that file that has terms of the note which the file used to lack.
    `displaced` describes how the surroundings of a kept quote have changed.
    """

    quote: PinnedQuote
    state: Literal["kept", "moved", "lost"]
    file: File | None = None
    line: int = 0
    last_line: int = 0
    likeness: float = 1.0
    added: int = 0
    displaced: str = ""

    @property
    def needs_a_look(self) -> bool:
        return self.state == "lost" or bool(self.added or self.displaced)

    @property
    def code(self) -> str:
        """The traced lines, redacted."""
        return (
            redacted_excerpt(self.file, self.line, self.last_line)
            if self.file and self.line
            else ""
        )


def redacted_excerpt(file: File, line: int, last_line: int) -> str:
    """Return lines of a file in a form that is safe to store or show: redacted and truncated."""
    lines = redacted_lines(file.text, file.excerpt(line, last_line)).split("\n")
    longest = _LONGEST_PARAGRAPH if file.role == "prose" else _LONGEST_LINE
    return "\n".join(it if len(it) <= longest else f"{it[:longest]}…" for it in lines)


def without_secrets(quote: Quote, file: File) -> Quote:
    """The quote, or its whole lines redacted where it overlaps a secret.

    A quote may be too short for redaction to recognise the secret, so its lines are tested instead.
    """
    for place in places_of(quote.text, file.text):
        lines = file.excerpt(place.line, place.last_line)
        clean = redacted_lines(file.text, lines)
        if clean != lines and not places_of(quote.text, clean):
            return Quote(quote.path, clean.strip()[:MAX_QUOTE])
    return quote


def pin(quote: Quote, file: File | None, *, line: int = 0) -> PinnedQuote:
    """Locate a quote in its file and record its context. Of several copies, use the nearest to
    `line`.
    """
    absent = PinnedQuote(path=quote.path, text=quote.text)
    if file is None:
        return absent
    text, in_comment = _as_in_file(quote.text, file)
    searched = _searched(text, file.text if in_comment else file.code)
    if not (places := places_of(text, searched)):
        return absent
    place = min(places, key=lambda each: abs(each.line - line))
    joins, first = joins_at(searched, place), max(place.line - _AROUND, 1)
    return PinnedQuote(
        path=quote.path,
        text=text,
        line=place.line,
        digest=file.digest,
        copies=sum(set(joins_at(searched, each)) <= set(joins) for each in places),
        joins=joins,
        in_comment=in_comment,
        passage=redacted_excerpt(file, first, place.last_line + _AROUND),
        passage_line=first,
    )


def _as_in_file(fragment: str, file: File) -> tuple[str, bool]:
    """Return a fragment as the file lays it out, and whether it is in a comment.

    Comments within quoted code are left out, so that rewording a comment does not count as a change
    but commenting the code out does.
    """
    if _REDACTED in fragment:
        return fragment, not _places(fragment, file.code)
    for place in (places_of(fragment, file.code) or places_of(fragment, file.text))[:1]:
        code = "\n".join(map(str.rstrip, file.code[place.start : place.end].strip().split("\n")))
        if places_of(code, file.code):
            return code, False
    return fragment, True


def pin_all(
    text: str, quotes: Sequence[Quote], read: Callable[[str], File | None]
) -> tuple[PinnedQuote, ...]:
    """Pin the quotes that a text's writer gave."""
    files = [read(quote.path) for quote in quotes]
    pinned = [*map(with_surroundings, map(pin, quotes, files), files)]
    return watching_for_additions(text, pinned, files)


def trace_in(quote: PinnedQuote, file: File | None) -> Trace:
    """Look for a quote in one file. It is lost if there are fewer copies of it than there were."""
    if file is None:
        return Trace(quote, "lost", likeness=0)
    # Every recall of a note asks again, and finding the lines nearest to a lost quote is slow.
    if quote not in file.traces:
        file.traces[quote] = _traced(quote, file)
    return file.traces[quote]


def _traced(quote: PinnedQuote, file: File) -> Trace:
    places = _intact(quote, file)
    if len(places) >= quote.copies:
        place = max(places, key=lambda each: _familiarity(quote, file, each))
        added = added_line(quote, file) if file.path == quote.path else 0
        ways = [how_displaced(quote, file, each) for each in (place, *places)]
        displaced = ways[0] if all(ways) else ""
        return Trace(
            quote, "kept", file, place.line, place.last_line, added=added, displaced=displaced
        )
    lines = list(file.source.lines if quote.in_comment or not quote.line else file.lines)
    for place in places:
        # Blank out the remaining copies, so that none is mistaken for the copy that is gone.
        lines[place.line - 1 : place.last_line] = [""] * (place.last_line - place.line + 1)
    near = _reordered(quote, lines) or nearest(quote.text, lines, quote.passage) or Nearest(0, 0, 0)
    if near.likeness < RESEMBLES:
        near = _in_its_place(quote, file) or near
    return Trace(quote, "lost", file, *_with_its_own_lines(near, quote, lines))


def with_their_order(traces: Sequence[Trace]) -> list[Trace]:
    """Mark a kept quote as displaced if a later quote in its function now comes before it."""
    kept = [it for it in traces if it.state == "kept"]

    def marked(trace: Trace) -> Trace:
        others = [(it.quote, it.line) for it in kept if it.quote.path == trace.quote.path]
        if trace.state != "kept" or trace.file is None:
            return trace
        other = overtaken(trace.quote, trace.file, trace.line, others)
        if other is None:
            return trace
        return trace._replace(displaced=f"now comes after `{opening(other.text, _SHOWN)}`")

    return [*map(marked, traces)]


def _reordered(quote: PinnedQuote, lines: Sequence[str]) -> Nearest | None:
    """Find a run of lines that are exactly the lines of a quote, in a different order."""
    own = [squeezed(line) for line in quote.text.split("\n")]
    have = [*map(squeezed, lines)] if len(own) > 1 else []
    for at in (at for at, line in enumerate(have) if line in own):
        run = have[at : at + len(own)]
        if run != own and sorted(run) == sorted(own):
            return Nearest(at + 1, at + len(own), _CLOSE)
    return None


def _with_its_own_lines(near: Nearest, quote: PinnedQuote, lines: Sequence[str]) -> Nearest:
    """Extend a match over adjacent lines of the quote, as when two lines have swapped."""
    own = {squeezed(line) for line in quote.text.split("\n")} - {""}
    first, last = near.line, near.last_line
    while first > 1 and last - first < len(own) - 1 and squeezed(lines[first - 2]) in own:
        first -= 1
    while 0 < last < len(lines) and last - first < len(own) - 1 and squeezed(lines[last]) in own:
        last += 1
    return Nearest(first, last, near.likeness)


def _in_its_place(quote: PinnedQuote, file: File) -> Nearest | None:
    """Find the new lines in the position where a lost quote was, however different they are."""
    passage, at = quote.passage.split("\n"), quote.line - quote.passage_line
    after = passage[at + quote.text.count("\n") + 1 :]
    gap = between(passage[:at], after, file.source.lines) if quote.line else None
    known = {line.strip() for line in passage}
    new = [
        it for it in gap or () if file.lines[it - 1] and file.excerpt(it, it).strip() not in known
    ]
    return Nearest(new[0], min(new[-1], new[0] + _AROUND), RESEMBLES) if new else None


def follow(lost: Trace, now: Tree, then: Callable[[str], File | None]) -> Trace:
    """Look for a lost quote in other files. Copies that a file already had `then` do not count."""
    quote, best = lost.quote, lost
    if lost.file is None and (renamed := _respelled(quote.path, now)) and not then(renamed.path):
        best = trace_in(quote, renamed)
        if best.state == "kept":
            return best._replace(state="moved")
    if lost.file and len(squeezed(quote.text)) < _LEAST_FOLLOWED:
        return lost
    for file in now.files(_likely_paths(quote, now)):
        earlier = then(file.path)
        if earlier and earlier.digest == file.digest:
            continue
        places, had = _intact(quote, file), len(_intact(quote, earlier)) if earlier else 0
        left = len(_intact(quote, lost.file)) if lost.file else 0
        if len(places) - had + left >= quote.copies:
            place = max(places, key=lambda each: _familiarity(quote, file, each))
            return Trace(quote, "moved", file, place.line, place.last_line)
        if not had and not places and best.likeness < _CLOSE:
            there = trace_in(quote, file)
            # If the quote's own file still exists, only a close match elsewhere is preferred.
            if there.likeness > max(best.likeness + 0.1, _CLOSE if lost.file else RESEMBLES):
                best = there
    return best


def _respelled(path: str, tree: Tree) -> File | None:
    """The one file whose name differs from a path's only in case and punctuation."""
    alike = tree.memo(_by_spelling).get(_spelling(path), [])
    return tree.file(alike[0]) if len(alike) == 1 else None


def _by_spelling(tree: Tree) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in tree.paths:
        found.setdefault(_spelling(path), []).append(path)
    return found


def _spelling(path: str) -> str:
    return re.sub(r"[^\w/.]|_", "", path).lower()


def where_it_stood(quote: PinnedQuote, file: File) -> int:
    """Estimate where a lost quote was from its neighbouring lines. Returns 0 if too few remain."""
    lines: dict[str, list[int]] = {}
    for number, text in enumerate(file.source.lines, 1):
        lines.setdefault(text.strip(), []).append(number)
    # Each neighbour votes for a line, the more strongly if it is near and has few copies.
    votes = []
    for offset, text in enumerate(quote.passage.split("\n"), quote.passage_line - quote.line):
        copies = lines.get(text.strip(), []) if len(text.strip()) > _AROUND else []
        votes += [(at - offset, 1 / len(copies) / (1 + abs(offset) / 6)) for at in copies[:8]]
    totals = {
        line: weight + sum(other for at, other in votes if abs(at - line) <= _AROUND)
        for line, weight in sorted(votes, key=lambda vote: vote[1])
    }
    best = max(totals, key=totals.__getitem__, default=0)
    return min(max(best, 1), len(file.lines)) if totals.get(best, 0) >= 1 else 0


def words_to_follow(quote: PinnedQuote) -> list[str]:
    """The longest words of a quote, by which the files that may have it are found."""
    words = dict.fromkeys(re.findall(r"[A-Za-z_]\w{2,}", quote.text, re.ASCII))
    return sorted(words, key=len, reverse=True)[:4]


def renewed(trace: Trace) -> Quote | None:
    """Update a quote to the current code, for a note that is still true. None if nothing is
    similar.
    """
    if trace.file is None or trace.likeness < RESEMBLES:
        return None
    if trace.state != "lost":
        return Quote(trace.file.path, trace.quote.text)
    lines = trace.file.excerpt(trace.line, trace.last_line)
    return Quote(trace.file.path, redacted_lines(trace.file.text, lines).strip()[:MAX_QUOTE])


def why_lost(trace: Trace) -> str:
    """A sentence that names a lost quote, and the nearest line to it."""
    quote = trace.quote
    said = f"`{opening(quote.text, _SHOWN)}` is {'no longer' if quote.line else 'not'} in "
    if trace.file is None:
        return f"{said}{quote.path}, which {'is gone' if quote.line else 'does not exist'}"
    if quote.copies > 1:
        said = f"`{opening(quote.text, _SHOWN)}` is now in fewer places in "
    if not trace.line or (quote.line and trace.likeness < RESEMBLES):
        return said + quote.path
    place = f"{trace.file.path}:{trace.line}"
    return f"{said}{quote.path}; the nearest is {place}: `{opening(trace.code, _SHOWN * 2)}`"


def changed_lines(trace: Trace) -> str:
    """Format a short diff between a lost quote's original lines and their closest match now."""
    quote = trace.quote
    height, at = quote.text.count("\n") + 1, quote.line - quote.passage_line
    was = quote.passage.split("\n")[at : at + height] if quote.line else quote.text.split("\n")
    now = trace.code.split("\n") if trace.line and trace.likeness >= RESEMBLES else []
    before, after = ([line.strip() for line in lines if line.strip()] for lines in (was, now))
    if before != after and sorted(before) == sorted(after):
        # A diff would show one line removed and added again, and not what it has passed.
        half = _MOST_DIFF_LINES // 2
        return "\n".join([*(f"-{it}" for it in before[:half]), *(f"+{it}" for it in after[:half])])
    lines = (it for it in islice(unified_diff(before, after, n=1), 2, None) if it[0] != "@")
    return "\n".join(islice(lines, _MOST_DIFF_LINES))


def changes_around(trace: Trace) -> str:
    """Format the lines around a displaced quote, before and after, as a diff."""
    if trace.file is None:
        return ""
    quote, at = trace.quote, trace.quote.line - trace.quote.passage_line
    was = quote.passage.split("\n")[max(at - 2, 0) : at + 2]
    line = trace.line
    owners = [it for it in trace.file.facts.definitions if it.name == quote.owner]
    if owners and not any(it.start <= line <= it.end for it in owners):
        # The quote has left its definition, so show what that definition contains now.
        near = nearest(quote.text, trace.file.lines[owners[0].start - 1 : owners[0].end])
        line = owners[0].start + (near.line - 1 if near else 0)
    now = redacted_excerpt(trace.file, max(line - 2, 1), line + 1).split("\n")
    marked = [*(f"-{it}" for it in was), *(f"+{it}" for it in now)]
    return "\n".join(it for it in marked if it[1:].strip())


def _searched(fragment: str, text: str) -> str:
    """Return the text in which to search for a quote: redacted, if the quote was redacted."""
    return redact(text)[0] if _REDACTED in fragment else text


def _places(fragment: str, text: str) -> list[Place]:
    return places_of(fragment, _searched(fragment, text))


def _intact(quote: PinnedQuote, file: File) -> Sequence[Place]:
    """Find the occurrences of a quote, except those that are newly negated or continued."""
    if not quote.line:
        return _places(quote.text, file.code) or _places(quote.text, file.text)
    text = _searched(quote.text, file.text if quote.in_comment else file.code)
    return [it for it in places_of(quote.text, text) if set(joins_at(text, it)) <= {*quote.joins}]


def _familiarity(quote: PinnedQuote, file: File, place: Place) -> int:
    """Count the lines around a place that were also around the quote when it was pinned."""
    around = file.source.lines[max(place.line - 1 - _AROUND, 0) : place.last_line + _AROUND]
    return len({*map(str.strip, around)} & {*map(str.strip, quote.passage.split("\n"))})


def _likely_paths(quote: PinnedQuote, tree: Tree) -> Iterator[str]:
    """Yield the files that a quote may have moved to: those of its role with most of its words.

    The role must match because, for example, code does not move to a test.
    """
    role = role_of(quote.path)
    if role == "prose":
        yield from islice(tree.ending(quote.path.rpartition("/")[2]), _MOST_FOLLOWED)
        return
    scores: dict[str, float] = {}
    for word in words_to_follow(quote):
        paths = tree.mentioning(word)
        for path in paths:
            if path != quote.path and role_of(path) == role:
                scores[path] = scores.get(path, 0) + 1 + 1 / len(paths)
    best = max(scores.values(), default=0)
    likely = (path for path in scores if scores[path] > best - 1.5)
    yield from sorted(likely, key=lambda path: -scores[path])[:_MOST_FOLLOWED]
