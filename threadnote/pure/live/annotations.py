"""What an editor can show in a file's margin: for each function, the tests that call it."""

from attrs import frozen

from threadnote.pure.live.inputs import function_input, mask_of
from threadnote.pure.live.outline import Function
from threadnote.pure.live.report import MOST_FAILURES
from threadnote.pure.live.suite import Suite


@frozen(kw_only=True)
class Annotation:
    """Of the `tests` that called a function when they last ran, some are `stale` or `failed`."""

    file: str
    function: str
    first_line: int
    last_line: int
    tests: int
    stale: int
    failed: tuple[str, ...]


def annotations_of(suite: Suite, file: str) -> list[Annotation]:
    """For each Python file whose path ends in `file`."""
    return [
        _annotation(suite, path, function)
        for path, outline in suite.tree.outlines.items()
        if f"/{path}".endswith(f"/{file}")
        for function in outline.functions
    ]


def _annotation(suite: Suite, path: str, function: Function) -> Annotation:
    called = mask_of(suite.table, {function_input(path, function.name)})
    callers = [case for case in suite.cases.values() if case.inputs & called]
    return Annotation(
        file=path,
        function=function.name,
        first_line=function.first,
        last_line=function.last,
        tests=len(callers),
        stale=sum(case.stale is not None for case in callers),
        failed=tuple(case.id for case in callers if case.failing)[:MOST_FAILURES],
    )
