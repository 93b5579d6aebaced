"""Rules for claims about names: name-gone, name-moved, argument-gone and now-present."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from threadnote.pure.code.outline import digest
from threadnote.pure.doubt.claims import Absent, Defines, Takes
from threadnote.pure.doubt.claims.names import is_identifier
from threadnote.pure.doubt.facts import Symbol
from threadnote.pure.doubt.file import File, whole_word_pattern
from threadnote.pure.doubt.findings import Finding, Support
from threadnote.pure.doubt.quantities import name_parts
from threadnote.pure.doubt.roles import is_shell_script, role_of
from threadnote.pure.doubt.rules.flags import declaration_of, has_dropped
from threadnote.pure.doubt.rules.table import finding
from threadnote.pure.doubt.tree import Tree

# Only this many files are read. A name in more files is too common to tell which is meant.
_MOST_FILES = 25
# A body of fewer words is like many others, and does not identify its definition.
_FEWEST_WORDS = 4
_OPENINGS = ("def ", "class ", "fun ", "func ", "function ", "fn ")
_CONSTRUCTORS = ("__init__", "constructor", "initialize", "init", "__construct", "new")
_ERROR_CODE = re.compile(r"[A-Z]{2,}+\d{3,}+")
_QUOTED = re.compile(r"\"[^\"\n]*+\"|'[^'\n]*+'|`[^`\n]*+`")


def holds(claim: Defines, tree: Tree, folder: str) -> bool:
    name = claim.written
    places = list(_places(claim, tree))
    if places and not any(_has_unqualified(name, it) for it in places):
        return False
    if name.startswith("--"):
        return _has_flag(claim, tree)
    if (claim.is_called or is_identifier(name)) and not name.isupper() and "-" not in name:
        return _is_live(name, tree)
    return _is_in_use(claim, tree, tests=False)


def support(claim: Defines, tree: Tree, folder: str) -> Support | None:
    """Find where the repository defines a name. Using a library's name is not support."""
    name = claim.written
    if name.startswith("--"):
        return _flag_support(claim, tree)
    for file in _places(claim, tree):
        for symbol in file.defining(name):
            return _definition(claim, "placed", file, symbol)
    # Names in a Svelte or Vue component are local to it, unless the text names that file.
    paths = [it for it in tree.mentioning(name) if not it.endswith((".svelte", ".vue"))]
    files = list(tree.files(paths[:_MOST_FILES]))
    # In prose, JavaScript and GitHub look like type names, so require a definition in code.
    if not claim.firm and name.isalnum() and name[0].isupper() and not name.isupper():
        return _defined(claim, [it for it in files if it.role == "code"])
    # Data files have words such as iOS and B2B, and workflows have plain words, that are not
    # definitions.
    if name.isalnum():
        files = [it for it in files if it.role != "config" or (claim.firm and it.path[0] != ".")]
    # A test's own helpers count, but not the made-up names in its data.
    sources = [it for it in files if it.role != "test"]
    found = _defined(claim, files if claim.firm and is_identifier(name) else sources)
    if found or not (claim.firm or _is_distinct(name)):
        return found
    return _declared(claim, sources) or _file_named(claim, tree)


def check(claim: Defines, was: Support | None, tree: Tree, folder: str) -> Finding | None:
    name = claim.written
    if was is None:
        return None
    file = tree.file(was.path)
    if was.kind == "placed" and file and _is_replaced_by_library(was, file, tree):
        return finding("name-gone", claim, name, was.path, before=name)
    if (file and any(_lines_with(name, file))) or (not file and was.path in tree.paths):
        return None
    if not file and any(it.line_of(name) for it in _namesakes(was.path, tree)):
        return None
    if _is_gone(claim, was, file, tree):
        after = _successor(was, file, tree)
        return finding(
            "name-gone", claim, name, was.path, before=name, after=after, certain=bool(after)
        )
    if was.kind == "placed" and file:
        for home, symbol in tree.defining(name):
            return finding("name-moved", claim, name, home.path, symbol.start, before=was.path)
    return None


def is_undisturbed(claim: Defines, then: Tree, now: Tree) -> bool:
    """Whether `check` is sure to pass a name, whatever its support was. Decided without parsing."""
    name = claim.written
    if name.startswith("--") or any(not now.has(path) for path in then.by_stem.get(name, ())):
        return False
    places = {it.path: it for it in _places(claim, then) if it.line_of(name.rpartition(".")[2])}
    # A name that is still in use can fail only by leaving the file that the text names, or by
    # ceasing to be live code.
    is_in_use = not places and _is_in_use(claim, now, tests=False)
    if is_in_use and (_is_live(name, now) or not _is_live(name, then)):
        return True
    for file in (*places.values(), *then.files(then.mentioning(name)[:_MOST_FILES])):
        if (later := now.file(file.path)) and later.digest == file.digest:
            continue
        is_kept = later and file.path not in places and any(_lines_with(name, later))
        if not is_kept and any(file.lines_with(name.rpartition(".")[2])):
            return False
    return True


def takes_holds(claim: Takes, tree: Tree, folder: str) -> bool:
    signatures = list(_signatures(claim.callee, tree))
    return not signatures or any(claim.written in it.parameters for _, it in signatures)


def takes_support(claim: Takes, tree: Tree, folder: str) -> Support | None:
    for file, symbol in _signatures(claim.callee, tree):
        if claim.written in symbol.parameters:
            kind, path = "parameter", file.path
            return Support(
                claim=claim.key, kind=kind, name=symbol.name, path=path, line=symbol.start
            )
    return None


def takes_check(claim: Takes, was: Support | None, tree: Tree, folder: str) -> Finding | None:
    if was is None or takes_holds(claim, tree, folder):
        return None
    for file, symbol in _signatures(claim.callee, tree):
        if symbol.name == was.name and not any(it.startswith("*") for it in symbol.parameters):
            place = file.path, symbol.start
            return finding("argument-gone", claim, claim.callee, *place, before=claim.written)
    return None


def absent_holds(claim: Absent, tree: Tree, folder: str) -> bool:
    """Whether no file has the name at all. This quick check parses nothing."""
    return not tree.having_words(claim.written)


def absent_support(claim: Absent, tree: Tree, folder: str) -> Support | None:
    if not claim.owner:
        is_absent = not any(tree.using(claim.written))
        return (
            Support(claim=claim.key, kind="absence", name=claim.written, path="")
            if is_absent
            else None
        )
    for file, symbol in tree.defining(claim.owner) if _present(claim, tree) is None else ():
        return Support(
            claim=claim.key, kind="absence", name=claim.written, path=file.path, line=symbol.start
        )
    return None


def absent_check(claim: Absent, was: Support | None, tree: Tree, folder: str) -> Finding | None:
    found = _present(claim, tree) if was else None
    return (
        finding("now-present", claim, found[1].name, found[0].path, found[1].start)
        if found
        else None
    )


def _present(claim: Absent, tree: Tree) -> tuple[File, Symbol] | None:
    name = f"{claim.owner}.{claim.written}" if claim.owner else claim.written
    code = tree.files(it for it in tree.mentioning(claim.written) if role_of(it) == "code")
    own = f"def self.{claim.written}"
    likely = (it for it in code if own in it.text or _has_unqualified(claim.written, it))
    return next(((file, it) for file in likely for it in file.defining(name)), None)


def _places(claim: Defines, tree: Tree) -> Iterator[File]:
    return tree.files(
        path for it in claim.places for path in tree.ending(it.removeprefix("./"))[:3]
    )


def _defined(claim: Defines, files: Iterable[File]) -> Support | None:
    """Find the first definition of a name, ignoring variables private to a test or a script."""
    name = claim.written
    for file in files:
        is_private = file.role == "test" or (is_shell_script(file.path) and name.islower())
        for symbol in file.defining(name):
            if symbol.kind in ("function", "type"):
                return _definition(claim, symbol.kind, file, symbol)
            if not is_private:
                return _definition(claim, "definition", file, symbol)
    return None


def _declared(claim: Defines, files: Iterable[File]) -> Support | None:
    name = claim.written
    for file in files:
        for line in islice(_lines_with(name, file), 20):
            if _is_declared(name, file, line) and (claim.firm or not _is_local(name, file, line)):
                return Support(claim=claim.key, kind="use", name=name, path=file.path, line=line)
    return None


def _file_named(claim: Defines, tree: Tree) -> Support | None:
    """Find a file or folder with this name, as a skill, a subagent or a workflow would have."""
    name = claim.written
    for path in tree.by_stem.get(name, ()) if "-" in name else ():
        if role_of(path) != "test" and not path.rpartition("/")[2].startswith("."):
            return Support(claim=claim.key, kind="use", name=name, path=path)
    return None


def _is_gone(claim: Defines, was: Support, file: File | None, tree: Tree) -> bool:
    """Whether a name that has left its `file` is nowhere else either."""
    name, role = claim.written, role_of(was.path)
    is_symbol = was.kind in ("function", "type")
    if name.startswith("--"):
        if _has_flag(claim, tree):
            return False
        # If the program still declares other flags, a field or key of this name is not the flag.
        is_dead = file is not None and has_dropped(name, file)
    else:
        is_dead = is_symbol and role == "code" and not _is_live(name, tree)
    if not is_dead and _is_in_use(claim, tree, tests=role == "test"):
        return False
    return not (is_symbol and _is_among_tests(was, tree))


def _is_among_tests(was: Support, tree: Tree) -> bool:
    """Whether a definition has moved to the tests or examples."""
    paths = [it for it in tree.mentioning(was.name.rpartition(".")[2]) if role_of(it) == "test"]
    found = (it for file in tree.files(paths[:_MOST_FILES]) for it in file.defining(was.name))
    return any(it.kind == was.kind for it in found)


def _namesakes(path: str, tree: Tree) -> Iterator[File]:
    """Yield the files with the same name as a missing one, which may have changed folders."""
    return tree.files(tree.ending(path.rpartition("/")[2])[:_MOST_FILES])


def _is_distinct(name: str) -> bool:
    return is_identifier(name) or "-" in name or _ERROR_CODE.fullmatch(name) is not None


def _has_unqualified(name: str, file: File) -> bool:
    """Whether a file's code has a name unqualified: `Logger`, and not only `slog.Logger`."""
    found = whole_word_pattern(name).finditer(file.code) if name in file.text else ()
    return any(not file.code.endswith((".", "::"), 0, it.start()) for it in found)


def _is_replaced_by_library(was: Support, file: File, tree: Tree) -> bool:
    """Whether a top-level definition has been replaced by one of that name from a library."""
    if "." in was.name or not file.line_of(was.name) or _has_unqualified(was.name, file):
        return False
    defined = (it for home, it in tree.defining(was.name) if home.role != "test")
    return not any(it.name == was.name for it in defined)


def _lines_with(name: str, file: File) -> Iterator[int]:
    """The lines that have a name. `pack-cli` is not in `pack-cli-docs`."""
    if "-" not in name:
        return file.lines_with(name)
    alone = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
    return (it for it in file.lines_with(name) if alone.search(file.lines[it - 1]))


def _is_in_use(claim: Defines, tree: Tree, *, tests: bool) -> bool:
    """Whether code still has a name outside its comments, or a file or folder has that name."""
    # `logger.go` does not count as a use of `Logger`, but a skill's name may be only a folder.
    if claim.written in tree.by_name or claim.written in tree.memo(_stems):
        return True
    return any(_is_spelled(it, tree, tests=tests) for it in claim.names)


def _is_spelled(name: str, tree: Tree, *, tests: bool) -> bool:
    paths = [it for it in tree.having_words(name) if tests or role_of(it) != "test"]
    # One at a time, since the first file nearly always settles it.
    return any(any(_lines_with(name, it)) for it in filter(None, map(tree.file, paths)))


def _flag_support(claim: Defines, tree: Tree) -> Support | None:
    if not (found := declaration_of(claim, tree)):
        return None
    file, line = found
    return Support(claim=claim.key, kind="use", name=claim.written, path=file.path, line=line)


def _has_flag(claim: Defines, tree: Tree) -> bool:
    is_spelled = _is_spelled(claim.written, tree, tests=False)
    return is_spelled or declaration_of(claim, tree) is not None


def _is_live(name: str, tree: Tree) -> bool:
    """Whether code uses a name or registers it. A list of strings or a data file proves nothing."""
    registered = re.compile(rf"[(=:] ?+[\"'`]{re.escape(name)}[\"'`]")
    for path in (it for it in tree.mentioning(name) if role_of(it) == "code"):
        file = tree.file(path)
        for line in (file.lines[it - 1][:400] for it in file.lines_with(name)) if file else ():
            if name in _QUOTED.sub("", line) or registered.search(line) or "{" + name in line:
                return True
    return False


def _stems(tree: Tree) -> frozenset[str]:
    return frozenset(name.partition(".")[0] for name in tree.by_name)


def _is_declared(name: str, file: File, line: int) -> bool:
    """Whether a line declares a name, as a string, a field or a variable, rather than using it."""
    text = file.lines[line - 1][:400]
    if is_shell_script(file.path) and not name.isupper():
        return re.match(rf"\s*+(?:local )?{re.escape(name)}=", text) is not None and "_" in name
    # Configuration has sentences too, in which a plain word is only a word.
    is_data = file.role == "config" or file.path.endswith(".sql")
    if (is_data and _is_distinct(name)) or (name.isupper() and "_" in name):
        return True
    if any(it[1:-1] == name for it in _QUOTED.findall(text)):
        return not text.lstrip().startswith(("import ", "from ")) and "require(" not in text
    given = rf"\s*+(?>(?:\w++ )?)(?>(?:\w++\.)?){re.escape(name)}\??+ ?+[:=](?!=)"
    return re.match(given, text) is not None


def _is_local(name: str, file: File, line: int) -> bool:
    """Whether a line sets a local variable, which an example's own variable may match by chance."""
    local = rf"\s++(?:(?:let|const|var|val|auto|mut|local) ){{0,2}}{re.escape(name)} ?+:?="
    return not name.isupper() and re.match(local, file.lines[line - 1][:400]) is not None


def _definition(claim: Defines, kind: str, file: File, symbol: Symbol) -> Support:
    body = _body(file, symbol)
    is_unique = not any(it != symbol and _body(file, it) == body for it in _alike(file, symbol))
    return Support(
        claim=claim.key,
        kind=kind,
        name=symbol.name,
        path=file.path,
        line=symbol.start,
        value=body if is_unique else "",
    )


def _alike(file: File, symbol: Symbol) -> Iterator[Symbol]:
    length = symbol.end - symbol.start
    return (it for it in file.facts.definitions if it.end - it.start == length)


def _body(file: File, symbol: Symbol) -> str:
    """Hash a definition without its name. Returns "" if it is too short to be distinctive."""
    text = whole_word_pattern(symbol.leaf).sub(
        "", "\n".join(file.lines[symbol.start - 1 : symbol.end])
    )
    is_plain = len(re.findall(r"\w++", text)) < _FEWEST_WORDS
    return "" if is_plain else digest("".join(text.split()).encode(errors="replace"))


def _successor(was: Support, file: File | None, tree: Tree) -> str:
    """Find the new name of a renamed definition, or "" if that is not certain.

    It is the one sibling that has the same body, or else the same words in its name.
    """
    owner, _, name = was.name.rpartition(".")
    if was.kind == "use" or not file:
        return ""
    beside = [it for it in file.facts.definitions if it.name.rpartition(".")[0] == owner]
    found = {it.leaf for it in beside if was.value and _body(file, it) == was.value}
    found = found or {it.leaf for it in beside if name_parts(it.leaf) == name_parts(name)}
    return found.pop() if len(found) == 1 else ""


def _signatures(callee: str, tree: Tree) -> Iterator[tuple[File, Symbol]]:
    """The functions of a name, and the constructors of the classes of that name."""
    paths = [it for it in tree.mentioning(callee) if role_of(it) == "code"]
    for file in tree.files(paths[:_MOST_FILES]):
        if any(
            file.text.endswith(_OPENINGS, 0, it.start())
            for it in whole_word_pattern(callee).finditer(file.text)
        ):
            for name in (callee, *(f"{callee}.{it}" for it in _CONSTRUCTORS)):
                yield from ((file, it) for it in file.defining(name) if it.kind == "function")
