"""People's decisions about atoms, and parsing the two request formats that carry them."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal, TypeAlias

from attrs import evolve, field, fields_dict, frozen

from threadnote.pure.decoding import decode
from threadnote.pure.outcome import Invalid, Outcome, invalid, mapped
from threadnote.pure.reasoning.changes import with_atoms
from threadnote.pure.reasoning.graph import MAX_COMMENT, Decision, Graph, Verdict
from threadnote.pure.shape import Spec

ApprovalStatus: TypeAlias = Literal["APPROVED", "NEEDS_REVISION", "PENDING"]
Phase: TypeAlias = Literal["approved", "rejected", "pending"]
Comment = Annotated[str, Spec("Why.", maximum=MAX_COMMENT)]


@frozen(kw_only=True)
class Ballot:
    """A reviewer's decisions and comments on a graph as it was at `step`, or else as it is now.

    `phases` decides for whole types of atom, or for one atom by its id. `overall` covers the
    remaining atoms. A decision about an atom in `in_bulk`, as from "approve all", applies only if
    the atom has no other.
    """

    graph: str
    key: str | None = None
    step: int | None = None
    decisions: Mapping[str, tuple[Decision, str]] = field(factory=dict)
    phases: Mapping[str, Phase] = field(factory=dict)
    overall: ApprovalStatus = "PENDING"
    in_bulk: frozenset[str] = frozenset()


@frozen
class _Rejection:
    nodeId: str
    feedback: Comment = ""


@frozen(kw_only=True)
class _Body:
    """Either a whole review, or with `atomId` a decision about one atom."""

    sessionId: str
    status: Literal["APPROVED", "NEEDS_REVISION", "PENDING", "approved", "rejected"]
    atomId: str | None = None
    comment: Comment = ""
    phases: Mapping[str, Phase] = field(factory=dict)
    rejections: Sequence[_Rejection] = ()
    approvedNodes: Sequence[str] = ()
    comments: Mapping[str, Comment] = field(factory=dict)
    inBulk: Sequence[str] = ()
    graphKey: str | None = None
    step: int | None = None


def read_ballot(body: object) -> Outcome[Ballot, Invalid]:
    """Read a ballot from parsed JSON. Unused fields, such as `title`, are ignored."""
    if not isinstance(body, dict):
        return invalid("body", "is not an object")
    known = _only_fields_of(_Body, body)
    if isinstance(listed := known.get("rejections"), list):
        known["rejections"] = [
            _only_fields_of(_Rejection, each) if isinstance(each, dict) else each for each in listed
        ]
    if (known.get("status") in ("approved", "rejected")) != ("atomId" in known):
        reason = "must be approved or rejected with an atomId, else APPROVED or NEEDS_REVISION"
        return invalid("status", reason)
    return mapped(decode(_Body, known), _ballot_of)


def _only_fields_of(record: type[Any], given: Mapping[str, Any]) -> dict[str, Any]:
    return {name: given[name] for name in fields_dict(record) if given.get(name) is not None}


def _ballot_of(body: _Body) -> Ballot:
    ballot = Ballot(
        graph=body.sessionId, key=body.graphKey, step=body.step, in_bulk=frozenset(body.inBulk)
    )
    if body.status == "approved" or body.status == "rejected":
        return evolve(ballot, decisions={body.atomId or "": (body.status, body.comment)})
    decisions: dict[str, tuple[Decision, str]] = {
        each: ("approved", body.comments.get(each, "")) for each in body.approvedNodes
    }
    decisions |= {each.nodeId: ("rejected", each.feedback) for each in body.rejections}
    return evolve(ballot, decisions=decisions, phases=body.phases, overall=body.status)


def step_at(graph: Graph, moment: datetime) -> int:
    """The latest step that someone who looked at that moment can have seen."""
    return max((it.edited for it in graph.atoms.values() if it.edited_at <= moment), default=0)


def decided(graph: Graph, ballot: Ballot, at: datetime, source: str) -> tuple[Graph, list[str]]:
    """Apply a ballot. Return the new graph, and the atoms skipped because they changed since.

    Counting a ballot twice, or two ballots in either order, gives the same decisions.
    """
    step = graph.heading.step if ballot.step is None else ballot.step
    changed, outdated, named = [], [], {*ballot.decisions, *ballot.phases}
    for name, (decision, comment) in _spelled_out(graph, ballot).items():
        atom = graph.atoms.get(name)
        if atom is None or atom.edited > step:
            outdated.append(name)
            continue
        implied = decision == "approved" and name not in named
        in_bulk = implied or name in ballot.in_bulk
        verdict = Verdict(decision=decision, comment=comment, at=at, source=source, in_bulk=in_bulk)
        if _replaces(verdict, atom.verdict):
            changed.append(evolve(atom, verdict=verdict))
    heading = graph.heading
    later = (it.edited > step or (it.verdict and it.verdict.at > at) for it in graph.atoms.values())
    if graph.atoms and not any(later):
        explained = any(decision == "rejected" for decision, _ in ballot.decisions.values())
        heading = evolve(heading, sent_back=ballot.overall == "NEEDS_REVISION" and not explained)
    return with_atoms(Graph(heading, graph.atoms), changed), outdated


def _replaces(new: Verdict, old: Verdict | None) -> bool:
    """The later decision stands, except that one made in bulk gives way to any other."""
    if old is None:
        return True
    return not new.in_bulk and new != old and (old.in_bulk or old.at <= new.at)


def _spelled_out(graph: Graph, ballot: Ballot) -> dict[str, tuple[Decision, str]]:
    # A phase is also reported as rejected when just one of its atoms is. The ballot then names that
    # atom, and the others must not be rejected with it.
    explained = {
        graph.atoms[name].type
        for name, (decision, _) in ballot.decisions.items()
        if decision == "rejected" and name in graph.atoms
    }
    implied: dict[str, tuple[Decision, str]] = {}
    for atom in graph.atoms.values():
        phase = ballot.phases.get(atom.id) or ballot.phases.get(atom.type)
        if phase == "rejected" and (atom.id in ballot.phases or atom.type not in explained):
            implied[atom.id] = ("rejected", "")
        elif phase == "approved" or ballot.overall == "APPROVED":
            implied[atom.id] = ("approved", "")
    return {**implied, **ballot.decisions}


def _phase(decisions: set[Decision | None]) -> Phase:
    if "rejected" in decisions:
        return "rejected"
    return "approved" if decisions == {"approved"} else "pending"


def phases_of(graph: Graph) -> dict[str, Phase]:
    """Return the approval state of each type of atom."""
    by_type: dict[str, set[Decision | None]] = {}
    for atom in graph.atoms.values():
        by_type.setdefault(atom.type, set()).add(atom.verdict.decision if atom.verdict else None)
    return {name: _phase(decisions) for name, decisions in by_type.items()}


def status_of(graph: Graph) -> ApprovalStatus:
    """Return a graph's approval status. It is approved only if every atom currently is."""
    phase = _phase({it.verdict.decision if it.verdict else None for it in graph.atoms.values()})
    if phase == "rejected" or graph.heading.sent_back:
        return "NEEDS_REVISION"
    return "APPROVED" if phase == "approved" else "PENDING"
