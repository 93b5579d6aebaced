"""Finding where a program declares a command-line flag.

Code also contains the flags that it passes to other programs, and those are not declarations.
"""

import re
from collections.abc import Iterator
from itertools import chain, islice

from threadnote.pure.doubt.claims import Defines
from threadnote.pure.doubt.file import File
from threadnote.pure.doubt.roles import role_of
from threadnote.pure.doubt.tree import Tree

_MOST_FILES, _MOST_PLACES, _REACH = 40, 20, 300
_OF_A_PROGRAM = re.compile(r"(?i)cli|cmd|command|main|args|flags|(?:^|/)bin/")
# NAME is the flag without its dashes, and SNAKE is the same name in snake case.
_DECLARATIONS = (
    # argparse, click, Commander, CLI11, OptionParser and their like
    r"(?:[Oo]ption|add_argument|[Ff]lag|\.on)[\w<>]{0,20}+\([^()]{0,80}?[\"' ,|/]--NAME(?![\w-])",
    # A program that reads its own arguments, and a script's `case`
    r"""(?:case |== |includes\(|has\()["']--NAME["']|["']--NAME["'] (?:=>|\||in )""",
    r"[\s|]--NAME[=*]*+[)|]",
    # Go's flag and pflag, go-flags and clap
    r"""(?:\b[Ff]lags?|Flags\(\))\.\w++\((?:&[\w.]++, )?"NAME"|\blong ?+[=:(] ?+"NAME\"""",
    r"#\[(?:arg|clap)\([^\]]{0,200}?\blong\b[^\]]{0,200}+\]\s++(?:pub )?SNAKE:",
)


def declaration_of(flag: Defines, tree: Tree) -> tuple[File, int] | None:
    """The file and line that declare a flag."""
    name = flag.written.removeprefix("--")
    snake = name.replace("-", "_")
    # Each begins with a literal, which the search can skip ahead to.
    spellings = rf"--{name}(?![\w-])", f'"{name}"', rf"{snake}(?<!\w{snake}):"
    for file in program_files((name, snake), tree):
        # A flag may be a common word, so only the text just before it is matched.
        each = (islice(re.finditer(it, file.text), _MOST_PLACES) for it in spellings)
        for word in sorted(chain.from_iterable(each), key=re.Match.start):
            declared = _pattern(name, snake)
            around = max(word.start() - _REACH, 0), word.end() + len("' => ")
            if declared.search(file.text, *around) and declared.search(file.code, *around):
                return file, file.text.count("\n", 0, word.start()) + 1
    return None


def has_dropped(flag: str, file: File) -> bool:
    """Whether a file still declares other flags, but no longer has this one in any form."""
    name = flag.removeprefix("--").removeprefix("no-")
    # `--no-color` may be made from `--color` or `--[no-]color`.
    kept = re.compile(rf"(?:[\"'\]]|--){re.escape(name)}(?![\w-])")
    return bool(_pattern(r"[\w-]++", r"\w++").search(file.code)) and not kept.search(file.code)


def program_files(names: tuple[str, ...], tree: Tree) -> Iterator[File]:
    """Yield the source files that may contain any of the names, command-line code first."""
    paths = dict.fromkeys(it for name in names for it in tree.having_words(name))
    code = [it for it in paths if role_of(it) == "code"]
    code.sort(key=lambda it: (not is_of_a_program(it), not any(name in it for name in names)))
    return filter(None, map(tree.file, code[:_MOST_FILES]))


def is_of_a_program(path: str) -> bool:
    """Whether a path has a name typical of command-line code."""
    return _OF_A_PROGRAM.search(path) is not None


def _pattern(name: str, snake: str) -> re.Pattern[str]:
    return re.compile("|".join(_DECLARATIONS).replace("SNAKE", snake).replace("NAME", name))
