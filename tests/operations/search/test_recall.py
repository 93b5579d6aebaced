import unicodedata
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadnote.errors import ThreadnoteError
from threadnote.pure.search.budget import cost
from threadnote.testing import strategies

OTHERS = [
    "Invoices are numbered by year",
    "The staging database is reset on Sundays",
    "Prefer small pull requests",
    "Logs are kept for thirty days",
    "The payment service retries three times",
    "Feature flags live in Postgres",
    "Support answers within one working day",
    "Images are resized on upload",
    "Never edit generated files",
]
CASES = [
    ("don't push on Fridays", "don't"),
    ("the bug is in src/a.py", "src/a.py"),
    ("a multi-agent setup", "multi-agent"),
    ("map a:b to the port", "a:b"),
    ("the parser is in C++", "C++"),
    ('quote it with " first', '"'),
    ("NOT binds tightest", "NOT"),
    ("never select * there", "*"),
    ("getUserById", "get user by id"),
    ("get user by id", "getUserById"),
    ("deploy uses helm", "how do we deploy this service"),
    ("今天修复了缓存问题", "缓存"),
    ("Café Größe", "cafe"),
    ("Café Größe", "GRÖSSE"),
    ("Café Größe", unicodedata.normalize("NFD", "café")),
    ("Hosted on GitHub", "github"),
    ("kubernetes runs the workers", "kuberntes"),
    ("kubernetes runs the workers", "kubrenetes"),
]


async def texts(tn, query, **options):
    return [hit.excerpt for hit in (await tn.recall(query, **options)).unwrap().results]


async def remember_all(tn, notes, **options):
    return [(await tn.remember(text, **options)).unwrap() for text in notes]


@pytest.mark.parametrize("others", [0, 1, 9])
async def test_what_broke_other_tools_is_found_in_stores_of_any_size(tn, others):
    for number, (text, query) in enumerate(CASES):
        await remember_all(tn, [text, *OTHERS[:others]], project=f"p{number}")
        found = await texts(tn, query, project=f"p{number}")
        # Two notes have one word each of "deploy this service", so either may lead.
        assert text in found[: 2 if "service" in query else 1], query


@given(query=strategies.queries() | st.text(min_size=1).filter(str.strip))
def test_no_query_is_an_error_and_a_note_is_found_by_its_own_text(sync, query):
    note = sync.remember(query.replace("\0", "0"))
    assert note.id in [hit.id for hit in sync.recall(sync.read(note.id).text, limit=99).results]


@pytest.mark.parametrize(
    "spellings",
    [
        ["getUserById", "get user by id", "get_user_by_id"],
        ["C++", "C#", "C"],
        ["src/a.py", "src/b.py"],
    ],
)
async def test_the_exact_spelling_ranks_first(tn, spellings):
    await remember_all(tn, [f"see {each} now" for each in spellings])
    for each in spellings:
        assert (await texts(tn, each))[0] == f"see {each} now"


async def test_words_that_stand_together_beat_the_same_words_apart(tn, clock):
    start = "Notes from the long meeting. " * 5
    await tn.remember(start + "Pool connections please, whenever traffic gets heavy overnight")
    clock.advance(1)
    await tn.remember(start + "Connections please, whenever traffic gets heavy overnight pool")
    first = (await tn.recall("connection pool")).unwrap().results[0]
    assert "Pool connections" in first.excerpt
    assert "phrase" in [reason.code for reason in first.reasons]


@pytest.mark.parametrize(
    "field", [{"title": "Billing"}, {"topic": "billing"}, {"tags": ["billing"]}]
)
async def test_title_topic_and_tags_are_searched_and_outrank_a_mention(tn, field):
    await tn.remember("Totals round half up", **field)
    await tn.remember("Ask someone in billing")
    first = (await tn.recall("billing")).unwrap().results[0]
    assert first.excerpt == "Totals round half up"
    assert "field_match" in [reason.code for reason in first.reasons]


async def test_a_project_sees_its_own_and_global_notes_and_is_told_of_others(tn):
    await tn.remember("helm everywhere")
    for project in "abc":
        await tn.remember(f"helm in project{project}", project=project)
    await tn.remember("terraform", project="b")
    assert sorted(await texts(tn, "helm", project="a")) == ["helm everywhere", "helm in projecta"]
    assert len(await texts(tn, "helm", projects=["a", "b"])) == 3
    assert len(await texts(tn, "helm", project="a", all_projects=True)) == 4
    assert "--all-projects" in (await tn.recall("terraform", project="a")).unwrap().message
    assert (await tn.recall("ansible", project="a")).unwrap().message == (
        "Nothing is known about this in a."
    )


async def test_filters(tn):
    await tn.remember("helm one", tags=["x", "y"], project="shop")
    two = (await tn.remember("helm two", tags=["x"], project="shop-admin")).unwrap()
    await tn.remember("helm three", kind="incident")
    folder = "viking://user/tester/memories/durable/projects/shop"
    assert await texts(tn, "helm", tags=["x", "y"]) == ["helm one"]
    assert await texts(tn, "helm", tags=["z"]) == []
    assert await texts(tn, "helm", kind="incident") == ["helm three"]
    assert await texts(tn, "helm", uri=folder) == ["helm one"]
    assert await texts(tn, "helm", uri=two.uri) == ["helm two"]
    assert len(await texts(tn, "helm", uri="threadnote://")) == 3


async def test_a_filter_without_a_query_lists_newest_first(tn, clock):
    for text in ("older", "newer"):
        clock.advance(1)
        await tn.remember(text, tags=["x"])
    assert await texts(tn, "", tags=["x"]) == ["newer", "older"]
    assert (await tn.recall(" ")).failure().message.startswith("query: must not be empty")


async def test_as_of_searches_the_text_and_status_of_the_time(tn, clock):
    before, created = clock.now() - timedelta(seconds=1), clock.now()
    note = (await tn.remember("installs use npm", topic="installs")).unwrap()
    clock.advance(60)
    replaced = clock.now()
    await tn.remember("installs use pnpm", topic="installs")
    clock.advance(60)
    await tn.archive(note.id)
    seen = [await texts(tn, "installs", as_of=at) for at in (before, created, replaced, None)]
    assert seen == [[], ["installs use npm"], ["installs use pnpm"], []]
    archived = (await tn.recall("installs", include_archived=True)).unwrap().results[0]
    assert (archived.date, archived.warnings) == (replaced, ("this note is archived",))


async def test_a_date_in_the_question_picks_the_note_of_that_time(tn, clock):
    await tn.remember("outage: disk full", created_at=datetime(2023, 5, 9, tzinfo=UTC))
    await tn.remember("outage: bad config", created_at=clock.now() - timedelta(days=7))
    await tn.remember("renamed the queue", created_at=clock.now() - timedelta(days=1))
    await tn.remember("outage: slow query")
    assert (await texts(tn, "outage"))[0] == "outage: slow query"
    assert (await texts(tn, "the outage in May 2023"))[0] == "outage: disk full"
    assert (await texts(tn, "the outage last week"))[0] == "outage: bad config"
    assert (await texts(tn, "what did we do yesterday?"))[0] == "renamed the queue"


async def test_in_a_conversation_the_answer_is_found_by_the_words_of_its_question(tn):
    turns = ["Ann: Hello there.", "Ann: Which database did you choose?", "Bob: Postgres, for sure."]
    await remember_all(tn, turns, session="s")
    await tn.remember("Bob: Lunch is at noon.", session="t")
    first = (await tn.recall("Which database did Bob choose?")).unwrap().results[0]
    assert first.excerpt == turns[2]
    assert {"conversation", "speaker"} <= {reason.code for reason in first.reasons}


async def test_reasons_add_up_and_confidence_ignores_limit_and_threshold(tn):
    await remember_all(tn, [f"cache {'entry ' * n}expires" for n in range(25)], project="p")
    options = [{"limit": 1}, {"limit": 25}, {"threshold": 0}, {"threshold": 1}, {"budget": 30}]
    results = [(await tn.recall("cache expires", project="p", **it)).unwrap() for it in options]
    assert len({result.confidence for result in results}) == 1
    scores = [hit.score for hit in results[1].results]
    assert scores == sorted(scores, reverse=True) and len(scores) == 25
    for hit in results[1].results:
        assert sum(it.contribution for it in hit.reasons) == pytest.approx(hit.score, abs=0.005)


async def test_confidence_in_a_store_of_one_note(tn):
    assert (await tn.recall("anything")).unwrap().confidence.level == "no_answer"
    await tn.remember("deploy uses helm charts")

    async def level(query):
        return (await tn.recall(query)).unwrap().confidence.level

    vague = "who prints the sales charts for the quarterly board meeting in Paris"
    assert await level("helm charts") == "high"
    assert await level("how do we deploy this service") == "low"
    assert (
        "Lower the threshold" in (await tn.recall("deploy it now", threshold=0.9)).unwrap().message
    )
    assert await level(vague) == "no_answer"
    assert await texts(tn, vague) == []
    assert await texts(tn, vague, threshold=0) == ["deploy uses helm charts"]


async def test_an_excerpt_is_the_matching_passage_of_a_long_note(tn):
    filler = "Nothing of interest here. " * 200
    await tn.remember(f"A token is mentioned. {filler}Größe: the token expires hourly. {filler}")
    [excerpt] = await texts(tn, "when does the token expire")
    assert excerpt.startswith("…the token expires hourly.") and excerpt.endswith("…")
    assert len(excerpt) <= 602


async def test_a_budget_drops_repeats_keeps_corrections_and_shortens_a_lone_hit(tn):
    said = "use pnpm for installs in every package of the web monorepo"
    await remember_all(tn, [said, said + "!", "do not " + said])
    found = (await tn.recall("pnpm installs", budget=200)).unwrap().results
    assert sorted(hit.excerpt.rstrip("!") for hit in found) == ["do not " + said, said]
    await tn.remember(
        "filler words. " * 30 + "The zebra sleeps. " + "more filler. " * 30, title="Z"
    )
    [hit] = (await tn.recall("zebra", budget=30)).unwrap().results
    assert cost(hit) <= 30 and "zebra" in hit.excerpt
    assert "Raise the budget" in (await tn.recall("zebra", budget=2)).unwrap().message


@pytest.mark.parametrize(
    "bad", [{"limit": 0}, {"threshold": 2}, {"mode": "magic"}, {"budget": 0}, {"as_of": "soon"}]
)
def test_a_bad_argument_is_named(sync, bad):
    with pytest.raises(ThreadnoteError, match=f"^{next(iter(bad))}: "):
        sync.recall("x", **bad)


def test_the_command_line_shows_hits_as_text_and_says_when_nothing_is_known(cli):
    note = cli.json("remember", "deploy uses \x1b[31mhelm", "--tag", "ops", "--title", "Deploys")
    shown = cli("recall", "deploy").stdout
    assert shown.startswith("High confidence") and "\x1b" not in shown
    assert all(part in shown for part in (" 1. Deploys", note["id"], "#ops"))
    nothing = cli("recall", "zebra")
    assert (nothing.exit_code, nothing.stdout) == (0, "Nothing is known about this.\n")


def test_an_excerpt_keeps_its_lines_and_a_default_title_is_not_shown_twice(cli):
    text = "**To release**,  run:\n  make build\n  make push"
    cli("remember", text)
    assert cli.json("recall", "release")["results"][0]["excerpt"] == text
    assert cli("recall", "release").stdout.splitlines()[2:5] == [
        " 1. **To release**,  run:",
        "      make build",
        "      make push",
    ]


async def test_a_huge_word_is_found_without_trying_it_at_every_position(tn):
    await tn.remember("z" * 1_000_000)
    assert len(await texts(tn, "z" * 20_000)) == 1
