import tracemalloc

import pytest

from threadnote.pure.formats.json_lines import lines_of, numbered_lines
from threadnote.pure.formats.malformed import Malformed
from threadnote.pure.formats.text import decode_text, stream_of


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_every_encoding_and_line_ending_reads_alike(encoding, ending):
    text = "café 缓存\n \nlast\u2028line 🙂"
    data = text.replace("\n", ending).encode(encoding)
    assert decode_text(data).unwrap() == text
    assert list(lines_of(data)) == [(1, "café 缓存"), (3, "last\u2028line 🙂")]


def test_bad_bytes_cost_only_their_line():
    first, bad, last = lines_of(b"one\ncaf\xe9\nthree\n")
    assert (first, bad.line, last) == ((1, "one"), 2, (3, "three"))
    assert decode_text(b"one\ncaf\xe9\n").failure() == bad
    assert str(decode_text(b"one\ntwo\0").failure()).startswith("line 2: holds a NUL byte")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_file_cut_inside_a_character_names_the_line(encoding):
    data = "one\r\ntwo\r\ncafé".encode(encoding)[:-1]
    *whole, cut = lines_of(data)
    assert whole == [(1, "one"), (2, "two")]
    for problem in (cut, decode_text(data).failure()):
        assert problem.line == 3
        assert "save the file as UTF-8" in problem.reason


def test_damaged_utf_16_says_that_the_rest_was_not_read():
    data = "one\n\ud800\nthree\n".encode("utf-16", "surrogatepass")
    assert "not read from here on" in list(lines_of(data))[-1].reason
    assert decode_text(data).failure().line == 2


def test_a_line_may_be_as_long_as_the_limit():
    fits, too_long, last = numbered_lines(stream_of(b"abc\r\nabcd\r\nabc"), limit=3)
    assert (fits, too_long.line, last) == ((1, "abc"), 2, (3, "abc"))


def test_a_huge_line_is_refused_once_and_never_held():
    stream = stream_of(b"x" * 20_000_000 + b"\nnext\n")
    tracemalloc.start()
    try:
        lines = list(numbered_lines(stream, limit=100_000))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert lines == [Malformed(1, "longer than 100,000 characters; split the note"), (2, "next")]
    assert peak < 2_000_000
