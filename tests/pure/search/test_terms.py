from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.search.query import parse
from threadnote.pure.search.terms import aligned_fold, analyse, count_words, pack, packed_terms

CODE = st.text("aAbBsz019_-./:+#'(),;é缓 \n", max_size=30)


def words(text):
    return [word.text for word in parse(text, date(2026, 1, 1)).words]


@given(CODE | st.text(max_size=30))
def test_the_memo_that_indexes_agrees_with_the_analysis_that_queries(text):
    analysed = [term for chunk in text.split() for term, _, _ in analyse(chunk)]
    assert packed_terms(text) == pack(*analysed)


@given(st.text(max_size=30))
def test_aligned_folding_moves_no_character(text):
    assert len(aligned_fold(text)) == len(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("HTTPServer", ["httpserver", "http", "server"]),
        ("max_retry_count", ["max", "retry", "count", "max_retry_count"]),
        ("URLs", ["urls"]),
        ("C++ or C#", ["c++", "c#"]),
        ("l'index", ["l'index", "l", "index"]),
        ("Redis缓存", ["redis", "缓", "缓存", "存"]),
        ("हिन्दी", ["हिन्दी"]),
    ],
)
def test_words_of_a_query(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Größe", "GROSSE"),
        ("caches", "caching"),
        ("Ana's", "ana"),
        ("ran", "running"),
        ("ＡＰＩ", "api"),
    ],
)
def test_forms_of_a_word_are_one_term(one, other):
    assert packed_terms(one) == packed_terms(other)


def test_only_words_count_towards_length():
    assert count_words(packed_terms("the cache, in src/app")) == 3
