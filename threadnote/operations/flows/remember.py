"""remember: store what was learned."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Annotated, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.repository import checked_out_branch
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.fields import (
    BY_USER,
    ByUser,
    Cwd,
    Project,
    a_note,
    as_optional_instant,
    as_optional_path,
)
from threadnote.operations.flows.writing import commit_note
from threadnote.operations.notes.versions import edited_since
from threadnote.operations.notes.write import WriteProblem, WriteStatus, write_draft
from threadnote.operations.operation import operation
from threadnote.operations.project_names import claim_project
from threadnote.pure.code.citation import MAX_CITES, redacted_in
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.links.rival import Rival
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import Draft, Name, Ref, Vetted, vet
from threadnote.pure.memory.labels import spellings_of, topic_key, topic_label
from threadnote.pure.memory.note import Kind, Note, NoteType, Status
from threadnote.pure.memory.problems import NoteChanged
from threadnote.pure.memory.quote import Quote, as_quotes
from threadnote.pure.memory.repository import Repository, paths_from_root
from threadnote.pure.memory.summary import Summary, opening, summarise
from threadnote.pure.memory.uri import slug
from threadnote.pure.outcome import Invalid, Outcome, Success, invalid
from threadnote.pure.shape import Spec

if TYPE_CHECKING:
    from threadnote.operations.doubt.tying import CodeAtWriting

RememberProblem: TypeAlias = Invalid | WriteProblem | NoteChanged | StoreProblem

_DISPLACED_SHOWN = 500


@frozen(kw_only=True)
class Remember:
    text: Annotated[str, Spec("What to remember: one fact, decision or lesson.", minimum=1)] = (
        field(kw_only=False)
    )
    project: Project = None
    topic: Annotated[
        str | None,
        Spec("A stable name. A later note on it replaces this one.", maximum=limits.MAX_NAME),
    ] = None
    title: Annotated[
        str | None, Spec("By default, the start of the text.", maximum=limits.MAX_TITLE)
    ] = None
    kind: Annotated[Kind | None, Spec("By default, durable.")] = None
    status: Annotated[Status | None, Spec("By default, active.")] = None
    type: Annotated[NoteType | None, Spec("What sort of knowledge; by default, fact.")] = None
    description: Annotated[
        str | None, Spec("A summary in one line.", maximum=limits.MAX_DESCRIPTION)
    ] = None
    tags: Annotated[Sequence[Name] | None, Spec("Words to filter by.", maximum=limits.MAX_LIST)] = (
        None
    )
    references: Annotated[
        Sequence[Ref] | None, Spec("Related URIs or links.", maximum=limits.MAX_LIST)
    ] = None
    cites: Annotated[
        Sequence[Ref] | None,
        Spec("Code that it relies on: a.py, a.py:10-20, a.py::A.f or test:ID.", maximum=MAX_CITES),
    ] = None
    quotes: Annotated[
        Sequence[Quote] | None,
        Spec("A fragment of code that makes it true, as PATH::TEXT.", maximum=limits.MAX_QUOTES),
    ] = field(default=None, converter=as_quotes)
    files: Annotated[
        Sequence[Ref] | None, Spec("Paths that it bears on, for ranking.", maximum=limits.MAX_FILES)
    ] = None
    when: Annotated[
        Sequence[Name] | None,
        Spec(
            "When it matters: '$ command', '@ path or glob', '! error text', or a task in words.",
            maximum=limits.MAX_CUES,
        ),
    ] = None
    external_id: Annotated[
        str | None,
        Spec("Your own id. Sending it again updates the note.", maximum=limits.MAX_REF),
    ] = None
    session: Annotated[
        str | None, Spec("Groups the notes of one conversation.", maximum=limits.MAX_NAME)
    ] = None
    source: Annotated[str | None, Spec("The agent that learned it.", maximum=limits.MAX_NAME)] = (
        None
    )
    created_at: Annotated[datetime | None, Spec("When it was learned, if not now.")] = field(
        default=None, converter=as_optional_instant
    )
    replace: Annotated[str | None, a_note("The note to replace.")] = None
    if_version: Annotated[
        int | None,
        Spec("With replace: refuse unless the note is still at this version.", minimum=1),
    ] = None
    by_user: ByUser = False
    all_projects: Annotated[bool, Spec("Make it global: every project recalls it.")] = False
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Remembered:
    """The note that was stored. `redacted` names the kinds of secret removed from it.
    `conflicts` seem to contradict it and `similar` say nearly the same; neither were changed.

    `anchors` are the code that its text names. `displaced` is the start of the text it replaced.
    `tests` call a function that it is about, and could be cited too.
    """

    id: str
    uri: str
    status: WriteStatus
    project: str | None
    version: int
    redacted: tuple[str, ...]
    similar: tuple[Summary, ...]
    conflicts: tuple[Rival, ...]
    cites: tuple[str, ...] = ()
    anchors: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    displaced: str | None = None
    tests: tuple[str, ...] = ()


@operation(Remember, "writes")
@fallible
async def remember(ok: Ok[RememberProblem], env: Env, request: Remember) -> Remembered:
    """Store a note.

    In a repository it is tied to the code that it quotes, cites or names, and is doubted when that
    changes. A quote that is not in its file is reported, with the nearest line.
    Secrets are redacted first. A note on an existing topic replaces the old one, which stays in
    its history. The same text in the same project and topic is stored once, so retrying is safe.

    $ threadnote remember "Deploys go through helm, never kubectl" --topic deploys --tag ops
    $ threadnote remember "Totals round half up, for the tax office" --cite src/cart.py::total
    $ threadnote remember "Open pull requests as drafts" --kind preference --when '$ gh pr create'
    $ threadnote remember "A payment is tried three times" --quote "src/pay.py::ATTEMPTS = 3"
    $ git log -1 --format=%B | threadnote remember --stdin --kind incident
    """
    ok(_check_options(request))
    draft = ok(await _with_citations(env, request, _draft_of(request, env.repository)))
    draft, unfound = ok(await _with_quotes(env, request, draft))
    vetted = ok(vet(draft))
    if code := await _look_at_code(env, vetted.draft):
        vetted = evolve(vetted, draft=code.draft)

    store = partial(_store, env, request, vetted, code)
    committed = await commit_note(env, store, lambda stored: stored[0].id)
    note, result = ok(committed)
    result = evolve(result, warnings=(*unfound, *result.warnings))

    if code is None:
        return result
    await code.tie_kept_citations(note)
    if result.status != "duplicate":
        warnings = await code.keep_to_branch(env, note, bool(result.displaced), result.warnings)
        result = evolve(result, warnings=warnings)
    return evolve(result, tests=await code.tests_for(note, result.anchors))


def _check_options(request: Remember) -> Outcome[None, Invalid]:
    if request.all_projects and request.project:
        return invalid("project", "cannot be given for a global note")
    if request.if_version and not request.replace:
        return invalid("if_version", "needs replace, to say which note it is about")
    return Success(None)


@fallible
async def _with_citations(
    ok: Ok[Invalid | StoreProblem], env: Env, request: Remember, draft: Draft
) -> Draft:
    """The draft, with each citation found in the repository and fingerprinted."""
    if not request.cites:
        return draft
    from threadnote.operations.doubt.citations import resolve_cites

    cites = ok(await resolve_cites(env, request.cites, env.repository, request.cwd))
    return evolve(draft, cites=cites)


@fallible
async def _with_quotes(
    ok: Ok[Invalid], env: Env, request: Remember, draft: Draft
) -> tuple[Draft, tuple[str, ...]]:
    """Make the draft's quote paths relative to the root, and warn of each quote not found."""
    if not draft.quotes:
        return draft, ()
    if env.repository is None:
        return draft, ("Its quotes were not looked for, since this is not a git repository",)
    from threadnote.operations.doubt.quotes import resolve_quotes
    from threadnote.operations.repository.checkouts import Checkout

    checkout = Checkout(env, env.repository)
    quotes, warnings = ok(await resolve_quotes(checkout, draft.quotes, request.cwd))
    return evolve(draft, quotes=quotes), warnings


async def _look_at_code(env: Env, draft: Draft) -> "CodeAtWriting | None":
    """Read the code that a draft is about. This is slow, so it comes before the transaction."""
    if env.repository is None:
        return None
    from threadnote.operations.doubt.tying import look_at_code

    return await look_at_code(env, draft, env.repository)


@fallible
def _store(
    ok: Ok[WriteProblem | NoteChanged],
    env: Env,
    request: Remember,
    vetted: Vetted,
    code: "CodeAtWriting | None",
    tx: Transaction,
) -> tuple[Note, Remembered]:
    """Write the note, compare it with its neighbours, and record the code that it is tied to."""
    draft, redacted = vetted.draft, vetted.redacted
    # A replaced note stays in its project, wherever the caller happens to be.
    repository = None if request.replace else env.repository
    if project := claim_project(tx, draft.project, repository):
        draft = evolve(draft, project=project)
    if changed := _changed_meanwhile(tx, request):
        ok.fail(changed)
    written = ok(write_draft(env, tx, Vetted(draft, redacted)))
    note, (conflicts, similar) = written.note, written.compared
    anchors, warnings = code.record(tx, written) if code else ((), ())
    if written.status == "created":
        warnings = (*warnings, *_respelled(tx, note))
    earlier = (written.before or note).text
    kept_code = [
        *(it.code or "" for it in draft.cites or ()),
        *(it.text for it in draft.quotes or ()),
    ]
    return note, Remembered(
        id=note.id,
        uri=note.uri,
        status=written.status,
        project=note.project,
        version=note.version,
        redacted=tuple(dict.fromkeys([*redacted, *redacted_in(kept_code)])),
        cites=tuple(map(str, note.cites)),
        similar=tuple(map(summarise, similar)),
        conflicts=conflicts,
        anchors=anchors,
        warnings=warnings,
        displaced=opening(earlier, _DISPLACED_SHOWN) if earlier != note.text else None,
    )


def _respelled(tx: Transaction, note: Note) -> list[str]:
    """Warn about notes whose topics differ from this note's only in case or separators."""
    if not note.topic:
        return []
    labels = (topic_label(note.kind, note.project, it) for it in spellings_of(note.topic))
    # Topics that differ only in case would have had the same URI.
    usual = f"{note.uri.rpartition('/')[0]}/{slug(note.topic)}.md"
    others = [*tx.notes.with_any_label(labels), usual != note.uri and tx.notes.at_uri(usual)]
    return [
        f"The topic {it.topic!r} has a note already, {it.id}; use that spelling to replace it."
        for it in {each.id: each for each in others if each}.values()
        if it.id != note.id and topic_key(it.topic or "") == topic_key(note.topic)
    ]


def _draft_of(request: Remember, repository: Repository | None) -> Draft:
    draft = Draft(
        cites=None if request.cites is None else (),
        quotes=None if request.quotes is None else tuple(request.quotes),
        text=request.text,
        project="" if request.all_projects else request.project,
        topic=request.topic,
        title=request.title,
        kind=request.kind,
        status=request.status,
        type=request.type,
        description=request.description,
        tags=None if request.tags is None else tuple(request.tags),
        references=None if request.references is None else tuple(request.references),
        files=None if request.files is None else paths_from_root(request.files, repository),
        when=None if request.when is None else tuple(request.when),
        external_id=request.external_id,
        session=request.session,
        source=request.source,
        created_at=request.created_at,
        replace=request.replace,
        **BY_USER if request.by_user else {},
    )
    if request.kind == "handoff" and repository and (branch := checked_out_branch(repository)):
        return evolve(draft, extra={"branch": branch})
    return draft


def _changed_meanwhile(tx: Transaction, request: Remember) -> NoteChanged | None:
    if request.replace and request.if_version:
        note = tx.notes.find(request.replace)
        if note and edited_since(tx, note, request.if_version):
            return NoteChanged(note.uri, request.if_version, note.version)
    return None
