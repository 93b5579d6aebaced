"""Makefiles and justfiles."""

import re
from collections.abc import Iterator, Mapping

from threadnote.pure.doubt.facts import Include, Manifest, Task

_VARIABLE = re.compile(r"\$[({](\w++)[)}]")
_SETS = re.compile(r"(?:export ++|override ++)?(\w++)[ \t]*+(\+|\?|:{0,3})=(.*)")
_INCLUDES = re.compile(r"[-s]?include[ \t]++(.+)")
_RULE = re.compile(r"([^:=]++)&?::?+(?!=)")
_WILDCARD = re.compile(r"\$\(wildcard ([^()$]*+)\)")
_DIRECTIVES = ("ifeq", "ifneq", "$(error", "$(warning", "$(info", "export ", "vpath ")
_MOST_EXPANDED = 20_000

_RECIPE = re.compile(r"""@?([\w-]++)(?:[ \t](?>(?:[^:"']|"[^"]*+"|'[^']*+')*))?:(?!=)""")
_ALIAS = re.compile(r"alias ++([\w-]++) *+:=")
_IMPORT = re.compile(r"""import\?? ++['"]([^'"]++)""")
_MODULE = re.compile(r"""mod\?? ++([\w-]++)(?: ++['"]([^'"]++))?""")


def makefile(code: str) -> Manifest:
    r"""Targets and included files, with plain variables expanded.

    >>> [it.name for it in makefile("ALL = a b\n$(ALL) c: d\n\techo e: f").tasks]
    ['a', 'b', 'c']
    """
    tasks, includes = [], []
    variables = {"CURDIR": "."}
    for number, line, recipe in _statements(code):
        if found := _SETS.match(line):
            earlier = variables.get(found[1], "") if found[2] == "+" else ""
            variables[found[1]] = _expanded(f"{earlier} {found[3]}", variables).strip()
        elif found := _INCLUDES.match(line):
            written = _WILDCARD.sub(r"\1", _expanded(found[1], variables))
            patterns = [""] if "$" in written else written.split()
            includes += [Include("make", it, is_optional=line[0] in "-s") for it in patterns]
        elif line.startswith(("$(eval", "$(foreach", "$(call", ".DEFAULT:")):
            includes.append(Include("make", ""))
        elif not line.startswith(_DIRECTIVES) and (found := _RULE.match(line)):
            # A variable that is not known may stand for anything, as % does.
            targets = _VARIABLE.sub("%", _expanded(found[1], variables))
            names = [] if "$" in targets else targets.split()
            tasks += [
                Task("make", it, number, recipe) for it in names if it[0] != "." and it != "%"
            ]
            if "$" in targets or "%" in names:
                includes.append(Include("make", ""))
    return Manifest(tasks=tuple(tasks), includes=tuple(dict.fromkeys(includes)))


def justfile(code: str) -> Manifest:
    """Recipes, their aliases, and imported files and modules."""
    tasks, includes = [], []
    for number, line, recipe in _statements(code, indents=" \t"):
        if found := _IMPORT.match(line):
            includes.append(Include("just", found[1]))
        elif found := _ALIAS.match(line) or _RECIPE.match(line):
            tasks.append(Task("just", found[1], number, recipe))
        elif found := _MODULE.match(line):
            name = found[1]
            places = [found[2]] if found[2] else [f"{name}.just", name]
            places += [f"{places[-1]}/{it}" for it in ("mod.just", "justfile", ".justfile")]
            includes += [Include("just", it, f"{name}::") for it in places]
            tasks.append(Task("just", name, number))
    return Manifest(tasks=tuple(tasks), includes=tuple(includes))


def _statements(code: str, indents: str = "\t") -> Iterator[tuple[int, str, str]]:
    """Each line that is not in a recipe or a `define`, with its number and the recipe under it."""
    statements: list[tuple[int, list[str], list[str]]] = []
    continued: list[str] | None = None
    is_defining = False
    for number, line in enumerate(code.split("\n"), 1):
        if is_defining or line.startswith("define "):
            is_defining = line.strip() != "endef"
            continue
        if not line.strip():
            continued = None
            continue
        if continued is None and line[0] not in indents:
            statements.append((number, [], []))
            continued = statements[-1][1]
        elif continued is None:
            continued = statements[-1][2] if statements else []
        continued.append(line.strip().removesuffix("\\"))
        if not line.rstrip().endswith("\\"):
            continued = None
    return ((number, " ".join(head), "\n".join(body)) for number, head, body in statements)


def _expanded(text: str, variables: Mapping[str, str]) -> str:
    room = _MOST_EXPANDED

    def value(found: re.Match[str]) -> str:
        nonlocal room
        known = variables.get(found[1], found[0])
        room -= len(known)
        return known if room > 0 else found[0]

    return _VARIABLE.sub(value, text)
