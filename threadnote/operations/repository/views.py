"""Building `Tree` views of a checkout: of its work tree, or of a commit.

A tree lists its paths at once and fetches everything else on demand, so it is used only inside
`checkout.sources.work`, whose thread may wait for git. The trees of one request share what has been
read and searched, by blob: a file that is the same in ten commits is searched once.
"""

from collections import deque
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Mapping
from contextlib import nullcontext
from functools import cached_property, lru_cache, partial
from io import BytesIO
from itertools import takewhile
from operator import itemgetter
from typing import TypeAlias

import trio
from attrs import frozen

from threadnote.effects.work_files import blob_hash, read_plain
from threadnote.operations.repository.blob_cache import BlobCache, FileVersion
from threadnote.operations.repository.checkouts import Checkout
from threadnote.operations.repository.git import HISTORY_SECONDS
from threadnote.pure.doubt.file import File
from threadnote.pure.doubt.manifests import is_manifest
from threadnote.pure.doubt.roles import is_searched, role_of
from threadnote.pure.doubt.source import MAX_TEXT_BYTES, Source
from threadnote.pure.doubt.tree import Tree
from threadnote.pure.doubt.words import Scanner, is_binary, is_phrase, without_fragments
from threadnote.pure.outcome import Problem

Terms: TypeAlias = frozenset[bytes]

_BATCH_BYTES = 4 << 20
_KEPT_BYTES = 4 << 20
_UNPACKED_BYTES = 16 << 20
_PATHS_AT_ONCE = 50_000
_MANY_FILES = 10_000
_FEW_SCANS = 4
_REGULAR = "100"
# The tags of `git ls-files -v` for a file that is as in the index, left out as sparse, or removed.
_CLEAN, _SPARSE, _REMOVED = "H", "Ss", "Rr"


@frozen
class FileNotRead(Problem):
    """A file of the repository could not be searched."""

    code = "file_not_read"

    path: str
    reason: str

    @property
    def message(self) -> str:
        return f"{self.path} was not searched: {self.reason}"


class _Reader:
    """Reads and searches a repository's files for one request, and caches the results."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self.trees: dict[str | None, Tree | None] = {}
        self.expected: set[bytes] = set()
        # Reading a blob that is checked out costs a fraction of unpacking it.
        self.checked_out: Mapping[str, str] = {}
        self._searched: dict[FileVersion, Terms] = {}
        self._having: dict[bytes, list[FileVersion]] = {}
        self._files: dict[tuple[str, FileVersion], File | None] = {}
        self._kept_bytes = 0
        self._unpacked_blobs: dict[str, bytes] = {}
        self._unpacked_bytes = 0
        self._cache = checkout.env.shared(BlobCache, BlobCache)
        self._is_later_request = self._cache.has_searched
        self._scans = 0
        # The files that were offered to the index, so that one which it refused is not read again.
        self._offered: set[FileVersion] = set()

    def files(self, wanted: Mapping[str, FileVersion]) -> dict[str, File]:
        if self._kept_bytes > _KEPT_BYTES:
            self._files, self._kept_bytes = {}, 0
        for path, version in wanted.items():
            if (blob := self._packed(version)) and (file := self._cache.unpacked(path, blob)):
                self._files[path, version] = file
        unread = [it for it in wanted.items() if it not in self._files]
        contents = dict(self._contents({version: path for path, version in unread}))
        for path, version in unread:
            source = Source(path, contents[version]) if version in contents else None
            self._files[path, version] = (
                self._cache.file_of(source, self._packed(version))
                if source and source.text is not None
                else None
            )
            self._kept_bytes += len(contents.get(version, b""))
        return {it[0]: file for it in wanted.items() if (file := self._files[it])}

    def _packed(self, version: FileVersion) -> str:
        """A version's blob if only git has its content, and otherwise nothing."""
        return "" if version.blob in self.checked_out else version.blob

    def index(self, versions: Iterable[FileVersion]) -> list[FileVersion]:
        """Add the files that are checked out to the client's index. Gives those that it lacks."""
        cache, words = self._cache, self._cache.words
        cache.has_searched = True
        lacking = words.lacking(versions)
        # Indexing costs as much as a few searches, so it waits until searches prove to be repeated.
        is_worth_it = self._is_later_request or self._scans > _FEW_SCANS * len(self._searched)
        if is_worth_it and cache.has_room:
            new = (it for it in lacking if it.blob in self.checked_out and it not in self._offered)
            paths = {it: self.checked_out[it.blob] for it in new}
            self._offered.update(paths)
            for version, data in takewhile(lambda _: cache.has_room, self._contents(paths)):
                if _is_content_of(version.blob, data):
                    words.add(version, data)
        return words.lacking(lacking)

    def search(self, wanted: Iterable[tuple[FileVersion, str, Terms]]) -> None:
        """Search each file, given with a path, for the terms that it has not been searched for."""
        nothing: Terms = frozenset()
        plans: dict[tuple[Terms, Terms], tuple[Scanner, Terms]] = {}
        paths, scanners, afterwards = {}, {}, {}
        for version, path, terms in wanted:
            searched = self._searched.get(version, nothing)
            if (plan := plans.get((terms, searched))) is None:
                plan = plans[terms, searched] = Scanner(terms - searched), terms | searched
            if plan[0].terms:
                paths[version], (scanners[version], afterwards[version]) = path, plan
        self._scan(paths, scanners)
        self._searched |= afterwards
        self._scans += len(paths)

    def having(self, term: bytes, paths: Mapping[FileVersion, list[str]]) -> list[str]:
        """List the paths that contain a term. Each of them must be searched or indexed already."""
        indexed = self._cache.words.having(term)
        if is_phrase(term):
            # The index shows only that a file has the phrase's words.
            self.search((it, paths[it][0], frozenset([term])) for it in indexed if it in paths)
            indexed = []
        versions = dict.fromkeys([*self._having.get(term, ()), *indexed])
        return [path for it in versions for path in paths.get(it, ())]

    def _scan(
        self, versions: Mapping[FileVersion, str], scanners: Mapping[FileVersion, Scanner]
    ) -> None:
        console, count = self.checkout.env.console, len(versions)
        bar = console.progress("Searching", count, "files") if count > _MANY_FILES else None
        with bar or nullcontext() as progress:
            for version, data in self._contents(versions):
                for term in (found := () if is_binary(data) else scanners[version].scan(data)):
                    self._having.setdefault(term, []).append(version)
                if found:
                    self._keep_unpacked(version, data)
                if progress:
                    progress.advance()

    def _contents(self, versions: Mapping[FileVersion, str]) -> Iterator[tuple[FileVersion, bytes]]:
        """Yield the content of each version that is a file and is not too large.

        `versions` gives a path for each.
        """
        packed = {}
        for count, (version, path) in enumerate(versions.items()):
            if not count % 100:
                trio.from_thread.check_cancelled()
            if on_disk := version.path or self.checked_out.get(version.blob):
                data = read_plain(self.checkout.repository.root, on_disk, MAX_TEXT_BYTES)
                if isinstance(data, OSError):
                    self._missed(on_disk, data.strerror or "it cannot be read")
                elif data is not None:
                    yield version, data
            elif version.blob in self._unpacked_blobs:
                yield version, self._unpacked_blobs[version.blob]
            elif version.blob:
                packed[version.blob] = path
        yield from self._unpacked(packed)

    def unpack(self, versions: Mapping[FileVersion, str]) -> None:
        """Get some files from git in one go, ahead of reading them one by one."""
        packed = {it.blob: at for it, at in versions.items() if it.blob not in self.checked_out}
        for version, data in self._unpacked(packed, is_needed=False):
            self._keep_unpacked(version, data)

    def _keep_unpacked(self, version: FileVersion, data: bytes) -> None:
        """Cache a blob from git. It is often read next, which would take two more runs of git."""
        if self._packed(version) and self._unpacked_bytes < _UNPACKED_BYTES:
            self._unpacked_bytes += 0 if version.blob in self._unpacked_blobs else len(data)
            self._unpacked_blobs[version.blob] = data

    def _unpacked(
        self, paths: Mapping[str, str], *, is_needed: bool = True
    ) -> Iterator[tuple[FileVersion, bytes]]:
        """Read blobs from git, given their paths by id. With `is_needed`, report missing ones."""
        for batch in self._batches(paths, is_needed):
            stream = BytesIO(self._git("cat-file", "--batch", stdin=b"\n".join(batch)))
            while header := stream.readline().split():
                yield FileVersion(header[0].decode()), stream.read(int(header[2]) + 1)[:-1]

    def _batches(self, paths: Mapping[str, str], is_needed: bool) -> Iterator[list[bytes]]:
        """The blobs that the clone has, in lists that each fit in memory."""
        asked = "\n".join(paths).encode()
        rows = self._git("cat-file", "--batch-check", stdin=asked).splitlines() if paths else []
        batch, room = [], _BATCH_BYTES
        for blob, kind, *size in map(bytes.split, rows):
            if kind != b"blob" and is_needed and self._is_partial:
                self._missed(paths[blob.decode()], "this partial clone lacks an earlier version")
            elif kind == b"blob" and int(size[0]) <= MAX_TEXT_BYTES:
                batch.append(blob)
                if (room := room - int(size[0])) < 0:
                    yield batch
                    batch, room = [], _BATCH_BYTES
        if batch:
            yield batch

    @cached_property
    def _is_partial(self) -> bool:
        return bool(self._git("config", "--get-regexp", r"\.promisor$", statuses=(0, 1)))

    def _git(
        self, *words: str, stdin: bytes | None = None, statuses: tuple[int, ...] = (0,)
    ) -> bytes:
        run = self.checkout.git.run
        ask = partial(run, *words, stdin=stdin, statuses=statuses, seconds=HISTORY_SECONDS)
        return trio.from_thread.run(ask).value_or(b"")

    def _missed(self, path: str, reason: str) -> None:
        failures = self.checkout.git.failures
        if (missed := FileNotRead(path, reason)) not in failures[-100:]:
            failures.append(missed)


def _is_content_of(blob: str, data: bytes) -> bool:
    """Whether a file on disk has a blob's text, and so may be indexed under that blob.

    It has not if it was edited since it was listed, or if git filters it, as git-crypt and LFS do.
    """
    endings = (data, data.replace(b"\r\n", b"\n"))
    return any(blob_hash(each, like=blob) == blob for each in endings)


class _Files:
    """The files of one tree: the version at each path."""

    def __init__(self, versions: Mapping[str, FileVersion]) -> None:
        self.versions = versions

    @cached_property
    def searchable(self) -> dict[FileVersion, list[str]]:
        """The versions that are searched for words, each with its paths."""
        found: dict[FileVersion, list[str]] = {}
        for path, version in self.versions.items():
            if is_searched(path):
                found.setdefault(version, []).append(path)
        return found


class _Listing:
    """The contents of one tree. By default it shares its `expected` terms with other trees."""

    def __init__(self, reader: _Reader, files: _Files) -> None:
        self._reader, self._files, self._versions = reader, files, files.versions
        self._found: dict[bytes, list[str]] = {}
        self._searched_for: Terms = frozenset()
        self.expected = reader.expected

    def paths(self) -> Collection[str]:
        return self._versions.keys()

    def read(self, paths: Collection[str]) -> Mapping[str, File]:
        known = (it for it in paths if it in self._versions and role_of(it) != "ignored")
        return self._reader.files({path: self._versions[path] for path in known})

    def expect(self, terms: Iterable[bytes]) -> None:
        self.expected.update(terms)

    def having(self, term: bytes) -> Collection[str]:
        if term not in self._searched_for:
            self.expected.add(term)
            self._search(frozenset(self.expected))
        if term not in self._found:
            self._found[term] = self._reader.having(term, self._files.searchable)
        return self._found[term]

    def _search(self, terms: Terms) -> None:
        """Search the files that the index lacks."""
        paths, whole = self._files.searchable, without_fragments(terms)

        def terms_for(version: FileVersion) -> Terms:
            # Tests are never searched for fragments, and can be half of the bytes.
            return whole if all(role_of(it) == "test" for it in paths[version]) else terms

        lacking = self._reader.index(paths)
        self._reader.search((it, paths[it][0], terms_for(it)) for it in lacking)
        self._searched_for = terms

    @property
    def earlier(self) -> list[tuple[FileVersion, str]]:
        """The files of this tree whose content is not in the work tree, with their paths."""
        present = self._reader.checked_out
        return [(it, path) for path, it in self._versions.items() if it.blob not in present]


async def tree_at(
    checkout: Checkout, commit: str | None = None, names: Iterable[str] = ()
) -> Tree | None:
    """The tree of a commit, or else of every file that git does not ignore, committed or not.

    `names` are searched for together, here and in later trees of the request. None if the clone
    lacks the commit, or if git fails, which is then among `checkout.git.failures`.
    """
    reader = checkout.kept(_Reader)
    if None not in reader.trees:
        present = reader.trees[None] = await _present(reader)
        checkout.listed = present.paths if present else ()
    if commit is not None and commit not in reader.trees:
        # Callers go commit by commit, so one is enough to keep.
        listing = await _committed(reader, commit)
        reader.trees = {None: reader.trees[None], commit: Tree(listing) if listing else None}
    if tree := reader.trees[commit]:
        tree.expect(names)
    return tree


async def visit_trees(
    checkout: Checkout,
    commits: Iterable[str],
    visit: Callable[[str, Tree | None], Awaitable[None]],
    expect: Callable[[str, Tree], None] | None = None,
) -> None:
    """Call `visit` with each commit's tree, or with None if the commit is "" or unavailable.

    Many trees are searched together beforehand, since git unpacks consecutive versions of a file
    much faster. `expect` tells each commit's tree which terms to search for. By default, those are
    all the terms expected in this request.
    """
    reader, waiting = checkout.kept(_Reader), deque(commits)
    while waiting:
        listings, paths = deque[tuple[str, _Listing | None]](), 0
        while waiting and paths < _PATHS_AT_ONCE:
            commit = waiting.popleft()
            listing = await _committed(reader, commit) if commit else None
            listings.append((commit, listing))
            paths += len(listing.paths()) if listing else 0
        await checkout.sources.work(partial(_search_all, reader, listings, expect))
        while listings:
            commit, listing = listings.popleft()
            await visit(commit, Tree(listing) if listing else None)


def _search_all(
    reader: _Reader,
    listings: Iterable[tuple[str, _Listing | None]],
    expect: Callable[[str, Tree], None] | None,
) -> None:
    """Search each earlier version of a file for the terms of all the trees that have it."""
    wanted: dict[FileVersion, tuple[str, Terms]] = {}
    manifests: dict[FileVersion, str] = {}
    joined, everything = lru_cache(None)(frozenset[bytes].union), frozenset(reader.expected)
    for commit, listing in ((commit, it) for commit, it in listings if it):
        if expect:
            listing.expected = set()
            expect(commit, Tree(listing))
        terms = frozenset(listing.expected) if expect else everything
        for version, path in listing.earlier:
            if version.blob and is_manifest(path):
                manifests[version] = path
            if terms and is_searched(path):
                known = wanted[version][1] if version in wanted else terms
                wanted[version] = path, terms if known is terms else joined(known, terms)
    reader.unpack(manifests)
    lacking = reader.index(wanted)
    reader.search(sorted(((it, *wanted[it]) for it in lacking), key=itemgetter(1)))


async def _present(reader: _Reader) -> Tree | None:
    asked = ("ls-files", "-z", "-v", "-s", "-c", "-m", "-d", "-o", "--exclude-standard")
    listing = (await reader.checkout.git.run(*asked, seconds=HISTORY_SECONDS)).value_or(None)
    if listing is None:
        return None
    files, reader.checked_out = _read_listing(listing)
    return Tree(_Listing(reader, files))


# The listing seldom changes from one request to the next.
@lru_cache(maxsize=2)
def _read_listing(listing: bytes) -> tuple[_Files, Mapping[str, str]]:
    """Parse `git ls-files`: the work tree's files, and a path at which each blob is checked out."""
    versions, clean, removed = {}, {}, set()
    for row in listing.decode(errors="replace").split("\0")[:-1]:
        tag, rest = row[0], row[2:]
        entry, _, path = ("", "", rest.rstrip("/")) if tag == "?" else rest.partition("\t")
        if tag in _REMOVED:
            removed.add(path)
        is_as_staged = entry.startswith(_REGULAR) and tag in _CLEAN + _SPARSE
        versions[path] = FileVersion(entry.split()[1]) if is_as_staged else FileVersion(path=path)
        if is_as_staged and tag == _CLEAN:
            clean[versions[path].blob] = path
    # An edited file is listed twice: as the index has it, and then as changed.
    checked_out = {blob: path for blob, path in clean.items() if versions[path].blob == blob}
    return _Files({path: it for path, it in versions.items() if path not in removed}), checked_out


async def _committed(reader: _Reader, commit: str) -> _Listing | None:
    rows = await reader.checkout.git.listing(commit)
    if rows is None:
        return None
    return _Listing(reader, _Files(dict(map(_entry, rows.split("\0")[:-1]))))


# Most rows are the same from one commit to the next.
@lru_cache(maxsize=1 << 15)
def _entry(row: str) -> tuple[str, FileVersion]:
    entry, _, path = row.partition("\t")
    return path, FileVersion(entry.rpartition(" ")[2] if entry.startswith(_REGULAR) else "")
