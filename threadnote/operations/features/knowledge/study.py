"""study and rate: read notes with their standing, and change it."""

from collections.abc import Sequence
from typing import Annotated

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.judge import judge_notes
from threadnote.operations.features.knowledge.guide_records import GUIDE_NOTES
from threadnote.operations.fields import Cwd, Ref, as_optional_path
from threadnote.operations.notes.standings import put_standing, standings_of
from threadnote.operations.notes.usage import catch_up, count_reads
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.knowledge.fragment import Fragment, fragment_of
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import NoteNotFound
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.scrubbing import scrub
from threadnote.pure.shape import Spec
from threadnote.pure.trust.standing import Standing, after_feedback, after_reads, set_to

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
    cwd: Cwd = field(default=None, converter=as_optional_path)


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
@fallible
async def study(ok: Ok[NoteNotFound | StoreProblem], env: Env, request: Study) -> Studied:
    """Show notes whole, with their confidence, use and guides.

    It counts as a read, and links the notes as read together.

    $ threadnote study tn_5f0c2a9be1d34c77 --context debugging
    """
    await catch_up(env)
    found = ok(await env.store.read(lambda tx: {ref: tx.notes.find(ref) for ref in request.refs}))
    notes = list({note.id: note for note in found.values() if note}.values())
    if not notes:
        ok.fail(NoteNotFound(request.refs[0]))
    ids, now = [note.id for note in notes], env.time.now()
    standings, ties = ok(
        await env.store.read(
            lambda tx: (standings_of(tx, notes, now), tx.records.about(GUIDE_NOTES, ids).values())
        )
    )
    judged = ok(await judge_notes(env, notes))
    if not request.peek:
        context = scrub(request.context)[0]
        count_reads(env, ids, context=context, together=ids[:4])
        contexts = [context] if context else []
        standings = {key: after_reads(each, 1, contexts) for key, each in standings.items()}
    studied = (
        StudiedNote(
            note=fragment_of(note, standings[note.id], judgement),
            text=note.text,
            version=note.version,
            guides=tuple(dict.fromkeys(tie.guide for tie in ties if tie.note == note.id)),
            warnings=judgement.warnings,
        )
        for note, judgement in judged
    )
    return Studied(notes=tuple(studied), missing=tuple(ref for ref in found if not found[ref]))


@frozen(kw_only=True)
class Rate:
    ref: Ref = field(kw_only=False)
    useful: Annotated[bool | None, Spec("Whether it helped: +0.015, or -0.02.")] = None
    confidence: Annotated[float | None, Spec("Set it outright.", minimum=0, maximum=1)] = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@operation(Rate, "writes")
@fallible
async def rate(ok: Ok[Invalid | NoteNotFound | StoreProblem], env: Env, request: Rate) -> Fragment:
    """Raise or lower the confidence in a note, whatever the question.

    Recall ranks a note lower by as much as it was rated down.

    $ threadnote rate tn_5f0c2a9be1d34c77 --no-useful
    $ threadnote rate tn_5f0c2a9be1d34c77 --confidence 0.2
    """
    if (request.useful is None) == (request.confidence is None):
        return ok(invalid("useful", "give either this or confidence"))

    def store(tx: Transaction) -> Outcome[tuple[Note, Standing], NoteNotFound]:
        if (note := tx.notes.find(request.ref)) is None:
            return Failure(NoteNotFound(request.ref))
        standing = standings_of(tx, [note], env.time.now())[note.id]
        if request.confidence is None:
            standing = after_feedback(standing, bool(request.useful))
        else:
            standing = set_to(standing, request.confidence)
        put_standing(tx, note, standing)
        return Success((note, standing))

    await catch_up(env)
    note, standing = ok(await env.store.write(store))
    [(note, judgement)] = ok(await judge_notes(env, [note]))
    return fragment_of(note, standing, judgement)
