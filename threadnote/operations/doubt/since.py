"""What a branch has made doubtful, as against what was doubtful where it began."""

from collections.abc import Mapping, Sequence
from functools import partial

from threadnote.effects.store.service import StoreProblem
from threadnote.operations.doubt.baselines import baselines_of
from threadnote.operations.doubt.citations import NO_REPOSITORY
from threadnote.operations.repository.checkouts import Checkout, Checkouts
from threadnote.operations.repository.trees import tree_at
from threadnote.pure.anchors.drift import doubt_of, drifts_of
from threadnote.pure.anchors.tree import Tree
from threadnote.pure.code.assessment import DOUBTFUL
from threadnote.pure.code.baseline import Baseline
from threadnote.pure.code.citation import parse_citation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import Judgement
from threadnote.pure.outcome import Invalid, Outcome, Success, invalid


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
    """Those of some doubted notes whose code held where the checkout forked from `ref`."""
    here = checkouts.here or ok(invalid("since", NO_REPOSITORY))
    fork = ok(await fork_from(here, "since", ref))
    changed = await here.git.changed_since(fork) or {}
    then = await tree_at(here, fork) if notes else None
    baselines = ok(await here.env.store.read(lambda tx: baselines_of(tx, notes)))
    found = []
    for note in (it for it in notes if then and judged[it.id].code.doubt >= least):
        known = baselines.get(note.id, [])
        covered = known[0].covered if known else ()
        # Without anchors there is no telling what the change touched, only which files.
        plain = (parse_citation(it.cite) for it in judged[note.id].evidence if it.state in DOUBTFUL)
        if any(
            str(it) not in covered and (it.kind == "test" or it.path in changed) for it in plain
        ):
            found.append(note)
        elif then and any(it.anchoring.anchors for it in known):
            was = await here.sources.work(partial(_doubt_at, then, note, known))
            if was < least:
                found.append(note)
    return found


def _doubt_at(tree: Tree, note: Note, baselines: Sequence[Baseline]) -> float:
    drifts = (drifts_of(note.text, each.anchoring, tree) for each in baselines)
    return min(doubt_of(it.doubt for it in each) for each in drifts)
