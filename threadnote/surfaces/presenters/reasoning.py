"""Presents reasoning graphs."""

import shlex
from collections.abc import Iterator

from threadnote.operations.features.reasoning.add import AtomAdded
from threadnote.operations.features.reasoning.approval import Approval
from threadnote.operations.features.reasoning.reports import GraphExported, Graphs, GraphShown
from threadnote.operations.features.reasoning.sessions import Decomposed, GraphChanged, GraphDeleted
from threadnote.operations.features.reasoning.view import Viewed
from threadnote.pure.memory.summary import opening
from threadnote.pure.reasoning.views import AtomShown, GraphSummary
from threadnote.surfaces.presenters.lines import (
    bad,
    bold,
    counted,
    day,
    dim,
    facts,
    good,
    indented,
    plain,
    table,
    view,
    warning,
)

_STYLES = {"checked": good, "doubted": warning, "refuted": bad, "open": dim}
_APPROVALS = {"APPROVED": "approved", "NEEDS_REVISION": "needs revision"}


def _state(state: str) -> str:
    return _STYLES.get(state, plain)(state)


def _atom(atom: AtomShown) -> Iterator[str]:
    supported = atom.supported_confidence
    confidence = f"{atom.confidence:g}"
    if supported < atom.confidence:
        confidence += f", supported {supported:g}"
    details = facts(
        confidence,
        atom.dependencies
        and f"{'refutes' if atom.refutes else 'from'} {' '.join(atom.dependencies)}",
        atom.parent and f"part of {atom.parent}",
        atom.suggested and "suggested",
    )
    yield f"{bold(atom.id)} {atom.type}  {_state(atom.state)}  {details}"
    yield from indented(_details(atom))


def _details(atom: AtomShown) -> Iterator[str]:
    yield plain(atom.content)
    for each in atom.evidence:
        yield dim(f"cites {each.cite} ({'unchecked' if each.state == 'none' else each.state})")
    if atom.doubt:
        source = "" if atom.doubt_from == atom.id else f"{atom.doubt_from}: "
        yield _STYLES[atom.state](source + atom.doubt)
    if atom.approval != "pending":
        style = good if atom.approval == "approved" else bad
        yield style(atom.approval) + (plain(f": {atom.comment}") if atom.comment else "")


def _best(atom: AtomShown) -> str:
    said = plain(opening(atom.content, 200))
    return f"Best conclusion: {bold(atom.id)} ({_state(atom.state)}) {said}"


@view.register
def _shown(graph: GraphShown) -> Iterator[str]:
    yield bold(graph.title or graph.id)
    size, approval = counted(graph.atom_count, "atom"), _APPROVALS.get(graph.approval)
    yield facts(graph.id, graph.project, graph.status, size, approval)
    for atom in graph.atoms:
        yield ""
        yield from _atom(atom)
    yield ""
    if (reached := graph.offset + len(graph.atoms)) < graph.atom_count:
        yield dim(f"{graph.atom_count - reached:,} more; see them with --offset {reached}")
    yield _best(graph.best) if graph.best else "No verified conclusion stands."


@view.register
def _listed(page: Graphs) -> Iterator[str]:
    if not page.total:
        elsewhere = f" in {page.project}; try --all-projects" if page.project else ""
        yield plain(f"No reasoning graphs{elsewhere}.")
        yield dim("Agents make them with `threadnote mcp-server --toolset core,atoms`.")
    yield from table(
        [
            [
                bold(each.id),
                each.status,
                counted(each.atom_count, "atom"),
                warning("to review") if each.awaits_approval else _APPROVALS.get(each.approval, ""),
                dim(day(each.updated_at)),
                plain(opening(each.title, 60)),
            ]
            for each in page.graphs
        ]
    )
    if (reached := page.offset + len(page.graphs)) < page.total:
        yield dim(f"{page.total - reached:,} more; see them with --offset {reached}")


@view.register
def _exported(result: GraphExported) -> Iterator[str]:
    yield from map(plain, result.text.split("\n"))


@view.register
def _added(added: AtomAdded) -> Iterator[str]:
    yield from _atom(added.atom)
    done = "replaced" if added.replaced else "added"
    voided = added.approval_voided and "its approval is void"
    yield facts(f"{done} in {added.graph}", counted(added.atom_count, "atom"), voided)
    for name, ids in (("Contradicts", added.conflicts), ("Redacted", added.redacted)):
        if ids:
            yield warning(f"{name}: {', '.join(ids)}")
    yield from map(warning, added.warnings)
    if added.suggested:
        yield f"Suggested as a conclusion: {bold(added.suggested.id)}"
    for it in added.related:
        yield f"Earlier, in {plain(it.graph)}: {_state(it.state)} {it.type}: {plain(it.content)}"
    if added.termination.should_terminate:
        yield f"{added.termination.reason}."
    if added.best:
        yield _best(added.best)


@view.register
def _approval(it: Approval) -> Iterator[str]:
    yield f"{bold(it.graph)}: {_APPROVALS.get(it.status, 'pending')}"
    yield facts(
        f"{len(it.approved):,} approved",
        f"{len(it.rejected):,} rejected",
        f"{it.pending:,} undecided",
    )
    for each in it.rejected:
        yield f"  {bad(each.atom)} {plain(each.comment)}".rstrip()
    yield from map(warning, it.warnings)
    if it.outdated:
        yield warning(f"Changed since you saw them, so not decided: {', '.join(it.outdated)}")


@view.register
def _viewed(it: Viewed) -> Iterator[str]:
    yield plain(f"{'Opened' if it.opened else 'Wrote'} {it.path}")
    yield dim(f"After sending a review, run `threadnote reason approval {shlex.quote(it.graph)}`.")


@view.register
def _begun(it: GraphSummary) -> Iterator[str]:
    yield f"Began {bold(it.id)}."


@view.register
def _changed(it: GraphChanged) -> Iterator[str]:
    size = counted(it.atom_count, "atom")
    yield f"{bold(it.graph)} is {it.status}, with {size} and a depth limit of {it.max_depth}."


@view.register
def _deleted(it: GraphDeleted) -> Iterator[str]:
    yield f"Deleted {bold(it.graph)}."


@view.register
def _decomposed(it: Decomposed) -> Iterator[str]:
    name, parent = bold(it.decomposition), plain(it.parent.id)
    if not it.completed:
        yield f"{name} is open: the atoms added next are parts of {parent}."
    else:
        yield f"{name} is complete, and {parent} is {_state(it.parent.state)}."
    if it.unverified:
        yield dim(f"Not verified yet: {', '.join(it.unverified)}")
