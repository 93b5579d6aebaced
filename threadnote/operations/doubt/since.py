"""Separating the doubts that a branch introduced from those that existed where it began."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from threadnote.effects.store.service import StoreProblem
from threadnote.operations.doubt.baselines import baselines_of
from threadnote.operations.doubt.citations import NO_REPOSITORY
from threadnote.operations.repository.checkouts import Checkout, Checkouts
from threadnote.operations.repository.views import tree_at
from threadnote.pure.code.assessment import CodeChange
from threadnote.pure.code.baseline import Baseline
from threadnote.pure.doubt.anchors import signs_of
from threadnote.pure.doubt.tree import Tree
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import Judgement
from threadnote.pure.outcome import Invalid, Outcome, Success, invalid

_BY_FILE = (None, "citation-gone", "support-changed")


async def fork_from(checkout: Checkout, field: str, ref: str) -> Outcome[str, Invalid]:
    if fork := await checkout.git.fork(ref):
        return Success(fork)
    return invalid(field, "must be a commit that shares history with HEAD; fetch it in full")


@fallible
async def doubted_after(
    ok: Ok[Invalid | StoreProblem],
    checkouts: Checkouts,
    notes: Sequence[Note],
    judged: Mapping[str, Judgement],
    ref: str,
    least: float,
) -> list[Note]:
    """Select the doubted notes whose code still held where the checkout forked from `ref`."""
    here = checkouts.here or ok(invalid("since", NO_REPOSITORY))
    fork = ok(await fork_from(here, "since", ref))
    changed = await here.git.changed_since(fork) or {}
    then = await tree_at(here, fork) if notes else None
    baselines = ok(await here.env.store.read(lambda tx: baselines_of(tx, notes)))
    found = []
    for note in (it for it in notes if then and judged[it.id].code.doubt >= least):
        code = judged[note.id].code
        # For a citation or a quote we know only which file changed, not which commit changed it.
        of_files = [it for it in code.changes if it.rule in _BY_FILE]
        if any(it.doubt >= least and _is_touched(it, changed) for it in of_files):
            found.append(note)
        elif then and (known := baselines.get(note.id)):
            is_shown = any(it.doubt >= least for it in code.changes if it not in of_files)
            was = await here.sources.work(partial(_doubt_at, then, note, known))
            if is_shown and was < least:
                found.append(note)
    return found


def _is_touched(change: CodeChange, paths: Collection[str]) -> bool:
    """Whether a change is in one of `paths`. A test always is: any file can make it fail."""
    return change.is_test or any(f"{path}/".startswith(f"{change.path}/") for path in paths)


def _doubt_at(tree: Tree, note: Note, baselines: Sequence[Baseline]) -> float:
    signs = (signs_of(note.text, each.anchoring.anchors, tree) for each in baselines)
    return min(max((it.finding.doubt for it in each), default=0) for each in signs)
