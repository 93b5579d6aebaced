import pytest

from threadnote.pure.handoff.resume import resumed_subject
from threadnote.pure.search.similarity import subject_terms


@pytest.mark.parametrize(
    "query",
    [
        "how does the TLS handoff work?",
        "what is the next step in a release",
        "resume a failed upload",
        "status codes of the payments API",
        "where do we store secrets",
        "how do we stop the server",
        "where did we put the logo",
        "where the progress bar is drawn",
        "which flags do we leave off the compiler command",
        "where do we stop the worker pool",
        "",
    ],
)
def test_a_question_with_its_own_subject_is_not_about_resuming(query):
    assert resumed_subject(query) is None


def test_a_named_piece_of_work_is_kept():
    assert resumed_subject("Where did we leave off with the VAT fix?") == subject_terms("vat fix")
