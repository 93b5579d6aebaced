"""Recognising findings that rely on a coincidental match.

An instruction file also mentions other programs, examples and its readers' projects, and a large
repository contains nearly any word somewhere. So the removal of such a word from the code proves
nothing.
"""

from threadnote.pure.doubt.claims import Claim, Defines, Exists, Runs
from threadnote.pure.doubt.findings import Support
from threadnote.pure.doubt.instruction_files import is_about_any_project
from threadnote.pure.doubt.project import tasks_everywhere
from threadnote.pure.doubt.roles import is_shell_script, role_of
from threadnote.pure.doubt.rules.paths import is_widely_named
from threadnote.pure.doubt.tree import Tree

# The kinds of support that a parser found.
_PARSED = ("placed", "function", "type", "definition")


def may_be_chance(claim: Claim, was: Support, then: Tree, now: Tree, document: str) -> bool:
    """Whether the support `was`, found in the tree `then`, may match the claim only by chance."""
    if isinstance(claim, Defines):
        return not _is_own_name(claim, was, document)
    if isinstance(claim, Exists):
        return was.kind == "string" and not is_widely_named(was.name, then)
    if isinstance(claim, Runs) and not (claim.within or claim.package):
        # The command may always have been meant for another folder, where it still runs.
        return not _declaring(claim, then).isdisjoint(_declaring(claim, now))
    return False


def _is_own_name(claim: Defines, was: Support, document: str) -> bool:
    """Whether a name is the project's own: defined here, or clearly code, like `API_TOKEN`."""
    name, role = claim.written, role_of(was.path)
    # A skill names its agent's tools, such as `create_file`, and tests have helpers like them.
    if role == "test" and was.kind != "placed" and is_about_any_project(document):
        return False
    is_source = role == "code" and not is_shell_script(was.path)
    if was.kind in _PARSED and (is_source or claim.firm):
        return True
    # In source, words with hyphens are mostly a value from elsewhere: a model, or a header.
    return "_" in name or name.startswith("--") or ("-" in name and not is_source)


def _declaring(claim: Runs, tree: Tree) -> set[str]:
    """The paths of the files that declare a task."""
    found = (it.find(claim.written) for it in tasks_everywhere(tree, claim.runner))
    return {file.path for file, _ in filter(None, found)}
