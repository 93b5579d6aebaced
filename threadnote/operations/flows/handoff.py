"""handoff: record where the work stands, for whoever goes on with it."""

from collections.abc import Mapping, Sequence
from typing import Annotated, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.fields import Cwd, Project, a_note, as_optional_path
from threadnote.operations.flows.writing import commit_note
from threadnote.operations.notes.write import WriteProblem, WriteStatus, write_draft
from threadnote.operations.operation import operation
from threadnote.operations.project_names import claim_project
from threadnote.operations.repository.work_tree import look_at
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.handoff.text import Progress, handoff_text, handoff_title, read_handoff
from threadnote.pure.handoff.work_tree import WorkTree
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import Draft, Ref, Vetted, vet
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import opening
from threadnote.pure.memory.uri import short_hash
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.scrubbing import scrub
from threadnote.pure.search.similarity import subject_terms
from threadnote.pure.shape import Spec

HandoffProblem: TypeAlias = Invalid | WriteProblem | StoreProblem

_MOST_SAID = 20_000
_TASK_SHOWN = 80


@frozen(kw_only=True)
class Handoff:
    task: Annotated[str | None, Spec("What is being worked on.", maximum=_MOST_SAID)] = field(
        default=None, kw_only=False
    )
    next_step: Annotated[str | None, Spec("What to do first on return.", maximum=_MOST_SAID)] = None
    blockers: Annotated[str | None, Spec("What is in the way.", maximum=_MOST_SAID)] = None
    tests: Annotated[str | None, Spec("What was run, and the result.", maximum=_MOST_SAID)] = None
    pr: Annotated[str | None, Spec("The pull request.", maximum=limits.MAX_REF)] = None
    issue: Annotated[str | None, Spec("The issue.", maximum=limits.MAX_REF)] = None
    ci: Annotated[str | None, Spec("The CI run, or its state.", maximum=limits.MAX_REF)] = None
    references: Annotated[
        Sequence[Ref], Spec("Related URIs or links.", maximum=limits.MAX_LIST)
    ] = ()
    project: Project = None
    topic: Annotated[
        str | None,
        Spec(
            "By default the branch. A later handoff on it replaces this.", maximum=limits.MAX_NAME
        ),
    ] = None
    replace: Annotated[str | None, a_note("The handoff to replace.")] = None
    timestamped: Annotated[bool, Spec("Keep it beside the others, replacing none.")] = False
    session: Annotated[
        str | None, Spec("The conversation that it ends.", maximum=limits.MAX_NAME)
    ] = None
    source: Annotated[str | None, Spec("The agent that wrote it.", maximum=limits.MAX_NAME)] = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class HandedOff:
    """The handoff that was stored.

    `changed_files` counts the uncommitted files. `warnings` say what git could not report, and
    whether another task's handoff was replaced.
    """

    id: str
    uri: str
    status: WriteStatus
    project: str | None
    branch: str | None
    commit: str | None
    changed_files: int
    text: str
    redacted: tuple[str, ...]
    warnings: tuple[str, ...]


@operation(Handoff, "writes")
async def handoff(env: Env, request: Handoff) -> Outcome[HandedOff, HandoffProblem]:
    """Record where the work stands, for the next conversation.

    The repository's branch, commit, status and diff summary are added. Each branch has one
    handoff, and the earlier ones are its history. Recall "where did we leave off?" to get it.

    $ threadnote handoff "Fix VAT rounding" --next-step "Round per line" --tests "2 failing"
    """
    if request.timestamped and (request.topic or request.replace):
        return invalid("timestamped", "replaces nothing, so cannot go with topic or replace")
    progress = Progress(
        task=request.task,
        next_step=request.next_step,
        blockers=request.blockers,
        tests=request.tests,
        pr=request.pr,
        issue=request.issue,
        ci=request.ci,
    )
    return await store_handoff(env, request, progress)


@fallible
async def store_handoff(
    ok: Ok[HandoffProblem],
    env: Env,
    request: Handoff,
    progress: Progress,
    extra: Mapping[str, str] | None = None,
) -> HandedOff:
    """Store `progress` as a handoff. If git fails, it is stored without the repository's state."""
    repository = env.repository
    looked = await look_at(env, repository) if repository else None
    tree = looked.unwrap() if isinstance(looked, Success) else None
    # Redact before cutting out the title, since half a secret would not be recognised.
    progress, redacted = scrub(progress)
    if not (text := handoff_text(progress, tree)):
        if isinstance(looked, Failure):
            return ok(invalid("task", f"is required, since git failed: {looked.failure()}"))
        return ok(invalid("task", "is required where there is no git repository to describe"))
    vetted = ok(vet(evolve(_draft_of(request, text, progress.task, tree), extra=extra)))
    warnings = []
    if isinstance(looked, Failure):
        warnings.append(f"The repository's state was left out. {looked.failure()}")

    @fallible
    def store(ok: Ok[Invalid | WriteProblem], tx: Transaction) -> HandedOff:
        draft = vetted.draft
        if draft.replace is None:
            draft = evolve(draft, project=claim_project(tx, draft.project, repository))
        elif (old := tx.notes.find(draft.replace)) and old.kind != "handoff":
            return ok(invalid("replace", f"names a {old.kind} note, not a handoff"))
        written = ok(write_draft(env, tx, Vetted(draft, ())))
        note, before = written.note, written.before
        is_unasked = before and not (request.topic or request.replace)
        said = ok(_displaced(env, tx, before, note)) if before and is_unasked else []
        return HandedOff(
            id=note.id,
            uri=note.uri,
            status=written.status,
            project=note.project,
            branch=tree.branch if tree else None,
            commit=tree.commit if tree else None,
            changed_files=len(tree.changes) if tree else 0,
            text=note.text,
            redacted=tuple(dict.fromkeys((*redacted, *vetted.redacted))),
            warnings=(*warnings, *said),
        )

    written = await commit_note(env, store, lambda done: done.id)
    return ok(written)


@fallible
def _displaced(
    ok: Ok[Invalid | WriteProblem], env: Env, tx: Transaction, before: Note, after: Note
) -> list[str]:
    """Warn that another task's handoff was replaced, and save a copy if that work is unfinished."""
    old, task = read_handoff(before.text), read_handoff(after.text).get("task", "")
    if (earlier := old.get("task", task)) == task:
        return []
    shown = opening(earlier, _TASK_SHOWN)
    is_unrelated = subject_terms(earlier).isdisjoint(subject_terms(task))
    if not (is_unrelated and ("next_step" in old or "blockers" in old)):
        return [f'Replaced the handoff for "{shown}". See `threadnote history {after.id}`.']
    draft = Draft(
        text=before.text,
        title=before.title,
        kind="handoff",
        project=before.project or "",
        topic=f"{(before.topic or '')[:_TASK_SHOWN]}-{short_hash(earlier)}",
        references=before.references,
        session=before.session,
        source=before.source,
        created_at=before.updated_at,
    )
    kept = ok(write_draft(env, tx, ok(vet(draft)))).note
    return [f'The unfinished handoff for "{shown}" is kept as {kept.id}. Archive it once done.']


def _draft_of(request: Handoff, text: str, task: str | None, tree: WorkTree | None) -> Draft:
    branch = tree.branch if tree else None
    unnamed = request.timestamped or request.replace
    return Draft(
        text=text,
        title=handoff_title(task, branch),
        kind="handoff",
        status="active",
        project=request.project,
        topic=request.topic or (None if unnamed else branch or "current"),
        # Empty and not None, so that nothing is inherited from the handoff that this replaces.
        references=tuple(request.references),
        session=request.session or "",
        source=request.source or "",
        replace=request.replace,
    )
