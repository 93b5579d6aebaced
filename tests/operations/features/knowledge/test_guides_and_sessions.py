import threadnote

SECRET = "ghp_" + "a1B2c3" * 6


async def test_a_similar_name_is_reported_and_nothing_is_overwritten(tn):
    await tn.create_guide("React", description="Hooks first.")
    assert (await tn.create_guide("ReactJS", description="Other.")).unwrap().similar == ("react",)
    assert (await tn.create_guide(" react ", description="Other.")).failure().code == "guide_exists"
    await tn.practise_guide("react", description="Other.")
    assert (await tn.read_guide("REACT")).unwrap().description == "Hooks first."
    assert "'react'" in (await tn.read_guide("reactt")).failure().message
    assert (await tn.create_guide("  ")).failure().code == "invalid"


async def test_guides_are_suggested_for_a_task(tn):
    await tn.create_guide("react", contexts=["forms"])
    await tn.create_guide("testing", description="Render react components in isolation")
    await tn.create_guide("postgres")
    await tn.create_guide("react classes")
    await tn.update_guide("react classes", deprecated=True)
    found = (await tn.list_guides("add a form in React")).unwrap().guides
    assert [guide.name for guide in found] == ["react", "testing"]


async def test_a_distilled_learning_goes_when_its_note_is_forgotten(tn, home):
    note = (await tn.remember("zebra crossings need paint")).unwrap().id
    await tn.distil_guide(note, "roads")
    await tn.update_guide("roads", new_name="streets")
    guide = (await tn.read_guide("streets")).unwrap()
    assert (guide.learnings, guide.source_notes) == (("zebra crossings need paint",), (note,))
    await tn.forget(note)
    assert (await tn.read_guide("streets")).unwrap().learnings == ()
    assert not any(b"zebra" in path.read_bytes() for path in home.glob("threadnote.db*"))


async def test_merging_guides_sums_counts_and_redirects_references(tn):
    await tn.practise_guide("js", outcome="success", learnings=["Use const", SECRET])
    await tn.practise_guide("javascript", outcome="failure", learnings=["use const", "Await it"])
    await tn.create_guide("react")
    await tn.update_guide("react", add_depends_on=["JS", "react"])
    merged = (await tn.merge_guides(["js", "javascript"], into="javascript")).unwrap().guide
    assert (merged.uses, merged.success_rate, len(merged.learnings)) == (2, 0.5, 3)
    assert SECRET not in str(merged)
    assert (await tn.read_guide("react")).unwrap().depends_on == ("javascript",)
    await tn.forget_guide("javascript")
    assert (await tn.read_guide("react")).unwrap().depends_on == ()


async def test_dead_ends_come_back_for_the_same_work_in_the_same_project(tn):
    await tn.start_session("Debugging", project="shop")
    await tn.record_attempt("Raise the pool size", critique=f"locks remained {SECRET}")
    await tn.record_attempt("Read pg_locks", outcome="promising")
    await tn.end_session("success")
    assert (await tn.start_session("debugging", project="blog")).unwrap().dead_ends == ()
    assert (await tn.start_session("testing", project="shop")).unwrap().dead_ends == ()
    (dead,) = (await tn.start_session("debugging", project="shop")).unwrap().dead_ends
    assert dead.approach == "Raise the pool size"
    assert SECRET not in dead.critique


async def test_a_dead_end_met_again_becomes_one_warning_or_a_pitfall(tn):
    results = []
    for approach in ("Raise the pool size", "raise pool size again", "Raise the pool size"):
        await tn.start_session("debugging")
        results.append((await tn.record_attempt(approach)).unwrap().warning)
    assert results[0] is None
    assert results[1] == results[2]
    assert (await tn.read(results[1])).unwrap().type == "warning"
    await tn.start_session("debugging")
    await tn.practise_guide("postgres")
    await tn.record_attempt("raise the pool size")
    assert (await tn.read_guide("postgres")).unwrap().pitfalls == ("Raise the pool size",)


async def test_an_ending_credits_each_guide_once_and_notes_read_validate_it(tn):
    note = (await tn.remember("Postgres locks show in pg_locks")).unwrap().id
    started = (await tn.start_session("debugging", technologies=["postgres"])).unwrap()
    assert [each.note.id for each in started.notes] == [note]
    await tn.practise_guide("postgres")
    await tn.practise_guide("sql", outcome="failure")
    await tn.end_session("success")
    guides = {each.name: each for each in (await tn.list_guides()).unwrap().guides}
    assert (guides["postgres"].success_rate, guides["sql"].success_rate) == (1, 0)
    assert (guides["postgres"].validated_by, guides["sql"].validated_by) == ((note,), ())
    assert (await tn.end_session("success")).failure().code == "no_open_session"


async def test_two_clients_on_one_home_keep_their_own_sessions(tn, home):
    first = (await tn.start_session("debugging")).unwrap().session.id
    async with threadnote.open(home) as other:
        assert (await other.start_session("testing")).unwrap().abandoned is None
        await other.end_session("success")
    assert (await tn.start_session("research")).unwrap().abandoned == first


async def test_unnamed_agents_in_one_folder_must_say_which_session(tn, tmp_path):
    ids = [(await tn.start_session("x", cwd=tmp_path)).unwrap().session.id for _ in range(2)]
    assert set((await tn.end_session("success", cwd=tmp_path)).failure().candidates) == set(ids)
    await tn.end_session("success", session=ids[0])
    assert (await tn.end_session("failure", cwd=tmp_path)).unwrap().session.id == ids[1]


async def test_a_virtual_session_ends_when_idle(tn, clock):
    first = (await tn.track_call("edit")).unwrap()
    clock.advance(120)
    assert (await tn.track_call("edit")).unwrap().tool_calls == {"edit": 2}
    last_call = clock.now()
    clock.advance(121)
    assert (await tn.list_sessions(virtual=True)).unwrap().sessions[0].ended_at == last_call
    assert (await tn.track_call("edit")).unwrap().id != first.id


async def test_a_busy_virtual_session_ends_at_its_limit(tn, clock):
    await tn.knowledge_settings(session_minutes=3)
    ids = []
    for _ in range(4):
        ids.append((await tn.track_call("edit")).unwrap().id)
        clock.advance(60)
    assert ids[0] == ids[2] != ids[3]
    assert (await tn.track_call("edit", agent="other")).unwrap().id not in ids
