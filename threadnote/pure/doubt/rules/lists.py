"""The rule for a claim that some strings are all the members of a list: list-changed."""

import re
from collections.abc import Iterator

from threadnote.pure.doubt.claims import Lists
from threadnote.pure.doubt.file import File
from threadnote.pure.doubt.findings import Finding, Support
from threadnote.pure.doubt.roles import role_of
from threadnote.pure.doubt.rules.table import finding
from threadnote.pure.doubt.tree import Tree

_MOST_FILES = 12
_LONGEST_LIST = 1500
_STRING = re.compile(r"\"([^\"\\\n]*+)\"|'([^'\\\n]*+)'")
_BRACKET = re.compile(r"[][(){}]")


def holds(claim: Lists, tree: Tree, folder: str) -> bool:
    found = [members for _, _, members in _collections(claim, tree)]
    return not found or set(claim.members) in map(set, found)


def support(claim: Lists, tree: Tree, folder: str) -> Support | None:
    for file, line, members in _collections(claim, tree):
        # A text may leave out one member, such as the default.
        may_omit = 1 if len(claim.members) > 2 else 0
        if len(members) <= len(claim.members) + may_omit:
            value = ", ".join(members)
            return Support(
                claim=claim.key,
                kind="list",
                name=claim.written,
                path=file.path,
                line=line,
                value=value,
            )
    return None


def check(claim: Lists, was: Support | None, tree: Tree, folder: str) -> Finding | None:
    if was is None:
        return None
    found, before = list(_collections(claim, tree)), set(was.value.split(", "))
    if not found or any(set(members) <= before for _, _, members in found):
        return None
    file, line, members = min(found, key=lambda it: len(it[2]))
    if len(members) > 2 * len(before):
        return None
    return finding(
        "list-changed", claim, was.name, file.path, line, before=was.value, after=", ".join(members)
    )


def _collections(claim: Lists, tree: Tree) -> Iterator[tuple[File, int, list[str]]]:
    """Yield the innermost bracketed lists that have every member as a string, with all their
    strings.
    """
    paths = set.intersection(*(set(tree.mentioning(it)) for it in claim.members))
    for file in tree.files(sorted(it for it in paths if role_of(it) == "code")[:_MOST_FILES]):
        if not all(f'"{it}"' in file.text or f"'{it}'" in file.text for it in claim.members):
            yield from _enumerations(claim, file)
            continue
        opened: list[int] = []
        last_found = -1
        for bracket in _BRACKET.finditer(file.code):
            if bracket[0] in "([{":
                opened.append(bracket.start())
            elif opened and bracket.end() - (start := opened.pop()) < _LONGEST_LIST:
                inside = file.code[start : bracket.end()]
                if start < last_found or claim.members[0] not in inside:
                    continue
                members = list(dict.fromkeys(a or b for a, b in _STRING.findall(inside)))
                if set(claim.members) <= set(members):
                    last_found = start
                    yield file, file.code.count("\n", 0, start) + 1, members


def _enumerations(claim: Lists, file: File) -> Iterator[tuple[File, int, list[str]]]:
    """The types that have every member as a constant in capitals, with all such constants."""
    if not all(map(str.isupper, claim.members)):
        return
    for holder in (it for it in file.facts.definitions if it.kind == "type"):
        inside = (it for it in file.facts.definitions if it.name == f"{holder.name}.{it.leaf}")
        members = list(dict.fromkeys(it.leaf for it in inside if it.leaf.isupper()))
        if set(claim.members) <= set(members):
            yield file, holder.start, members
