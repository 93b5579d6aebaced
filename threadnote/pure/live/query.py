"""Picking out tests."""

from pathlib import Path

from attrs import frozen

from threadnote.pure.live.inputs import mask_of, path_of
from threadnote.pure.live.policy import Category
from threadnote.pure.live.suite import Case, Suite, file_of, named_by


@frozen(kw_only=True)
class Query:
    """A filter on tests. A test must match every field that is set.

    `node_ids` may name files or classes. `pattern` is any part of an id. `file` is the end of the
    path of a test's own file, or of one that it uses.
    """

    node_ids: frozenset[str] | None = None
    pattern: str | None = None
    file: str | None = None
    category: Category | None = None


def query_of(
    root: Path,
    pattern: str | None = None,
    file: str | None = None,
    category: Category | None = None,
) -> Query:
    if file:
        file = file.replace("\\", "/").removeprefix(f"{root.as_posix()}/").removeprefix("./")
    return Query(pattern=pattern, file=file, category=category)


def matching(suite: Suite, query: Query) -> list[Case]:
    pattern = (query.pattern or "").lower()
    cases = [
        case
        for case in suite.cases.values()
        if pattern in case.id.lower() and query.category in (None, case.category)
        if query.node_ids is None or named_by(query.node_ids, case.id)
    ]
    if not query.file:
        return cases
    ending = f"/{query.file}"
    used = mask_of(suite.table, {e for e in suite.table if f"/{path_of(e)}".endswith(ending)})
    return [case for case in cases if case.inputs & used or f"/{file_of(case.id)}".endswith(ending)]
