"""Python's symbols. A symbol's meaning is its syntax tree, without docstrings.

Fingerprints are stored, and compared on other machines, so the spelling of a tree must not depend
on the version of Python: `ast.dump` does, and so trees are spelled here.
"""

import ast
import warnings
from collections.abc import Iterator
from functools import partial

from threadnote.pure.code.newer_python import respelled
from threadnote.pure.code.outline import Definition, NoOutline, Outline

_FILE_NAME = "<cited>"
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# These record how something was written, as in u"text", or follow from where it stands.
_UNMEANT = frozenset({"ctx", "kind", "type_comment", "simple"})


def python_outline(text: str) -> Outline | NoOutline:
    r"""Functions, classes, and the variables of modules and classes, by dotted name.

    >>> list(python_outline("N = 1\nclass A:\n    def f(self):\n        x = 2"))
    ['N', 'A', 'A.f']
    """
    try:
        tree = parsed(text)
    except SyntaxError as error:
        place = f"line {error.lineno}: " if error.lineno else ""
        return NoOutline(f"does not parse ({place}{error.msg})", broken=True)
    except (ValueError, RecursionError, MemoryError):
        return NoOutline("does not parse", broken=True)
    outline: dict[str, list[Definition]] = {}
    for name, node in _definitions(tree):
        start = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
        found = Definition(start, node.end_lineno or start, partial(_spelled, node))
        outline.setdefault(name, []).append(found)
    return outline


def parsed(text: str) -> ast.Module:
    """The tree of code in any version of Python 3. Raises what `ast.parse` does."""
    # What the compiler thinks of the user's escape sequences is not for us to print.
    warnings.filterwarnings("ignore", module=_FILE_NAME)
    try:
        return ast.parse(text, _FILE_NAME)
    except SyntaxError:
        return ast.parse(respelled(text), _FILE_NAME)


def _definitions(tree: ast.Module) -> Iterator[tuple[str, ast.stmt]]:
    # With a stack of our own, here and below: a long chain of elif or + is a very deep tree.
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
                    value = [each for each in value if not _is_idle(each, item)]
                # Later versions add fields, which are empty in code that earlier ones can read.
                if name not in _UNMEANT and value is not None and value != []:
                    pending += [value, f"{name}="]
        elif isinstance(item, list):
            words.append("[")
            pending += ["]", *reversed(item)]
        else:
            words.append(str(item))
    return " ".join(words)


def _is_idle(node: object, parent: ast.AST) -> bool:
    """Docstrings, `pass` and `...`; and the empty pieces that some versions put in f-strings."""
    if isinstance(parent, ast.JoinedStr):
        return isinstance(node, ast.Constant) and node.value == ""
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.Pass)
