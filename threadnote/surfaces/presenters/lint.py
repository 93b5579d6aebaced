"""Presents lint findings, in the format of a compiler's errors."""

import json
from collections.abc import Iterator

from threadnote.operations.flows.lint.agents_md import ExportedAgentsMd
from threadnote.operations.flows.lint.lint import Linted, LintedStatement
from threadnote.pure.memory.summary import DOUBTED, opening
from threadnote.surfaces.presenters.lines import (
    bad,
    bold,
    counted,
    diff_lines,
    dim,
    good,
    indented,
    not_judged_lines,
    one_line,
    plain,
    view,
    warning,
)
from threadnote.surfaces.presenters.reading import reading_lines


@view.register
def _linted(result: Linted) -> Iterator[str]:
    if result.sarif is not None:
        yield json.dumps(result.sarif, indent=2)
        return
    yield from map(plain, result.github or ())
    findings = [each for each in result.statements if each.doubt >= DOUBTED]
    for each in findings if result.github is None else ():
        yield from _finding(each)
    yield from _fixes(result, findings)
    for case in result.cases or ():
        yield bold(one_line(case.id))
        yield from indented(map(one_line, case.text.split("\n")))
    yield from reading_lines(result.reading) if result.reading else ()
    yield from (warning(one_line(text)) for text in result.warnings)
    if result.github is None:
        yield from not_judged_lines(result.not_judged)
    if not (result.files or result.not_judged):
        yield "There is no CLAUDE.md, AGENTS.md or other instruction file to read here."
        yield dim("Any Markdown will do: threadnote lint README.md docs")
        return
    read = f"{counted(result.examined, 'statement')} in {counted(len(result.files), 'file')}"
    if findings:
        yield bad(f"{len(findings):,} of {read} likely false.")
    elif result.not_judged:
        yield warning(f"Incomplete: no finding in {read}, but not everything was judged.")
    else:
        yield good(f"No finding in {read}.")


def _finding(found: LintedStatement) -> Iterator[str]:
    line = f"{bold(one_line(f'{found.path}:{found.line_start}:'))} {one_line(found.reason)}"
    if found.commit:
        line += dim(f" (since {found.commit})")
    elif found.basis != "history" and found.rule != "reader":
        line += dim(" (by the present tree alone)")
    yield line
    yield f"    {dim(one_line(opening(found.text, 96)))}"
    if found.ruling and found.ruling.correction:
        yield f"    Proposed: {good(one_line(found.ruling.correction))}"


def _fixes(result: Linted, findings: list[LintedStatement]) -> Iterator[str]:
    if result.fixes is None:
        if certain := sum(each.certain for each in findings):
            yield dim(f"To mend {certain:,} of them: threadnote lint --fix")
        return
    for change in result.fixes.changes:
        yield bold(one_line(change.path)) + (
            f": {bad(one_line(change.reason))}" if change.reason else ""
        )
        yield from indented(diff_lines(change.diff))
    if not result.fixes.changes:
        yield "No rename is certain, so there is nothing to fix."
    elif not result.fixes.applied:
        yield "Nothing was changed. Run it again with --apply."


@view.register
def _exported(result: ExportedAgentsMd) -> Iterator[str]:
    state = good("Wrote") if result.changed else "Already up to date:"
    yield f"{state} {counted(result.exported, 'note')} in {plain(result.path)}"
    if result.doubted:
        yield warning(f"Left out {counted(result.doubted, 'doubted note')}; see threadnote check.")
    if result.no_room:
        yield warning(f"Left out {counted(result.no_room, 'note')} for lack of room.")
    if not result.exported:
        yield dim("Pin a note to put it there: threadnote feedback ID pin")
