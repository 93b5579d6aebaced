"""study and rate: read notes with their standing, and change it."""

from collections.abc import Sequence
from typing import Annotated

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.fields import Ref
from threadnote.operations.knowledge.guide_records import GUIDE_NOTES
from threadnote.operations.operation import operation
from threadnote.operations.trust.standings import put_standing, standings_of, warnings_about
from threadnote.operations.trust.usage import catch_up, count_reads
from threadnote.pure.chaining import flattened
from threadnote.pure.knowledge.fragment import Fragment, fragment_of
from threadnote.pure.memory.problems import NoteNotFound
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.scrubbing import scrub
from threadnote.pure.shape import Spec
from threadnote.pure.trust.standing import after_feedback, after_reads, set_to

Context = Annotated[
    str | None, Spec("What you are doing, such as debugging; kept with each note.", maximum=100)
]


@frozen(kw_only=True)
class Study:
    refs: Annotated[Sequence[Ref], Spec("Notes' ids or URIs.", minimum=1, maximum=100)] = field(
        kw_only=False
    )
    context: Context = None
    peek: Annotated[bool, Spec("Do not count it as a read.")] = False


@frozen(kw_only=True)
class StudiedNote:
    note: Fragment
    text: str
    version: int
    guides: tuple[str, ...]
    warnings: tuple[str, ...]


@frozen(kw_only=True)
class Studied:
    """`missing` are the refs that name no note."""

    notes: tuple[StudiedNote, ...]
    missing: tuple[str, ...]


@operation(Study, "reads")
async def study(env: Env, request: Study) -> Outcome[Studied, NoteNotFound | StoreProblem]:
    """Show notes whole, with their confidence, use and guides.

    It counts as a read, and links the notes as read together.

    $ threadnote study tn_5f0c2a9be1d34c77 --context debugging
    """
    context = scrub(request.context)[0]

    def gather(tx: Transaction) -> Outcome[Studied, NoteNotFound]:
        found = {ref: tx.notes.find(ref) for ref in request.refs}
        notes = list({note.id: note for note in found.values() if note}.values())
        if not notes:
            return Failure(NoteNotFound(request.refs[0]))
        standings, warnings = standings_of(tx, notes, env.time.now()), warnings_about(tx, notes)
        ties = tx.records.about(GUIDE_NOTES, standings).values()
        if not request.peek:
            contexts = [context] if context else []
            standings = {key: after_reads(each, 1, contexts) for key, each in standings.items()}
        studied = (
            StudiedNote(
                note=fragment_of(note, standings[note.id]),
                text=note.text,
                version=note.version,
                guides=tuple(dict.fromkeys(tie.guide for tie in ties if tie.note == note.id)),
                warnings=tuple(warnings.get(note.id, ())),
            )
            for note in notes
        )
        missing = tuple(ref for ref, note in found.items() if note is None)
        return Success(Studied(notes=tuple(studied), missing=missing))

    await catch_up(env)
    done = flattened(await env.store.read(gather))
    if isinstance(done, Success) and not request.peek:
        ids = [each.note.id for each in done.unwrap().notes]
        count_reads(env, ids, context=context, together=ids[:4])
    return done


@frozen(kw_only=True)
class Rate:
    ref: Ref = field(kw_only=False)
    useful: Annotated[bool | None, Spec("Whether it helped: +0.015, or -0.02.")] = None
    confidence: Annotated[float | None, Spec("Set it outright.", minimum=0, maximum=1)] = None


@operation(Rate, "writes")
async def rate(env: Env, request: Rate) -> Outcome[Fragment, Invalid | NoteNotFound | StoreProblem]:
    """Raise or lower the confidence in a note, whatever the question.

    Recall ranks a note lower by as much as it was rated down.

    $ threadnote rate tn_5f0c2a9be1d34c77 --no-useful
    $ threadnote rate tn_5f0c2a9be1d34c77 --confidence 0.2
    """
    if (request.useful is None) == (request.confidence is None):
        return invalid("useful", "give either this or confidence")

    def store(tx: Transaction) -> Outcome[Fragment, NoteNotFound]:
        if (note := tx.notes.find(request.ref)) is None:
            return Failure(NoteNotFound(request.ref))
        standing = standings_of(tx, [note], env.time.now())[note.id]
        if request.confidence is None:
            standing = after_feedback(standing, bool(request.useful))
        else:
            standing = set_to(standing, request.confidence)
        put_standing(tx, note, standing)
        return Success(fragment_of(note, standing))

    await catch_up(env)
    return await env.store.write(store)
