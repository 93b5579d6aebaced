"""The facts of a file that no parser reads, as far as single lines show them."""

import re

from threadnote.pure.doubt.facts import Facts, Symbol, Value

_LONGEST_LINE = 300
_DEFINES = re.compile(
    r"(?:[a-z]++ ++){0,3}?(?:def\w*+|func\w*+|fn|fun|sub|(class|struct|module|object|trait|enum"
    r"|interface|message|type)) ++([A-Za-z_][\w.]*+)|([A-Za-z_][\w-]*+) *+\(\) *+\{"
)
_SETS = re.compile(
    r"(?>(?:(?:export|const|let|var|val|local|final|readonly|ENV|ARG) ++)*)"
    r"([A-Za-z_][\w.-]*+) *+(?:[:?]?=(?!=)|: ) *+(\S.*)"
)
_CMAKE_SETS = re.compile(r'set\(([A-Z]\w*+) ++("[^"]*+"|[^\s)]++)(?:\)| CACHE )')


def plain_facts(code: str) -> Facts:
    """Extract definitions and values line by line. `code` is the text with its comments blanked.

    >>> plain_facts("export RETRIES=3").values[0][:2]
    ('RETRIES', '3')
    """
    symbols, values = [], []
    for number, whole in enumerate(code.split("\n"), 1):
        line = whole[:_LONGEST_LINE].strip()
        if found := _DEFINES.match(line):
            name = found[2] or found[3]
            symbols.append(Symbol(name, "type" if found[1] else "function", number, number))
        elif found := _SETS.match(line) or _CMAKE_SETS.match(line):
            owner, _, name = found[1].rpartition(".")
            values.append(Value(name, found[2].rstrip(";,"), number, owner))
            if not whole[0].isspace():
                symbols.append(Symbol(found[1], "variable", number, number))
    return Facts(tuple(symbols), tuple(values))
