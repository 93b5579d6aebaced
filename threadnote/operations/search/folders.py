"""grep and glob: search notes as if they were files, with their URIs as paths."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Annotated

from attrs import field, frozen

from threadnote.effects.command import CommandProblem
from threadnote.effects.env import Env
from threadnote.effects.patterns import Found, matching_lines
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.fields import AllProjects, Cwd, Project, as_optional_path
from threadnote.operations.operation import operation
from threadnote.operations.project_names import project_of
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory import limits
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import Summary, summarise
from threadnote.pure.memory.uri import SCHEME, canonical, folder_prefix
from threadnote.pure.outcome import Invalid, Outcome, invalid
from threadnote.pure.search.globs import matches
from threadnote.pure.shape import Spec

GREP_SECONDS = 5.0

_BATCH_CHARACTERS = 4_000_000
_LINE = 200

_BEFORE_MATCH = 60


@frozen(kw_only=True)
class Glob:
    pattern: Annotated[str, Spec("A pattern with *, ** or ?.", minimum=1, maximum=1000)] = field(
        kw_only=False
    )
    uri: Annotated[
        str | None, Spec("Only notes under this folder URI.", maximum=limits.MAX_REF)
    ] = None
    project: Project = None
    all_projects: AllProjects = False
    include_archived: Annotated[bool, Spec("Also search notes that are not active.")] = False
    limit: Annotated[int, Spec("How many to give at most.", minimum=1, maximum=10_000)] = 100
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Grep(Glob):
    pattern: Annotated[str, Spec("A regular expression.", minimum=1, maximum=1000)] = field(
        kw_only=False
    )
    ignore_case: Annotated[bool, Spec("Match either case.")] = False
    fixed: Annotated[bool, Spec("Take the pattern as plain text.")] = False


@frozen(kw_only=True)
class Line:
    """A matching line. For a long line, `text` is only the part around the match."""

    id: str
    uri: str
    line: int
    text: str


@frozen(kw_only=True)
class Grepped:
    """`more` says that there are matches beyond the limit."""

    matches: tuple[Line, ...]
    more: bool
    project: str | None


@operation(Grep, "reads")
@fallible
async def grep(ok: Ok[Invalid | CommandProblem | StoreProblem], env: Env, request: Grep) -> Grepped:
    """Find the lines of notes that match a regular expression.

    $ threadnote grep 'PORT=[0-9]+' --ignore-case
    """
    project, selection = ok(await _scope(env, request, request.uri))
    pattern = re.escape(request.pattern) if request.fixed else request.pattern
    lines: list[Line] = []
    after = None
    while len(lines) <= request.limit:
        notes, last = ok(await env.store.read(partial(_batch, selection, after)))
        found = ok(
            await matching_lines(
                env,
                pattern,
                [note.text for note in notes],
                ignore_case=request.ignore_case,
                limit=request.limit + 1 - len(lines),
                seconds=GREP_SECONDS,
            )
        )
        lines += _lines(notes, found)
        if last:
            break
        after = notes[-1].id
    more = len(lines) > request.limit
    return Grepped(matches=tuple(lines[: request.limit]), more=more, project=project)


@frozen(kw_only=True)
class Globbed:
    """`more` says that there are matches beyond the limit."""

    memories: tuple[Summary, ...]
    more: bool
    project: str | None


@operation(Glob, "reads")
@fallible
async def glob(ok: Ok[Invalid | StoreProblem], env: Env, request: Glob) -> Globbed:
    """List the notes whose URIs match a pattern.

    $ threadnote glob 'handoffs/**/*.md' --all-projects
    """
    whole = canonical(request.pattern).startswith(SCHEME)
    project, selection = ok(await _scope(env, request, request.uri or (SCHEME if whole else None)))

    def search(tx: Transaction) -> Globbed:
        notes = tx.notes.each(selection)
        matching = (n for n in notes if matches(request.pattern, n.uri, selection.uri_prefix))
        found = list(islice(map(summarise, matching), request.limit + 1))
        shown = sorted(found[: request.limit], key=lambda note: note.uri)
        return Globbed(memories=tuple(shown), more=len(found) > request.limit, project=project)

    return ok(await env.store.read(search))


async def _scope(
    env: Env, request: Glob, uri: str | None
) -> Outcome[tuple[str | None, Selection], Invalid | StoreProblem]:
    """Resolve a request's project and its selection of notes.

    A folder URI overrides the caller's repository. A folder of inactive notes, such as `archived`,
    also lifts the filter on status.
    """
    if uri and not canonical(uri).startswith(SCHEME):
        return invalid("uri", f"must start with {SCHEME}")
    repository = None if uri else env.repository
    prefix = folder_prefix(request.uri) if request.uri else None
    inactive = {"archived", "superseded", "expired"} & set((prefix or "").split("/"))

    def scope(tx: Transaction) -> tuple[str | None, Selection]:
        project = None if request.all_projects else project_of(tx, request.project, repository)
        return project, Selection(
            projects=None if project is None else [project, None],
            statuses=None if request.include_archived or inactive else ["active"],
            uri_prefix=prefix,
        )

    return await env.store.read(scope)


def _batch(selection: Selection, after: str | None, tx: Transaction) -> tuple[list[Note], bool]:
    """The next notes, and whether they are the last."""
    notes, size = [], 0
    for note in tx.notes.each(selection, after):
        notes.append(note)
        # A note costs memory and time beyond its text.
        if (size := size + len(note.text) + 500) > _BATCH_CHARACTERS:
            return notes, False
    return notes, True


def _lines(notes: list[Note], found: list[Found]) -> Iterator[Line]:
    split = {place: notes[place].text.split("\n") for place in {each.text for each in found}}
    for place, number, column in found:
        line = split[place][number - 1]
        start = max(min(column - _BEFORE_MATCH, len(line) - _LINE), 0)
        before, after = "…" if start else "", "…" if start + _LINE < len(line) else ""
        text = before + line[start : start + _LINE] + after
        yield Line(id=notes[place].id, uri=notes[place].uri, line=number, text=text)
