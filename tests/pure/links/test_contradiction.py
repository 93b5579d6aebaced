import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.conflict_pairs import lemma_flags, load, precision_and_recall
from threadnote.pure.links.contradiction import contradiction

PAIRS = load("tuning")


@pytest.mark.parametrize("part", ["held out", "later"])
def test_unseen_pairs_reach_the_targets_and_pass_lemmas_rule(part):
    pairs = load(part)
    precision, recall = precision_and_recall(
        pairs, lambda p: bool(contradiction(p.first, p.second))
    )
    theirs = precision_and_recall(pairs, lemma_flags)
    assert precision >= 0.9 > theirs[0]
    assert recall >= 0.8 > theirs[1]


def test_the_tuning_pairs_are_judged_rightly_in_either_order():
    wrong = {
        pair.first
        for pair in PAIRS
        for texts in ((pair.first, pair.second), (pair.second, pair.first))
        if bool(contradiction(*texts)) != pair.conflict
    }
    # These turn on meanings that the lexicon does not hold.
    assert wrong <= {
        "We merge pull requests with squash merges.",
        "The library runs on Node 20.",
        "Prepared statements increase throughput.",
        "Keep the node_modules cache between CI runs.",
        "Index the tenant column first.",
    }


@pytest.mark.parametrize(
    ("older", "newer", "kind", "reason"),
    [
        ("Uploads stop at 10 MB", "Uploads stop at 1GB", "value", "10 MB became 1GB"),
        ("Use pnpm", "Don’t use pnpm", "negation", "one denies what the other says"),
        ("Tracing is enabled", "Tracing is off", "opposite", "they say opposite things"),
        (
            "## Token expiry\n\n### Context\nAccess tokens expire after 15 minutes.\n- See auth.py",
            "## Auth tokens\n\n### Context\n- Access tokens expire after 5 minutes",
            "value",
            "15 minutes became 5 minutes",
        ),
    ],
)
def test_a_conflict_says_what_changed(older, newer, kind, reason):
    assert contradiction(older, newer)[:2] == (kind, reason)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("## Orders\nThe timeout is 5 seconds.", "## Reports\nThe timeout is 60 seconds."),
        ("Example:\n```\nport = 1\n```", "Example:\n```\nport = 2\n```"),
        ("note 1 about deploys", "note 2 about deploys"),
        ("deploy helm 1", "deploy helm 2"),
    ],
)
def test_context_code_and_numbering_are_not_claims(one, other):
    assert contradiction(one, other) is None


WORDS = sorted({word for pair in PAIRS for word in f"{pair.first} {pair.second}".split()})
FRAGMENTS = st.lists(st.sampled_from([*WORDS, "\n", ";", "`", "²", "İ", "9" * 400]), max_size=8)


@given(FRAGMENTS, FRAGMENTS, FRAGMENTS, st.text(max_size=10))
def test_any_text_can_be_compared_and_none_contradicts_itself(shared, ours, theirs, noise):
    one, other = " ".join([*shared, *ours, noise]), " ".join([*shared, *theirs])
    contradiction(one, other)
    assert contradiction(one, one) is None
