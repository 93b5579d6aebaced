"""The inverted index, as immutable segments.

Every indexed version of a note has a *slot*, numbered in the order of writing. A segment covers a
run of slots: a row of facts for each, and for each term the slots that contain it. Nothing is
ever updated. A new version names the slot that it replaces, so the past stays searchable, and
segments merge by concatenation.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from operator import attrgetter
from struct import Struct
from typing import Final, NamedTuple, TypeAlias, get_args

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from threadnote.pure.instants import to_microseconds
from threadnote.pure.memory.note import Authority, Kind, Note, Status, Trust
from threadnote.pure.search.terms import count_words, digest, fold, label, pack, packed_terms

Ints: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float32]
Mask: TypeAlias = NDArray[np.bool_]
Postings: TypeAlias = NDArray[np.uint32]

# A posting is a slot and, in its low bits, how often the term occurs there.
COUNT_BITS: Final = 6
MAX_COUNT: Final = (1 << COUNT_BITS) - 1

# The columns of a row of facts. Instants are microseconds since 1970; names are digests.
# REPLACES and ORIGIN are the same note's previous slot (or -1) and its first.
LENGTH, TRAITS, VERSION, REPLACES, ORIGIN, PROJECT, SESSION, CONTENT = range(8)
CREATED, WRITTEN, SINCE, VALID_FROM, VALID_TO = range(8, 13)
COLUMNS: Final = 13
ROW: Final = Struct(f"<{COLUMNS}q")
MAX_LENGTH: Final = 65_535
NEVER: Final = 2**63 - 1
DAY: Final = 86_400_000_000

# TRAITS holds a position in each of these, four bits apiece, lowest first.
KINDS: tuple[Kind, ...] = get_args(Kind)
STATUSES: tuple[Status, ...] = get_args(Status)
AUTHORITIES: tuple[Authority, ...] = get_args(Authority)
TRUSTS: tuple[Trust, ...] = get_args(Trust)
# Above them, whether the text has a question in it, and whether it ends on one.
ASKS: Final = 1 << 16
ENDS_ASKING: Final = 1 << 17

# The label of the notes whose writers gave cues.
CUED: Final = label("has", "cues")

_HEADER = Struct("<4q")
_HEADING_WEIGHT = 2
_MOST_FILES, _MOST_COUNTED = 100, 16
_SPEAKER = re.compile(r"([^\W\d_][\w.'-]{0,30}(?: [\w.'-]{1,30}){0,2}): ")

_indexed_fields = attrgetter(
    *("text", "title", "topic", "tags", "keywords", "project", "session", "kind", "status"),
    *("authority", "trust", "created_at", "valid_from", "valid_to", "uri"),
    *("description", "files", "cites", "quotes", "when"),
)


@frozen(eq=False)
class Segment:
    """The index of a run of slots, starting at `first`.

    The postings of `terms[i]` are `postings[starts[i]:starts[i + 1]]`.
    """

    first: int
    facts: Ints
    ids: NDArray[np.bytes_]
    terms: Ints
    starts: NDArray[np.uint32]
    postings: Postings

    @property
    def end(self) -> int:
        """The slot after the last."""
        return self.first + len(self.facts)


class Entry(NamedTuple):
    """One slot before it joins a segment: its packed row of facts, its note's id and its terms."""

    facts: bytes
    id: bytes
    terms: bytes


# The slot that a new version replaces, and its row of facts.
Earlier: TypeAlias = tuple[int, Sequence[int]]


def needs_slot(before: Note | None, after: Note) -> bool:
    """Whether a change touches anything that the index holds."""
    return before is None or _indexed_fields(before) != _indexed_fields(after)


def opens_with(text: str, title: str) -> bool:
    """Whether a title merely repeats the start of a text, as a default title does.

    >>> opens_with("# Plan  B\\nSoon.", "Plan B"), opens_with("Planets", "Plan")
    (True, False)
    """
    start = title.removesuffix("…")
    if not text.startswith(start):
        text = " ".join(text[: 2 * len(start) + 40].split()).lstrip("# ")
        start = " ".join(start.split())
    whole_words = title.endswith("…") or not text[len(start) : len(start) + 1].isalnum()
    return whole_words and text.startswith(start)


def headings(note: Note) -> str:
    """A note's title, topic, tags and keywords. A title that repeats the text is left out."""
    title = "" if opens_with(note.text, note.title) else note.title
    return " ".join((title, note.topic or "", *note.tags, *note.keywords)).strip()


def content_key(note: Note) -> int:
    """A digest of what is embedded for a note."""
    return _content_key(headings(note), note)


def _content_key(heading: str, note: Note) -> int:
    return digest("\n".join([heading, note.text, *note.when]))


def entries(
    first: int, notes: Sequence[Note], earlier: Mapping[str, Earlier], analysed: Mapping[str, bytes]
) -> list[Entry]:
    """Make an index entry for each version of a note, in order, from slot `first` on.

    `earlier` has the latest slot of each note that is already indexed. `analysed` maps texts to
    their packed terms, where the caller has computed those already.
    """
    latest = dict(earlier)
    found = []
    for slot, note in enumerate(notes, first):
        heading = headings(note)
        terms = analysed.get(note.text) or packed_terms(note.text)
        if heading:
            terms += packed_terms(heading) * _HEADING_WEIGHT
        if note.description and note.description not in note.text:
            terms += packed_terms(note.description)
        if note.when:
            terms += packed_terms("\n".join(note.when))
        content = _content_key(heading, note)
        row = _facts(note, slot, count_words(terms), content, latest.get(note.id))
        latest[note.id] = slot, row
        found.append(Entry(ROW.pack(*row), note.id.encode(), terms + _labels(note)))
    return found


def build(first: int, some: Sequence[Entry]) -> Segment:
    """The segment of one or more entries."""
    rows, ids, packed = zip(*some, strict=True)
    facts = np.frombuffer(b"".join(rows), np.int64).reshape(-1, COLUMNS)
    slots = np.arange(first, first + len(some)).repeat([len(terms) // 8 for terms in packed])
    occurrences = np.frombuffer(b"".join(packed), np.int64)
    return Segment(first, facts, np.array(ids), *_invert(occurrences, slots))


def merge(segments: Sequence[Segment]) -> Segment:
    """Merge adjacent segments, given in order, into one."""
    if len(segments) == 1:
        return segments[0]
    terms = np.concatenate([segment.terms for segment in segments])
    sizes = np.concatenate([segment.starts[1:] - segment.starts[:-1] for segment in segments])
    sources = sizes.cumsum(dtype=np.uint32) - sizes
    order = terms.argsort(kind="stable")
    terms, sizes = terms[order], sizes[order]
    ends = sizes.cumsum(dtype=np.uint32)
    targets = ends - sizes
    # Unsigned differences wrap around, and wrap back when the position is added.
    moves = (sources[order] - targets).repeat(sizes)
    moves += np.arange(len(moves), dtype=np.uint32)
    distinct = run_starts(terms)
    return Segment(
        segments[0].first,
        np.concatenate([segment.facts for segment in segments]),
        np.concatenate([segment.ids for segment in segments]),
        terms[distinct],
        np.concatenate([targets[distinct], ends[-1:]]),
        np.concatenate([segment.postings for segment in segments])[moves],
    )


def without(whole: Segment, *note_ids: str) -> Segment:
    """Remove notes from a segment that starts at slot 0, and renumber the remaining slots."""
    kept = ~np.isin(whole.ids, [note_id.encode() for note_id in note_ids])
    renumbered = kept.cumsum() - 1
    facts = whole.facts[kept]
    facts[:, REPLACES] = np.where(facts[:, REPLACES] < 0, -1, renumbered[facts[:, REPLACES]])
    facts[:, ORIGIN] = renumbered[facts[:, ORIGIN]]
    slots = whole.postings >> COUNT_BITS
    stays = kept[slots]
    postings = renumbered.astype(np.uint32)[slots] << COUNT_BITS | whole.postings & MAX_COUNT
    sizes = np.add.reduceat(stays, whole.starts[:-1].astype(np.int64), dtype=np.uint32)
    starts = np.concatenate([[0], sizes[sizes > 0].cumsum()]).astype(np.uint32)
    return Segment(0, facts, whole.ids[kept], whole.terms[sizes > 0], starts, postings[stays])


def encode(segment: Segment) -> bytes:
    """Serialise a segment without its postings, which are stored separately and read on demand."""
    sizes = (segment.first, len(segment.facts), len(segment.terms), segment.ids.itemsize)
    arrays = (segment.facts, segment.terms, segment.starts, segment.ids)
    return b"".join([_HEADER.pack(*sizes), *[array.tobytes() for array in arrays]])


def decode(data: bytes) -> Segment:
    """The inverse of `encode`. The postings array is allocated but not filled."""
    first, slots, terms, id_width = _HEADER.unpack_from(data)
    terms_at = _HEADER.size + slots * ROW.size
    starts = np.frombuffer(data, np.uint32, terms + 1, terms_at + 8 * terms)
    return Segment(
        first,
        np.frombuffer(data, np.int64, slots * COLUMNS, _HEADER.size).reshape(slots, COLUMNS),
        np.frombuffer(data, f"S{id_width}", slots, len(data) - slots * id_width),
        np.frombuffer(data, np.int64, terms, terms_at),
        starts,
        np.empty(starts[-1], np.uint32),
    )


def _facts(note: Note, slot: int, length: int, content: int, earlier: Earlier | None) -> list[int]:
    created = written = since = to_microseconds(note.created_at)
    if note.updated_at != note.created_at:
        since = to_microseconds(note.updated_at)
    replaces, origin = -1, slot
    if earlier:
        replaces, row = earlier
        origin, written = row[ORIGIN], row[WRITTEN] if row[CONTENT] == content else since
    traits = (
        KINDS.index(note.kind)
        | STATUSES.index(note.status) << 4
        | AUTHORITIES.index(note.authority) << 8
        | TRUSTS.index(note.trust) << 12
    )
    if note.session is not None and "?" in note.text:
        traits |= ASKS
        if note.text.rstrip().endswith("?"):
            traits |= ENDS_ASKING
    return [
        min(length, MAX_LENGTH),
        traits,
        note.version,
        replaces,
        origin,
        0 if note.project is None else digest(note.project),
        0 if note.session is None else digest(f"{note.project}\n{note.session}"),
        content,
        created,
        written,
        since,
        to_microseconds(note.valid_from) if note.valid_from else -NEVER,
        to_microseconds(note.valid_to) if note.valid_to else NEVER,
    ]


def _labels(note: Note) -> bytes:
    labels = [label("id", note.id)]
    if note.tags:
        labels += [label("tag", tag) for tag in note.tags]
    if note.session is not None and (speaker := _SPEAKER.match(note.text)):
        labels += [label("speaker", name) for name in fold(speaker[1]).split()]
    if note.when:
        labels.append(CUED)
    if note.files or note.cites:
        labels += file_labels([*note.files, *(each.path for each in note.cites)])
    return pack(*labels) + _folder_labels(note.uri.rpartition("/")[0])


def file_labels(paths: Sequence[str]) -> list[int]:
    """Make the labels for a note's file paths and file names.

    Each label is repeated once per path, up to a limit, so that its posting's count records how
    many files the note has.
    """
    distinct = list(dict.fromkeys(paths))[:_MOST_FILES]
    names = {path.rpartition("/")[2] for path in distinct}
    labels = [*(label("file", it) for it in distinct), *(label("file name", it) for it in names)]
    return labels * min(len(distinct), _MOST_COUNTED)


@lru_cache(maxsize=256)
def _folder_labels(folder: str) -> bytes:
    """Make packed labels for a folder and each of its ancestors below the scheme."""
    names = folder.split("/")
    return pack(*[label("in", "/".join(names[:end]) + "/") for end in range(3, len(names) + 1)])


def _invert(occurrences: Ints, slots: Ints) -> tuple[Ints, NDArray[np.uint32], Postings]:
    """Group occurrences, which come in the order of their slots, by term, and count them."""
    order = occurrences.argsort(kind="stable")
    occurrences = occurrences[order]
    is_new = np.concatenate([[True], occurrences[1:] != occurrences[:-1]])
    pairs = is_new.cumsum() << 32 | slots[order]
    distinct = run_starts(pairs)
    counts = np.concatenate([distinct[1:], [len(pairs)]]) - distinct
    postings = pairs[distinct] << COUNT_BITS | np.minimum(counts, MAX_COUNT)
    starts = np.concatenate([is_new[distinct].nonzero()[0], [len(distinct)]])
    return occurrences[is_new], starts.astype(np.uint32), postings.astype(np.uint32)


def run_starts(values: Ints) -> Ints:
    """Where each run of equal values begins."""
    return np.concatenate([[True], values[1:] != values[:-1]]).nonzero()[0]
