import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.formats.malformed import Malformed
from threadnote.pure.formats.text import LineSplitter, decode_text


def split(data, size, limit=100):
    splitter = LineSplitter(limit)
    chunks = [data[start : start + size] for start in range(0, len(data), size)]
    return [line for chunk in [*chunks, b""] for line in splitter.feed(chunk)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_every_encoding_and_line_ending_reads_alike(encoding, ending):
    text = "café 缓存\n \nlast\u2028line 🙂"
    data = text.replace("\n", ending).encode(encoding)
    assert decode_text(data).unwrap() == text
    assert split(data, 1) == split(data, 999) == [(1, "café 缓存"), (3, "last\u2028line 🙂")]


def test_bad_bytes_cost_only_their_line():
    first, bad, last = split(b"one\ncaf\xe9\nthree\n", 3)
    assert (first, bad.line, last) == ((1, "one"), 2, (3, "three"))
    assert decode_text(b"one\ncaf\xe9\n").failure() == bad
    assert str(decode_text(b"one\ntwo\0").failure()).startswith("line 2: holds a NUL byte")


def test_a_huge_line_is_refused_once_and_never_held():
    splitter, chunk = LineSplitter(100_000), b"x" * 50_000
    tracemalloc.start()
    try:
        lines = [line for _ in range(400) for line in splitter.feed(chunk)]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert lines == [Malformed(1, "longer than 100,000 characters; split the note")]
    assert splitter.feed(b"x\nnext\n") == [(2, "next")]
    assert peak < 2_000_000


@given(
    st.lists(st.sampled_from([b"\n", b"\r", b"abc", "é".encode(), b"\xff", b"\0"]) | st.binary()),
    st.integers(1, 9),
)
def test_lines_do_not_depend_on_where_chunks_end(pieces, size):
    data = b"".join(pieces)
    assert split(data, size, limit=6) == split(data, len(data) + 1, limit=6)
