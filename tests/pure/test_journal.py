from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.encoding import to_json
from threadnote.pure.memory.journal import patches_between
from threadnote.pure.patch import apply
from threadnote.testing.strategies import json_values

DOCUMENTS = st.fixed_dictionaries(
    {},
    optional={
        "text": json_values(),
        "tags": st.lists(st.sampled_from("abc")),
        "version": st.integers(),
    },
)


@given(st.none() | DOCUMENTS, DOCUMENTS)
def test_the_patches_between_two_documents_lead_from_one_to_the_other(before, after):
    patched = apply(before, patches_between(before, after)).unwrap()
    assert to_json(sorted(patched.items())) == to_json(sorted(after.items()))


@given(DOCUMENTS)
def test_an_unchanged_field_is_not_journalled(document):
    document.pop("version", None)
    assert patches_between(document, document) == []
