from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from tests.support.atoms import TYPES
from threadnote.pure.code.assessment import Assessment
from threadnote.pure.code.citation import parse_citation
from threadnote.pure.reasoning.belief import grounds_of, judge
from threadnote.pure.reasoning.changes import completed, decomposed, stated
from threadnote.pure.reasoning.conclusion import settled
from threadnote.pure.reasoning.graph import Atom, Graph, Heading
from threadnote.testing import strategies

NOW = datetime(2026, 1, 1, tzinfo=UTC)
EMPTY = Graph(Heading(id="g", key="k", created_at=NOW, updated_at=NOW))
TESTED = {"cites": (parse_citation("test:t.py::t"),)}


def atom(name, *dependencies, **given):
    fields = {"content": name, "dependencies": dependencies, **given}
    return Atom(id=name, type=TYPES[name[0]], edited_at=NOW, **fields)


def grown(*atoms, graph=EMPTY):
    for each in atoms:
        graph = stated(graph, each).unwrap()
    return graph


def evidence(**results):
    return {k: [Assessment(cite="test:t.py::t", state=v, detail=v)] for k, v in results.items()}


def states(graph, **results):
    return {name: it.state for name, it in judge(graph, evidence(**results)).items()}


ARGUMENT = grown(
    atom("P"),
    atom("H", "P"),
    atom("V", "H", "P", **TESTED),
    atom("C", "H", claimed=True),
    atom("R", "P"),
)


def test_a_test_decides_for_the_hypothesis_and_all_that_rests_on_it():
    for result, state in {"verified": "checked", "refuted": "refuted", "stale": "doubted"}.items():
        premise = "claimed" if result == "verified" else "open"
        expected = {"P": premise, "H": state, "V": state, "C": state, "R": "open"}
        assert states(ARGUMENT, V=result) == expected


def test_a_conclusion_with_an_unchecked_ground_is_only_claimed():
    graph = grown(atom("C", "H", "R", claimed=True), graph=ARGUMENT)
    assert states(graph, V="verified")["C"] == "claimed"


def test_a_test_without_a_result_checks_nothing():
    graph = grown(atom("H"), atom("V", "H", claimed=True, **TESTED))
    assert states(graph, V="none") == {"H": "claimed", "V": "claimed"}


def test_a_verification_with_a_doubtful_premise_verifies_nothing():
    graph = grown(atom("P", **TESTED), atom("H"), atom("V", "H", "P", claimed=True))
    assert states(graph, P="stale") == {"P": "doubted", "H": "open", "V": "doubted"}


def test_a_refutation_can_be_built_on_and_can_be_overruled():
    graph = grown(atom("H"), atom("V", "H", refutes=True), atom("C", "V", claimed=True))
    assert states(graph) == {"H": "refuted", "V": "claimed", "C": "claimed"}
    graph = grown(atom("V2", "V", refutes=True), graph=graph)
    assert states(graph) == {"H": "open", "V": "refuted", "C": "refuted", "V2": "claimed"}


def test_rewording_a_hypothesis_voids_its_verification_until_that_is_sent_again():
    graph = grown(atom("H", "P", content="something else"), graph=ARGUMENT)
    assert [states(graph, V="verified")[each] for each in "HC"] == ["open", "claimed"]
    graph = grown(atom("V", "H", "P", **TESTED), graph=graph)
    assert [states(graph, V="verified")[each] for each in "HC"] == ["checked", "claimed"]


def test_doubt_about_a_part_reaches_the_parent_that_it_verified():
    graph = decomposed(grown(atom("H")), "H").unwrap()
    whole = graph.heading.open_decomposition.id
    graph = completed(grown(atom("H2", "H", part_of=whole, **TESTED), graph=graph), whole).unwrap()
    graph = settled(graph, evidence(H2="verified"), NOW).graph
    assert states(graph, H2="verified")["H"] == "checked"
    assert states(graph, H2="refuted")["H"] == "refuted"
    assert {each.id for each in grounds_of(graph, "H")} == {"H", "H2"}


@given(
    strategies.atom_graphs(max_size=25) | strategies.atom_graphs(max_size=25, valid=False),
    st.sampled_from(["stale", "refuted", "fresh"]),
)
def test_no_atom_is_better_off_than_what_it_rests_on(sent, result):
    graph = EMPTY
    for each in sent:
        said = {name: each[name] for name in ("id", "type", "content", "confidence")}
        grounds = tuple(each["dependencies"])
        new = Atom(**said, dependencies=grounds, claimed=each["verified"], edited_at=NOW)
        graph = stated(graph, new).value_or(graph)
    standings = judge(graph, evidence(A1=result, A3=result))
    for each in graph.atoms.values():
        own = standings[each.id]
        assert own.supported <= each.confidence
        for name in each.dependencies:
            assert each.depth > graph.atoms[name].depth
            assert own.supported <= standings[name].supported
            assert own.doubt or not standings[name].doubt
