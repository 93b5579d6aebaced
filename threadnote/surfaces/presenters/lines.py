"""Building blocks for presenters: the `view` registry, styles, tables and common phrases."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import singledispatch
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from threadnote.effects.console import printable
from threadnote.pure.encoding import encode
from threadnote.pure.links.rival import Rival
from threadnote.pure.memory.summary import Summary, opening

if TYPE_CHECKING:
    from threadnote.pure.code.assessment import Assessment
    from threadnote.pure.memory.note import EvidenceState

DRY_RUN = "This was a dry run: nothing was changed."
NOT_APPLIED = "Nothing was changed. Run it again with --apply."
_MOST_NOT_JUDGED = 10


class Wording(NamedTuple):
    """A line that differs by reader, such as advice that names a command or a tool.

    A reader whose wording is None does not get the line.
    """

    terminal: str | None = None
    agent: str | None = None


Line: TypeAlias = str | Wording


@singledispatch
def view(result: object) -> Iterable[Line]:
    """The lines that present a result. One with no view of its own is shown field by field."""
    return _outline(encode(result))


def _outline(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            if isinstance(item, dict | list) and item:
                yield dim(f"{name}:")
                yield from indented(_outline(item))
            elif item not in (None, [], {}):
                yield f"{dim(f'{name}:')} {plain(item)}"
    elif isinstance(value, list):
        for item in value:
            for number, line in enumerate(_outline(item)):
                yield f"  {line}" if number else f"- {line}"
    else:
        yield plain(value)


def plain(text: object) -> str:
    """Escape control characters, so that a user's text cannot command the terminal."""
    return printable(str(text))


def one_line(text: object) -> str:
    r"""Escape text from a repository, so it can neither start a line nor be a CI workflow command.

    >>> print(one_line("a\n::error::b"), one_line("::error::c"))
    a\n::error::b \::error::c
    """
    line = re.sub("[\n\u2028\u2029]", lambda found: ascii(found[0])[1:-1], plain(text))
    line = line.replace("##[", "##\\[")
    return f"\\{line}" if line.lstrip().startswith("::") else line


def styled(text: object, code: int) -> str:
    """Colour or emphasise a text by its ANSI code. Output that is not a terminal's is unstyled."""
    return plain(text) if os.environ.get("NO_COLOR") else f"\x1b[{code}m{plain(text)}\x1b[0m"


def unstyled(text: str) -> str:
    """Strip the ANSI codes that `styled` added.

    click can do both, but a process that hosts an agent should not have to import it.
    """
    return re.sub(r"\x1b\[\d+m", "", text)


def bold(text: object) -> str:
    return styled(text, 1)


def dim(text: object) -> str:
    return styled(text, 2)


def good(text: object) -> str:
    return styled(text, 32)


def warning(text: object) -> str:
    return styled(text, 33)


def bad(text: object) -> str:
    return styled(text, 31)


def indented(lines: Iterable[str], by: int = 2) -> Iterator[str]:
    for line in lines:
        yield from (" " * by + part if part else "" for part in line.split("\n"))


def facts(*parts: object) -> str:
    """One dim line of whichever details are present."""
    return dim(" · ".join(str(part) for part in parts if part))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def tallied(counts: Mapping[str, int]) -> str:
    """List the counts that are not zero, as in "3 added, 1 removed"."""
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def redactions(kinds: Sequence[str]) -> Iterator[str]:
    if kinds:
        yield warning(f"Secrets were redacted: {', '.join(kinds)}")


def day(instant: datetime) -> str:
    return instant.date().isoformat()


def minute(instant: datetime) -> str:
    return f"{day(instant)} {instant:%H:%M} UTC"


def diff_lines(lines: Iterable[str]) -> Iterator[str]:
    """Colour the lines of a unified diff."""
    for line in lines:
        yield {"+": good, "-": bad, "@": dim}.get(line[:1], plain)(line)


def table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Align cells, which may be styled. The last column is left ragged."""
    widths = [max(len(unstyled(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        pairs = zip(row, widths, strict=True)
        yield "  ".join(cell + " " * (w - len(unstyled(cell))) for cell, w in pairs).rstrip()


def in_project(project: str | None) -> str:
    return plain(f" in {project}") if project else ""


def quoted(note: Summary) -> str:
    return f"{note.id}  {plain(opening(note.excerpt, 70))}"


def warning_lines(texts: Iterable[str]) -> Iterator[Line]:
    """Warnings, marked by colour in a terminal and by a label for an agent."""
    for text in texts:
        yield Wording(warning(text), f"Warning: {plain(text)}")


def not_judged_lines(reasons: Sequence[str]) -> Iterator[str]:
    """What `lint` or `check` could not examine. A long list is cut; `--json` has all of it."""
    yield from (warning(one_line(f"Not judged: {reason}")) for reason in reasons[:_MOST_NOT_JUDGED])
    if (more := len(reasons) - _MOST_NOT_JUDGED) > 0:
        yield warning(f"Not judged: {more:,} more, which --json lists.")


def excerpt_line(label: str, excerpt: str, after: str = "") -> Line:
    """Another note's excerpt: one line of it in a terminal, and all of it for an agent to judge."""
    return Wording(
        f"{label}: {plain(opening(excerpt, 70))}{after}", f"{label}: {plain(excerpt)}{after}"
    )


def rivals(notes: Iterable[Rival]) -> Iterator[Line]:
    """The notes that a new note contradicts, each with the reason."""
    for note in notes:
        label = f"{warning('Conflicts with')} {note.id}"
        yield excerpt_line(label, note.excerpt, f" {dim(f'({note.reason})')}")


def next_page(next_offset: int | None, total: int | None = None) -> Iterator[str]:
    if next_offset is not None:
        yield dim(f"{f'{total:,} in all. ' if total else ''}For more: --offset {next_offset}")


def state_word(state: "EvidenceState") -> str:
    """The state of a citation, as one coloured word."""
    styles = {"stale": warning, "missing": bad, "refuted": bad, "none": dim}
    return styles.get(state, good)("unchecked" if state == "none" else state)


def evidence_lines(evidence: "Iterable[Assessment]") -> Iterator[str]:
    """The state of each citation, followed by its diff if the cited code has changed."""
    for each in evidence:
        yield f"{state_word(each.state)}: {one_line(each.detail or each.cite)}"
        if each.diff:
            yield from indented(diff_lines(each.diff.split("\n")))


def left_alone(kept: int, forgotten: int) -> Iterator[str]:
    """Report the local edits and forgotten notes that importing a source again left alone."""
    parts = [f"Kept the changes made here to {counted(kept, 'note')}."] if kept else []
    if forgotten:
        parts.append(f"Left out {counted(forgotten, 'forgotten note')}.")
    if parts:
        yield dim(" ".join([*parts, "To take the files as they are, add --overwrite."]))
