"""An in-memory cache of the files that a client has read, kept across requests.

An entry is never stale, since different content has a different key. Nothing is written to disk: a
home must not hold a repository's words, or its secrets, after the notes about it are forgotten.
"""

from typing import NamedTuple

from threadnote.pure.doubt.file import File
from threadnote.pure.doubt.source import Source
from threadnote.pure.doubt.word_index import WordIndex

# A file's facts and lines take several times the memory of its text.
_FILE_BYTES = 4 << 20
_INDEX_BYTES = 64 << 20


class FileVersion(NamedTuple):
    """Identifies a file's content: a blob, or else the file now at `path`.

    If both are empty, the entry is not a regular file.
    """

    blob: str = ""
    path: str = ""


class BlobCache:
    """Parsed files, and an index of the words in each blob. It is for one thread at a time."""

    def __init__(self) -> None:
        self.words = WordIndex[FileVersion]()
        self.has_searched = False
        self._files: dict[tuple[str, str], File] = {}
        self._file_bytes = 0

    @property
    def has_room(self) -> bool:
        """Whether more blobs may be added to `words`."""
        return self.words.size < _INDEX_BYTES

    def unpacked(self, path: str, blob: str) -> File | None:
        """The file that was made from a blob, if it is still cached."""
        return self._files.get((path, blob))

    def file_of(self, source: Source, blob: str = "") -> File:
        """Return the cached `File` for a source, with its parse results, or cache a new one.

        Give `blob` for a source that git unpacked, so that git need not do so again.
        """
        key = source.path, blob or source.digest
        if (file := self._files.pop(key, None)) is None:
            file = File(source)
            self._file_bytes += len(file.text)
        self._files[key] = file
        while self._file_bytes > _FILE_BYTES:
            self._file_bytes -= len(self._files.pop(next(iter(self._files))).text)
        return file
