"""The update function, driven by a model of a project in place of pytest."""

from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.live import machine as m
from threadnote.pure.live.inputs import inputs_in
from threadnote.pure.live.query import Query
from threadnote.pure.live.results import Discovery, Result
from threadnote.pure.live.suite import Case, Fault, Suite, compacted
from threadnote.pure.live.tree import Tree, Version
from threadnote.pure.live.update import update

# Each test fails if a file that it reads is bad. `b` keeps what it read for `d`.
READS = {"t::a": "x", "t::b": "y", "t::c": "xz", "t::d": ""}


def outcomes(files, node_ids):
    kept = False
    for node_id in node_ids:
        bad = any(files[name] == "bad" for name in READS[node_id])
        kept = bad if node_id == "t::b" else kept
        yield Result(
            id=node_id,
            outcome="failed" if bad or (kept and node_id == "t::d") else "passed",
            inputs=frozenset(f"file {name}" for name in READS[node_id]),
            leaves_state=node_id == "t::b",
            left=str(kept) if node_id == "t::b" else "",
        )


class Model:
    def __init__(self):
        self.state, self.effects, self.script = m.State(), [], iter(())
        self.files, self.stamps = dict.fromkeys("xyz", "good"), dict.fromkeys("xyz", 0)
        self.tell(m.Enabled(suite=Suite(), python="python"))

    def tree(self):
        return Tree({k: Version(str(self.stamps[k]), v) for k, v in self.files.items()})

    def tell(self, message):
        self.state, effects = update(self.state, message)
        self.effects += effects
        for effect in effects:
            if isinstance(effect, m.Start):
                self.script = self._run(effect.generation)
        return effects

    def _run(self, generation):
        yield
        effects = self.tell(m.Collected(generation, Discovery(tests=dict.fromkeys(READS, ()))))
        yield
        for result in outcomes(self.files, effects[0].node_ids):
            self.tell(m.Reported(generation, (result,)))
            yield
        self.tell(m.Ended(generation, self.tree()))

    def save(self, name, text):
        self.files[name], self.stamps[name] = text, self.stamps[name] + 1

    def settle(self):
        self.tell(m.Scanned(self.tree()))
        while self.state.busy:
            next(self.script, None)
        return self.effects[-1].event


def test_enabling_starts_discovery_by_itself():
    assert m.State().discovery == "disabled"
    model = Model()
    assert (model.state.discovery, m.Watch(True) in model.effects) == ("discovering", True)
    assert model.tell(m.Scanned(model.tree())) == [m.Start(1)]
    model.tell(m.Collected(1, Discovery(tests={})))
    assert model.state.discovery == "ready_zero_tests"


def test_an_error_is_not_zero_tests_and_is_not_retried_until_an_edit():
    model = Model()
    model.tell(m.Scanned(model.tree()))
    *_, verdict = model.tell(m.Ended(1, model.tree(), (Fault(message="Bad", file="a", line=2),)))
    assert (verdict.event["verdict"], verdict.event["reason"]) == ("incomplete", "a:2: Bad")
    assert (model.state.discovery, model.state.busy) == ("discovering", False)
    model.save("x", "other")
    assert model.settle()["verdict"] == "all_passed"


def test_results_are_stored_before_their_verdict_is_announced():
    model = Model()
    assert model.settle()["verdict"] == "all_passed"
    assert model.effects[-2] == m.Save()


def test_a_cancelled_runs_reports_are_dropped():
    model = Model()
    model.settle()
    for text in ("bad", "worse"):
        model.save("x", text)
        model.tell(m.Scanned(model.tree()))
    late = m.Reported(model.state.generation - 1, (Result(id="t::a", outcome="passed"),))
    assert model.tell(late) == []
    assert model.state.suite.cases["t::a"].stale == "it read x, which changed"


def test_breaking_and_fixing_is_not_flaky():
    model = Model()
    for text in ("good", "bad", "good"):
        model.save("x", text)
        model.settle()
    assert not any(case.flaky for case in model.state.suite.cases.values())


def test_a_later_result_waits_for_an_affected_test_and_holds_if_that_leaves_the_same():
    model = Model()
    model.settle()
    model.save("y", "other")
    model.tell(m.Scanned(model.tree()))
    assert model.state.suite.cases["t::d"].waiting
    assert model.settle()["verdict"] == "all_passed"
    assert model.state.suite.last_ran == {"t::b", "t::c"}
    model.save("y", "bad")
    assert model.settle()["failed"] == ["t::b", "t::d"]


def test_a_disabled_category_never_runs_and_is_never_green():
    model = Model()
    model.tell(m.PolicySet("unit", "disabled"))
    model.tell(m.Requested(Query()))
    verdict = model.settle()
    assert (verdict["verdict"], verdict["summary"]["disabled"]) == ("incomplete", 4)
    model.tell(m.PolicySet("unit", "save"))
    assert model.settle()["verdict"] == "all_passed"


def test_compacting_keeps_what_each_test_depends_on():
    suite = Suite(table=tuple("abcdefg"), shared=0b10, cases={"t": Case(id="t", inputs=0b1000010)})
    small = compacted(suite)
    assert len(small.table) == 2
    assert set(inputs_in(small.table, small.shared)) == {"b"}
    assert set(inputs_in(small.table, small.cases["t"].inputs)) == {"b", "g"}


SAVES = st.tuples(st.sampled_from("xyz"), st.sampled_from(["good", "fine", "bad"]), st.booleans())


@given(st.lists(st.tuples(st.integers(0, 8), SAVES), max_size=8))
def test_whenever_saves_come_the_verdict_is_that_of_a_full_run(history):
    model = Model()
    model.tell(m.Scanned(model.tree()))
    for steps, (name, text, noticed) in history:
        for _ in range(steps):
            next(model.script, None)
        model.save(name, text)
        if noticed:
            model.tell(m.Scanned(model.tree()))
    truth = [each.id for each in outcomes(model.files, READS) if each.outcome == "failed"]
    assert model.settle()["failed"] == truth
