"""The links that imported notes make to each other by name."""

from collections import defaultdict
from datetime import datetime
from os.path import normpath
from pathlib import PurePath
from typing import NamedTuple

from attrs import define, evolve, field

from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.operations.notes.links import add_link
from threadnote.operations.notes.receipts import key_of
from threadnote.pure.formats.agent_memory import Relation, link_key
from threadnote.pure.links.links import Link
from threadnote.pure.outcome import Success
from threadnote.pure.redaction import redact

# The links that imports have made, so that one which was removed is not made again.
_MADE = Collection("local.receipts.links", bool)


class _Page(NamedTuple):
    """A note that links can refer to by `name`. `id` is empty if the note was forgotten."""

    id: str
    name: str
    is_own_name: bool
    folders: tuple[str, ...]


@define
class NamedLinks:
    """Collects links by name, to store at the end, since a note may link to a later one."""

    relations: list[Relation] = field(factory=list)
    _pages: dict[str, list[_Page]] = field(factory=lambda: defaultdict(list))
    _files: dict[str, str] = field(factory=dict)

    def name(self, note_id: str, names: tuple[str, ...], file: str = "") -> None:
        """Register a note's names. The first is its own, and outranks another note's aliases."""
        self._files[note_id] = file
        folders = _folders_of(file)
        for number, name in enumerate(names):
            self._pages[link_key(name)].append(_Page(note_id, name, not number, folders))

    def ends(self, relation: Relation) -> tuple[str, str] | None:
        source = relation.source if relation.source in self._files else self._find(relation.source)
        target = self._find(relation.target, self._files.get(source or "", ""))
        return None if source is None or target is None else (source, target)

    def _find(self, name: str, from_file: str = "") -> str | None:
        """Find a note's id by name, and by any folders in the name. The nearest match wins."""
        if name.startswith(("./", "../")):
            name = normpath(PurePath(from_file).parent / name)
        wanted, here = _folders_of(name), _folders_of(from_file)
        pages = [
            page
            for page in self._pages.get(link_key(name), ())
            if not wanted or page.folders[-len(wanted) :] == wanted or _same(page.name, name)
        ]

        def rank(page: _Page) -> tuple[bool, bool, int, int]:
            shared = sum(page.folders[:n] == here[:n] for n in range(1, len(here) + 1))
            return page.is_own_name, page.name == name, shared, -len(page.folders)

        return max(pages, key=rank).id if pages else None

    def store(self, tx: Transaction, now: datetime, *, overwrite: bool) -> Success[int]:
        """Store the links, and return how many were made. Links to unknown pages are skipped."""
        links: dict[str, Link] = {}
        comments: dict[str, dict[str | None, None]] = defaultdict(dict)
        for relation in self.relations:
            if (ends := self.ends(relation)) and all(ends) and ends[0] != ends[1]:
                link = Link(source=ends[0], target=ends[1], at=now)
                links.setdefault(key := key_of(link.key), link)
                comments[key][relation.comment] = None
        known = {} if overwrite else tx.records.get_many(_MADE, links)
        made = 0
        for key, link in links.items():
            if key not in known:
                # Only one link joins two notes, so its comment lists all of their relations.
                comment = redact(", ".join(filter(None, comments[key])))[0][:200] or None
                made += add_link(tx, evolve(link, comment=comment))
        tx.records.put_many(_MADE, {key: True for key in links if key not in known})
        return Success(made)


def _folders_of(path: str) -> tuple[str, ...]:
    return tuple(filter(None, map(link_key, PurePath(path).parts[:-1])))


def _same(one: str, other: str) -> bool:
    return [*map(link_key, one.split("/"))] == [*map(link_key, other.split("/"))]
