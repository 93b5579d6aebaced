"""Reading a command line as a POSIX shell would, without running any of it."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

MAX_LINE = 20_000
_MOST_NESTED = 3
_LONGEST_VALUE = 1000

_HERE_DOCUMENT = re.compile(r"(?ms)(?<!<)<<-?[ \t]*(['\"]?)(\w++)\1([^\n]*+)\n.*?(?:^\t*\2$|\Z)")
_SUBSTITUTION = r"\$\((?>(?:[^()]|\([^()]*+\))*)\)|`[^`]*+`"
_PIECE = re.compile(
    rf"""(?s)\\.|'[^']*+'|"(?>(?:\\.|[^"\\])*)"|{_SUBSTITUTION}|\$?[^\s;&|<>()'"`\\$]++|\$"""
)
_TOKEN = re.compile(
    r"(?s)\\\n|#[^\n]*+"
    r"|(?P<redirect>\d?[<>]&|&>>?|\d?>[>|]?|<{1,3})"
    r"|(?P<operator>[;&|\n()])"
    rf"|(?P<word>(?>(?:{_PIECE.pattern.removeprefix('(?s)')})+))"
)
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)\}")
_HERE = re.compile(r"^(?:\$PWD|\$\{PWD\}|\$\(pwd\))(?=/|$)")
_ASSIGNMENT = re.compile(r"(?s)([A-Za-z_]\w*)=(.*)")
_KEYWORDS = frozenset({"if", "then", "elif", "else", "while", "until", "do", "!", "{", "export"})
_SHELLS = frozenset({"sh", "bash", "zsh", "dash"})


class Command(NamedTuple):
    """One program with its arguments, unquoted.

    `folder` is where earlier `cd`s have led. `inputs` and `outputs` are its redirections.
    """

    words: tuple[str, ...]
    folder: str = ""
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()

    def path(self, word: str) -> str:
        """Resolve a word to a path relative to the folder in which the command line began."""
        word = _HERE.sub(".", word)
        return posixpath.normpath(posixpath.join(self.folder, word))


def commands_in(line: str) -> list[Command]:
    """Every command that a line would run. Text that is only quoted or piped in runs nothing.

    >>> [" ".join(it.words) for it in commands_in('R=origin; CI=1 git push "$R" | tail -3')]
    ['git push origin', 'tail -3']
    >>> commands_in("cd docs && echo 'git push' > todo")[-1]
    Command(words=('echo', 'git push'), folder='docs', inputs=(), outputs=('todo',))
    """
    line = _HERE_DOCUMENT.sub(r"\3", line[:MAX_LINE].replace("\r\n", "\n"))
    return list(_commands(line, "", {}, _MOST_NESTED))


def _commands(line: str, folder: str, variables: dict[str, str], depth: int) -> Iterator[Command]:
    # The working folder at each open parenthesis, since a `cd` in a subshell ends with it.
    outer: list[str] = []
    previous = folder
    for tokens, operator in _statements(line):
        for inner in _substitutions(tokens) if depth else ():
            yield from _commands(inner, folder, dict(variables), depth - 1)
        command = _command(tokens, folder, variables)
        match command.words:
            case ("cd" | "pushd", *_, target):
                previous, folder = folder, previous if target == "-" else command.path(target)
            case ("popd",):
                folder = previous
            case ("for", name, "in", *values):
                variables[name] = " ".join(values)[:_LONGEST_VALUE]
            case (shell, option, script, *_) if depth and _runs_text(shell, option):
                yield from _commands(script, folder, dict(variables), depth - 1)
            case _ if command.words or command.outputs:
                yield command
        if operator == "(":
            outer.append(folder)
        elif operator == ")" and outer:
            folder = outer.pop()


def _statements(line: str) -> Iterator[tuple[list[re.Match[str]], str]]:
    """The words and redirections of each simple command, and the operator that ends it."""
    tokens: list[re.Match[str]] = []
    for token in _TOKEN.finditer(line):
        if token["operator"]:
            yield tokens, token["operator"]
            tokens = []
        elif token.lastgroup:
            tokens.append(token)
    yield tokens, ""


def _command(tokens: list[re.Match[str]], folder: str, variables: dict[str, str]) -> Command:
    """Build one command. Its assignments are added to `variables`."""
    words: list[str] = []
    redirected: dict[str, list[str]] = {"<": [], ">": []}
    redirect = ""
    for token in tokens:
        if token["redirect"]:
            redirect = token["redirect"]
            continue
        word = "".join(_unquoted(it, variables) for it in _PIECE.findall(token["word"]))
        if redirect == "<" or redirect.endswith((">", ">|")):
            redirected["<" if redirect == "<" else ">"].append(word)
        elif redirect or (not words and word in _KEYWORDS):
            pass
        elif not words and (assigned := _ASSIGNMENT.fullmatch(word)):
            variables[assigned[1]] = assigned[2][:_LONGEST_VALUE]
        else:
            # A variable outside quotes may hold several words.
            words += word.split() if _VARIABLE.fullmatch(token["word"]) else [word]
        redirect = ""
    return Command(tuple(words), folder, tuple(redirected["<"]), tuple(redirected[">"]))


def _unquoted(piece: str, variables: dict[str, str]) -> str:
    if piece.startswith("'"):
        return piece[1:-1]
    if piece.startswith("\\"):
        return piece[1:].strip("\n")
    text = piece[1:-1] if piece.startswith('"') else piece
    return _VARIABLE.sub(lambda it: variables.get(it[1] or it[2], it[0]), text)


def _substitutions(tokens: list[re.Match[str]]) -> Iterator[str]:
    """The lines inside `$(…)` and backticks, except within single quotes."""
    for token in tokens:
        for piece in _PIECE.findall(token["word"] or ""):
            for found in () if piece[0] in "'\\" else re.findall(_SUBSTITUTION, piece):
                yield found.removeprefix("$")[1:-1]


def _runs_text(program: str, option: str) -> bool:
    return posixpath.basename(program) in _SHELLS and bool(re.fullmatch(r"-[a-z]*c", option))
