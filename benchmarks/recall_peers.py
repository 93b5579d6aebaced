"""Other search engines, each set up as its documentation advises. All give the top ten's text."""

import re
import sqlite3
from collections.abc import Sequence
from pathlib import Path

import bm25s
import Stemmer
import tantivy

from threadnote.pure.search.english import STOP_WORDS

Found = list[tuple[int, str]]


def _words(query: str, stop_words) -> list[str]:
    words = re.findall(r"\w+", query.lower())
    return [word for word in words if word not in stop_words] or words


class Fts5:
    """SQLite's, with the Porter stemmer, as durable as our store. The query's words are ORed."""

    def __init__(self, texts: Sequence[str], path: Path | str = ":memory:", stop_words=STOP_WORDS):
        self._stop_words = stop_words
        self._db = sqlite3.connect(path)
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = FULL")
        self._db.execute("CREATE VIRTUAL TABLE notes USING fts5(text, tokenize='porter unicode61')")
        with self._db:
            self._db.executemany("INSERT INTO notes (rowid, text) VALUES (?, ?)", enumerate(texts))

    def add(self, text: str) -> None:
        with self._db:
            self._db.execute("INSERT INTO notes (text) VALUES (?)", (text,))

    def search(self, query: str) -> Found:
        match = " OR ".join(f'"{word}"' for word in _words(query, self._stop_words)) or '""'
        statement = "SELECT rowid, text FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT 10"
        return self._db.execute(statement, (match,)).fetchall()


class Bm25s:
    def __init__(self, texts: Sequence[str]):
        self._texts = texts
        self._stemmer = Stemmer.Stemmer("english")
        self._index = bm25s.BM25()
        self._index.index(self._tokens(list(texts)), show_progress=False)

    def search(self, query: str) -> Found:
        found, _ = self._index.retrieve(self._tokens([query]), k=10, show_progress=False)
        return [(at, self._texts[at]) for at in found[0].tolist()]

    def _tokens(self, texts: list[str]):
        return bm25s.tokenize(texts, stopwords="en", stemmer=self._stemmer, show_progress=False)


class Tantivy:
    def __init__(self, texts: Sequence[str], folder: Path):
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("text", stored=True, tokenizer_name="en_stem")
        folder.mkdir()
        self._index = tantivy.Index(schema.build(), path=str(folder))
        writer = self._index.writer(num_threads=1)
        for text in texts:
            writer.add_document(tantivy.Document(text=text))
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()
        self._searcher = self._index.searcher()

    def search(self, query: str) -> Found:
        parsed = self._index.parse_query(" ".join(_words(query, STOP_WORDS)), ["text"])
        hits = self._searcher.search(parsed, 10, count=False).hits
        return [(address.doc, self._searcher.doc(address)["text"][0]) for _, address in hits]
