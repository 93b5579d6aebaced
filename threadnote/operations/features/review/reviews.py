"""Looking at reviews and at their audit log."""

from typing import Annotated

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.review.records import (
    AUDIT,
    REVIEWS,
    Reviewed,
    candidates_of,
    find_review,
    refreshed,
    shown,
)
from threadnote.operations.fields import AllProjects, Cwd, Limit, Offset, Project, as_optional_path
from threadnote.operations.operation import operation
from threadnote.operations.project_names import project_asked
from threadnote.pure.outcome import Failure, Outcome, Success, flattened
from threadnote.pure.paging import next_offset, page_of
from threadnote.pure.review.review import AuditEntry, Review, ReviewNotFound
from threadnote.pure.shape import Spec


@frozen(kw_only=True)
class ListReviews:
    project: Project = None
    all_projects: AllProjects = False
    include_settled: Annotated[bool, Spec("Also give those that need no decision.")] = False
    limit: Limit = 20
    offset: Offset = 0
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Reviews:
    reviews: tuple[Reviewed, ...]
    total: int
    next_offset: int | None
    project: str | None


@operation(ListReviews, "reads")
async def reviews(env: Env, request: ListReviews) -> Outcome[Reviews, StoreProblem]:
    """List the reviews that wait for a decision, newest first.

    $ threadnote review list --all-projects
    """

    def page(tx: Transaction) -> Reviews:
        project = project_asked(tx, env, request)
        found = [
            shown(review, candidates)
            for review in tx.records.newest(REVIEWS).values()
            if (project is None or review.project in (project, None))
            and (candidates := candidates_of(tx, review))
            and (request.include_settled or any(each.is_waiting for each in candidates))
        ]
        return Reviews(
            reviews=page_of(found, request.offset, request.limit),
            total=len(found),
            next_offset=next_offset(request.offset, request.limit, len(found)),
            project=project,
        )

    return await env.store.read(page)


def waiting_proposals(tx: Transaction, project: str | None) -> list[Reviewed]:
    """List the candidates awaiting a decision, newest first, each as a one-candidate review."""
    return [
        shown(review, [candidate])
        for review in tx.records.newest(REVIEWS).values()
        if project is None or review.project in (project, None)
        for candidate in candidates_of(tx, review)
        if candidate.is_waiting
    ]


@frozen
class ShowReview:
    id: Annotated[str, Spec("The id of a review, or of a candidate in it.", minimum=1, maximum=100)]


@operation(ShowReview, "reads")
async def review(env: Env, request: ShowReview) -> Outcome[Reviewed, ReviewNotFound | StoreProblem]:
    """Show a review's candidates, whole.

    $ threadnote review show review-5f0c2a9be1d34c77
    """
    found = await env.store.read(lambda tx: _shown(tx, request, find_review(tx, request.id)))
    return flattened(found)


@operation(ShowReview, "writes")
async def refresh_review(
    env: Env, request: ShowReview
) -> Outcome[Reviewed, ReviewNotFound | StoreProblem]:
    """Compare a review with the notes as they now are, which ends a conflict.

    $ threadnote review refresh review-5f0c2a9be1d34c77
    """

    def store(tx: Transaction) -> Outcome[Reviewed, ReviewNotFound]:
        found = find_review(tx, request.id)
        return _shown(tx, request, found and refreshed(env, tx, found))

    return await env.store.write(store)


def _shown(
    tx: Transaction, request: ShowReview, found: Review | None
) -> Outcome[Reviewed, ReviewNotFound]:
    if found and (candidates := candidates_of(tx, found)):
        return Success(shown(found, candidates))
    return Failure(ReviewNotFound(request.id))


@frozen(kw_only=True)
class ReadAudit:
    review: Annotated[str | None, Spec("Only this review's entries.", maximum=100)] = None
    project: Project = None
    all_projects: AllProjects = False
    limit: Limit = 50
    offset: Offset = 0
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class AuditLog:
    entries: tuple[AuditEntry, ...]
    total: int
    next_offset: int | None
    project: str | None


@operation(ReadAudit, "reads")
async def review_audit(env: Env, request: ReadAudit) -> Outcome[AuditLog, StoreProblem]:
    """Show who proposed and decided what, newest first.

    $ threadnote review audit --limit 10
    """

    def page(tx: Transaction) -> AuditLog:
        # When a review is named, do not limit the search to the current repository's project.
        project = project_asked(tx, env.at(None) if request.review else env, request)
        found = [
            entry
            for entry in tx.records.scan(AUDIT, descending=True).values()
            if (project is None or entry.project in (project, None))
            and (not request.review or request.review in (entry.review_id, entry.candidate_id))
        ]
        return AuditLog(
            entries=page_of(found, request.offset, request.limit),
            total=len(found),
            next_offset=next_offset(request.offset, request.limit, len(found)),
            project=project,
        )

    return await env.store.read(page)
