import pytest

from threadnote.operations.search import folders

ROOT = "threadnote://user/tester/memories"


@pytest.fixture
async def stocked(tn):
    await tn.remember("Carts\nPORT=8080 for the café", project="shop", topic="cart")
    await tn.remember("port=9090 zebra", project="shop-admin", topic="ports")
    await tn.remember("C++ is slow", project="shop", topic="main", kind="handoff")
    await tn.archive((await tn.remember("PORT=1", project="shop")).unwrap().id)
    return tn


async def lines(tn, pattern, **options):
    return [(m.line, m.text) for m in (await tn.grep(pattern, **options)).unwrap().matches]


async def test_grep(stocked):
    assert await lines(stocked, r"^PORT=\d+.*é$") == [(2, "PORT=8080 for the café")]
    assert len(await lines(stocked, "port", ignore_case=True)) == 2
    assert len(await lines(stocked, "(?i)port", uri=f"{ROOT}/durable/projects/shop")) == 1
    assert await lines(stocked, "PORT", uri=f"{ROOT}/durable/archived") == [(1, "PORT=1")]
    assert await lines(stocked, "C++", fixed=True) == [(1, "C++ is slow")]


async def test_grep_is_bounded_across_batches(tn, monkeypatch):
    monkeypatch.setattr(folders, "_BATCH_CHARACTERS", 1)
    for n in range(3):
        await tn.remember("x" * 5000 + f" needle{n} " + "y" * 5000)
    cut, whole = [(await tn.grep("needle", limit=n)).unwrap() for n in (2, 3)]
    assert (len(cut.matches), cut.more, whole.more) == (2, True, False)
    assert all(f"needle{n}" in m.text and len(m.text) < 210 for n, m in enumerate(whole.matches))


async def test_a_malformed_or_endless_pattern_is_refused(tn, monkeypatch):
    assert "not a regular expression" in str((await tn.grep("(a")).failure())
    await tn.remember("a" * 100 + "!")
    monkeypatch.setattr(folders, "GREP_SECONDS", 0.3)
    assert "was stopped" in str((await tn.grep("(a+)+$")).failure())


@pytest.mark.parametrize(
    ("pattern", "uri", "topics"),
    [
        ("**/*.md", None, ["cart", "main", "ports"]),
        ("c?rt.md", None, ["cart"]),
        ("handoffs/", None, ["main"]),
        ("projects/shop/*", f"{ROOT}/durable", ["cart"]),
        ("shop/*", f"{ROOT}/durable", []),
        ("viking://user/*/memories/durable/**", None, ["cart", "ports"]),
        ("**/" * 200 + "*a" * 100 + "z", None, []),
    ],
)
async def test_glob(stocked, pattern, uri, topics):
    found = (await stocked.glob(pattern, uri=uri)).unwrap().memories
    assert sorted(note.topic for note in found) == topics


async def test_a_folder_is_forgotten_with_one_purge(stocked, on_disk, monkeypatch):
    await stocked.remember("zebra two", project="shop-admin")
    purges, purge = [], stocked.env.store.purge
    monkeypatch.setattr(stocked.env.store, "purge", lambda: purges.append(1) or purge())
    gone = (await stocked.forget_folder(f"{ROOT}/durable/projects/shop-admin")).unwrap()
    assert (len(gone.ids), len(purges)) == (2, 1)
    assert b"zebra" not in on_disk()
    assert (await stocked.list()).unwrap().total == 2


@pytest.mark.parametrize("uri", ["threadnote://", "viking://user", ROOT, f"{ROOT}/dur", "/", " "])
async def test_roots_and_near_misses_forget_nothing(stocked, uri):
    assert (await stocked.forget_folder(uri)).failure()
    assert (await stocked.list()).unwrap().total == 3
