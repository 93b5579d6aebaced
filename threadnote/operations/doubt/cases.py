"""Building the cases from which a reader decides whether notes are still true."""

from collections.abc import Sequence
from functools import partial

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.doubt.baselines import baselines_of
from threadnote.operations.doubt.quote_evidence import traces_of
from threadnote.operations.doubt.quotes import expect_texts
from threadnote.operations.repository.checkouts import Checkout, Checkouts
from threadnote.operations.repository.views import tree_at
from threadnote.pure.code.citation import parse_citation
from threadnote.pure.doubt.cases import Subject, case_of
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note, Verdict
from threadnote.pure.memory.summary import DOUBTED, Judgement, judged_fingerprint


@frozen(kw_only=True)
class Case:
    """The case for one note. `text` is all that a reader is shown: redacted, at most 5,000
    characters.

    `verdict` is threadnote's verdict so far. Pass `seen` back with the reader's verdict, to tie it
    to this version of the code.
    """

    id: str
    external_id: str | None
    text: str
    verdict: Verdict
    seen: str


def needs_a_reader(judgement: Judgement) -> bool:
    """Whether a note is unchecked, or false by rules alone, and nobody has ruled on this code."""
    code = judgement.code
    if code.branch:  # A reader would be shown code that the note is not about.
        return False
    if judgement.verdict == "false":
        by_rules = code.doubt >= DOUBTED and judgement.evidence_state != "refuted"
        return by_rules and not judgement.ruling and not judgement.is_disputed
    return judgement.verdict == "unchecked" and not (judgement.ruling and not code.unexamined)


@fallible
async def cases_of(
    ok: Ok[StoreProblem], env: Env, judged: Sequence[tuple[Note, Judgement]]
) -> list[Case]:
    """The case of each judged note, in order. One whose repository cannot be read has none."""
    checkouts, notes = Checkouts(env, env.repository), [note for note, _ in judged]
    baselines = ok(await env.store.read(lambda tx: baselines_of(tx, notes)))
    traced = await traces_of(checkouts, notes, baselines)
    places = {it.id: await checkouts.of_note(it, baselines.get(it.id, ())) for it in notes}
    for note in notes:
        if checkout := places[note.id]:
            await expect_texts(checkout, [note.text])
    cases = []
    for note, judgement in judged:
        subject = Subject(
            note.text,
            traced[note.id].traces if note.id in traced else (),
            [parse_citation(each.now or each.cite) for each in judgement.evidence],
            [(it.reason, it.path, it.line) for it in judgement.code.changes if it.doubt >= DOUBTED],
        )
        if (checkout := places[note.id]) and (text := await _built(checkout, subject)):
            seen, verdict = judged_fingerprint(note, judgement), judgement.verdict
            cases.append(
                Case(
                    id=note.id, external_id=note.external_id, text=text, verdict=verdict, seen=seen
                )
            )
    return cases


async def _built(checkout: Checkout, subject: Subject) -> str | None:
    tree = await tree_at(checkout)
    return await checkout.sources.work(partial(case_of, subject, tree)) if tree else None
