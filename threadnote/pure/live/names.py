"""The tests that a source file defines, in any language, and which of them a report means."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches

from threadnote.pure.live.declared import GOOGLE_TEST, Parts
from threadnote.pure.live.report_files import Entry

_DEFINED = re.compile(
    r"\b(?:test|it|describe|suite|context|Run|DisplayName)(?:\.\w+)*\s*[( ]\s*"
    r"""(?P<quote>['"`])(?P<quoted>(?:\\.|(?!(?P=quote)).){1,300})(?P=quote)"""
    r"|\b(?:func|fn|fun|def|void|Task|class|mod|public\s+function|function(?=\s+test))\s+"
    r"(?:\([^()\n]*\)\s*)?(?P<bare>\w+|`[^`\n]+`)"
)
# Matches tests whose names are generated at run time.
_GENERATED = re.compile(r"\.(?:each|for)\b|\b(?:test|it|describe|Run)\s*\(\s*(?:`[^`]*\$\{|\w)")
_PARAMETERS = re.compile(r"(?<=\w)(?:\([^()]*\))?(?:\[.*\]|#\d\d+)?$")
# GoogleTest and CTest put an instance's name before a suite, and its number or type after.
_GOOGLE_NAME = re.compile(r"(?:\w+/)?((?!\d)\w+)(/\w+)?\.(\w+)(.*)")
# In these languages, reports name a test by its dotted class or module.
_BY_CLASS = (".py", ".java", ".kt", ".scala", ".groovy", ".cs", ".rb", ".php")
_SEPARATOR = re.compile(r"\s+[>›]\s+|::")


def defined_in(text: str) -> set[str]:
    """Find the names of the tests and test groups that a source file defines.

    >>> sorted(defined_in("describe('cart', () => it.skip('adds up'))\\nfunc TestTax(t *T)"))
    ['TestTax', 'adds up', 'cart']
    """
    found = (each["quoted"] or each["bare"].strip("`") for each in _DEFINED.finditer(text))
    names = {re.sub(r"\\(.)", r"\1", name).strip() for name in found}
    for suite, test in GOOGLE_TEST.findall(text):
        names |= {suite, test, _enabled(test), f"{suite}.{test}", _enabled(f"{suite}.{test}")}
    return names


def _enabled(name: str) -> str:
    """Remove GoogleTest's DISABLED_ prefix, which CTest leaves out of its reports."""
    return name.replace("DISABLED_", "")


def _comparable(name: str) -> str:
    """Normalise a test name for comparison. Go reports the spaces in a name as underscores."""
    return _enabled(name).replace("_", " ")


def within_file(path: str, cited: str) -> str:
    """A cited name without the class that its file is named after, which reports leave out.

    >>> within_file("tests/TaxTest.php", "TaxTest::testRounds")
    'testRounds'
    """
    if not path.endswith(_BY_CLASS) or path.endswith(".py"):
        return cited
    own_class = re.escape(_stem(path).rpartition("/")[2])
    return re.sub(rf"^(?:\w+[.\\])*{own_class}(?:::|[.#$]|$)", "", cited)


def absence_in(path: str, name: str, text: str) -> str | None:
    """Return a message if the file has no such test, or None if it may have one."""
    names = defined_in(text)
    last = _PARAMETERS.sub("", _SEPARATOR.split(within_file(path, name) or name)[-1])
    spellings = {name, last, last.partition("/")[0]}
    if not GOOGLE_TEST.search(text):
        spellings.add(last.rpartition(".")[2])
    # Jest joins a test's name to those of its groups with spaces.
    is_joined = any(
        name == f"{a} {b}" or name.endswith(f" {a} {b}") for a in names if a in name for b in names
    )
    if spellings & names or is_joined or (_GENERATED.search(text) and not path.endswith(".go")):
        return None
    close = " or ".join(f"“{each}”" for each in get_close_matches(last, names, cutoff=0.5))
    has = ", ".join(f"“{each}”" for each in sorted(names)[:3])
    listing = f" It has {has}." if has else ""
    advice = f" Did you mean {close}?" if close else listing
    return f"{path} has no test “{name}”.{advice}"


def is_named(cited: str | None, parts: Sequence[str]) -> bool:
    """Whether a citation names a test, a group of it, or all its parameters.

    >>> [is_named(it, ("cart", "adds up")) for it in ("adds up", "cart > adds up", "cart", "up")]
    [True, True, True, False]
    """
    if not cited:
        return True
    wanted = _comparable(" ".join(_SEPARATOR.split(cited)))
    parts = [*map(_comparable, parts)]
    plain = [*parts[:-1], _PARAMETERS.sub("", parts[-1])]
    return any(
        wanted in (gap.join(each[start:end]) for gap in " /.")
        for each in (parts, plain)
        for start in range(len(parts))
        for end in range(start + 1, len(parts) + 1)
    )


def unreported(declared: Iterable[Parts], reported: Iterable[Parts]) -> list[Parts]:
    """List the declared tests with no result. Same-named tests in two groups need one each.

    >>> unreported([("cart", "adds"), ("tax", "adds"), ("rounds",)], [("tax", "adds")])
    [('cart', 'adds'), ('rounds',)]
    """
    groups: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for parts in reported:
        plain = [_comparable(_PARAMETERS.sub("", each)) for each in parts]
        for at, name in enumerate(plain):
            groups[name].add(tuple(plain[:at]))
    tests = {test: _comparable(_PARAMETERS.sub("", test[-1])) for test in declared}
    wanted = Counter(tests.values())
    return sorted(
        test
        for test, name in tests.items()
        if len(groups[name]) < wanted[name]
        and tuple(map(_comparable, test[:-1])) not in groups[name]
    )


class Locator:
    """Finds the file of a reported test: by a place that the report names, or else by its name."""

    def __init__(self, paths: Collection[str], defined: Mapping[str, set[str]]) -> None:
        self._defined = defined
        self._by_tail: dict[str, list[str]] = defaultdict(list)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._by_tail[path.rpartition("/")[2]].append(path)
        for path, names in defined.items():
            self._by_tail[_stem(path).rpartition("/")[2]].append(path)
            for name in names:
                self._by_name[name].append(path)

    def files_failed_by(self, entry: Entry) -> list[str]:
        """The files of a failure that belongs to a whole file or package, and not to one test."""
        if entry.outcome != "failed" or entry.name in self._by_name:
            return []
        # Node, Vitest and pytest report such a file as a test that has the file's name.
        is_path = " " not in entry.name or entry.name.endswith(("js", "jsx", "ts", "tsx"))
        if entry.name and not (is_path and re.search(r"[./]|^test_|_test$", entry.name)):
            return []
        for place in [entry.name] if entry.name else entry.places:
            if (found := self._at(place, [""])) and not (entry.name and found[1]):
                return [found[0]]
            if not entry.name and (files := self._in_package(place) or self._in_suite(place)):
                return files
        return []

    def _in_package(self, package: str) -> list[str]:
        """The test files of a Go package, by the longest folder that its import path ends with."""
        files = {it: it.rpartition("/")[0] for it in self._defined if it.endswith("_test.go")}
        folders = (it for it in set(files.values()) if f"/{package}".endswith(f"/{it}"))
        # In a module that is not at the root, only the last names agree.
        last = package.rpartition("/")[2]
        alike = {it for it in files.values() if it.rpartition("/")[2] == last}
        folder = max(folders, key=len, default=alike.pop() if len(alike) == 1 else "")
        return [file for file, its_folder in files.items() if its_folder == folder]

    def _in_suite(self, name: str) -> list[str]:
        files = self._by_name.get(name, [])
        return files if len(files) == 1 else []

    def _google_test(self, entry: Entry) -> Parts | None:
        """The suite and name of a GoogleTest test, as its source spells them."""
        for spelling in (entry.name, *(f"{suite}.{entry.name}" for suite in entry.suites[-1:])):
            if found := _GOOGLE_NAME.fullmatch(spelling):
                suite, instance, test, rest = found.groups(default="")
                if f"{suite}.{test}" in self._by_name:
                    variant = f"{instance}{rest}".strip("/")
                    return suite, f"{test}[{variant}]" if variant else test
        return None

    def locate(self, entry: Entry) -> tuple[str | None, tuple[str, ...]]:
        """Return a test's file, or None if uncertain, and its group names followed by its own."""
        if google := self._google_test(entry):
            files = self._by_name[f"{google[0]}.{google[1].partition('[')[0]}"]
            named = [it for it in files if any(_ends_alike(it, place) for place in entry.places)]
            return (named or files)[0] if len(named or files) == 1 else None, google
        parts = tuple(_SEPARATOR.split(entry.name))
        if re.match(r"(?:Test|Example|Fuzz)\w*/", entry.name):
            parts = tuple(entry.name.split("/"))
        for place in entry.places:
            if found := self._at(place, parts):
                return found[0], self._with_groups(found[0], entry, (*found[1], *parts))
        file = self._by_its_names(entry, parts)
        return file, self._with_groups(file, entry, parts) if file else (*entry.suites, *parts)

    def _at(self, place: str, parts: Sequence[str]) -> tuple[str, Sequence[str]] | None:
        """The file that a path or a dotted name stands for, and the classes within it."""
        path = place.replace("\\", "/").removeprefix("./")
        names = re.split(r"[.$]", place)
        ways = [(path, []), *(("/".join(names[:n]), names[n:]) for n in range(len(names), 0, -1))]
        for way, classes in ways[: 1 if "/" in path or " " in path else None]:
            files = [
                each
                for each in self._by_tail.get(way.rpartition("/")[2], ())
                if (way is path and "." in way and _ends_alike(each, way))
                or (each.endswith(_BY_CLASS) and f"/{_stem(each)}".endswith(f"/{way}"))
            ]
            # A path from the root is surer than one from some package's folder.
            exact = [each for each in files if way == each]
            defining = [each for each in files if self._defines(each, parts)]
            if len(found := exact or defining or files) == 1:
                return found[0], classes
        return None

    def _by_its_names(self, entry: Entry, parts: Sequence[str]) -> str | None:
        names = [*entry.suites, *parts[:-1], _PARAMETERS.sub("", parts[-1])]
        if "/" in entry.name and len(parts) > 1:
            names = names[-len(parts) :][:1]
        endings = (parts[-1][at + 1 :] for at, it in enumerate(parts[-1]) if it == " ")
        own = next((it for it in (names[-1], *endings) if it in self._by_name), None)
        known = [set(self._by_name[it]) for it in (*names[:-1], own) if it in self._by_name]
        files = set.intersection(*known) if known else set()
        files = files or set(self._by_name.get(own or "", ()))
        if len(files) > 1:
            # Go names a package by its import path, and Rust a module by its file.
            words = [place.replace("::", "/") for place in entry.places]
            modules = {*parts[:-1], *(it.rpartition("/")[2] for it in words)}
            files = {
                each
                for each in files
                if any(it.endswith("/" + each.rpartition("/")[0]) for it in words)
                or (each.endswith(".rs") and _stem(each).rpartition("/")[2] in modules)
            } or {each for each in files if each.endswith(".go") and "/" not in each}
        return files.pop() if len(files) == 1 else None

    def _defines(self, file: str, parts: Sequence[str]) -> bool:
        last = _PARAMETERS.sub("", parts[-1])
        return any(f" {last}".endswith(f" {name}") for name in self._defined.get(file, ()))

    def _with_groups(self, file: str, entry: Entry, parts: Sequence[str]) -> tuple[str, ...]:
        names = self._defined.get(file, set())
        if len(parts) == 1 and parts[0] not in names:
            endings = [each for each in names if parts[0].endswith(f" {each}")]
            if own := max(endings, key=len, default=None):
                return parts[0].removesuffix(own).strip(), own
        is_script = file.endswith(("js", "jsx", "ts", "tsx"))
        groups = [it for it in entry.suites if is_script and it in names and it not in parts]
        return (*groups, *parts)


def _ends_alike(one: str, other: str) -> bool:
    return f"/{one}".endswith(f"/{other}") or other.endswith(f"/{one}")


def _stem(path: str) -> str:
    return path.rpartition(".")[0]
