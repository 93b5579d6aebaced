"""The index of words agrees with a search of each file."""

from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.doubt.word_index import WordIndex
from threadnote.pure.doubt.words import Scanner, fragment_of, is_phrase, term_of

texts = st.text("abAB_ -.\né", max_size=30)
names = st.text("abAB_-é", min_size=1, max_size=4)


@given(st.lists(texts, max_size=6), st.one_of(names.map(term_of), names.map(fragment_of)))
def test_it_finds_what_a_scan_finds(files, term):
    index = WordIndex()
    for number, text in enumerate(files):
        index.add(number, text.encode())
        scanned = [at for at in range(number + 1) if Scanner([term]).scan(files[at].encode())]
        if is_phrase(term):
            assert set(scanned) <= set(index.having(term))
        else:
            assert scanned == index.having(term)
