"""knowledge briefing: what the lemma toolset puts in an agent's prompt."""

from datetime import datetime

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.knowledge import guide_records
from threadnote.operations.memory import scope
from threadnote.operations.memory.scope import Scoped
from threadnote.operations.operation import operation
from threadnote.operations.trust.standings import (
    STANDINGS,
    settings_in,
    standings_of,
    warnings_about,
)
from threadnote.pure.briefing.knowledge import Rated, compose, headlines, in_order
from threadnote.pure.outcome import Outcome

_CANDIDATES = 500


@frozen(kw_only=True)
class Briefing:
    """`text` gives the notes `full` whole and lists those `indexed`. `headlines` is shorter."""

    project: str | None
    text: str
    headlines: str
    full: tuple[str, ...]
    indexed: tuple[str, ...]


@operation(Scoped, "reads")
async def brief(env: Env, request: Scoped) -> Outcome[Briefing, StoreProblem]:
    """Show the best notes and guides that fit the configured budgets.

    Notes go by 0.7 of their confidence and 0.3 of their recency. One that is contradicted,
    superseded, untrusted or rated far down is left out.

    $ threadnote knowledge briefing --project shop
    """

    def gather(tx: Transaction, project: str | None) -> Briefing:
        now, settings = env.time.now(), settings_in(tx)
        notes = in_order(_candidates(tx, project, now), now)
        text, full, indexed = compose(notes, guide_records.all_reports(tx), now, settings)
        return Briefing(
            project=project,
            text=text,
            headlines=headlines(notes, settings.instruction_tokens),
            full=tuple(full),
            indexed=tuple(indexed),
        )

    return await scope.read_in(env, request, gather)


def _candidates(tx: Transaction, project: str | None, now: datetime) -> list[Rated]:
    """Only a note that was written or used lately can score well."""
    notes = {note.id: note for note in tx.notes.newest(scope.active_in(project), _CANDIDATES)}
    for each in [None] if project is None else [project, ""]:
        notes |= tx.notes.get_many(tx.records.newest(STANDINGS, each, limit=_CANDIDATES))
    fit = [
        note
        for note in notes.values()
        if note.status == "active"
        and note.trust != "untrusted"
        and note.kind != "smoke"
        and (project is None or note.project in (project, None))
        and (note.valid_from or now) <= now <= (note.valid_to or now)
    ]
    standings, warned = standings_of(tx, fit, now), warnings_about(tx, fit)
    return [(note, standings[note.id].confidence) for note in fit if note.id not in warned]
