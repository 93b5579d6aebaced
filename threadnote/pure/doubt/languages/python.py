"""Python's symbols and values. A symbol's meaning is its syntax tree, without docstrings.

Fingerprints are stored, and compared on other machines, so a tree must be serialised the same way
by every version of Python. The output of `ast.dump` varies, so this module has its own serialiser.
"""

import ast
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import accumulate

from threadnote.pure.code.outline import Definition, NoOutline, Outline
from threadnote.pure.doubt.facts import MAX_VALUE, DefinitionKind, Facts, Symbol, Value, ValueKind
from threadnote.pure.doubt.languages.newer_python import respelled

_FILE_NAME = "<cited>"
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_VALUE_NODES = (ast.Assign, ast.AnnAssign, ast.Call, ast.Dict, ast.arguments)
_LEAVES = (ast.Name, ast.Constant, ast.expr_context)
# Fields that are left out: they record how something was written, as in u"text", or follow from its
# position.
_IGNORED_FIELDS = frozenset({"ctx", "kind", "type_comment", "simple"})


def python_outline(text: str) -> Outline | NoOutline:
    r"""Functions, classes, and the variables of modules and classes, by dotted name.

    >>> list(python_outline("N = 1\nclass A:\n    def f(self):\n        x = 2"))
    ['N', 'A', 'A.f']
    """
    try:
        tree = parsed(text)
    except SyntaxError as error:
        place = f"line {error.lineno}: " if error.lineno else ""
        return NoOutline(f"does not parse ({place}{error.msg})")
    except (ValueError, RecursionError, MemoryError):
        return NoOutline("does not parse")
    outline: dict[str, list[Definition]] = {}
    for name, node in _definitions(tree):
        outline.setdefault(name, []).append(Definition(*_lines(node), partial(_spelled, node)))
    return outline


def python_facts(text: str) -> Facts | None:
    """Extract the definitions and values of Python code, or None if it does not parse.

    >>> python_facts("def wait(seconds=30 * 60): pass").values
    (Value(name='seconds', source='30 * 60', line=1, owner='wait', kind='default'),)
    """
    try:
        tree = parsed(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    symbols = tuple(
        Symbol(name, _kind(node), *_lines(node), _parameters(node))
        for name, node in _definitions(tree)
    )
    return Facts(symbols, tuple(_values(tree, text)), is_complete=True)


def _lines(node: ast.stmt) -> tuple[int, int]:
    start = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
    return start, node.end_lineno or start


def _kind(node: ast.stmt) -> DefinitionKind:
    if isinstance(node, _FUNCTIONS):
        return "function"
    return "type" if isinstance(node, ast.ClassDef) else "variable"


def _parameters(node: ast.stmt) -> tuple[str, ...]:
    if not isinstance(node, _FUNCTIONS):
        return ()
    given = node.args
    names = [each.arg for each in (*given.posonlyargs, *given.args, *given.kwonlyargs)]
    names += [f"*{given.vararg.arg}"] if given.vararg else []
    return (*names, f"**{given.kwarg.arg}") if given.kwarg else tuple(names)


def _values(tree: ast.Module, text: str) -> Iterator[Value]:
    # The columns of a syntax tree count bytes.
    data = text.encode(errors="replace")
    starts = [0, *accumulate(map(len, data.splitlines(keepends=True)))]
    pending: list[tuple[ast.AST, str]] = [(tree, "")]
    while pending:
        node, owner = pending.pop()
        if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            owner = f"{owner}.{node.name}".lstrip(".")
        for kind, name, value in _given(node) if isinstance(node, _VALUE_NODES) else ():
            start = starts[value.lineno - 1] + value.col_offset
            end = starts[(value.end_lineno or 1) - 1] + (value.end_col_offset or 0)
            if name and end - start <= MAX_VALUE:
                called = _name_of(node.func) if isinstance(node, ast.Call) else ""
                line = node.lineno if isinstance(node, ast.Assign | ast.AnnAssign) else value.lineno
                source = data[start:end].decode(errors="replace")
                yield Value(name, source, line, f"{owner}.{called}".strip("."), kind)
        if isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            owner = f"{owner}.{_name_of(target)}".strip(".")
        inner = [it for it in ast.iter_child_nodes(node) if not isinstance(it, _LEAVES)]
        pending += [(each, owner) for each in reversed(inner)]


def _given(node: ast.AST) -> Iterator[tuple[ValueKind, str, ast.expr]]:
    """The names that a node gives values to, with those values."""
    match node:
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
            yield from (
                ("assignment", _name_of(it), to) for it, to in zip(targets, values, strict=False)
            )
        case ast.Assign(targets=targets, value=value):
            yield from (("assignment", _name_of(it), value) for it in targets)
        case ast.AnnAssign(target=target, value=ast.expr() as value):
            yield "assignment", _name_of(target), value
        case ast.Call(keywords=keywords):
            yield from (("argument", it.arg or "", it.value) for it in keywords)
        case ast.Dict(keys=keys, values=values):
            yield from (("key", _name_of(it), to) for it, to in zip(keys, values, strict=True))
        case ast.arguments():
            positional = [*node.posonlyargs, *node.args]
            names = [*positional[len(positional) - len(node.defaults) :], *node.kwonlyargs]
            pairs = zip(names, [*node.defaults, *node.kw_defaults], strict=True)
            yield from (("default", name.arg, default) for name, default in pairs if default)


def _name_of(node: ast.expr | None) -> str:
    """Extract the name `limit` from `limit`, `self.limit`, `"limit"` or `options["limit"]`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.Constant(value=str() as name):
            return name
        case ast.Subscript(slice=ast.Constant(value=str() as name)):
            return name
    return ""


def parsed(text: str) -> ast.Module:
    """Parse code written for any version of Python 3. Raises the same errors as `ast.parse`."""
    # Do not print the compiler's warnings about escape sequences in the user's code.
    warnings.filterwarnings("ignore", module=_FILE_NAME)
    try:
        return ast.parse(text, _FILE_NAME)
    except SyntaxError:
        return ast.parse(respelled(text), _FILE_NAME)


def _definitions(tree: ast.Module) -> Iterator[tuple[str, ast.stmt]]:
    # Use an explicit stack, here and below: a long chain of elif or + is a very deep tree.
    pending: list[tuple[ast.AST, str, bool]] = [(tree, "", False)]
    while pending:
        node, scope, in_function = pending.pop()
        if isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            yield scope + node.name, node
            scope, in_function = f"{scope}{node.name}.", isinstance(node, _FUNCTIONS)
        elif isinstance(node, ast.stmt) and not in_function:
            yield from ((scope + name, node) for name in _assigned(node))
        blocks = [each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.expr)]
        pending += [(each, scope, in_function) for each in reversed(blocks)]


def _assigned(node: ast.stmt) -> list[str]:
    """The names that a statement binds, or whose items it sets, as in `LIMITS["a"] = 1`."""
    targets: list[ast.AST] = []
    if isinstance(node, ast.Assign):
        targets += node.targets
    elif isinstance(node, ast.AnnAssign | ast.AugAssign):
        targets.append(node.target)
    elif type(node).__name__ == "TypeAlias":
        targets.append(vars(node)["name"])
    names = []
    while targets:
        match targets.pop():
            case ast.Name(id=name):
                names.append(name)
            case ast.Tuple(elts=parts) | ast.List(elts=parts):
                targets += parts
            case ast.Starred(value=inner) | ast.Subscript(value=inner):
                targets.append(inner)
    return list(dict.fromkeys(names))


def _spelled(root: ast.AST) -> str:
    words: list[str] = []
    pending: list[object] = [root]
    while pending:
        item = pending.pop()
        if isinstance(item, ast.Constant):
            # Python refuses to write a very long number in decimal.
            words.append(hex(item.value) if type(item.value) is int else ascii(item.value))
        elif isinstance(item, ast.AST):
            words.append(f"{type(item).__name__}(")
            pending.append(")")
            for name, value in sorted(ast.iter_fields(item), reverse=True):
                if isinstance(value, list):
                    value = [each for each in value if not _has_no_effect(each, item)]
                # Later versions add fields, which are empty in code that earlier ones can read.
                if name not in _IGNORED_FIELDS and value is not None and value != []:
                    pending += [value, f"{name}="]
        elif isinstance(item, list):
            words.append("[")
            pending += ["]", *reversed(item)]
        else:
            words.append(str(item))
    return " ".join(words)


def _has_no_effect(node: object, parent: ast.AST) -> bool:
    """Whether a node has no effect: a docstring, `pass`, `...` or an empty piece of an f-string.

    Only some versions of Python produce those empty pieces.
    """
    if isinstance(parent, ast.JoinedStr):
        return isinstance(node, ast.Constant) and node.value == ""
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.Pass)
