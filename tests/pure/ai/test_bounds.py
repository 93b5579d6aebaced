"""Laws that hold whatever a model says."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.ai.keywords import tidy_keywords
from threadnote.pure.ai.provider import provider_in
from threadnote.pure.ai.rerank import keep_chosen, keeping_prompt, merged
from threadnote.pure.ai.rewrites import entry_for, usable
from threadnote.pure.search.hits import Hit
from threadnote.pure.urls import is_loopback

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
IDS = st.sampled_from("abcdefghijklmnop")


def hit(name, score, text=""):
    return Hit(
        id=name,
        uri=name,
        external_id=None,
        title=text,
        excerpt=text,
        date=datetime(2026, 1, 1, tzinfo=UTC),
        created_at=datetime(2026, 1, 1, tzinfo=UTC),
        updated_at=datetime(2026, 1, 1, tzinfo=UTC),
        doubt=0,
        project=None,
        topic=None,
        kind="durable",
        status="active",
        tags=(),
        score=score,
        reasons=(),
        warnings=(),
        evidence_state="none",
    )


rankings = st.dictionaries(IDS, st.floats(0.01, 1)).map(
    lambda scores: sorted((hit(*each) for each in scores.items()), key=lambda it: -it.score)
)


@given(rankings, st.integers(0, 12), rankings, rankings, st.lists(IDS, min_size=1))
def test_a_model_can_neither_add_nor_reorder_hits(ranked, limit, first, second, chosen):
    plain = ranked[:limit]
    widened = merged(plain, ranked, {"first": first, "second": second})
    assert [each for each in widened if each in plain] == plain
    assert sorted(it.id for it in widened) == sorted({it.id for it in ranked + first + second})
    kept = keep_chosen(widened, plain, [*chosen, "invented"])
    assert kept == [each for each in widened if each in kept] and len(kept) <= 8
    assert kept[: len(plain[:2])] == plain[:2]
    assert kept == keep_chosen(widened, plain, chosen[::-1])


@given(st.lists(st.text() | st.text("ab ", min_size=500, max_size=600)), st.sampled_from([1, 2]))
def test_rewrites_are_few_short_and_distinct(said, most):
    rewrites = usable(said + said, "query", most)
    assert len(set(rewrites)) == len(rewrites) <= most
    assert all(0 < len(each) <= 512 for each in rewrites)


@given(st.lists(st.text() | st.just(SECRET), max_size=30))
def test_keywords_are_few_and_fit_a_header(said):
    keywords = tidy_keywords(said)
    assert len(keywords) <= 8 and SECRET not in keywords
    assert all(each.isprintable() and "," not in each for each in keywords)


@pytest.mark.parametrize("lead", ["", "word " * 10, "word " * 22])
def test_no_part_of_a_secret_is_shown_wherever_the_text_is_cut(lead):
    leaky = hit("a", 1, f"{lead}{SECRET}")
    assert "a1b2" not in f"{entry_for(leaky)}{keeping_prompt({}, [leaky]).data}".lower()


@pytest.mark.parametrize("host", ["127.0.0.1", "127.8.9.1", "LocalHost", "[::ffff:127.0.0.1]"])
def test_loopback(host):
    assert is_loopback(f"http://{host}:11434/v1")


@pytest.mark.parametrize(
    "url",
    [
        "http://127.0.0.1.example.org",
        "http://localhost.example.org",
        "http://127.0.0.1:80@example.org",
        "http://example.org/127.0.0.1",
        "http://example.org#@127.0.0.1",
        "http://example.org\\@127.0.0.1",
        "http://0.0.0.0",
        "http://192.168.1.2",
        "http://[::1",
        "ftp://127.0.0.1",
    ],
)
def test_not_loopback(url):
    assert not is_loopback(url)


@pytest.mark.parametrize(
    ("variables", "blamed"),
    [
        ({"": "maybe"}, ""),
        ({"": "1", "_API_KEY": "k"}, "_MODEL"),
        ({"": "1", "_MODEL": "m", "_API_URL": "localhost:11434"}, "_API_URL"),
    ],
)
def test_a_misconfigured_provider_names_the_variable(variables, blamed):
    named = {f"THREADNOTE_EFFECT_AI{suffix}": value for suffix, value in variables.items()}
    assert provider_in(named).failure().setting == f"THREADNOTE_EFFECT_AI{blamed}"
