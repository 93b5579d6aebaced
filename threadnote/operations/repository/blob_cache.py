"""An in-memory cache of the files that a client has read, keyed by content and kept across
requests.

An entry is never stale, since different content has a different key. Nothing is written to disk: a
home must not hold a repository's words, or its secrets, after the notes about it are forgotten.
"""

from threadnote.pure.doubt.file import File
from threadnote.pure.doubt.source import Source
from threadnote.pure.doubt.words import vocabulary_of

# A file's facts and lines take several times the memory of its text.
_FILE_BYTES = 4 << 20
_VOCABULARY_BYTES = 32 << 20


class BlobCache:
    """Parsed files, and each blob's distinct words. It is for one thread at a time."""

    def __init__(self) -> None:
        self.vocabularies: dict[str, bytes] = {}
        self.has_searched = False
        self._files: dict[tuple[str, str], File] = {}
        self._file_bytes = self._vocabulary_bytes = 0

    @property
    def has_room(self) -> bool:
        """Whether more vocabularies may be added."""
        return self._vocabulary_bytes < _VOCABULARY_BYTES

    def add_vocabulary(self, blob: str, data: bytes) -> None:
        self.vocabularies[blob] = words = vocabulary_of(data)
        self._vocabulary_bytes += len(words)

    def file_of(self, source: Source) -> File:
        """Return the cached `File` for a source, with its parse results, or cache a new one."""
        key = source.path, source.digest
        if (file := self._files.pop(key, None)) is None:
            file = File(source)
            self._file_bytes += len(file.text)
        self._files[key] = file
        while self._file_bytes > _FILE_BYTES:
            self._file_bytes -= len(self._files.pop(next(iter(self._files))).text)
        return file
