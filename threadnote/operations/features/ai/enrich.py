"""enrich-memories: give keywords to the notes that have none."""

from collections import Counter
from collections.abc import Sequence
from operator import itemgetter
from typing import Annotated, Literal, TypeAlias

from attrs import evolve, frozen

from threadnote.effects.env import AI_SWITCH, Env
from threadnote.effects.model import Model
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import Transaction
from threadnote.operations.features.ai.install_model import InstallProblem, install
from threadnote.operations.features.ai.keywords import (
    NO_KEYWORDS,
    EnrichProblem,
    enrich,
    local_model,
)
from threadnote.operations.features.ai.provider import ProviderProblem
from threadnote.operations.features.ai.queue import can_have_keywords
from threadnote.operations.features.sharing.state import teams_of
from threadnote.operations.notes.shared import is_shared
from threadnote.operations.operation import operation
from threadnote.pure.ai.problems import ModelIsRemote
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.problems import NoteChanged, NoteNotFound
from threadnote.pure.memory.summary import opening
from threadnote.pure.outcome import Failure, Success
from threadnote.pure.shape import Spec
from threadnote.pure.sharing.layout import place_of

State: TypeAlias = Literal["waiting", "enriched", "unusable", "failed"]

MOST_LISTED = 50
# A provider that fails this often in a row is down, and each try can take minutes.
_MOST_FAILURES_IN_A_ROW = 3


@frozen(kw_only=True)
class EnrichMemories:
    apply: Annotated[bool, Spec("Do it. Without this, only list the notes.")] = False
    dry_run: Annotated[bool, Spec("Only list the notes, even with apply.")] = False
    force: Annotated[bool, Spec("Also replace the keywords of notes that have some.")] = False
    limit: Annotated[int | None, Spec("Stop after this many notes.", minimum=1)] = None
    install_local_ai: Annotated[
        bool, Spec("With apply: if no model is in use, install local AI first.")
    ] = False


@frozen(kw_only=True)
class Enrichment:
    """The result of enriching one note. `unusable` means the model gave no acceptable keyword."""

    id: str
    uri: str
    title: str
    team: str | None
    state: State = "waiting"
    keywords: tuple[str, ...] = ()
    error: str | None = None


@frozen(kw_only=True)
class Enriched:
    """The summary of an enrichment run.

    `notes` lists at most 50 of the `selected`, failures first. `teams` have changes to sync.

    `skipped` had keywords already, and `remaining` are left for another run.
    """

    applied: bool
    selected: int
    skipped: int
    enriched: int
    unusable: int
    failed: int
    remaining: int
    notes: tuple[Enrichment, ...]
    teams: tuple[str, ...]

    @property
    def ok(self) -> bool:
        return not self.failed


@operation(EnrichMemories, "executes")
@fallible
async def enrich_memories(
    ok: Ok[InstallProblem | ProviderProblem | ModelIsRemote], env: Env, request: EnrichMemories
) -> Enriched:
    """Have the local model add up to eight search keywords to each note.

    A note's text, URI and dates stay as they are. Active notes go first, and an interrupted run
    goes on where it stopped. Shared notes change only here, until you sync.

    $ threadnote enrich-memories
    $ threadnote enrich-memories --apply --limit 20
    """
    due, skipped = ok(await env.store.read(lambda tx: _notes_due(tx, request.force)))
    notes, apply = due[: request.limit], request.apply and not request.dry_run
    if apply and (notes or request.install_local_ai):
        model = ok(await _model(env, request.install_local_ai))
        notes = await _enrich_all(env, model, notes)
    states = Counter(each.state for each in notes)
    return Enriched(
        applied=apply,
        selected=len(notes),
        skipped=skipped,
        enriched=states["enriched"],
        unusable=states["unusable"],
        failed=states["failed"],
        remaining=len(due) - states["enriched"] - states["unusable"],
        notes=tuple(sorted(notes, key=lambda each: each.state != "failed")[:MOST_LISTED]),
        teams=tuple(sorted({it.team for it in notes if it.team and it.state == "enriched"})),
    )


def _notes_due(tx: Transaction, force: bool) -> tuple[list[Enrichment], int]:
    """Return the notes to enrich, in order, and the number skipped for already having keywords."""
    teams, fruitless = {team.name for team in teams_of(tx)}, tx.records.scan(NO_KEYWORDS)
    due: list[tuple[tuple[bool, bool, float], Enrichment]] = []
    skipped = 0
    for note in filter(can_have_keywords, tx.notes.each(Selection())):
        place = place_of(note.uri) if is_shared(note) else None
        team = place[0] if place else None
        if team is not None and team not in teams:
            continue
        if note.keywords and not force:
            skipped += 1
            continue
        # Notes for which the model gave no keywords before go last. Otherwise runs with a limit
        # would never get past them.
        tried = fruitless.get(note.id) == note.version
        turn = (tried, note.status != "active", -note.updated_at.timestamp())
        title = opening(note.title, 60)
        due.append((turn, Enrichment(id=note.id, uri=note.uri, title=title, team=team)))
    return [each for _, each in sorted(due, key=itemgetter(0))], skipped


@fallible
async def _model(
    ok: Ok[InstallProblem | ProviderProblem | ModelIsRemote], env: Env, may_install: bool
) -> Model:
    # The environment variable overrides any installed model, so a download would be wasted when it
    # is set.
    if may_install and not env.ai_is_on and not env.settings.variables.get(AI_SWITCH):
        ok(await install(env))
    return ok(await local_model(env))


async def _enrich_all(env: Env, model: Model, notes: Sequence[Enrichment]) -> list[Enrichment]:
    done, failures = list(notes), 0
    for at, each in enumerate(notes):
        match await _enrich(env, model, each.id):
            case Success(keywords):
                state: State = "enriched" if keywords else "unusable"
                done[at], failures = evolve(each, state=state, keywords=keywords), 0
                said = ", ".join(keywords) or "no usable keywords"
            case Failure(problem):
                edited = isinstance(problem, NoteChanged | NoteNotFound)
                error = (
                    "It was changed meanwhile, and is left as it is." if edited else str(problem)
                )
                done[at] = evolve(each, state="failed", error=error)
                said, failures = f"failed. {error}", 0 if edited else failures + 1
        env.console.say(f"[{at + 1}/{len(notes)}] {each.title}: {said}")
        if failures == _MOST_FAILURES_IN_A_ROW:
            break
    return done


@fallible
async def _enrich(ok: Ok[EnrichProblem], env: Env, model: Model, note_id: str) -> tuple[str, ...]:
    note = ok(await env.store.read(lambda tx: tx.notes.get(note_id)))
    return ok(await enrich(env, model, note)) if note else ok.fail(NoteNotFound(note_id))
