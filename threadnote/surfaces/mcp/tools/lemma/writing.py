"""The tools that add, change, merge, link and remove fragments."""

from collections.abc import Sequence
from typing import Annotated, Any

from attrs import frozen

from threadnote.operations.features.links.relations import relate
from threadnote.operations.fields import Project, Ref
from threadnote.operations.flows.forget import forget
from threadnote.operations.flows.merge import merge
from threadnote.operations.flows.remember import remember
from threadnote.operations.flows.study import rate, study
from threadnote.operations.notes.lifecycle import archive
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.links.links import LinkType
from threadnote.pure.links.rival import Rival
from threadnote.pure.memory.note import NoteType
from threadnote.pure.memory.revision import default_title
from threadnote.pure.memory.summary import opening
from threadnote.pure.outcome import Problem, invalid
from threadnote.pure.scrubbing import scrub
from threadnote.pure.shape import Spec
from threadnote.pure.trust.standing import FLOOR
from threadnote.surfaces.mcp.tool import Connection, Reply, respelled
from threadnote.surfaces.mcp.tools.lemma.common import GLOBAL, LemmaTool, written
from threadnote.surfaces.mcp.tools.lemma.evidence import Evidence, citations_for

_SPELLINGS = {"text": "fragment", "refs": "ids", "target": "targetId", "comment": "note"}
_STORED = {"success": "boolean", "id": "string"}

Scope = Annotated[Project, Spec("Default: this one; 'global' for every project", maximum=2000)]
Confidence = Annotated[float | None, Spec(minimum=0, maximum=1)]


def _conflicts(note_id: str, title: str, rivals: Sequence[Rival]) -> list[dict[str, Any]]:
    return [
        {
            "memory_a_id": note_id,
            "memory_a_title": opening(scrub(title)[0]),
            "memory_b_id": rival.id,
            "memory_b_title": opening(rival.title),
            "reason": rival.reason,
            "overlap_score": rival.overlap,
        }
        for rival in rivals
    ]


def _advice(rivals: Sequence[Rival]) -> list[str]:
    return [
        f"It contradicts [{rival.id}] {opening(rival.excerpt, 100)!r} ({rival.reason}). If that is "
        "out of date, call memory_relate with supersedes, or memory_forget with invalidate."
        for rival in rivals
    ]


@frozen(kw_only=True)
class _Add:
    fragment: Annotated[str, Spec("One finding, in words that name its subject")]
    title: str | None = None
    description: Annotated[str | None, Spec("A one-line summary")] = None
    project: Scope = None
    source: Annotated[str, Spec("ai or user")] = "ai"
    type: NoteType | None = None
    confirm: Annotated[bool, Spec("No effect: secrets are always redacted")] = False
    evidence: Annotated[Evidence | None, Spec("The code that it rests on")] = None


@fallible
async def _add(ok: Ok[Problem], connection: Connection, sent: _Add) -> Reply:
    cites, doubt = await citations_for(connection, sent.evidence)
    stored = await remember(
        connection.env,
        sent.fragment,
        title=sent.title,
        description=sent.description,
        type=sent.type,
        source=sent.source,
        project=None if sent.project == GLOBAL else sent.project,
        all_projects=sent.project == GLOBAL,
        cites=cites or None,
        references=[sent.evidence.file] if sent.evidence and not cites else None,
        cwd=connection.cwd,
    )
    result = ok(respelled(stored, _SPELLINGS))
    done = "Already known as" if result.status == "duplicate" else "Stored"
    advice = _advice(result.conflicts)
    advice += (f"[{x.id}] says much the same: consider memory_merge." for x in result.similar[:1])
    if sent.type in ("pattern", "lesson") and result.status == "created":
        advice.append("If it will serve again, add it to a guide with guide_distill.")
    text = f"{done} [{result.id}] in {result.project or 'global'}.{doubt}"
    title = sent.title or default_title(scrub(sent.fragment[:4000])[0])
    data = {
        "success": True,
        "id": result.id,
        "conflicts": _conflicts(result.id, title, result.conflicts),
        "uri": result.uri,
        "status": result.status,
        "redacted": list(result.redacted),
        "cites": list(result.cites),
    }
    return Reply(written(text, result.redacted, advice), data)


@frozen(kw_only=True)
class _Update:
    id: Ref
    title: str | None = None
    fragment: str | None = None
    confidence: Confidence = None


@fallible
async def _update(ok: Ok[Problem], connection: Connection, sent: _Update) -> Reply:
    if (sent.title, sent.fragment, sent.confidence) == (None, None, None):
        return ok(invalid("fragment", "give this, a title or a confidence"))
    old = ok(await study(connection.env, [sent.id], peek=True)).notes[0]
    rivals: Sequence[Rival] = ()
    redacted: Sequence[str] = ()
    if sent.title is not None or sent.fragment is not None:
        edited = await remember(
            connection.env,
            old.text if sent.fragment is None else sent.fragment,
            title=sent.title,
            replace=old.note.id,
            if_version=old.version if sent.fragment is None else None,
        )
        result = ok(respelled(edited, _SPELLINGS))
        rivals, redacted = result.conflicts, result.redacted
    if sent.confidence is not None:
        ok(await rate(connection.env, old.note.id, confidence=sent.confidence))
    conflicts = _conflicts(old.note.id, sent.title or old.note.title, rivals)
    data = {"success": True, "id": old.note.id, "conflicts": conflicts, "redacted": list(redacted)}
    return Reply(written(f"Updated [{old.note.id}].", redacted, _advice(rivals)), data)


@frozen(kw_only=True)
class _Forget:
    id: Ref
    consolidate: Annotated[bool, Spec("Keep it, at confidence 0.05")] = False
    invalidate: Annotated[bool, Spec("Hide it, keeping its history")] = False


@fallible
async def _forget(ok: Ok[Problem], connection: Connection, sent: _Forget) -> Reply:
    if sent.invalidate:
        note_id = ok(await archive(connection.env, sent.id)).id
        text = f"Hid [{note_id}]; to undo: threadnote restore {note_id}"
    elif sent.consolidate:
        note_id = ok(await rate(connection.env, sent.id, confidence=FLOOR)).id
        text = f"Lowered [{note_id}] to confidence 0.05."
    else:
        gone = ok(await forget(connection.env, sent.id))
        note_id, text = gone.id, "\n".join([f"Erased [{gone.id}] and its history.", *gone.warnings])
    return Reply(text, {"success": True, "id": note_id})


@frozen(kw_only=True)
class _Feedback:
    id: Ref
    useful: bool


@fallible
async def _feedback(ok: Ok[Problem], connection: Connection, sent: _Feedback) -> Reply:
    note = ok(await rate(connection.env, sent.id, useful=sent.useful))
    data = {"success": True, "id": note.id, "confidence": note.confidence}
    return Reply(f"[{note.id}] is at confidence {note.confidence:.3f}.", data)


@frozen(kw_only=True)
class _Merge:
    ids: Sequence[Ref]
    title: str
    fragment: Annotated[str, Spec("The merged text")]
    project: Annotated[Project, Spec("Default: theirs; or 'global'", maximum=2000)] = None
    consolidate: Annotated[bool, Spec("Leave the sources readable by id")] = False


@fallible
async def _merge(ok: Ok[Problem], connection: Connection, sent: _Merge) -> Reply:
    merged = await merge(
        connection.env,
        sent.ids,
        text=sent.fragment,
        title=sent.title,
        project=None if sent.project == GLOBAL else sent.project,
        all_projects=sent.project == GLOBAL,
        retire_as="superseded" if sent.consolidate else "archived",
    )
    result = ok(respelled(merged, _SPELLINGS))
    assert result.note, "only a dry run makes no note"
    ids = [source.id for source in result.sources]
    text = f"Merged {len(ids)} fragments into [{result.note.id}]."
    data = {"success": True, "id": result.note.id, "merged_ids": ids}
    return Reply(written(text, result.redacted, _advice(result.conflicts)), data)


@frozen(kw_only=True)
class _Relate:
    sourceId: Ref
    targetId: Ref
    type: Annotated[LinkType, Spec("What the source is to the target")]
    note: str | None = None


@fallible
async def _relate(ok: Ok[Problem], connection: Connection, sent: _Relate) -> Reply:
    related = await relate(
        connection.env, sent.sourceId, sent.targetId, type=sent.type, comment=sent.note
    )
    link = ok(respelled(related, _SPELLINGS))
    if not link.created:
        ok(invalid("type", f"these two are already linked by {link.type}"))
    text = written(f"[{link.source}] {link.type} [{link.target}].", link.redacted)
    return Reply(text, {"success": True, "relation": link.type})


TOOLS = (
    LemmaTool(
        name="memory_add",
        description="Store something that you learned. Tells you of any fragment it contradicts.",
        arguments=_Add,
        handle=_add,
        outputs={**_STORED, "conflicts": "array"},
        unscoped="here",
        role="created",
    ),
    LemmaTool(
        name="memory_update",
        description="Change a fragment's title, text or confidence. The old text stays in history.",
        arguments=_Update,
        handle=_update,
        outputs=_STORED,
        role="updated",
    ),
    LemmaTool(
        name="memory_forget",
        description="Erase a fragment for good; or only lower it, or hide it.",
        arguments=_Forget,
        handle=_forget,
        outputs=_STORED,
        destructive=True,
    ),
    LemmaTool(
        name="memory_feedback",
        description="Say whether a fragment helped: confidence +0.015, or -0.02.",
        arguments=_Feedback,
        handle=_feedback,
        outputs={**_STORED, "confidence": "number"},
    ),
    LemmaTool(
        name="memory_merge",
        description="Replace several fragments with one that you write. It takes over their links.",
        arguments=_Merge,
        handle=_merge,
        outputs={**_STORED, "merged_ids": "array"},
        destructive=True,
        role="created",
    ),
    LemmaTool(
        name="memory_relate",
        description="Link two fragments, both ways. Links count in ranking.",
        arguments=_Relate,
        handle=_relate,
        outputs={"success": "boolean", "relation": "string"},
    ),
)
