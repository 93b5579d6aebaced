"""Rewriting Python that is newer than the interpreter so that it parses, keeping line numbers."""

import ast
import re

_PARAMETERS = r"\[(?:[^\[\]]|\[(?:[^\[\]]|\[[^\[\]]*\])*\])*\]"
_ALIAS = re.compile(rf"(?m)^([ \t]*)type[ \t]+(\w+)[ \t]*({_PARAMETERS})?[ \t]*=")
_GENERIC = re.compile(rf"(?m)^([ \t]*(?:async[ \t]+)?(?:def|class)[ \t]+\w+)({_PARAMETERS})(\(?)")
_EXCEPT = re.compile(r"(?m)^([ \t]*except\*? )([\w.]+(?:, *[\w.]+)+):")
_OPENING = re.compile(r"#.*|(?<!\w)([A-Za-z]{0,2})(\"\"\"|'''|\"|')")


def respelled(text: str) -> str:
    """Rewrite type aliases and parameters, nested f-string quotes, t-strings and `except A, B`.

    >>> print(respelled('type Money = int\\ndef first[T](d): return f"{d["a"]}"'))
    Money = int
    def first(d): return ('f"{d["a"]}"')
    """
    text = _ALIAS.sub(lambda it: f"{it[1]}{it[2]} =" + " \\\n" * it[0].count("\n"), _strings(text))
    return _EXCEPT.sub(r"\1(\2):", _GENERIC.sub(_without_parameters, text))


def _without_parameters(found: re.Match[str]) -> str:
    breaks = "\n" * found[2].count("\n")
    return f"{found[1]}({breaks}" + ("" if found[3] else ")")


def _strings(text: str) -> str:
    parts, at = [], 0
    while found := _OPENING.search(text, at):
        end = _end_of_string(text, found) if found[2] else found.end()
        literal = text[found.start() : end]
        if _has_fields(found) and not _parses(literal):
            literal = f"({literal!r}" + "\n" * literal.count("\n") + ")"
        parts += [text[at : found.start()], literal]
        at = end
    return "".join([*parts, text[at:]])


def _has_fields(opening: re.Match[str]) -> bool:
    return bool({"f", "t"} & set((opening[1] or "").lower()))


def _end_of_string(text: str, opening: re.Match[str]) -> int:
    at, depth, has_fields = opening.end(), 0, _has_fields(opening)
    while at < len(text):
        if not depth and text.startswith(opening[2], at):
            return at + len(opening[2])
        if depth and (inner := _OPENING.match(text, at)) and inner[2]:
            at = _end_of_string(text, inner)
        elif (text[at] == "\\" and text[at + 1 : at + 2] not in "{}") or (
            not depth and text.startswith("{{", at)
        ):
            at += 2
        else:
            if has_fields and text[at] == "{":
                depth += 1
            elif has_fields and text[at] == "}":
                depth = max(depth - 1, 0)
            at += 1
    return len(text)


def _parses(literal: str) -> bool:
    try:
        ast.parse(f"({literal})", "<cited>")
    except (SyntaxError, ValueError):
        return False
    return True
