"""study and rate: `read` with each note's standing, and changing that standing.

A rating holds for every question, and `feedback` for those like one. So they are stored apart, and
the one judgement weighs both.
"""

from collections.abc import Sequence
from typing import Annotated

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.knowledge.guide_records import GUIDE_NOTES
from threadnote.operations.features.knowledge.survey import fragments_of, with_standings
from threadnote.operations.fields import Cwd, Ref, as_optional_path
from threadnote.operations.flows.read import read_judged
from threadnote.operations.notes.scope import Scoped
from threadnote.operations.notes.standings import put_standing, standings_of
from threadnote.operations.notes.usage import count_reads, flush_reads
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.knowledge.fragment import Fragment, fragment_of
from threadnote.pure.memory.note import Note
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
    """The notes that were found, and the refs (`missing`) that name no note."""

    notes: tuple[StudiedNote, ...]
    missing: tuple[str, ...]


@operation(Study, "reads")
@fallible
async def study(ok: Ok[NoteNotFound | StoreProblem], env: Env, request: Study) -> Studied:
    """Show notes whole, with their standing, use and guides.

    It counts as a read, and links the notes as read together.

    $ threadnote study tn_5f0c2a9be1d34c77 --context debugging
    """
    judged, missing = ok(await read_judged(env, request.refs))
    ids = [note.id for note, _ in judged]
    in_guides = ok(await env.store.read(lambda tx: tx.records.about(GUIDE_NOTES, ids))).values()
    assessed = ok(await with_standings(env, judged))
    if not request.peek:
        context = scrub(request.context)[0]
        count_reads(env, ids, context=context, together=ids[:4])
        # Reads are stored later, in a batch, so this one is added to what is shown.
        contexts = [context] if context else []
        assessed = [it._replace(standing=after_reads(it.standing, 1, contexts)) for it in assessed]
    studied = (
        StudiedNote(
            note=fragment_of(note, standing, judgement),
            text=note.text,
            version=note.version,
            guides=tuple(dict.fromkeys(each.guide for each in in_guides if each.note == note.id)),
            warnings=judgement.warnings,
        )
        for note, standing, judgement in assessed
    )
    return Studied(notes=tuple(studied), missing=tuple(missing))


@frozen(kw_only=True)
class Rate:
    ref: Ref = field(kw_only=False)
    useful: Annotated[bool | None, Spec("Whether it helped: +0.015, or -0.02.")] = None
    confidence: Annotated[
        float | None, Spec("Set its standing outright.", minimum=0, maximum=1)
    ] = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@operation(Rate, "writes")
@fallible
async def rate(ok: Ok[Invalid | NoteNotFound | StoreProblem], env: Env, request: Rate) -> Fragment:
    """Raise or lower a note's standing, whatever the question.

    Recall ranks a note lower by as much as it was rated down. To say that it is false, or
    does not answer one question, use feedback.

    $ threadnote rate tn_5f0c2a9be1d34c77 --no-useful
    $ threadnote rate tn_5f0c2a9be1d34c77 --confidence 0.2
    """
    if (request.useful is None) == (request.confidence is None):
        return ok(invalid("useful", "give either this or confidence"))

    def store(tx: Transaction) -> Outcome[Note, NoteNotFound]:
        if (note := tx.notes.find(request.ref)) is None:
            return Failure(NoteNotFound(request.ref))
        standing = standings_of(tx, [note], env.time.now())[note.id]
        if request.confidence is None:
            standing = after_feedback(standing, bool(request.useful))
        else:
            standing = set_to(standing, request.confidence)
        put_standing(tx, note, standing)
        return Success(note)

    await flush_reads(env)
    note = ok(await env.store.write(store))
    return ok(await fragments_of(env, [note], Scoped()))[0]
