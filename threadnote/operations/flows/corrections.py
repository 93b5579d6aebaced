"""Correcting a note from any folder, and accepting the text that a reader proposed for it."""

from pathlib import Path
from typing import Annotated, TypeAlias

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.operations.doubt.baselines import baselines_of
from threadnote.operations.doubt.confirm import (
    ChangedSinceShown,
    ConfirmProblem,
    as_shown,
    record_verdict,
)
from threadnote.operations.doubt.judge import judge_notes
from threadnote.operations.fields import Cwd, Ref, as_optional_path
from threadnote.operations.flows.remember import RememberProblem, remember
from threadnote.operations.notes.scope import find_all
from threadnote.operations.operation import operation
from threadnote.operations.repository.checkouts import Checkouts
from threadnote.pure.code.rulings import Ruling
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import JudgedNote, Judgement, judged_fields, judged_fingerprint
from threadnote.pure.memory.uri import short_hash
from threadnote.pure.shape import Spec

CorrectionProblem: TypeAlias = ConfirmProblem | RememberProblem


@frozen(kw_only=True)
class AcceptCorrection:
    ref: Ref = field(kw_only=False)
    seen: Annotated[str, Spec("The note's `seen`, as it was shown.", maximum=100)]
    correction: Annotated[str, Spec("The mark of the correction that was shown.", maximum=100)]
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Corrected(JudgedNote):
    """The corrected note. Restoring `earlier_version` undoes the correction."""

    earlier_version: int


@operation(AcceptCorrection, "writes", local=True)
@fallible
async def accept_correction(
    ok: Ok[CorrectionProblem], env: Env, request: AcceptCorrection
) -> Corrected:
    """Replace a note's text with a reader's correction, and confirm it against the same code.

    It is refused if the note, its code or its verdict has changed since it was shown.
    """
    note, judgement = ok(await _judged(env, request.ref))
    ok(await as_shown(env, [(note, judgement)], [request.seen], exactly=True))
    proposal = judgement.ruling
    if not (
        proposal and proposal.correction and short_hash(proposal.correction) == request.correction
    ):
        ok.fail(ChangedSinceShown(note.id, "that correction is no longer proposed"))
    replacing = remember(
        env,
        proposal.correction,
        replace=note.id,
        if_version=note.version,
        by_user=True,
        cwd=await folder_for(env, note, request.cwd),
    )
    ok(await replacing)
    # A correction that only adds words would otherwise leave the verdict of false standing.
    accepted = Ruling(verdict="true", by=env.settings.author, at=env.time.now(), line=proposal.line)
    seen = judged_fingerprint(*ok(await _judged(env, note.id)))
    corrected = ok(await record_verdict(env, note.id, accepted, [seen]))
    return Corrected(**judged_fields(*corrected), earlier_version=note.version)


async def folder_for(env: Env, note: Note, cwd: Path | None) -> Path | None:
    """Choose the folder from which to rewrite a note so that it stays tied to its code.

    That is the note's own checkout if it has one elsewhere, and otherwise `cwd`.
    """
    checkouts = Checkouts(env, env.at(cwd).repository)
    baselines = (await env.store.read(lambda tx: baselines_of(tx, [note]))).value_or({})
    own = await checkouts.of_note(note, baselines.get(note.id, ()))
    return cwd if own is None or own is checkouts.here else own.repository.root


@fallible
async def _judged(ok: Ok[ConfirmProblem], env: Env, ref: str) -> tuple[Note, Judgement]:
    notes = ok(ok(await env.store.read(lambda tx: find_all(tx, [ref]))))
    return ok(await judge_notes(env, notes))[0]
