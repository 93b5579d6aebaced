"""Writing, editing and merging notes. A refused form comes back as it was typed."""

from typing import Any, get_args

from attrs import evolve, frozen
from starlette.responses import Response

from threadnote.operations.features.ai.consolidate import consolidate
from threadnote.operations.flows.corrections import folder_for
from threadnote.operations.flows.merge import merge
from threadnote.operations.flows.read import ReadNote, history, read
from threadnote.operations.flows.remember import Remembered, remember
from threadnote.operations.notes.versions import ENRICHED
from threadnote.pure.ai.problems import ModelIsRemote
from threadnote.pure.memory.note import Kind, Note, NoteType
from threadnote.pure.memory.problems import NoteChanged
from threadnote.pure.memory.revision import default_title
from threadnote.pure.outcome import Failure, Success
from threadnote.surfaces.web.attention import project_here
from threadnote.surfaces.web.diffs import changes_between
from threadnote.surfaces.web.notices import Notice, removed_secrets
from threadnote.surfaces.web.pages.notes import read_subject
from threadnote.surfaces.web.pages.search import comma_separated
from threadnote.surfaces.web.refusals import explain, titles_in
from threadnote.surfaces.web.responses import need
from threadnote.surfaces.web.visit import Visit

_MOST_MERGED = 100
_FIELDS = ("text", "title", "tags", "cites", "kind", "type")


@frozen(kw_only=True)
class Typed:
    """The editor's fields. `version` is the one that saving may replace."""

    text: str = ""
    title: str = ""
    tags: str = ""
    cites: str = ""
    kind: str = "durable"
    type: str = "fact"
    project: str = ""
    version: int | None = None


def _as_stored(note: Note) -> Typed:
    return Typed(
        text=note.text,
        title="" if note.title == default_title(note.text) else note.title,
        tags=", ".join(note.tags),
        cites="\n".join(map(str, note.cites)),
        kind=note.kind,
        type=note.type,
        version=note.version,
    )


def _as_sent(visit: Visit) -> Typed:
    texts = {name: visit.given(name) for name in _FIELDS}
    return Typed(**texts, project=visit.given("into"), version=visit.integer("version"))


def _arguments(typed: Typed, stored: Typed) -> dict[str, Any]:
    """Build the arguments for `remember` from the text and the fields that were changed.

    Sending unchanged citations again would take new fingerprints, and so hide staleness.
    """
    changes: dict[str, Any] = {
        "title": typed.title.strip() or default_title(typed.text),
        "tags": comma_separated(typed.tags),
        "cites": _lines(typed.cites),
        "kind": typed.kind,
        "type": typed.type,
    }
    changed = {k: v for k, v in changes.items() if getattr(typed, k) != getattr(stored, k)}
    same_text = typed.text == stored.text.replace("\r\n", "\n")
    return {"text": stored.text if same_text else typed.text, **changed}


async def _editor(visit: Visit, note: ReadNote | None, typed: Typed, **context: object) -> Response:
    fixed = {"kinds": get_args(Kind), "types": get_args(NoteType), "problem": None, "theirs": None}
    titles = await titles_in(visit.env, note.warnings if note else ())
    return await visit.page("edit.html", note=note, typed=typed, titles=titles, **fixed | context)


async def blank(visit: Visit) -> Response:
    return await _editor(
        visit, None, Typed(project=visit.project or await project_here(visit) or "")
    )


async def edit(visit: Visit) -> Response:
    note = await read_subject(visit)
    return await _editor(visit, note, _as_stored(note))


async def create(visit: Visit) -> Response:
    typed = _as_sent(visit)
    # A post without the field goes to the project being looked at.
    project = typed.project.strip() if "into" in visit.form else visit.project
    is_here = project and project == await project_here(visit)
    where = {"project": None if is_here else project or None, "all_projects": not project}
    arguments = {**_arguments(typed, Typed()), **where, "by_user": True, "cwd": visit.cwd}
    outcome = await remember.run(visit.env, arguments)
    if isinstance(outcome, Failure):
        return await _editor(
            visit, None, typed, problem=await explain(visit.env, outcome.failure())
        )
    return _saved(visit, outcome.unwrap())


async def save(visit: Visit) -> Response:
    typed, found = _as_sent(visit), await read(visit.env, visit.subject, cwd=visit.cwd)
    if isinstance(found, Failure):
        problem = await explain(visit.env, found.failure())
        problem += " Saving now makes a new note of your text."
        typed = evolve(typed, project=visit.project or await project_here(visit) or "")
        return await _editor(visit, None, typed, problem=problem)
    note = found.unwrap()
    opened = need(await visit.env.store.read(lambda tx: tx.notes.at(note.id, typed.version or 0)))
    base, latest = _as_stored(opened or note), _as_stored(note)
    changes = {
        name: changes_between(getattr(base, name), getattr(latest, name))
        for name in _FIELDS
        if getattr(base, name) != getattr(latest, name)
    }
    # A confirmation makes a new version too, but changes nothing that saving would overwrite.
    is_as_opened = opened and opened.status == note.status and not changes
    version = note.version if is_as_opened else typed.version or 0
    target = {"replace": note.id, "if_version": version, "status": note.status}
    arguments = {**_arguments(typed, latest), **target}
    arguments["cwd"] = await folder_for(visit.env, note, visit.cwd)
    arguments["by_user"] = arguments["text"] != note.text
    outcome = await remember.run(visit.env, arguments)
    if not isinstance(outcome, Failure):
        return _saved(visit, outcome.unwrap())
    if not isinstance(outcome.failure(), NoteChanged):
        return await _editor(
            visit, note, typed, problem=await explain(visit.env, outcome.failure())
        )
    revisions = (await visit.ask(history, note.id)).revisions
    later = [each for each in revisions if each.version > (base.version or 0)]
    theirs = {"revisions": later or revisions[-1:], "changes": changes}
    return await _editor(visit, note, _rebased(typed, base, latest), theirs=theirs)


def _rebased(typed: Typed, base: Typed, latest: Typed) -> Typed:
    """The latest version with only what the user changed. Lists are merged item by item."""
    mine = {name: it for name in _FIELDS if (it := getattr(typed, name)) != getattr(base, name)}
    for name, split, gap in (("tags", comma_separated, ", "), ("cites", _lines, "\n")):
        ours, old, theirs = (split(getattr(each, name)) for each in (typed, base, latest))
        kept = [each for each in theirs if each in ours or each not in old]
        mine[name] = gap.join(dict.fromkeys([*kept, *(each for each in ours if each not in old)]))
    return evolve(latest, **mine)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _saved(visit: Visit, result: Remembered) -> Response:
    said = "That is already stored." if result.status == "duplicate" else "Saved."
    doubts = removed_secrets(result.redacted)
    if result.conflicts:
        doubts += " It seems to contradict another note: see the inbox."
    notice = Notice(said + doubts, "warn" if doubts else "good")
    return visit.go(visit.url(f"/notes/{result.id}"), notice)


async def _sources(visit: Visit) -> list[ReadNote]:
    """Read the notes to merge, skipping forgotten ones so that the draft is not lost with them."""
    refs = visit.all_given("ref")[: _MOST_MERGED + 1]
    found = [(await read(visit.env, ref, cwd=visit.cwd)).value_or(None) for ref in refs]
    return list({note.id: note for note in found if note}.values())


async def _merger(
    visit: Visit, sources: list[ReadNote], text: str, problem: str | None = None, **context: object
) -> Response:
    homes = sorted({note.project or "" for note in sources})
    usual = {"has_model": visit.env.ai_is_on, "drafted": None, "remote": None}
    return await visit.page(
        "merge.html", sources=sources, homes=homes, text=text, problem=problem, **usual | context
    )


async def draft_merge(visit: Visit) -> Response:
    """Show the merge form, with the sources' texts joined as its draft. Nothing is changed."""
    sources = await _sources(visit)
    if len(sources) < 2:
        return await _merger(visit, [], "")
    draft = await visit.ask(merge, [note.id for note in sources], all_projects=True, dry_run=True)
    return await _merger(visit, sources, draft.text)


async def redraft_merge(visit: Visit) -> Response:
    """Show the merge form with a draft by the model. What was typed stays on the page too."""
    sources, typed = await _sources(visit), visit.given("text")
    refs, allowed = [note.id for note in sources], bool(visit.given("allow_remote"))
    match await consolidate(visit.env, refs, allow_remote=allowed):
        case Success(drafted):
            return await _merger(visit, sources, drafted.draft, drafted=drafted)
        case Failure(ModelIsRemote(model)):
            return await _merger(visit, sources, typed, remote=model)
        case failed:
            return await _merger(visit, sources, typed, await explain(visit.env, failed.failure()))


async def _is_as_seen(visit: Visit, note: Note, version: str | None) -> bool:
    """Whether a note is unchanged since `version`, apart from keywords that a model added."""
    for revision in reversed((await visit.ask(history, note.id)).revisions):
        if str(revision.version) == version:
            return True
        if revision.action != ENRICHED:
            break
    return False


async def save_merge(visit: Visit) -> Response:
    sources, text = await _sources(visit), visit.given("text")
    seen = dict(each.rpartition("@")[::2] for each in visit.given("seen").split())
    unchanged = [it.id for it in sources if await _is_as_seen(visit, it, seen.get(it.id))]
    if set(unchanged) != set(seen) or len(seen) < len(sources):
        problem = "A source has changed since this draft was made. Read them again, then merge."
        return await _merger(visit, sources, text, problem)
    if len({note.project for note in sources}) > 1 and "into" not in visit.form:
        return await _merger(visit, sources, text, "Choose where the merged note belongs.")
    into = visit.given("into") or None
    outcome = await merge(
        visit.env,
        list(seen),
        text=text,
        title=visit.given("title").strip() or None,
        project=into,
        all_projects=into is None and "into" in visit.form,
        by_user=True,
    )
    if isinstance(outcome, Failure):
        return await _merger(visit, sources, text, await explain(visit.env, outcome.failure()))
    merged = outcome.unwrap()
    assert merged.note is not None
    said = f"Merged {len(sources)} notes. They are superseded, and can be restored."
    notice = Notice(said + removed_secrets(merged.redacted))
    return visit.go(visit.url(f"/notes/{merged.note.id}"), notice)
