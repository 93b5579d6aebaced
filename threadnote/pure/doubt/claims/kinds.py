"""The kinds of claim that a text can make about a repository."""

from attrs import frozen

from threadnote.pure.doubt.quantities import Quantity

# Stands for the package in a claim about the project's own version.
OWN_VERSION = "own-version"

_TOOLS = {"node.js": "node", "nodejs": "node", "golang": "go", "go.mod": "go", ".net": "dotnet"}


@frozen(kw_only=True)
class Claim:
    """A statement that a text makes about the repository. `written` is its wording, at `span`.

    A claim that is not `firm` comes from an example, or may be about something outside the
    repository. It is judged only if the repository supported it when it was written.
    """

    written: str
    span: tuple[int, int] = (0, 0)
    firm: bool = True

    @property
    def names(self) -> tuple[str, ...]:
        """The strings to search the repository for, to find the files that bear on the claim."""
        return ()

    @property
    def key(self) -> str:
        """The key that links the claim to its stored support, regardless of its position."""
        return f"{type(self).__name__.lower()} {self.written}"


@frozen(kw_only=True)
class Exists(Claim):
    """A claim that a file or folder exists.

    `within` is the folder that a command changed to, and `near` is the folder that the text is
    listed under.
    """

    within: str = ""
    near: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        name = self.written.removeprefix("./").strip("/")
        return () if "/" in name else (name,)


@frozen(kw_only=True)
class Defines(Claim):
    """A claim that the code has a name: a symbol, a setting, a flag or an environment variable.

    `owner` is the name before its dot, and `places` are the files that its sentence names.
    """

    owner: str = ""
    places: tuple[str, ...] = ()
    is_called: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        """The spellings to search for. The code may define `--dry-run` as a field, `dry_run`."""
        if not self.written.startswith("--"):
            return (self.written,)
        first, *rest = parts = self.written[2:].removeprefix("no-").split("-")
        titled = "".join(it.title() for it in rest)
        fields = "_".join(parts), first + titled, first.title() + titled
        return (self.written, self.written[2:], "-".join(parts), *fields)


@frozen(kw_only=True)
class Takes(Claim):
    """A claim that a function or class takes an argument of this name."""

    callee: str

    @property
    def names(self) -> tuple[str, ...]:
        return (self.callee,)

    @property
    def key(self) -> str:
        return f"takes {self.callee} {self.written}"


@frozen(kw_only=True)
class HasValue(Claim):
    """A claim that a setting has a value.

    The sentence either names the setting, as one of `subjects`, or describes it, with `words`.
    `searched` has the word fragments to search for in order to find it.
    """

    value: Quantity | bool | str
    subjects: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    searched: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.subjects

    @property
    def key(self) -> str:
        return f"value {self.written} {' '.join(self.subjects or self.words[:3])}"


@frozen(kw_only=True)
class Lists(Claim):
    """A claim that some collection in the code has exactly these members."""

    members: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return self.members


@frozen(kw_only=True)
class Counts(Claim):
    """A claim that a folder or class (`holder`) has a given number of things of kind `noun`."""

    noun: str
    holder: str

    @property
    def names(self) -> tuple[str, ...]:
        return () if "/" in self.holder else (self.holder,)

    @property
    def key(self) -> str:
        return f"counts {self.holder} {self.written} {self.noun}"


@frozen(kw_only=True)
class Runs(Claim):
    """A claim that a task runner has a task. `command` runs it, as in `npm run build`.

    The command may choose a folder (`within`) or a workspace's `package`. If it would also run a
    program of that name, as `yarn tsc` does, the claim is not firm.
    """

    runner: str
    command: str
    within: str = ""
    package: str = ""

    @property
    def key(self) -> str:
        return f"runs {self.command} {self.within} {self.package}".strip()


@frozen(kw_only=True)
class HasCommand(Claim):
    """A claim that a program, perhaps the project's own, has a subcommand, perhaps in a `group`."""

    program: str
    group: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        """The subcommand as typed, in snake case for a function, and in Pascal case for a type."""
        parts = self.written.split("-")
        return self.written, "_".join(parts), "".join(it.title() for it in parts)

    @property
    def key(self) -> str:
        return f"command {self.program} {self.group} {self.written}"


@frozen(kw_only=True)
class DependsOn(Claim):
    """A claim that the project depends on a package, tool or language, perhaps at a `version`.

    `bound` is ">=" for a minimum version, and "<" for an exclusive maximum. `is_run` marks a
    package that is run, as by `npx`, which claims that the manifests install it.
    """

    package: str
    version: str = ""
    bound: str = ""
    is_run: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        name = self.package.lower()
        return (_TOOLS.get(name, name),)

    @property
    def key(self) -> str:
        return f"depends {self.package} {self.bound}{self.version}".strip()


@frozen(kw_only=True)
class Absent(Claim):
    """A claim that the code has no such name, or that `owner` has no such member."""

    owner: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        return (self.written, self.owner)
