"""confirm: say that a note is still true of the code as it is now."""

from typing import Annotated, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.code.checkouts import Checkouts
from threadnote.operations.code.citations import resolve_in
from threadnote.operations.code.evidence import assess_all
from threadnote.operations.fields import Cwd, Ref, as_optional_path
from threadnote.operations.memory.project_names import repository_at
from threadnote.operations.memory.write import WriteProblem, revise
from threadnote.operations.operation import operation
from threadnote.pure.chaining import mapped
from threadnote.pure.code.assessment import Assessment, overall
from threadnote.pure.code.citation import Citation, parse_citation, renewed
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import EvidenceState, Note
from threadnote.pure.memory.problems import NoteChanged, NoteNotFound
from threadnote.pure.outcome import Blame, Failure, Invalid, Outcome, Problem, Success
from threadnote.pure.shape import Spec


@frozen
class NothingToConfirm(Problem):
    """The note cites nothing, or something that is not there to accept. It is unchanged."""

    code = "nothing_to_confirm"
    blame = Blame.CONFLICT

    reason: str
    advice: str

    @property
    def message(self) -> str:
        return f"Cannot confirm the note: {self.reason}. {self.advice}"


ConfirmProblem: TypeAlias = NothingToConfirm | Invalid | NoteChanged | WriteProblem | StoreProblem


@frozen(kw_only=True)
class Confirm:
    ref: Ref = field(kw_only=False)
    drop_missing: Annotated[bool, Spec("Stop citing whatever is gone.")] = False
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Confirmed:
    """`changed` is false if nothing needed confirming. Only a test run can settle a cited test."""

    id: str
    uri: str
    version: int
    changed: bool
    evidence_state: EvidenceState
    evidence: tuple[Assessment, ...]
    dropped: tuple[str, ...]


@operation(Confirm, "writes", local=True)
@fallible
async def confirm(ok: Ok[ConfirmProblem], env: Env, request: Confirm) -> Confirmed:
    """Accept the present code as what a note is about.

    Use it when the code has changed and the note still holds. Citations move to where their code
    now is. It makes a new version of the note, so restore undoes it.

    $ threadnote confirm tn_5f0c2a9be1d34c77
    """
    if (note := ok(await env.store.read(lambda tx: tx.notes.find(request.ref)))) is None:
        ok.fail(NoteNotFound(request.ref))
    if not note.cites:
        ok.fail(NothingToConfirm("it cites nothing", "Remember it again with --cite."))
    checkouts = Checkouts(env, repository_at(env, request.cwd))
    [before] = await assess_all(checkouts, [(note.cites, note.project)])
    gone = [each for each in before if each.state == "missing"]
    if gone and not request.drop_missing:
        advice = "Cite its successor with remember --replace, archive it, or pass --drop-missing."
        ok.fail(NothingToConfirm("; ".join(each.detail for each in gone), advice))
    cites: dict[str, Citation] = {}
    for citation, found in zip(note.cites, before, strict=True):
        if found.state != "missing":
            present = ok(await _refreshed(checkouts, citation, found, note.project))
            cites[str(present)] = present
    confirmed = evolve(note, cites=renewed(note.cites, cites.values()))
    stored = ok(await env.store.write(lambda tx: _store(env, tx, note, confirmed)))
    [after] = await assess_all(checkouts, [(confirmed.cites, note.project)])
    return Confirmed(
        id=note.id,
        uri=note.uri,
        version=stored.version,
        changed=confirmed != note,
        evidence_state=overall(after),
        evidence=tuple(after),
        dropped=tuple(each.cite for each in gone),
    )


async def _refreshed(
    checkouts: Checkouts, citation: Citation, found: Assessment, project: str | None
) -> Outcome[Citation, NothingToConfirm | Invalid | StoreProblem]:
    if citation.kind == "test":
        return Success(citation)
    if (checkout := await checkouts.of(citation, project)) is None:
        return Failure(NothingToConfirm(found.detail, "Confirm it from inside that repository."))
    resolved = await resolve_in(checkout, [parse_citation(found.now) if found.now else citation])
    return mapped(resolved, lambda cites: cites[0])


def _store(
    env: Env, tx: Transaction, seen: Note, confirmed: Note
) -> Outcome[Note, NoteChanged | WriteProblem]:
    """Fails if the note was edited meanwhile, since nobody has confirmed the new text."""
    if (note := tx.notes.get(seen.id)) is None:
        return Failure(NoteNotFound(seen.id))
    if note.version != seen.version:
        return Failure(NoteChanged(note.uri, seen.version, note.version))
    return revise(env, tx, note, confirmed, "confirmed")
