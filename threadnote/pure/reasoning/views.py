"""Atoms and graphs as callers see them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from attrs import frozen

from threadnote.pure.code.assessment import Assessment, overall
from threadnote.pure.diagram.mermaid import quoted
from threadnote.pure.memory.note import EvidenceState
from threadnote.pure.memory.summary import opening
from threadnote.pure.reasoning.approval import ApprovalStatus, Phase
from threadnote.pure.reasoning.belief import State
from threadnote.pure.reasoning.conclusion import JudgedGraph
from threadnote.pure.reasoning.graph import AtomType, GraphStatus

_MERMAID_COLOURS = {"checked": "#1a7f37", "doubted": "#bf8700", "refuted": "#cf222e"}


@frozen(kw_only=True)
class AtomShown:
    """An atom with the present evidence.

    `state` is open, claimed (on its author's word), checked (by passing tests), doubted or refuted.
    For the last two, `doubt` says why and `doubt_from` names the atom where that started.
    `parent` is the atom that it is a part of.
    """

    id: str
    type: AtomType
    content: str
    dependencies: tuple[str, ...]
    depth: int
    confidence: float
    supported_confidence: float
    state: State
    is_verified: bool
    doubt: str | None
    doubt_from: str | None
    evidence_state: EvidenceState
    evidence: tuple[Assessment, ...]
    refutes: bool
    suggested: bool
    parent: str | None
    approval: Phase
    comment: str


@frozen(kw_only=True)
class GraphSummary:
    """A graph as shown in a list.

    `status` is as of the last change. `awaits_approval` is true while a review is unanswered.
    """

    id: str
    title: str
    project: str | None
    status: GraphStatus
    atom_count: int
    approval: ApprovalStatus
    awaits_approval: bool
    created_at: datetime
    updated_at: datetime


def shown(judged: JudgedGraph, name: str) -> AtomShown:
    atom, standing = judged.graph.atoms[name], judged.standings[name]
    evidence, doubt = tuple(judged.evidence.get(name, ())), standing.doubt
    wholes = judged.graph.heading.decompositions
    return AtomShown(
        id=atom.id,
        type=atom.type,
        content=atom.content,
        dependencies=atom.dependencies,
        depth=atom.depth,
        confidence=standing.confidence,
        supported_confidence=round(standing.supported, 4),
        state=standing.state,
        is_verified=standing.is_verified,
        doubt=opening(doubt.reason, 400) if doubt else None,
        doubt_from=doubt.source if doubt else None,
        evidence_state=overall(evidence),
        evidence=evidence,
        refutes=atom.refutes,
        suggested=atom.suggested,
        parent=next((each.parent for each in wholes if each.id == atom.part_of), None),
        approval=atom.verdict.decision if atom.verdict else "pending",
        comment=atom.verdict.comment if atom.verdict else "",
    )


def node_of(atom: AtomShown) -> dict[str, Any]:
    """Convert an atom to Atom of Thoughts' export format, adding our own non-empty fields."""
    always = {"id": atom.id, "type": atom.type, "content": atom.content}
    telling = {
        "isVerified": atom.is_verified,
        "state": atom.state != "open" and atom.state,
        "doubt": atom.doubt,
        "doubtFrom": atom.doubt_from,
        "cites": [each.cite for each in atom.evidence],
        "refutes": atom.refutes,
        "parent": atom.parent,
        "approval": atom.approval != "pending" and atom.approval,
    }
    rated = {"confidence": atom.confidence, "supportedConfidence": atom.supported_confidence}
    return {**always, **rated, "depth": atom.depth, **{k: v for k, v in telling.items() if v}}


def exported(title: str, atoms: Sequence[AtomShown]) -> dict[str, Any]:
    """Atom of Thoughts' export format, in which a link's source is the dependency."""
    links = [{"source": each, "target": atom.id} for atom in atoms for each in atom.dependencies]
    return {"title": title, "nodes": [*map(node_of, atoms)], "links": links}


def mermaid(atoms: Sequence[AtomShown]) -> str:
    """A flowchart of a whole graph."""
    # Ids are never used as they are, since Mermaid has keywords such as `end`.
    ids = {atom.id: f"n{number}" for number, atom in enumerate(atoms)}
    lines = ["flowchart TD"]
    for atom in atoms:
        label = quoted(f"{atom.id} ({atom.type}, {atom.state}) {opening(atom.content, 120)}")
        style = f":::{atom.state}" if atom.state in _MERMAID_COLOURS else ""
        lines.append(f"{ids[atom.id]}[{label}]{style}")
    for atom in atoms:
        lines += [f"{ids[each]} --> {ids[atom.id]}" for each in atom.dependencies]
        if atom.parent and not atom.dependencies:
            lines.append(f"{ids[atom.parent]} -.-> {ids[atom.id]}")
    for state, colour in _MERMAID_COLOURS.items():
        if any(atom.state == state for atom in atoms):
            lines.append(f"classDef {state} stroke:{colour},stroke-width:2px")
    return "\n    ".join(lines)
