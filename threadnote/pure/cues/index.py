"""Finding the notes whose cues match what an agent is doing.

A cue is `$ command`, `@ path or glob` or `! error text`. Any other is a task in words, which
recall searches too. Cues that a writer gave come before those derived from a note's text, and a
longer cue before a shorter one.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from attrs import frozen

from threadnote.pure.cues.commands import only_looks, program_of, readings, script_of, starts_as
from threadnote.pure.cues.derive import derived_cues, names_of, words_in
from threadnote.pure.cues.shell import Command, commands_in
from threadnote.pure.memory.note import Note
from threadnote.pure.search.globs import path_matches
from threadnote.pure.search.similarity import subject_terms

# Only this many characters are read from each end of a long output.
MAX_OUTPUT_END = 8000
# A name that more notes than this have does not single any of them out.
_RARE = 2
# A note with more `files` than this describes a change, and is not about each file.
_FEW_FILES = 5
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_SIGNS = ("!", "$", "@")


class Cue(NamedTuple):
    """One cue of a note. `parts` are a command's words, a path's names or an error's pieces."""

    note_id: str
    sign: str
    text: str
    parts: tuple[str, ...]
    is_given: bool


class Task(NamedTuple):
    """A cue in words, with its search terms."""

    note_id: str
    text: str
    terms: frozenset[int]


class NoteCues(NamedTuple):
    """A note's cues, the files that it relies on and, if its writer gave no cues, its words."""

    id: str
    cues: tuple[Cue, ...]
    words: frozenset[str]
    rests_on: frozenset[str]
    tasks: tuple[Task, ...]


@frozen
class CueIndex:
    """The cues of many notes: commands by program, paths by a name in them, errors and tasks."""

    notes: Mapping[str, NoteCues]
    commands: Mapping[str, Sequence[Cue]]
    paths: Mapping[str, Sequence[Cue]]
    errors: Sequence[Cue]
    tasks: Sequence[Task]


def cues_of(note: Note) -> NoteCues:
    """Collect a note's given cues, or else derive some. Cited files count in either case."""
    rests_on = {each.path for each in note.cites} | {each.path for each in note.quotes}
    derived = [] if note.when else derived_cues(note.text)
    derived += [f"@ /{path}" for path in sorted(rests_on)]
    derived += [f"@ /{path}" for path in note.files if len(note.files) <= _FEW_FILES]
    if note.project is None:
        # A path in a global note, such as README.md, refers to some other repository.
        derived = [each for each in derived if not each.startswith("@")]
    cues = [
        *(_parsed(note.id, each, is_given=True) for each in note.when),
        *(_parsed(note.id, each, is_given=False) for each in derived),
    ]
    words = frozenset(() if note.when else words_in(note.text))
    tasks = tuple(Task(note.id, it, subject_terms(it)) for it in note.when if it[:1] not in _SIGNS)
    return NoteCues(
        note.id, tuple(it for it in cues if it.parts), words, frozenset(rests_on), tasks
    )


def _parsed(note_id: str, text: str, *, is_given: bool) -> Cue:
    sign, rest = text[:1], text[1:].strip()
    parts: Sequence[str] = ()
    if sign == "$":
        parts = next((command.words for command in commands_in(rest) if command.words), ())
    elif sign == "@":
        parts = _glob_parts(rest)
    elif sign == "!":
        parts = [it.strip() for it in re.split(r"\.\.\.|…", _plain(rest)) if it.strip()]
    return Cue(note_id, sign, text, tuple(parts), is_given)


def _glob_parts(glob: str) -> list[str]:
    """A glob matches at any depth unless it starts at the root, and a folder covers its files."""
    glob = glob.replace("\\", "/")
    names = [name for name in glob.split("/") if name not in ("", ".")]
    return [*(() if glob.startswith(("/", "./")) else ("**",)), *names, "**"]


def _plain(text: str) -> str:
    return " ".join(_COLOURS.sub("", text).split())


def index_of(notes: Iterable[NoteCues]) -> CueIndex:
    """Index cues for lookup: commands by their program, and paths by their last literal name."""
    by_id = {each.id: each for each in notes}
    commands, paths, errors = defaultdict(list), defaultdict(list), []
    for cue in (cue for each in by_id.values() for cue in each.cues):
        if cue.sign == "$":
            commands[program_of(cue.parts[0])].append(cue)
        elif cue.sign == "@":
            literal = (name for name in reversed(cue.parts) if not re.search(r"[*?[{]", name))
            paths[next(literal, "")].append(cue)
        else:
            errors.append(cue)
    tasks = [task for each in by_id.values() for task in each.tasks]
    return CueIndex(by_id, dict(commands), dict(paths), errors, tasks)


def matching(
    index: CueIndex,
    commands: Sequence[Command],
    paths: Sequence[str],
    output: str,
    prompt: str = "",
) -> dict[str, str]:
    """The best cue of each note that matches, by the note's id, best first."""
    errors = _by_error(index, output) if output else _by_pasted_error(index, prompt)
    found = [*errors, *_by_command(index, commands), *_by_path(index, paths)]
    found += [*_by_script(index, commands), *_by_test(index, commands)]
    found.sort(key=lambda cue: (not cue.is_given, _SIGNS.index(cue.sign), -len(cue.text)))
    best: dict[str, str] = {}
    for cue in found:
        best.setdefault(cue.note_id, cue.text if cue.is_given else f"{cue.text} (derived)")
    for note_id, name in _by_name(index, commands):
        best.setdefault(note_id, f"$ {name} (derived)")
    return best


def tasks_named(index: CueIndex, sentences: Sequence[frozenset[int]]) -> dict[str, str]:
    """Find the task cues that a prompt spells out, by note id, given its sentences' terms.

    Recall misses two kinds of these: a task in one sentence of a long prompt, and a prompt such as
    "deploy it", which is too short to search for but is half or more of a cue.
    """
    whole = frozenset().union(*sentences)
    return {
        task.note_id: task.text
        for task in (index.tasks if whole else ())
        if (len(task.terms) > 1 and any(task.terms <= each for each in sentences))
        or (whole <= task.terms and len(task.terms) <= 2 * len(whole))
    }


def _by_command(index: CueIndex, commands: Sequence[Command]) -> Iterator[Cue]:
    for command in commands:
        for program in {program_of(words[0]) for words in readings(command.words)}:
            yield from (
                it for it in index.commands.get(program, ()) if starts_as(command, it.parts)
            )


def _by_script(index: CueIndex, commands: Sequence[Command]) -> Iterator[Cue]:
    """Yield the cues that name a script being run. A cue for its whole folder does not match."""
    for path in filter(None, map(script_of, commands)):
        name = path.rpartition("/")[2]
        yield from (cue for cue in _by_path(index, [path]) if cue.parts[-2] == name)


def _by_test(index: CueIndex, commands: Sequence[Command]) -> Iterator[Cue]:
    """Yield the derived error cues that name a test being run, so they match before it fails."""
    run = " ".join(word for each in commands if not only_looks(each) for word in each.words)
    names = {name for name in re.findall(r"\w+", run) if name.lower().startswith("test")}
    errors = index.errors if names else ()
    return (cue for cue in errors if not cue.is_given and cue.parts[0] in names)


def _by_name(index: CueIndex, commands: Sequence[Command]) -> Iterator[tuple[str, str]]:
    """The id of each note that mentions a command, with its name. Common names are skipped."""
    for name in dict.fromkeys(name for command in commands for name in names_of(command)):
        naming = [each.id for each in index.notes.values() if each.words.issuperset(name)]
        yield from ((note_id, " ".join(name)) for note_id in naming if len(naming) <= _RARE)


def _by_path(index: CueIndex, paths: Sequence[str]) -> Iterator[Cue]:
    for path in paths:
        for cue in (cue for name in ("", *path.split("/")) for cue in index.paths.get(name, ())):
            if any(path_matches(glob, path) for glob in _alternatives("/".join(cue.parts))):
                yield cue


def _alternatives(glob: str) -> Iterator[str]:
    """A glob, the same with its brackets taken as letters, and its first `{a,b}` spelled out."""
    yield from (glob, glob.replace("[", "[[]"))
    if braces := re.fullmatch(r"([^{]*)\{([^{}]*)\}(.*)", glob):
        yield from (f"{braces[1]}{each}{braces[3]}" for each in braces[2].split(","))


def _by_error(index: CueIndex, output: str) -> Iterator[Cue]:
    if len(output) > 2 * MAX_OUTPUT_END:
        output = f"{output[:MAX_OUTPUT_END]}\n{output[-MAX_OUTPUT_END:]}"
    text = _plain(output)
    folded = text.casefold()
    for cue in index.errors if text else ():
        # A name that was merely found in a note, such as CHUNK_SIZE, counts only as it is spelled.
        if not cue.is_given and " " not in cue.parts[0] and cue.parts[0] not in text:
            continue
        if all(part.casefold() in folded and _starts_a_word(part, text) for part in cue.parts):
            yield cue


def _by_pasted_error(index: CueIndex, prompt: str) -> Iterator[Cue]:
    """Yield the error cues in a prompt, since people paste errors there.

    A derived cue that many notes share is left to recall, which can tell those notes apart.
    """
    found = list(_by_error(index, prompt))
    counts = Counter(cue.parts for cue in found)
    return (cue for cue in found if cue.is_given or counts[cue.parts] <= _RARE)


def _starts_a_word(part: str, text: str) -> bool:
    """Whether `part` is in the text at the start of a word. EOF must not match "thereof"."""
    is_cased = part != part.lower() and part in text
    edge = r"(?<![^\W_])" if part[0].isalnum() else ""
    return is_cased or re.search(edge + re.escape(part), text, re.IGNORECASE) is not None
