"""confirm: say that notes are still true of the code as it is now, and record other verdicts."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, NamedTuple, TypeAlias

from attrs import asdict, evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.anchoring import take_baseline
from threadnote.operations.doubt.baselines import (
    BASELINES,
    add_baseline,
    baselines_of,
    put_baselines,
)
from threadnote.operations.doubt.citations import resolve_in
from threadnote.operations.doubt.evidence import assess_all
from threadnote.operations.doubt.grounds import RULINGS, add_ruling, withdraw_ruling
from threadnote.operations.doubt.judge import judge_notes
from threadnote.operations.doubt.quotes import pin_confirmed, renewed_quotes
from threadnote.operations.doubt.shown import SHOWN, remember_shown
from threadnote.operations.fields import Cwd, Ref, as_optional_path
from threadnote.operations.notes.scope import find_all
from threadnote.operations.notes.write import WriteProblem, revise
from threadnote.operations.operation import operation
from threadnote.operations.repository.checkouts import Checkout, Checkouts
from threadnote.pure.code.assessment import NO_EVIDENCE, Assessment
from threadnote.pure.code.baseline import Baseline, applicable_baselines, key_of
from threadnote.pure.code.citation import Citation, parse_citation, renewed
from threadnote.pure.code.outline import digest
from threadnote.pure.code.rulings import MAX_REASON, Ruling, evidence_mark
from threadnote.pure.encoding import to_document, to_json
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.journal import replay
from threadnote.pure.memory.note import EvidenceState, Note, Verdict
from threadnote.pure.memory.problems import NoteChanged, NoteNotFound
from threadnote.pure.memory.summary import Judgement, judged_fingerprint
from threadnote.pure.outcome import Blame, Invalid, Problem, Success
from threadnote.pure.shape import Spec

MAX_CONFIRMED = 200


@frozen
class NothingToConfirm(Problem):
    """The note is tied to nothing, or cites something that is not there. It is unchanged."""

    code = "nothing_to_confirm"
    blame = Blame.CONFLICT

    reason: str
    advice: str

    @property
    def message(self) -> str:
        return f"Cannot confirm the note: {self.reason}. {self.advice}"


@frozen
class ChangedSinceShown(Problem):
    """The note or its code has changed since it was shown. `now` describes its current state."""

    code = "changed_since_shown"
    blame = Blame.CONFLICT

    id: str
    now: str

    @property
    def message(self) -> str:
        return (
            f"{self.id} or its code has changed since it was shown, so nothing was confirmed. "
            f"Now: {self.now}. Look at it again, and confirm it if it still holds."
        )


_Refusal: TypeAlias = NothingToConfirm | ChangedSinceShown | Invalid | StoreProblem
ConfirmProblem: TypeAlias = _Refusal | NoteChanged | WriteProblem


@frozen(kw_only=True)
class Confirm:
    ref: Ref = field(kw_only=False)
    others: Annotated[Sequence[Ref], Spec("More notes.", maximum=MAX_CONFIRMED)] = field(
        default=(), kw_only=False
    )
    drop_missing: Annotated[bool, Spec("Stop citing whatever is gone.")] = False
    reason: Annotated[str, Spec("Why they still hold.", maximum=MAX_REASON)] = ""
    seen: Annotated[
        Sequence[Annotated[str, Spec(maximum=100)]],
        # One for `ref`, and one for each of `others`.
        Spec(
            "Each note's `seen` from check; by default, the last shown.", maximum=1 + MAX_CONFIRMED
        ),
    ] = ()
    undo: Annotated[
        bool, Spec("Take back the last confirmation; with seen, only where it is one of those.")
    ] = False
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class ConfirmedNote:
    """The result of confirming one note. `changed` is false if nothing needed confirming.

    A cited test can be settled only by running it. `confirmation` identifies the confirmation now
    in force. Pass it as `seen` to undo that one and no other.
    """

    id: str
    uri: str
    version: int
    changed: bool
    doubt: float
    verdict: Verdict
    evidence_state: EvidenceState
    evidence: tuple[Assessment, ...]
    dropped: tuple[str, ...]
    confirmation: str = ""


@frozen(kw_only=True)
class Confirmed(ConfirmedNote):
    """The result of `confirm`: that of the first note, with the rest in `others`."""

    others: tuple[ConfirmedNote, ...] = ()
    undone: bool = False


class _Plan(NamedTuple):
    seen: Note
    confirmed: Note
    baseline: Baseline | None = None
    dropped: tuple[str, ...] = ()
    overrules: bool = False


class _Stored(NamedTuple):
    note: Note
    changed: bool
    confirmation: str
    dropped: tuple[str, ...] = ()


@operation(Confirm, "writes", local=True)
@fallible
async def confirm(ok: Ok[ConfirmProblem], env: Env, request: Confirm) -> Confirmed:
    """Say that notes still hold, and tie them to the code as it is now.

    It is refused if that code has changed since check, read or recall showed it. A note stays true
    on the branches where it held before. Either all of the notes are confirmed, or none.

    $ threadnote confirm tn_5f0c2a9be1d34c77 tn_91d0
    """
    refs = [request.ref, *request.others]
    if request.undo and request.seen:
        # Skip notes that have been forgotten since, so that they do not block undoing the others.
        refs = ok(await env.store.read(lambda tx: list(filter(tx.notes.find, refs)))) or refs
    notes = ok(ok(await env.store.read(lambda tx: find_all(tx, refs))))
    if request.undo:
        stored = ok(await env.store.write(partial(_take_back_all, env, notes, request.seen)))
    else:
        by, now = env.settings.author, env.time.now()
        ruling = Ruling(verdict="true", by=by, at=now, reason=request.reason)
        stored = ok(
            await confirm_notes(
                env,
                notes,
                ruling,
                seen=request.seen,
                drop_missing=request.drop_missing,
                tied_only=True,
            )
        )
    after = ok(await judge_notes(env, [each.note for each in stored]))
    first, *others = (
        ConfirmedNote(
            id=note.id,
            uri=note.uri,
            version=note.version,
            changed=done.changed,
            doubt=judgement.doubt,
            verdict=judgement.verdict,
            evidence_state=judgement.evidence_state,
            evidence=judgement.evidence,
            dropped=done.dropped,
            confirmation=done.confirmation,
        )
        for done, (note, judgement) in zip(stored, after, strict=True)
    )
    return Confirmed(**asdict(first, recurse=False), others=tuple(others), undone=request.undo)


@fallible
async def confirm_notes(
    ok: Ok[ConfirmProblem],
    env: Env,
    notes: Sequence[Note],
    ruling: Ruling,
    *,
    seen: Sequence[str],
    drop_missing: bool,
    tied_only: bool = False,
) -> list[_Stored]:
    """Record that notes are true, and tie them to the current code, in one transaction.

    With `tied_only`, a note that rests on no code and that nobody has judged false is refused.
    """
    judged = ok(await judge_notes(env, notes))
    ok(await as_shown(env, judged, seen))
    if tied_only and any(it.code is NO_EVIDENCE and not it.ruling for _, it in judged):
        ok.fail(NothingToConfirm("it cites nothing", "Remember it again with --quote or --cite."))
    checkouts = Checkouts(env, env.repository)
    plans = [
        ok(await _plan(checkouts, note, *here, drop_missing, ruling.line))
        for note, here in zip(notes, judged, strict=True)
    ]

    @fallible
    def store(ok: Ok[ConfirmProblem], tx: Transaction) -> list[_Stored]:
        return [ok(_store(env, tx, plan, ruling)) for plan in plans]

    return ok(await env.store.write(store))


@fallible
async def as_shown(
    ok: Ok[ChangedSinceShown | StoreProblem],
    env: Env,
    judged: Sequence[tuple[Note, Judgement]],
    given: Sequence[str],
    *,
    exactly: bool = False,
) -> None:
    """Fail if a note or its code has changed since the caller saw it.

    `given` has the caller's `seen` values; by default, the last ones shown are used. Code that has
    changed back to its baseline passes, unless `exactly` is set.
    """
    shown = ok(
        await env.store.read(lambda tx: tx.records.get_many(SHOWN, [n.id for n, _ in judged]))
    )
    for note, judgement in judged:
        seen = judged_fingerprint(note, judgement)
        is_reworded = bool(given) and not any(key_of(note).startswith(it[:8]) for it in given)
        matters = exactly or judgement.code.has_changed
        is_unseen = matters and seen not in (given or [shown.get(note.id, seen)])
        if is_unseen or (is_reworded and not judgement.ruling):
            # The error describes the current state, so record that state as shown.
            await remember_shown(env, [(note, judgement)])
            reasons = [each.reason for each in judgement.code.changes[:2]]
            reasons = reasons or [each.detail for each in judgement.evidence if each.detail]
            ok.fail(ChangedSinceShown(note.id, "; ".join(reasons) or "no change is found"))


@fallible
async def _plan(
    ok: Ok[_Refusal],
    checkouts: Checkouts,
    note: Note,
    here: Note,
    judgement: Judgement,
    drop: bool,
    line: str,
) -> _Plan:
    if here.version != note.version:
        advice = "Correct it here with remember --replace, or confirm it on that branch."
        ok.fail(NothingToConfirm("its latest text is that of another branch", advice))
    known = ok(await checkouts.env.store.read(lambda tx: baselines_of(tx, [note]))).get(note.id, [])
    if judgement.code.unexamined:
        ok.fail(
            NothingToConfirm(judgement.code.unexamined, "Confirm it where its code can be read.")
        )
    [before] = await assess_all(checkouts, [(note.cites, note.project)])
    gone = [each for each in before if each.state == "missing" and not each.now]
    if gone and not drop:
        advice = "Cite its successor with remember --replace, archive it, or pass --drop-missing."
        ok.fail(NothingToConfirm("; ".join(each.detail for each in gone), advice))
    cites: dict[str, Citation] = {}
    for citation, found in zip(note.cites, before, strict=True):
        if found not in gone:
            present = ok(await _refreshed(checkouts, citation, found, note.project))
            cites[str(present)] = present
    quotes = await renewed_quotes(checkouts, note)
    confirmed = evolve(note, cites=renewed(note.cites, cites.values()), quotes=quotes)
    checkout, baseline = await checkouts.of_note(note, known), None
    if checkout and (confirmed != note or evidence_mark(judgement.code) or line):
        baseline = ok(await _baseline(checkout, note, confirmed, line))
    overrules = judgement.ruling is not None and judgement.ruling.verdict == "false"
    return _Plan(note, confirmed, baseline, tuple(each.cite for each in gone), overrules)


@fallible
async def _baseline(
    ok: Ok[_Refusal], checkout: Checkout, note: Note, confirmed: Note, line: str
) -> Baseline:
    taken = await take_baseline(checkout, confirmed)
    if taken is None:
        ok.fail(NothingToConfirm("git could not list the files", "Try again."))
    pinned = taken.baseline.quotes or ()
    lost_some = len(confirmed.quotes) < len(note.quotes) or not (pinned or line or note.cites)
    quotes = await pin_confirmed(checkout, confirmed, pinned, lost_some=lost_some, line=line)
    return evolve(taken.of(confirmed, follows=key_of(note)), quotes=quotes)


@fallible
async def _refreshed(
    ok: Ok[_Refusal],
    checkouts: Checkouts,
    citation: Citation,
    found: Assessment,
    project: str | None,
) -> Citation:
    if citation.kind == "test":
        return citation
    if (checkout := await checkouts.of(citation, project)) is None:
        ok.fail(NothingToConfirm(found.detail, "Confirm it from inside that repository."))
    return ok(await resolve_in(checkout, [parse_citation(found.now) if found.now else citation]))[0]


@fallible
def _take_back_all(
    ok: Ok[ConfirmProblem], env: Env, notes: Sequence[Note], only: Sequence[str], tx: Transaction
) -> list[_Stored]:
    """Undo each note's confirmation. If `only` is given, undo only the confirmations in it."""
    stored = []
    for note in notes:
        is_meant = not only or _confirmation_of(tx, note.id) in only
        after = ok(_take_back(env, tx, note.id)) if is_meant else note
        stored.append(_Stored(after, is_meant, _confirmation_of(tx, note.id)))
    return stored


def _confirmation_of(tx: Transaction, note_id: str) -> str:
    """Return a hash that identifies the confirmation of a note's current text, or "" if none."""
    note = tx.notes.get(note_id)
    held = baselines_of(tx, [note]).get(note_id, []) if note else []
    if not held or held[0].follows is None:
        return ""
    # Confirming the same code again adds a ruling, and no baseline.
    records = [*held, *(tx.records.get(RULINGS, note_id) or [])[-1:]]
    return digest(to_json([note_id, *map(to_document, records)]).encode())


@fallible
def _store(
    ok: Ok[ConfirmProblem], env: Env, tx: Transaction, plan: _Plan, ruling: Ruling
) -> _Stored:
    """Store a planned confirmation.

    Fails if the note was edited meanwhile, since nobody has confirmed the new text.
    """
    if (note := tx.notes.get(plan.seen.id)) is None:
        ok.fail(NoteNotFound(plan.seen.id))
    if note.version != plan.seen.version:
        ok.fail(NoteChanged(note.uri, plan.seen.version, note.version))
    stored = ok(revise(env, tx, note, plan.confirmed, "confirmed"))
    if plan.baseline:
        add_baseline(tx, stored, plan.baseline)
    tx.records.delete(SHOWN, note.id)
    add_ruling(tx, stored, ruling, evidence="")
    changed = plan.baseline is not None or plan.confirmed != plan.seen or plan.overrules
    return _Stored(stored, changed, _confirmation_of(tx, note.id), plan.dropped)


@fallible
def _take_back(ok: Ok[ConfirmProblem], env: Env, tx: Transaction, note_id: str) -> Note:
    """Undo a note's last confirmation. Fails if its text has none, as after a correction."""
    note = tx.notes.get(note_id) or ok.fail(NoteNotFound(note_id))
    stored = tx.records.get(BASELINES, note.id) or []
    last = next(iter(applicable_baselines(note, stored)), None)
    if last is None or last.follows is None:
        ok.fail(
            NothingToConfirm("its present text has no confirmation to undo", "See its history.")
        )
    earlier = [it for it in replay(tx.notes.journal(note.id)) if key_of(it) == last.follows]
    restored = evolve(note, cites=earlier[-1].cites, quotes=earlier[-1].quotes)
    note = ok(revise(env, tx, note, restored, "restored"))
    withdraw_ruling(tx, note)
    put_baselines(tx, note, [each for each in stored if each is not last])
    return note


@fallible
async def record_verdict(
    ok: Ok[ConfirmProblem], env: Env, ref: str, ruling: Ruling, seen: Sequence[str] = ()
) -> tuple[Note, Judgement]:
    """Record a verdict on a note, and return the note with its new judgement.

    `seen` comes from the case that was judged, and defaults to what was last shown. The call fails
    if the note or its code has changed since. A verdict of true confirms the note, which renews its
    quotes and citations. A verdict of false applies until that code changes or the note is
    corrected. The text is never changed.
    """
    notes = ok(ok(await env.store.read(lambda tx: find_all(tx, [ref]))))
    if ruling.verdict == "true":
        ok(await confirm_notes(env, notes, ruling, seen=seen, drop_missing=True))
    else:
        [(note, judgement)] = judged = ok(await judge_notes(env, notes))
        ok(await as_shown(env, judged, seen, exactly=True))

        def store(tx: Transaction) -> Success[None]:
            if tx.notes.get(note.id):
                add_ruling(tx, note, ruling, evidence_mark(judgement.code))
            return Success(None)

        ok(await env.store.write(store))
    notes = ok(ok(await env.store.read(lambda tx: find_all(tx, [notes[0].id]))))
    return ok(await judge_notes(env, notes))[0]
