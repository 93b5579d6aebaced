"""consolidate: have the model draft one note from several. Nothing is written."""

from collections.abc import Sequence
from typing import Annotated

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.model import AskProblem, ask
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.features.ai.provider import ProviderProblem, model_in_use
from threadnote.operations.fields import Ref
from threadnote.operations.notes.scope import find_all
from threadnote.operations.operation import operation
from threadnote.pure.ai.consolidation import MOST_CHARACTERS, doubts_about, draft_prompt
from threadnote.pure.ai.problems import BadReply, ModelIsRemote
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.problems import NoteNotFound
from threadnote.pure.memory.summary import Summary, summarise
from threadnote.pure.outcome import Invalid, flattened, invalid
from threadnote.pure.redaction import redact
from threadnote.pure.shape import Spec


@frozen(kw_only=True)
class Consolidate:
    refs: Annotated[Sequence[Ref], Spec("The notes' ids or URIs.", minimum=2, maximum=100)] = field(
        kw_only=False
    )
    allow_remote: Annotated[
        bool, Spec("Send the notes' text even to a model that is not on this machine.")
    ] = False
    timeout: Annotated[float, Spec("Seconds to wait for the draft.", minimum=1, maximum=3600)] = 120


@frozen(kw_only=True)
class Consolidated:
    """A model's draft of one note that combines several.

    `warnings` name the numbers, paths and code that the draft lost or made up.
    """

    draft: str
    sources: tuple[Summary, ...]
    model: str
    warnings: tuple[str, ...]
    redacted: tuple[str, ...]


@operation(Consolidate, "reads", local=True)
@fallible
async def consolidate(
    ok: Ok[NoteNotFound | ModelIsRemote | ProviderProblem | AskProblem | Invalid | StoreProblem],
    env: Env,
    request: Consolidate,
) -> Consolidated:
    """Have the model draft one note from several. Nothing is stored or removed.

    Read the draft, correct it, and give it to `merge`.

    $ threadnote consolidate tn_5f0c2a9be1d34c77 tn_77c43d1eb9a2c0f5
    """
    notes = ok(flattened(await env.store.read(lambda tx: find_all(tx, request.refs))))
    texts = [note.text for note in notes]
    if len(notes) < 2:
        return ok(invalid("refs", "must name at least two different notes"))
    if (length := sum(map(len, texts))) > MOST_CHARACTERS:
        reason = f"have {length:,} characters, and a draft takes {MOST_CHARACTERS:,}; choose fewer"
        return ok(invalid("refs", reason))
    model = ok(await model_in_use(env))
    if not (model.is_local or request.allow_remote):
        ok.fail(ModelIsRemote(model.name, "To send these, add --allow-remote."))
    reply = ok(await ask(model, env.time, draft_prompt(notes), request.timeout))
    draft, redacted = redact(reply.draft.strip())
    if not draft:
        ok.fail(BadReply("is an empty draft"))
    return Consolidated(
        draft=draft,
        sources=tuple(map(summarise, notes)),
        model=model.name,
        warnings=doubts_about(draft, texts),
        redacted=tuple(redacted),
    )
