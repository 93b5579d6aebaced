import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.search import meaning
from threadnote.pure.search.meaning import PASSAGE_LENGTH, spans


@given(
    st.lists(
        st.sampled_from(["word ", "end. ", "\n\n", "x" * 700, "句。", " " * 650]), max_size=200
    )
)
def test_passages_are_short_and_leave_out_nothing(pieces):
    text = "".join(pieces)
    found = [text[start:end] for start, end in spans(text)]
    assert "".join("".join(found).split()) == "".join(text.split())
    assert all(len(each) <= PASSAGE_LENGTH + 2 for each in found)


def test_a_large_store_is_scored_in_part_yet_finds_the_nearest_and_the_best_by_words():
    count, draw = 3 * meaning.SCORED_EXACTLY, np.random.default_rng(0)
    vectors = draw.normal(size=(count, 96)).astype(np.float32)
    query = vectors[:3].sum(axis=0)
    vectors[3] += query / 20
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    query /= np.linalg.norm(query)
    cosines = vectors @ query
    faint = int(np.abs(cosines - 0.01).argmin())
    rows = np.frombuffer(
        b"".join(meaning.encode(each[None]) for each in vectors), meaning.row_type(96)
    )
    embedded = meaning.IndexVectors(
        rows, meaning.signs_of(rows["codes"]), np.arange(count), np.ones(count, int)
    )
    visible, by_words = np.arange(count) != 2, np.zeros(count, np.float32)
    by_words[faint] = 1

    found = meaning.similarities(meaning.Meaning(embedded, query, 0), visible, by_words)

    assert np.allclose(found[[0, 1, faint]], cosines[[0, 1, faint]], atol=0.005)
    assert found[2] == 0
    assert np.count_nonzero(found) < np.count_nonzero(cosines > 0)
