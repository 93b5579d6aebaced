"""The rule for a claim that the project's own program has a subcommand: subcommand-gone."""

import re

from threadnote.pure.doubt.claims import HasCommand
from threadnote.pure.doubt.findings import Finding, Support
from threadnote.pure.doubt.rules.flags import is_of_a_program, program_files
from threadnote.pure.doubt.rules.table import finding
from threadnote.pure.doubt.tree import Tree

_BINARY = re.compile(r'(?:\[\[bin]]\s*+name = |"bin": \{\s*+)"([\w-]++)"')
_NAMED = r"""\s*+(?>(?:[\w.]++,\s*+)?)(?>(?:name ?+= ?+)?)["']NAME["' ]"""
_CALLS = ("add_parser(", "command(", "group(", "add_typer(", "add_command(", "Command::new(")
# How common libraries register a subcommand: a literal, which a search can skip ahead to, and the
# pattern that follows it. NAME is the name as typed; SNAKE and CAMEL are its spellings in code.
_REGISTRATIONS = {
    # argparse, click, Typer, Commander, yargs and clap's builder
    **dict.fromkeys(_CALLS, _NAMED),
    "@": r"[\w.]{0,40}\b(?:command|group)\b(?>(?:\(\))?)\n(?:[@ )].*+\n){0,40}?"
    r"(?:async )?def SNAKE\(",
    # Cobra, and Thor
    "Use:": r""" *+"NAME[" ]""",
    "desc ": r"""["']NAME["' ]""",
    # clap's derived enums
    "Subcommand": r"\b[^\n]{0,80}+\n(?>(?:#.*+\n){0,5})(?>(?:pub\S*+ )?)enum \w++ \{\n"
    r"(?:(?>(?: .*+)?)\n){0,800}?    CAMEL\b",
}


def holds(claim: HasCommand, tree: Tree, folder: str) -> bool:
    return not _is_ours(claim.program, tree) or _registered(claim, tree) is not None


def support(claim: HasCommand, tree: Tree, folder: str) -> Support | None:
    if not _is_ours(claim.program, tree) or not (found := _registered(claim, tree)):
        return None
    path, line = found
    return Support(claim=claim.key, kind="subcommand", name=claim.written, path=path, line=line)


def check(claim: HasCommand, was: Support | None, tree: Tree, folder: str) -> Finding | None:
    if was is None or holds(claim, tree, folder):
        return None
    # It may now be an alias, or be registered in a way that is not known here.
    _, snake, camel = claim.names
    kept = re.compile(
        rf"""["']{re.escape(claim.written)}["']|(?:def|fn|func|function) {snake}\b"""
        rf"|\b{camel}(?:Command|Cmd)\b|::{camel}\b"
    )
    files = program_files(claim.names, tree)
    if any(is_of_a_program(file.path) and kept.search(file.code) for file in files):
        return None
    command = f"{claim.program} {claim.group}".strip()
    return finding("subcommand-gone", claim, command, was.path, before=claim.written)


def _is_ours(program: str, tree: Tree) -> bool:
    """Whether the repository builds a program of this name, as far as its names show."""
    return program in tree.by_name or program in tree.memo(_programs)


def _programs(tree: Tree) -> set[str]:
    own = [it for it in tree.manifests if it.role != "test"]
    scripts = {task.name for it in own for task in it.manifest.tasks if task.runner == "uv"}
    binaries = {name for it in own for name in _BINARY.findall(it.text)}
    return scripts | binaries | {it.manifest.package.rpartition("/")[2] for it in own}


def _registered(claim: HasCommand, tree: Tree) -> tuple[str, int] | None:
    name, snake, camel = map(re.escape, claim.names)
    for file in program_files(claim.names, tree):
        for literal in filter(file.text.__contains__, _REGISTRATIONS):
            rest = _REGISTRATIONS[literal].replace("SNAKE", snake).replace("CAMEL", camel)
            start = re.escape(literal)
            if found := re.search(rf"{start}(?<!\w{start}){rest.replace('NAME', name)}", file.text):
                return file.path, file.text.count("\n", 0, found.end()) + 1
    return None
