"""Rules for a claim about a package or a tool: dependency-gone and version-changed."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from threadnote.pure.doubt.claims import DependsOn
from threadnote.pure.doubt.claims.kinds import OWN_VERSION
from threadnote.pure.doubt.file import whole_word_pattern
from threadnote.pure.doubt.findings import Finding, Support
from threadnote.pure.doubt.project import dependencies_of, versions_of
from threadnote.pure.doubt.roles import is_shell_script, role_of
from threadnote.pure.doubt.rules.table import finding
from threadnote.pure.doubt.tree import Tree
from threadnote.pure.doubt.words import words_of

_MOST_FILES, _QUICK_LOOK = 20, 2
_SHORTEST_PROPER_NAME = 4
_BOUND = re.compile(r"(?>(<=?+|!=)?) *+v?+(\d++(?>(?:\.\d++)*))")


class _Declaration(NamedTuple):
    """A place that requires a tool or package. `kind` is "tool", "package" or "pinned".

    "pinned" is a version fixed in a script.
    """

    kind: str
    name: str
    version: str
    path: str
    line: int


def is_declared(claim: DependsOn, tree: Tree, folder: str) -> bool:
    """Check a dependency quickly, from the manifests, as most such claims are ordinary words."""
    return holds(claim, tree, folder) if claim.version else bool(_declared(claim, tree))


def holds(claim: DependsOn, tree: Tree, folder: str) -> bool:
    """Whether a package is declared as stated, or is used in one of the likeliest files."""
    if found := _versioned(claim, tree) if claim.version else _declared(claim, tree):
        return not claim.version or any(_allows(it.version, claim) for it in found)
    return _is_used(claim, tree, _QUICK_LOOK)


def support(claim: DependsOn, tree: Tree, folder: str) -> Support | None:
    found = _versioned(claim, tree) if claim.version else _declared(claim, tree)
    for kind, name, version, path, line in found:
        if not claim.version or _allows(version, claim):
            return Support(
                claim=claim.key, kind=kind, name=name, path=path, line=line, value=version
            )
    if claim.version or not _is_proper_name(claim.package):
        return None
    for member in _family(claim, tree):
        path, line = member.path, member.line
        return Support(claim=claim.key, kind="family", name=member.name, path=path, line=line)
    for path in _namesakes(claim, tree):
        return Support(claim=claim.key, kind="namesake", name=claim.package, path=path)
    return None


def check(claim: DependsOn, was: Support | None, tree: Tree, folder: str) -> Finding | None:
    if was is None or holds(claim, tree, folder):
        return None
    if was.kind == "family" and not (_family(claim, tree) or _is_in_a_word(claim, tree)):
        return finding("dependency-gone", claim, was.name, was.path, before=was.name)
    if was.kind == "namesake" and not (_is_in_a_path(claim, tree) or _is_in_a_word(claim, tree)):
        return finding("name-gone", claim, was.name, was.path, before=was.name)
    alike = [it for it in _versioned(claim, tree) if it.kind == was.kind] if claim.version else []
    # "Needs x 2 or later" stays true when the project itself moves on to 3.
    if alike and (was.kind == "tool" or claim.bound != ">="):
        now = next((it for it in alike if it.path == was.path), alike[0])
        place = now.path, now.line
        return finding(
            "version-changed", claim, was.name, *place, before=was.value, after=now.version
        )
    if was.kind == "package" and not _declared(claim, tree) and not _is_used(claim, tree):
        return finding("dependency-gone", claim, claim.package, was.path, before=claim.package)
    return None


def _declarations(tree: Tree) -> Mapping[str, list[_Declaration]]:
    found: dict[str, list[_Declaration]] = {}
    for file, (tool, version, line) in versions_of(tree):
        key, name = (OWN_VERSION, "version") if tool == "project" else (tool, tool)
        found.setdefault(key, []).append(_Declaration("tool", name, version, file.path, line))
    for name, declared in dependencies_of(tree).items():
        # People call `@biomejs/biome` Biome, but `@types/node` is not Node.
        scope, _, short = name.partition("/")
        names = [name, short] if scope.startswith("@") and short and short in scope else [name]
        for file, it in declared:
            for each in names:
                declaration = _Declaration("package", it.name, it.version, file.path, it.line)
                found.setdefault(each, []).append(declaration)
    return found


def _declared(claim: DependsOn, tree: Tree) -> list[_Declaration]:
    return tree.memo(_declarations).get(claim.names[0], [])


def _versioned(claim: DependsOn, tree: Tree) -> list[_Declaration]:
    """Find the declarations to compare a claimed version with.

    A bound is compared only with the manifests. A plain version may also be one that CI pins.
    """
    declared = [it for it in _declared(claim, tree) if _BOUND.search(it.version)]
    if claim.bound or any(_allows(it.version, claim) for it in declared):
        return declared
    return [*declared, *_pinned(claim, tree)]


def _pinned(claim: DependsOn, tree: Tree) -> Iterator[_Declaration]:
    """Find versions pinned in configuration: `node-version: [20, 22]` or `postgres:16.2`."""
    [name] = claim.names
    is_tool = name in ("node", "python", "go", "ruby", "java", "php")
    if not (is_tool or "." in claim.version):
        return
    pin = re.compile(
        rf"(?<![\w-]){re.escape(name)}(?>(?:[-_]version)?)[\"']?+(?:: ?+|==|@)"
        r"([\[\"' v]{0,5}+\d[\d.,x\"' \]]{0,80}+)"
    )
    paths = [it for it in tree.mentioning(name) if role_of(it) == "config"]
    for file in tree.files(paths[:_MOST_FILES]):
        for found in pin.finditer(file.code):
            line = file.code.count("\n", 0, found.start()) + 1
            yield _Declaration("pinned", name, found[1].strip("\"', "), file.path, line)


def _allows(declared: str, claim: DependsOn) -> bool:
    """Whether a declaration has the version that a text gives, to as many places as both have."""
    stated = claim.version.split(".")
    if claim.names == ("java",):
        # Java 1.8 is Java 8.
        declared, stated = declared.removeprefix("1."), claim.version.removeprefix("1.").split(".")
    for sign, version in _BOUND.findall(declared):
        padded = [*version.split("."), "0", "0"]
        if bool(sign) == (claim.bound == "<") and padded[: len(stated)] == stated:
            return True
    return False


def _is_used(claim: DependsOn, tree: Tree, most_files: int | None = None) -> bool:
    """Whether code or configuration still uses a package, which may be installed another way."""
    [name] = claim.names
    # Only code can use an import path, and only configuration can install a program.
    roles = ("code",) if "/" in name else ("config",) if claim.is_run else ("code", "config")
    having = (it for it in tree.having_words(name) if not it.endswith("ignore"))
    paths = [it for it in having if role_of(it) in roles][:most_files]
    # A list of files to skip may still have `biome.json`, which is no use of Biome.
    used = re.compile(
        rf"{whole_word_pattern(name).pattern}(?!\.(?:json|ya?ml|toml|lock))", re.ASCII
    )
    files = filter(None, map(tree.file, paths))
    return any(name in file.text and used.search(file.code) for file in files)


def _is_proper_name(name: str) -> bool:
    return name.isalpha() and name[0].isupper() and len(name) >= _SHORTEST_PROPER_NAME


def _family(claim: DependsOn, tree: Tree) -> list[_Declaration]:
    """The packages that start with a name, as `sentry-sdk` and `@sentry/node` do with Sentry."""
    return tree.memo(_families).get(claim.names[0], [])


def _families(tree: Tree) -> Mapping[str, list[_Declaration]]:
    found: dict[str, list[_Declaration]] = {}
    for name, declared in tree.memo(_declarations).items():
        found.setdefault(re.split("[-_/.]", name.lstrip("@"))[0], []).extend(declared)
    return found


def _namesakes(claim: DependsOn, tree: Tree) -> list[str]:
    """List the files named after a product, such as `mkdocs.yml` or `stripe.rb`."""
    paths = tree.by_stem.get(claim.package.lower(), ())
    # Scripts and workflows are named with ordinary words, such as Deploy.
    files = (it for it in paths if it in tree.paths and not is_shell_script(it))
    return [it for it in files if role_of(it) in ("code", "config") and ".github/" not in it]


def _is_in_a_path(claim: DependsOn, tree: Tree) -> bool:
    name = claim.package.lower()
    return any(name in it.lower() and role_of(it) != "test" for it in tree.paths)


def _is_in_a_word(claim: DependsOn, tree: Tree) -> bool:
    """Whether any word of the code has a name in it, in any case."""
    name = claim.package.lower()
    longest = max(words_of(name), key=len, default=b"").decode()
    files = filter(None, map(tree.file, tree.containing(longest)))
    return any(name in file.code.lower() for file in files)
