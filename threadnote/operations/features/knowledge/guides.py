"""guide: keep, find and practise know-how."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Annotated, Literal, TypeAlias, TypeVar

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.knowledge import guide_records, session_records
from threadnote.operations.features.knowledge.session_records import Agent
from threadnote.operations.fields import Cwd, Offset, Ref, as_optional_path
from threadnote.operations.notes import scope
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.knowledge.guides import (
    DEFAULT_CATEGORY,
    Guide,
    GuideChanged,
    GuideExists,
    GuideNote,
    GuideNotFound,
    GuideReport,
    absorbed,
    credited,
    fitting,
    guide_name,
    joined,
    redirected,
)
from threadnote.pure.memory import limits
from threadnote.pure.memory.problems import NoteNotFound
from threadnote.pure.memory.summary import opening
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, flattened, invalid, mapped
from threadnote.pure.paging import next_offset, page_of
from threadnote.pure.scrubbing import scrub
from threadnote.pure.shape import Spec

Q = TypeVar("Q")
GuideProblem: TypeAlias = Invalid | GuideNotFound | GuideExists | GuideChanged | NoteNotFound

_MAX_ENTRY = 4000
_MAX_MANUAL = 50_000

Name = Annotated[str, Spec("The guide's name, in any case.", minimum=1, maximum=200)]
Category = Annotated[str | None, Spec("Such as web-backend or dev-tool.", maximum=200)]
Manual = Annotated[str | None, Spec("The manual: aim, steps and rules.", maximum=_MAX_MANUAL)]
Entry = Annotated[str, Spec(maximum=_MAX_ENTRY)]
Contexts = Annotated[Sequence[Entry], Spec("Where it applies.", maximum=limits.MAX_LIST)]
Learnings = Annotated[Sequence[Entry], Spec("What was learned.", maximum=limits.MAX_LIST)]


@frozen(kw_only=True)
class SavedGuide:
    """The result of creating or changing a guide.

    `similar` names other guides that a new one may duplicate. They are not changed.

    `pitfalls_added` and `pitfalls_removed` are how its pitfalls differ from before.
    """

    guide: GuideReport
    created: bool
    similar: tuple[str, ...]
    redacted: tuple[str, ...]
    pitfalls_added: tuple[str, ...] = ()
    pitfalls_removed: tuple[str, ...] = ()


async def _save(
    env: Env, request: Q, change: Callable[[Transaction, Q], Outcome[Guide, GuideProblem]]
) -> Outcome[SavedGuide, GuideProblem | StoreProblem]:
    """Redact a request, pass it to `change`, and store the resulting guide."""
    clean, redacted = scrub(request)

    @fallible
    def store(ok: Ok[GuideProblem], tx: Transaction) -> SavedGuide:
        changed = ok(change(tx, clean))
        guide = evolve(changed, updated_at=env.time.now())
        if not guide.name:
            return ok(invalid("name", "must not be empty"))
        old = tx.records.get(guide_records.GUIDES, guide.name)
        created, before = old is None, (old or guide).pitfalls
        guide_records.put_guide(tx, guide)
        similar = guide_records.names_like(tx, guide.name) if created else ()
        report = guide_records.report_on(tx, guide)
        return SavedGuide(
            guide=report,
            created=created,
            similar=similar,
            redacted=redacted,
            pitfalls_added=tuple(it for it in guide.pitfalls if it not in before),
            pitfalls_removed=tuple(it for it in before if it not in guide.pitfalls),
        )

    return await env.store.write(store)


def _blank(env: Env, name: str, category: str | None) -> Guide:
    now, category = env.time.now(), guide_name(category or "") or DEFAULT_CATEGORY
    return Guide(name=guide_name(name), category=category, created_at=now, updated_at=now)


def _taught(
    guide: Guide, description: str | None, contexts: Sequence[str], learnings: Sequence[str]
) -> Guide:
    return evolve(
        guide,
        description=guide.description or (description or "").strip(),
        contexts=joined(guide.contexts, contexts),
        learnings=joined(guide.learnings, learnings),
    )


@frozen(kw_only=True)
class ListGuides:
    task: Annotated[str | None, Spec("Suggest guides for this task.", maximum=_MAX_ENTRY)] = field(
        default=None, kw_only=False
    )
    category: Category = None
    limit: scope.PageSize = 50
    offset: Offset = 0


@frozen(kw_only=True)
class Guides:
    guides: tuple[GuideReport, ...]
    total: int
    next_offset: int | None
    task: str | None


@operation(ListGuides, "reads")
async def list_guides(env: Env, request: ListGuides) -> Outcome[Guides, StoreProblem]:
    """List guides, the most used first; or suggest those that fit a task.

    $ threadnote guide list "add a form with react hooks"
    """

    def page(tx: Transaction) -> Guides:
        category = guide_name(request.category or "")
        guides = [each for each in guide_records.all_reports(tx) if category in ("", each.category)]
        guides = fitting(request.task, guides) if request.task else guides
        shown = page_of(guides, request.offset, request.limit)
        following = next_offset(request.offset, len(shown), len(guides))
        return Guides(guides=shown, total=len(guides), next_offset=following, task=request.task)

    return await env.store.read(page)


@frozen
class NameGuide:
    name: Name


@operation(NameGuide, "reads")
async def read_guide(
    env: Env, request: NameGuide
) -> Outcome[GuideReport, GuideNotFound | StoreProblem]:
    """Show one guide, with its success rate and the notes that it came from.

    $ threadnote guide show react
    """

    def find(tx: Transaction) -> Outcome[GuideReport, GuideNotFound]:
        found = guide_records.find_guide(tx, request.name)
        return mapped(found, lambda guide: guide_records.report_on(tx, guide))

    return flattened(await env.store.read(find))


@frozen(kw_only=True)
class CreateGuide:
    name: Name = field(kw_only=False)
    category: Category = None
    description: Manual = None
    contexts: Contexts = ()
    learnings: Learnings = ()


@operation(CreateGuide, "writes")
async def create_guide(
    env: Env, request: CreateGuide
) -> Outcome[SavedGuide, GuideProblem | StoreProblem]:
    """Create a guide. A name that is taken is refused, and a similar one is reported.

    $ threadnote guide create releases --description "Tag, wait for CI, then publish."
    """

    def create(tx: Transaction, new: CreateGuide) -> Outcome[Guide, GuideProblem]:
        guide = _blank(env, new.name, new.category)
        if tx.records.get(guide_records.GUIDES, guide.name):
            return Failure(GuideExists(guide.name))
        return Success(_taught(guide, new.description, new.contexts, new.learnings))

    return await _save(env, request, create)


@frozen(kw_only=True)
class PractiseGuide(CreateGuide):
    outcome: Annotated[Literal["success", "failure"] | None, Spec("How it went.")] = None
    agent: Agent = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@operation(PractiseGuide, "writes")
async def practise_guide(
    env: Env, request: PractiseGuide
) -> Outcome[SavedGuide, GuideProblem | StoreProblem]:
    """Record a use of a guide, creating it if need be.

    In a work session, the notes read so far count as validating the guide, and a use without an
    outcome gets the session's.

    $ threadnote guide practise releases --outcome success --learning "Tags must be signed"
    """
    owner = session_records.owner_of(env, request.agent, request.cwd)

    def practise(tx: Transaction, use: PractiseGuide) -> Outcome[Guide, GuideProblem]:
        blank = _blank(env, use.name, use.category)
        guide = tx.records.get(guide_records.GUIDES, blank.name) or blank
        guide = _taught(guide, use.description, use.contexts, use.learnings)
        for session in session_records.sessions_of(tx, owner.name, env.time.now()):
            judged = joined(session.judged, [guide.name] if use.outcome else [])
            used = evolve(session, guides=joined(session.guides, [guide.name]), judged=judged)
            session_records.put_session(tx, used)
            for read in session_records.notes_of(tx, session.id):
                if read.role == "read" and use.outcome != "failure":
                    guide_records.tie(
                        tx, GuideNote(guide=guide.name, note=read.note, role="validated_by")
                    )
        guide = evolve(guide, uses=guide.uses + 1, last_used=env.time.now())
        return Success(credited(guide, use.outcome))

    return await _save(env, request, practise)


@frozen
class DistilGuide:
    ref: Ref
    name: Name
    category: Category = field(default=None, kw_only=True)


@operation(DistilGuide, "writes")
async def distil_guide(
    env: Env, request: DistilGuide
) -> Outcome[SavedGuide, GuideProblem | StoreProblem]:
    """Make a note's text a learning of a guide, creating the guide if need be.

    Forgetting the note takes the learning with it.

    $ threadnote guide distil tn_5f0c2a9be1d34c77 releases
    """

    def distil(tx: Transaction, asked: DistilGuide) -> Outcome[Guide, GuideProblem]:
        if (note := tx.notes.find(asked.ref)) is None:
            return Failure(NoteNotFound(asked.ref))
        blank = _blank(env, asked.name, asked.category)
        text = note.text.strip() if len(note.text) <= _MAX_ENTRY else opening(note.text, _MAX_ENTRY)
        guide_records.tie(
            tx, GuideNote(guide=blank.name, note=note.id, role="source", learning=text)
        )
        return Success(tx.records.get(guide_records.GUIDES, blank.name) or blank)

    return await _save(env, request, distil)


@frozen(kw_only=True)
class UpdateGuide:
    name: Name = field(kw_only=False)
    new_name: Annotated[str | None, Spec("Rename it.", minimum=1, maximum=200)] = None
    category: Category = None
    description: Manual = None
    add_anti_patterns: Annotated[Sequence[Entry], Spec("What not to do.", maximum=100)] = ()
    add_pitfalls: Annotated[Sequence[Entry], Spec("What goes wrong.", maximum=100)] = ()
    remove_pitfalls: Annotated[Sequence[Entry], Spec("One that no longer holds.", maximum=100)] = ()
    add_depends_on: Annotated[Sequence[Name], Spec("A guide to know first.", maximum=100)] = ()
    add_enables: Annotated[Sequence[Name], Spec("A guide that it leads to.", maximum=100)] = ()
    superseded_by: Annotated[str | None, Spec("The guide to use instead.", maximum=200)] = None
    deprecated: Annotated[bool | None, Spec("Whether to stop suggesting it.")] = None
    seen: Annotated[datetime | None, Spec("Refuse unless this is still its updated_at.")] = None


@operation(UpdateGuide, "writes")
async def update_guide(
    env: Env, request: UpdateGuide
) -> Outcome[SavedGuide, GuideProblem | StoreProblem]:
    """Edit or rename a guide.

    $ threadnote guide update releases --add-pitfall "CI does not run on a moved tag"
    """

    if request.remove_pitfalls and request.add_pitfalls and not joined(request.add_pitfalls):
        return invalid("add_pitfalls", "must not be empty; leave it out to only remove one")

    @fallible
    def update(ok: Ok[GuideProblem], tx: Transaction, edit: UpdateGuide) -> Guide:
        old = ok(guide_records.find_guide(tx, edit.name))
        if edit.seen not in (None, old.updated_at):
            ok.fail(GuideChanged(old.name))
        name = guide_name(edit.new_name or old.name)
        if name != old.name:
            if tx.records.get(guide_records.GUIDES, name):
                ok.fail(GuideExists(name))
            guide_records.remove_guide(tx, old.name, heir=name)
        # To be suggested again, a guide must have no successor.
        kept = None if edit.deprecated is False else old.superseded_by
        successor = kept if edit.superseded_by is None else edit.superseded_by
        gone = {" ".join(each.split()) for each in edit.remove_pitfalls}
        pitfalls = tuple(each for each in old.pitfalls if " ".join(each.split()) not in gone)
        guide = evolve(
            old,
            name=name,
            category=guide_name(edit.category or "") or old.category,
            description=old.description if edit.description is None else edit.description.strip(),
            anti_patterns=joined(old.anti_patterns, edit.add_anti_patterns),
            pitfalls=joined(pitfalls, edit.add_pitfalls),
            depends_on=joined(old.depends_on, map(guide_name, edit.add_depends_on)),
            enables=joined(old.enables, map(guide_name, edit.add_enables)),
            superseded_by=guide_name(successor or "") or None,
            deprecated=old.deprecated if edit.deprecated is None else edit.deprecated,
        )
        return redirected(guide, old.name, name)

    saved = await _save(env, request, update)
    return mapped(saved, lambda it: evolve(it, created=False))


@frozen(kw_only=True)
class MergeGuides:
    names: Annotated[Sequence[Name], Spec("The guides to merge.", minimum=2, maximum=100)] = field(
        kw_only=False
    )
    into: Annotated[str, Spec("A new name, or one of theirs.", minimum=1, maximum=200)]
    category: Category = None
    description: Manual = None
    contexts: Contexts = ()
    learnings: Learnings = ()


@operation(MergeGuides, "writes")
async def merge_guides(
    env: Env, request: MergeGuides
) -> Outcome[SavedGuide, GuideProblem | StoreProblem]:
    """Make one guide of several, with all their entries, counts and notes.

    $ threadnote guide merge react reactjs --into react
    """

    @fallible
    def merge(ok: Ok[GuideProblem], tx: Transaction, asked: MergeGuides) -> Guide:
        sources = {}
        for name in asked.names:
            found = ok(guide_records.find_guide(tx, name))
            sources[found.name] = found
        if len(sources) < 2:
            return ok(invalid("names", "must name at least two different guides"))
        guides = list(sources.values())
        merged = _blank(env, asked.into, asked.category or guides[0].category)
        taken = tx.records.get(guide_records.GUIDES, merged.name)
        if taken and merged.name not in sources:
            ok.fail(GuideExists(merged.name))
        for name in sources.keys() - {merged.name}:
            guide_records.remove_guide(tx, name, heir=merged.name)
        merged = _taught(merged, asked.description, asked.contexts, asked.learnings)
        return absorbed(merged, guides)

    return await _save(env, request, merge)


@frozen
class ForgottenGuide:
    name: str


@operation(NameGuide, "writes")
async def forget_guide(
    env: Env, request: NameGuide
) -> Outcome[ForgottenGuide, GuideNotFound | StoreProblem]:
    """Delete a guide. The notes that it came from stay.

    $ threadnote guide forget releases
    """

    @fallible
    def remove(ok: Ok[GuideNotFound], tx: Transaction) -> ForgottenGuide:
        found = ok(guide_records.find_guide(tx, request.name))
        guide_records.remove_guide(tx, found.name, heir=None)
        return ForgottenGuide(found.name)

    return await env.store.write(remove)
