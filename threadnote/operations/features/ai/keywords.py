"""Giving one note its keywords."""

from typing import TypeAlias

from attrs import evolve

from threadnote.effects.env import Env
from threadnote.effects.model import AskProblem, Model, ask
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.ai.provider import ProviderProblem, model_in_use
from threadnote.operations.features.ai.queue import QUEUE
from threadnote.operations.notes.versions import ENRICHED
from threadnote.operations.notes.write import WriteProblem, revise
from threadnote.pure.ai.keywords import keywords_prompt, tidy_keywords
from threadnote.pure.ai.problems import BadReply, ModelIsRemote
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import NoteChanged, NoteNotFound
from threadnote.pure.outcome import Failure, Outcome, Success, mapped

EnrichProblem: TypeAlias = AskProblem | NoteChanged | WriteProblem | StoreProblem

# The time limit for one note, including the time to start the service.
NOTE_SECONDS = 180.0

# Maps a note's id to the version for which the model gave no usable keywords.
NO_KEYWORDS = Collection("local.ai.fruitless", int)


@fallible
async def local_model(ok: Ok[ProviderProblem | ModelIsRemote], env: Env) -> Model:
    if not (model := ok(await model_in_use(env))).is_local:
        ok.fail(ModelIsRemote(model.name, "Only a local model enriches notes."))
    return model


async def enrich(env: Env, model: Model, note: Note) -> Outcome[tuple[str, ...], EnrichProblem]:
    """Ask the model for a note's keywords, store them and return them.

    If the model gives no usable keywords, the note is unchanged and the result is empty.

    A note that has changed since it was read is left as it is.
    """
    reply = await ask(model, env.time, keywords_prompt(note), NOTE_SECONDS)
    if isinstance(reply, Failure) and not isinstance(reply.failure(), BadReply):
        return reply
    keywords = mapped(reply, lambda said: tidy_keywords(said.keywords)).value_or(())

    def store(tx: Transaction) -> Outcome[tuple[str, ...], NoteChanged | WriteProblem]:
        if (current := tx.notes.get(note.id)) is None:
            return Failure(NoteNotFound(note.uri))
        if current.version != note.version:
            return Failure(NoteChanged(note.uri, note.version, current.version))
        tx.records.delete(QUEUE, note.id)
        if not keywords:
            tx.records.put(NO_KEYWORDS, note.id, note.version, about=[note.id])
            return Success(())
        after = evolve(current, keywords=keywords)
        revised = revise(env, tx, current, after, ENRICHED, at=current.updated_at)
        return mapped(revised, lambda _: keywords)

    return await env.store.write(store)
