"""What a command does: which program it really runs, and which files it reads or writes."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from threadnote.pure.cues.shell import Command

# Programs that run the command which follows, alone or after one of `_RUNS`.
_WRAPPERS = frozenset(
    {"sudo", "doas", "env", "time", "timeout", "nice", "nohup", "exec", "command", "xargs", "watch"}
    | {"npx", "bunx", "pnpx", "uvx", "sh", "bash", "zsh", "source", "."}
)
_RUNS = {
    **dict.fromkeys(("uv", "poetry", "pipenv", "pdm", "hatch", "pipx", "conda", "pixi"), ("run",)),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bundle", "mise", "direnv"), ("exec", "dlx")),
    **dict.fromkeys(("python", "py"), ("-m",)),
    "coverage": ("run",),
}
# A wrapper's options whose value is the next word, and so is not the command that it runs.
_TAKE_A_VALUE = {
    **dict.fromkeys(("sudo", "doas"), ("-u", "-g")),
    **dict.fromkeys(
        ("uv", "uvx"),
        ("--with", "--from", "--extra", "--group", "--package", "--project", "--python", "-p"),
    ),
    **dict.fromkeys(("npx", "bunx", "npm"), ("-p", "--package", "-w", "--workspace")),
    **dict.fromkeys(("conda", "pixi"), ("-n", "--name", "-e", "--environment")),
    "coverage": ("--source", "--rcfile", "--include", "--omit"),
    "env": ("-u", "-C"),
    "python": ("-W", "-X"),
    "timeout": ("-s", "--signal"),
    "xargs": ("-I",),
}
_INTERPRETERS = frozenset({"python", "py", "node", "ruby", "perl", "php", "deno", "bun", "tsx"})
_READERS = frozenset(
    {"cat", "head", "tail", "less", "more", "bat", "nl", "tac", "sed", "awk", "jq", "yq"}
    | {"grep", "egrep", "rg", "ag", "ack", "get-content", "select-string"}
)
# Their first operand is a pattern or a script, unless that is attached to -e or -f.
_TAKE_A_PATTERN = frozenset({"grep", "egrep", "rg", "ag", "ack", "sed", "awk", "jq"})
_WRITERS = frozenset({"tee", "touch", "patch", "cp", "mv", "rm", "truncate", "sd"})
_LISTERS = frozenset(
    {"ls", "find", "fd", "tree", "wc", "sort", "uniq", "cut", "tr", "diff", "stat", "file", "du"}
    | {"echo", "printf", "pwd", "which", "date", "true", "sleep"}
)
_GIT_VIEWS = frozenset({"status", "log", "show", "diff", "blame", "grep", "ls-files", "rev-parse"})
_SUBCOMMAND = re.compile(r"[a-z][a-z0-9:_-]*")
_MOST_WRAPPED = 8


def program_of(word: str) -> str:
    """A program's name, without its folder, version or `.exe`.

    >>> program_of(".venv/bin/python3.12"), program_of("k9s")
    ('python', 'k9s')
    """
    name = posixpath.basename(word).lower().removesuffix(".exe")
    return re.sub(r"(?:(?<=^python)|(?<=^pip))[\d.]+$|(?<=.)@.*", "", name)


def readings(words: Sequence[str]) -> list[Sequence[str]]:
    """A command as typed, and then without each wrapper in turn.

    >>> [" ".join(it) for it in readings("timeout 60 uv run pytest -q".split())]
    ['timeout 60 uv run pytest -q', 'uv run pytest -q', 'pytest -q']
    """
    found = [words] if words else []
    while words and len(found) < _MOST_WRAPPED and (words := _wrapped(words)):
        found.append(words)
    return found


def _wrapped(words: Sequence[str]) -> Sequence[str]:
    program, rest = program_of(words[0]), words[1:]
    if program in _RUNS:
        rest = _after_options(program, rest, until=_RUNS[program])
        return _after_options(program, rest[1:]) if rest and rest[0] in _RUNS[program] else ()
    # `command -v` only says where a program is.
    if program not in _WRAPPERS or (program == "command" and "-v" in rest[:1]):
        return ()
    return _after_options(program, rest)


def _after_options(wrapper: str, words: Sequence[str], until: Sequence[str] = ()) -> Sequence[str]:
    """What follows a wrapper's own options, durations and variables."""
    for at, word in enumerate(words):
        is_value = at > 0 and words[at - 1] in _TAKE_A_VALUE.get(wrapper, ())
        if word in until or not (is_value or re.match(r"-|\d|\w+=", word)):
            return words[at:]
    return ()


def starts_as(command: Command, cue: Sequence[str]) -> bool:
    """Whether a command matches a cue, which is the start of one. Options may come anywhere.

    >>> push = Command(("sudo", "/usr/bin/git", "-C", "shop", "push", "origin", "--force"))
    >>> [starts_as(push, it.split()) for it in ("git push --force", "git push -n", "git origin")]
    [True, False, False]
    """
    return any(
        _is_program(command, words[0], cue[0]) and _has_arguments(words[1:], cue[1:])
        for words in readings(command.words)
    )


def _is_program(command: Command, word: str, wanted: str) -> bool:
    if "/" not in (path := posixpath.normpath(wanted)):
        return program_of(word) == program_of(wanted)
    return f"/{command.path(word)}".endswith(f"/{path.lstrip('/')}")


def _has_arguments(words: Sequence[str], wanted: Sequence[str]) -> bool:
    if wanted and not wanted[0].startswith("-"):
        leading = _possible_subcommands(words)
        if not any(_is_argument(word, wanted[0]) for word in leading):
            return False
    return all(any(_is_argument(word, each) for word in words) for each in wanted)


def _possible_subcommands(words: Sequence[str]) -> Iterator[str]:
    """The first operand, and the words before it that may instead be an option's value."""
    for before, word in zip(("", *words), words, strict=False):
        if not word.startswith("-"):
            yield word
            if not before.startswith("-") or "=" in before:
                return


def _is_argument(word: str, wanted: str) -> bool:
    """Whether a word is the wanted one, perhaps with a value, a version or a longer path."""
    word, wanted = word.removeprefix("./"), wanted.removeprefix("./").rstrip("/")
    if re.fullmatch(r"-[A-Za-z]+", wanted) and re.fullmatch(r"-[A-Za-z]{2,3}", word):
        return set(wanted) <= set(word)
    return word.startswith(wanted) and word[len(wanted) :][:1] in ("", "=", "@", "/", "[", ">", "<")


def subcommands(words: Sequence[str]) -> list[str]:
    """The one or two plain words that follow a program, as in `npm run build`."""
    found = []
    for word in words[1:3]:
        if not _SUBCOMMAND.fullmatch(word):
            break
        found.append(word)
    return found


def is_general(program: str) -> bool:
    """Whether a program is so general-purpose that its name says nothing about the task."""
    return any(program in each for each in (_WRAPPERS, _INTERPRETERS, _READERS, _WRITERS, _LISTERS))


def only_looks(command: Command) -> bool:
    """Whether a command surely changes no file, and prints only what files or history say."""
    if set(command.outputs) - {"/dev/null"} or not command.words:
        return False
    first, *rest = readings(command.words)[-1]
    if (program := program_of(first)) == "git":
        return not _GIT_VIEWS.isdisjoint(_possible_subcommands(rest))
    changes = program in ("sed", "awk", "yq") and _edits_in_place(rest)
    changes |= program in ("find", "fd") and any(re.match("-(exec|delete|x)", it) for it in rest)
    return (program in _READERS or program in _LISTERS) and not changes


def _edits_in_place(words: Sequence[str]) -> bool:
    return any(re.match(r"-[A-Za-z]*i|--in-?place", word) for word in words)


def named_files(command: Command) -> Iterator[str]:
    """The words that may be paths or globs which a command reads, edits or interprets.

    Options' values are among them, so the caller keeps those that exist.

    >>> list(named_files(Command(("rg", "-n", "docs", "api/*.py"), folder="src")))
    ['src/api/*.py']
    """
    yield from map(command.path, command.inputs)
    for first, *rest in readings(command.words)[-1:]:
        program, operands = program_of(first), [it for it in rest if not it.startswith("-")]
        if program in _TAKE_A_PATTERN and not any(re.match("-[ef].", it) for it in rest):
            yield from map(command.path, operands[1:])
        elif program in _READERS or program in _WRITERS or _edits_with_perl(program, rest):
            yield from map(command.path, operands)
        elif program in _INTERPRETERS:
            yield from map(command.path, operands[:1])
        elif program == "git" and operands[:1] == ["show"]:
            # `git show HEAD:setup.py` prints a file. A diff or a blame does not count as reading
            # one.
            yield from (command.path(it.partition(":")[2]) for it in operands if ":" in it)


def script_of(command: Command) -> str | None:
    """The path of the program that a command runs, if it gives one.

    >>> script_of(Command(("bash", "deploy.sh"), folder="ops")), script_of(Command(("test",)))
    ('ops/deploy.sh', None)
    """
    first = readings(command.words)[-1][0] if command.words else ""
    return command.path(first) if re.search("[/.]", first) else None


def _edits_with_perl(program: str, words: Sequence[str]) -> bool:
    return program == "perl" and _edits_in_place(words)
