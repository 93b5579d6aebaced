"""The kinds of claim that a text can make about a repository."""

from attrs import frozen

from threadnote.pure.doubt.quantities import Quantity

# Stands for the package in a claim about the project's own version.
OWN_VERSION = "own-version"

_TOOLS = {"node.js": "node", "nodejs": "node", "golang": "go", "go.mod": "go", ".net": "dotnet"}


@frozen(kw_only=True)
class Claim:
    """Something that a text says, in the words `written` at `span` of it.

    A claim that is not `firm` comes from an example, or may be about something outside the
    repository. It is judged only if the repository bore it out when it was written.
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
        """What ties the claim to its stored support, wherever in the text it stands."""
        return f"{type(self).__name__.lower()} {self.written}"


@frozen(kw_only=True)
class Exists(Claim):
    """A file or folder is there.

    `within` is the folder that a command changed to, and `near` one that the text is listed under.
    """

    within: str = ""
    near: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        name = self.written.removeprefix("./").strip("/")
        return () if "/" in name else (name,)


@frozen(kw_only=True)
class Defines(Claim):
    """The code has a name: a symbol, a setting, a flag or an environment variable.

    `owner` is the name before its dot, and `places` are the files that its sentence names.
    """

    owner: str = ""
    places: tuple[str, ...] = ()
    is_called: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        """Libraries derive flags from fields, so the code may have `--dry-run` as `dry_run`."""
        if not self.written.startswith("--"):
            return (self.written,)
        first, *rest = parts = self.written[2:].removeprefix("no-").split("-")
        titled = "".join(it.title() for it in rest)
        fields = "_".join(parts), first + titled, first.title() + titled
        return (self.written, self.written[2:], "-".join(parts), *fields)


@frozen(kw_only=True)
class Takes(Claim):
    """A function or class takes an argument of this name."""

    callee: str

    @property
    def names(self) -> tuple[str, ...]:
        return (self.callee,)

    @property
    def key(self) -> str:
        return f"takes {self.callee} {self.written}"


@frozen(kw_only=True)
class HasValue(Claim):
    """A setting has a value.

    The sentence names the setting as one of its `subjects`, or else describes it by its `words`.
    `searched` are the parts of those words by which to find it.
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
    """These are all the members that some collection in the code has."""

    members: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return self.members


@frozen(kw_only=True)
class Counts(Claim):
    """A folder or a class, the `holder`, has so many things of the kind that `noun` names."""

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
    """A task runner has a task. `command` is how the text runs it, such as `npm run build`.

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
    """A program, which may be the project's own, has a subcommand, perhaps within a `group`."""

    program: str
    group: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        """As it is typed, and as a function and a type would be called after it."""
        parts = self.written.split("-")
        return self.written, "_".join(parts), "".join(it.title() for it in parts)

    @property
    def key(self) -> str:
        return f"command {self.program} {self.group} {self.written}"


@frozen(kw_only=True)
class DependsOn(Claim):
    """The project depends on a package, a tool or a language, perhaps at a `version`.

    `bound` is ">=" for the oldest version that will do, and "<" for the first that will not.
    A package that `is_run`, as by `npx`, is claimed to be installed by the manifests.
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
    """The code has no such name, or `owner` has no such member."""

    owner: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        return (self.written, self.owner)
