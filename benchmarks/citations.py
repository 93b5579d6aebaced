"""Whether citations notice real changes, and only those: click 8.1.7 laid over 8.0.4.

    python -m benchmarks.citations [PACKAGE OLD NEW]

Every function of the old release gets a note. Which ones changed is decided by Python's compiler,
with none of threadnote's code: a function has changed if the bytecode that defines it has.
The compiler drops the type annotations of variables inside a function, so functions that differ
only in those are counted apart.
"""

import __future__

import ast
import dis
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from types import CodeType
from typing import NamedTuple

import trio

import threadnote
from benchmarks.timing import interleaved, print_table


class Function(NamedTuple):
    """All the definitions of one name: their text, and what they compile to."""

    text: str
    bytecode: tuple
    annotations: tuple


ABSENT = Function("", (), ())


def fetch(package: str, version: str, folder: Path) -> Path:
    uv = shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv")
    pip = [uv, "pip"] if uv else [sys.executable, "-m", "pip"]
    options = ["--quiet", "--no-deps", "--only-binary", ":all:", "--target", str(folder)]
    subprocess.run([*pip, "install", *options, f"{package}=={version}"], check=True)
    return folder / package


def instructions(code: CodeType) -> tuple:
    """What code does, without line numbers or the order of its constants."""
    kept = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
    # A `pass`, or a statement on a line of its own, leaves a NOP that only marks the line.
    real = [each for each in kept if each.opname != "NOP"]

    def position(offset: int) -> int:
        return sum(each.offset < offset for each in real)

    def argument(each: dis.Instruction) -> object:
        if each.opcode in dis.hasjrel:
            return position(each.argval)
        value = code.co_consts[each.arg] if each.opcode in dis.hasconst else each.argval
        if isinstance(value, frozenset):
            return sorted(map(repr, value))
        return instructions(value) if isinstance(value, CodeType) else repr(value)

    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
    return counts, code.co_varnames, tuple((each.opname, argument(each)) for each in real)


def compiled(definition: ast.stmt) -> tuple:
    """The whole `def` statement, so that decorators, defaults and annotations count."""
    # The wrapper gives `nonlocal` something to refer to.
    shared = [n for it in ast.walk(definition) if isinstance(it, ast.Nonlocal) for n in it.names]
    module = ast.parse(f"def wrapper({', '.join(sorted(set(shared)))}): pass")
    module.body[0].body = [definition]
    for node in ast.walk(module):
        if hasattr(node, "lineno"):
            # The compiler lays out jumps differently when they cross lines.
            node.lineno = node.end_lineno = 1
            node.col_offset = node.end_col_offset = 0
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            node.body = node.body[ast.get_docstring(node) is not None :]
            node.body = node.body or ast.parse("pass").body
    flags = __future__.annotations.compiler_flag
    return instructions(compile(module, "<benchmark>", "exec", flags, dont_inherit=True))


def definitions(node: ast.AST, scope: str = "") -> Iterator[tuple[str, ast.stmt]]:
    for child in ast.iter_child_nodes(node):
        named = isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        if named and not isinstance(child, ast.ClassDef):
            yield scope + child.name, child
        yield from definitions(child, f"{scope}{child.name}." if named else scope)


def functions(root: Path) -> dict[str, Function]:
    found: dict[str, Function] = {}
    for file in sorted(root.rglob("*.py")):
        source = file.read_text(encoding="utf-8")
        lines = source.split("\n")
        nodes = list(definitions(ast.parse(source)))
        texts = [
            "\n".join(lines[min(it.lineno for it in [n, *n.decorator_list]) - 1 : n.end_lineno])
            for _, n in nodes
        ]
        for (name, node), text in zip(nodes, texts, strict=True):
            cite = f"{file.relative_to(root).as_posix()}::{name}"
            before = found.get(cite, ABSENT)
            declared = [it for it in ast.walk(node) if isinstance(it, ast.AnnAssign)]
            found[cite] = Function(
                before.text + text,
                (*before.bytecode, compiled(node)),
                (*before.annotations, *(ast.unparse(it.annotation) for it in declared)),
            )
    return found


def file_hashes(root: Path) -> dict[str, bytes]:
    files = root.rglob("*.py")
    return {it.relative_to(root).as_posix(): sha256(it.read_bytes()).digest() for it in files}


def git(root: Path, *words: str) -> None:
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    subprocess.run(["git", *identity, *words], cwd=root, check=True, capture_output=True)


def share(part: set[str], whole: set[str]) -> str:
    count = len(part & whole)
    return f"{count} of {len(whole)} ({count / len(whole):.1%})" if whole else "-"


async def recall_costs(tn, root: Path, cites: list[str]) -> tuple[float, float]:
    """Median seconds of a recall over these notes, and over the same ones without citations."""
    for cite in cites:
        (await tn.remember(note_on(cite), project="uncited")).unwrap()
    contenders = {
        "cited": lambda query: tn.recall(query, cwd=root),
        "uncited": lambda query: tn.recall(query, project="uncited", cwd=root),
    }
    times = await interleaved(contenders, [*map(note_on, cites)] * 2)
    return times["cited"], times["uncited"]


def note_on(cite: str) -> str:
    return f"How {cite.rpartition('::')[2]} works in {cite.partition('::')[0]}"


async def main(package: str = "click", old: str = "8.0.4", new: str = "8.1.7") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        root = folder / "repository"
        shutil.copytree(fetch(package, old, folder / "old"), root / package)
        for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", old]):
            git(root, *words)
        before, hashes = functions(root), file_hashes(root)
        async with threadnote.open(folder / "home") as tn:
            for cite in before:
                (
                    await tn.remember(note_on(cite), external_id=cite, cites=[cite], cwd=root)
                ).unwrap()
            # A file that was saved in the last moments is read again each time.
            await trio.sleep(3)
            untouched, uncited = await recall_costs(tn, root, list(before))
            shutil.rmtree(root / package)
            shutil.copytree(fetch(package, new, folder / "new"), root / package)
            checked = (await tn.check(cwd=root)).unwrap()
            cited, _ = await recall_costs(tn, root, list(before))
        after, new_hashes = functions(root), file_hashes(root)

    changed = {it for it in before if before[it].bytecode != after.get(it, ABSENT).bytecode}
    retyped = {
        it for it in before.keys() - changed if before[it].annotations != after[it].annotations
    }
    others = before.keys() - changed - retyped
    edited = {path for path in hashes if hashes[path] != new_hashes.get(path)}
    ours = {it.external_id for it in checked.memories if it.evidence_state != "fresh"}
    flagged = {
        "threadnote": ours,
        "hash of the function's text": {
            it for it in before if before[it].text != after.get(it, ABSENT).text
        },
        "hash of the whole file": {it for it in before if it.partition("::")[0] in edited},
    }
    print(f"{package} {old} to {new}: {len(before)} functions. How many are flagged:\n")
    print_table(
        ["method", "bytecode changed", "only a variable's annotation changed", "unchanged"],
        [
            (name, *(share(found, group) for group in (changed, retyped, others)))
            for name, found in flagged.items()
        ],
    )
    print(
        f"A recall of ten notes takes {uncited * 1000:.2f} ms without citations. With them it "
        f"takes {untouched / uncited:.1f}x before the upgrade and {cited / uncited:.1f}x after it."
    )
    by_id = {it.external_id: it.evidence[0] for it in checked.memories}
    for cite in sorted(ours ^ (changed | retyped)):
        print(f"{'Flagged' if cite in others else 'Missed'}: {by_id[cite].detail or cite}")


if __name__ == "__main__":
    trio.run(main, *sys.argv[1:])
