"""What a file says, in terms that are the same for every language. Lines count from 1."""

from typing import Literal, NamedTuple, TypeAlias

DefinitionKind: TypeAlias = Literal["function", "type", "variable", "key", "heading"]
ValueKind: TypeAlias = Literal["assignment", "default", "argument", "key"]

# A longer expression is code or data, and is not kept as a value.
MAX_VALUE = 4000


class Symbol(NamedTuple):
    """A definition, from its first line to its last. `name` is dotted, as in `Cart.total`.

    `parameters` are a function's, in order. A variadic parameter starts with `*`.
    """

    name: str
    kind: DefinitionKind
    start: int
    end: int
    parameters: tuple[str, ...] = ()

    @property
    def leaf(self) -> str:
        """The last part of the name."""
        return self.name.rpartition(".")[2]


class Value(NamedTuple):
    """An expression that is given a name, as the source spells it: `30 * 60`, or `"utf-8"`.

    It may be an assignment, a parameter's default, a named argument, or the value of a key. `name`
    is unqualified: `self.limit = 3` gives `limit`. `owner` is the dotted name of the enclosing
    scope. For an argument it ends with the called function, and for a key with the outer keys.
    """

    name: str
    source: str
    line: int
    owner: str = ""
    kind: ValueKind = "assignment"


class Task(NamedTuple):
    """Something that a runner can be asked to do. A `name` with `%` in it is a pattern.

    The runners are make, just, task, npm (also for pnpm, yarn and bun), deno, composer, mise, uv
    (a project's scripts), poe, pdm, hatch, tox, nox, rake, cargo (aliases), cmake (targets),
    cmake-preset and gradle.
    """

    runner: str
    name: str
    line: int
    command: str = ""


class Dependency(NamedTuple):
    """A package that a manifest asks for. `version` is as written, as in `>=2.1`, or empty."""

    ecosystem: str
    name: str
    version: str
    line: int


class Version(NamedTuple):
    """The version of a language or tool that a manifest asks for, as written.

    `tool` is in lower case: python, node, go, rust, swift, php, ruby, java, dotnet, cmake, c++, or
    whatever mise or `packageManager` names. The project's own version has the tool `project`.
    """

    tool: str
    version: str
    line: int


class Include(NamedTuple):
    """Another file from which a runner takes tasks, as a path or glob from this file's folder.

    The included tasks' names start with `prefix`. An empty `pattern` means that tasks come from
    somewhere that cannot be read, such as a plugin or a computed path. An optional include is
    usually a developer's local file, which is not committed.
    """

    runner: str
    pattern: str
    prefix: str = ""
    is_optional: bool = False


class Manifest(NamedTuple):
    """What a build or package file declares. `members` are the globs of a workspace's folders."""

    ecosystem: str = ""
    package: str = ""
    tasks: tuple[Task, ...] = ()
    dependencies: tuple[Dependency, ...] = ()
    versions: tuple[Version, ...] = ()
    includes: tuple[Include, ...] = ()
    members: tuple[str, ...] = ()


class Facts(NamedTuple):
    """What a file defines and sets. `comments` are spans of characters, docstrings included.

    `is_complete` means that a parser read the whole file, so a name that is not listed is not
    defined.
    """

    definitions: tuple[Symbol, ...] = ()
    values: tuple[Value, ...] = ()
    comments: tuple[tuple[int, int], ...] = ()
    is_complete: bool = False
