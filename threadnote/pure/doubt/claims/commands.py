"""Reading a shell command as claims: the tasks that it runs, and the files that it names."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from threadnote.pure.doubt.claims.kinds import Claim, Defines, DependsOn, HasCommand, Runs
from threadnote.pure.doubt.claims.names import is_package_path, path_claim


class _Runner(NamedTuple):
    """The command-line syntax by which a program is told which task to run.

    `verb` comes before the task. `builtin` lists the program's own commands, which can appear in
    the task's position. `valued` lists the options that take the next word as a value. An `open`
    runner also runs programs that are not tasks.
    """

    name: str
    verb: str = ""
    builtin: str = ""
    valued: str = ""
    open: bool = False


_PACKAGE_COMMANDS = """
    add audit bin build-script cache config create dedupe deploy dlx exec fetch global help i import
    info init install link list login ls outdated pack patch pm prune publish rebuild remove rm self
    set store uninstall unlink up update upgrade version view why workspace workspaces x
"""
_RUNNERS = {
    "make": [_Runner("make", valued="-j -I -o -W")],
    "just": [_Runner("just", valued="--set --shell --show")],
    "task": [_Runner("task")],
    "mise": [_Runner("mise", "run"), _Runner("mise", "r")],
    "npm": [_Runner("npm", "run"), _Runner("npm", "run-script")],
    "pnpm": [_Runner("npm", "run"), _Runner("npm", builtin=_PACKAGE_COMMANDS, open=True)],
    "yarn": [_Runner("npm", "run", open=True), _Runner("npm", "", _PACKAGE_COMMANDS, open=True)],
    "bun": [
        _Runner("npm", "run", open=True),
        _Runner("npm", builtin=f"{_PACKAGE_COMMANDS} test build", open=True),
    ],
    "deno": [_Runner("deno", "task")],
    "composer": [_Runner("composer", "run"), _Runner("composer", "", _PACKAGE_COMMANDS, open=True)],
    "uv": [_Runner("uv", "run", valued="--with --python --extra --group --env-file", open=True)],
    "poetry": [_Runner("uv", "run", open=True)],
    "poe": [_Runner("poe")],
    "rake": [_Runner("rake", open=True)],
    "gradle": [_Runner("gradle", open=True)],
    "gradlew": [_Runner("gradle", open=True)],
}
# These programs take the name of their task from an option.
_TASK_OPTIONS = {"cmake": ("--target", "-t"), "tox": ("-e",), "nox": ("-s", "--session")}
_FOLDER_OPTIONS = frozenset({"-C", "--prefix", "--dir", "--cwd", "--directory", "--project", "-d"})
_PACKAGE_OPTIONS = frozenset({"--filter", "-F", "--workspace", "-w", "--package", "workspace"})
_SELECTING = frozenset({"-p", "--package", "--features", "--bin", "--test", "--extra", "--group"})
# With one of these options, the task may be defined in any file.
_ELSEWHERE = frozenset(
    {"-f", "--file", "--justfile", "--taskfile", "-r", "--recursive", "-g", "-ws"}
)
_WRAPPERS = frozenset({"sudo", "time", "env", "exec", "$", "npx", "bunx", "uvx", "bundle"})
# These programs create, delete or print their arguments, so a path given to one need not exist.
_MAKERS = frozenset({"mkdir", "touch", "rm", "echo", "tee", "curl", "wget", "printf", "export"})
_OTHERS = """
    git gh docker docker-compose podman kubectl helm cargo go npm npx pnpm yarn bun bunx deno pip uv
    uvx poetry pytest ruff mypy black curl wget grep rg find ls cat sed awk jq make cmake ctest just
    task mise node tsc eslint prettier vitest jest playwright dotnet mvn gradle gradlew swift brew
    xcodebuild rails rake rspec rubocop composer terraform aws gcloud az psql tox nox pre-commit
"""
OTHER_PROGRAMS = frozenset(_OTHERS.split())
PROGRAMS = OTHER_PROGRAMS | _RUNNERS.keys() | _WRAPPERS | _MAKERS
PROGRAMS |= {"cd", "cp", "mv", "python", "python3", "bash", "sh", "source", "ruby", "php"}

_WORD = re.compile(r"""(?<!\S)#.*+|&&|[|;()]++|(?>(?:"[^"\n]*+"?+|'[^'\n]*+'?+|[^\s|;()"'])+)""")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*+)=")
_TASK = re.compile(r"[A-Za-z_][\w:./-]*+")
_SUBCOMMAND = re.compile(r"[a-z][a-z\d]++(?>(?:-[a-z\d]++)*)")
_PART = re.compile(r"[A-Za-z][A-Za-z\d]*+(?>(?:[_-][A-Za-z\d]++)+)")
_CMAKE_OPTION = re.compile(r"-D([A-Z][A-Z\d]*+_\w++)=")
_TEST_ID = re.compile(r"::([Tt]est\w++)\Z")
_FLAG = re.compile(r"--[a-z][a-z\d-]++")
_IMAGE = re.compile(r"/([\w-]++):v?(\d++(?>(?:\.\d++)+))")


class _Word(NamedTuple):
    text: str
    start: int

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.start + len(self.text)


def command_claims(line: str, start: int = 0) -> Iterator[Claim]:
    """Yield the claims in a line of shell. `start` is the line's offset in the whole text.

    >>> [(it.written, it.within) for it in command_claims("cd web && CI=1 npm run build")]
    [('web', ''), ('build', 'web')]
    """
    within = ""
    for words in _simple_commands(line, start):
        while words and (words[0].text in _WRAPPERS or _ASSIGNMENT.match(words[0].text)):
            first, words = words[0], words[1:]
            yield from _variable(first)
            if first.text in ("npx", "bunx", "uvx") and words and _TASK.fullmatch(words[0].text):
                name, span = words[0].text, words[0].span
                yield DependsOn(written=name, span=span, package=name, is_run=True)
        if not words:
            continue
        if words[0].text == "cd" and len(words) == 2:
            if claim := path_claim(*words[1], firm=False, within=within, folder=True):
                yield claim
            within = posixpath.join(within, words[1].text)[:200]
        else:
            yield from _tasks(words, within)
            yield from _subcommands(words)
            yield from _selected(words)
            yield from _arguments(words, within)


def _simple_commands(line: str, start: int) -> Iterator[list[_Word]]:
    words: list[_Word] = []
    for found in _WORD.finditer(line):
        if found[0][0] in "#&|;()" or len(words) > 40:
            yield words
            words = []
        else:
            words.append(_Word(found[0], start + found.start()))
    yield words


def _variable(word: _Word) -> Iterator[Claim]:
    found = _ASSIGNMENT.match(word.text)
    if found and found[1].isupper() and "_" in found[1]:
        yield Defines(written=found[1], span=_Word(found[1], word.start).span, firm=False)


def _tasks(words: Sequence[_Word], within: str) -> Iterator[Runs]:
    program, texts = words[0].text.removeprefix("./"), [it.text for it in words]
    for option, task in zip(texts, words[1:], strict=False):
        if option in _TASK_OPTIONS.get(program, ()) and _TASK.fullmatch(task.text):
            command = f"{program} {option} {task.text}"
            yield Runs(
                written=task.text, span=task.span, runner=program, command=command, firm=False
            )
    runners = _RUNNERS.get(program, [])
    if not runners or _ELSEWHERE.intersection(
        texts[: texts.index("--") if "--" in texts else None]
    ):
        return
    plain, folder, package = _without_options(words[1:], runners[0].valued.split())
    if program == "npm" and plain and plain[0].text in ("test", "start"):
        runners = [_Runner("npm", open=plain[0].text == "start")]
    for runner in runners:
        if runner.verb and (not plain or plain[0].text != runner.verb):
            continue
        for task in (plain[1:] if runner.verb else plain)[:1]:
            if _TASK.fullmatch(task.text) and task.text not in runner.builtin.split():
                yield Runs(
                    written=task.text,
                    span=task.span,
                    runner=runner.name,
                    command=" ".join(filter(None, (program, runner.verb, task.text))),
                    within=posixpath.join(within, folder) if folder else within,
                    package=package,
                    firm=not runner.open and "/" not in task.text,
                )
        return


def _subcommands(words: Sequence[_Word]) -> Iterator[HasCommand]:
    """Yield a subcommand claim for the one or two plain words after an unfamiliar program."""
    if [it.text for it in words[:2]] in (["uv", "run"], ["poetry", "run"]):
        words = words[2:]
    program = words[0].text.rpartition("/")[2] if words else ""
    if program not in PROGRAMS and _SUBCOMMAND.fullmatch(program):
        group = ""
        for word in takewhile(lambda it: _SUBCOMMAND.fullmatch(it.text), words[1:3]):
            yield HasCommand(
                written=word.text, span=word.span, program=program, group=group, firm=False
            )
            group = word.text


def _selected(words: Sequence[_Word]) -> Iterator[Defines]:
    """Yield the parts of the project that a build command selects, as in `cargo test -p core`."""
    for before, word in pairwise(words) if words[0].text in OTHER_PROGRAMS else ():
        if before.text in _SELECTING and _PART.fullmatch(word.text):
            yield Defines(written=word.text, span=word.span, firm=False)
        elif option := _CMAKE_OPTION.match(word.text):
            yield Defines(written=option[1], span=_Word(option[1], word.start + 2).span, firm=False)
        elif test := _TEST_ID.search(word.text):
            span = _Word(test[1], word.start + test.start(1)).span
            yield Defines(written=test[1], span=span)


def _without_options(words: Sequence[_Word], valued: Sequence[str]) -> tuple[list[_Word], str, str]:
    """Strip options and variables. Return the other words, and the folder and package chosen."""
    plain, folder, package = [], "", ""
    rest = iter(words)
    for word in rest:
        option, equals, value = word.text.partition("=")
        if option == "--":
            break
        if not equals and (option in _FOLDER_OPTIONS | _PACKAGE_OPTIONS or option in valued):
            value = next(rest, word).text
        if option in _FOLDER_OPTIONS:
            folder = value.strip("\"'")
        elif option in _PACKAGE_OPTIONS:
            package = value.strip("\"'")
        elif not equals and not option.startswith("-"):
            plain.append(word)
    return plain, folder, package


def _arguments(words: Sequence[_Word], within: str) -> Iterator[Claim]:
    program = words[0].text
    if program in _MAKERS:
        yield from (claim for word in words[1:] for claim in _variable(word))
        return
    is_run = any(it.text == "run" for it in words[:3])
    run = words[1:] if is_run and program in ("uv", "pnpm", "yarn", "bun", "go") else words
    is_ours = not any(it.text in OTHER_PROGRAMS for it in run[:3])
    for before, word in zip([None, *words], words, strict=False):
        # As in `cargo run -- --all`, what follows `--` goes to the project's own program.
        is_ours = is_ours or (is_run and word.text == "--")
        is_output = before is not None and before.text in (">", ">>", "-o", "--output", "--out")
        is_target = program in ("cp", "mv", "ln") and word is words[-1]
        if flag := _FLAG.match(word.text):
            if is_ours:
                yield Defines(written=flag[0], span=_Word(flag[0], word.start).span, firm=False)
        elif image := _IMAGE.search(word.text[:200]):
            span = _Word(image[2], word.start + image.start(2)).span
            yield DependsOn(written=image[2], span=span, package=image[1], version=image[2])
        elif is_package_path(package := word.text.partition("@v")[0].removesuffix("@latest")):
            yield DependsOn(written=package, span=_Word(package, word.start).span, package=package)
        elif not (is_output or is_target) and (claim := path_claim(*word, False, within)):
            yield claim
