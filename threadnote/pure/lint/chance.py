"""Telling the findings that rest on a chance match.

An instruction file also speaks of other programs, of examples and of its readers' projects, and a
large repository has nearly any word somewhere. That such a word has left the code shows nothing.
"""

from threadnote.pure.doubt.claims import Defines, Exists, Runs
from threadnote.pure.doubt.findings import Finding, Support
from threadnote.pure.doubt.project import tasks_everywhere
from threadnote.pure.doubt.roles import is_shell_script, role_of
from threadnote.pure.doubt.rules.paths import is_widely_named, readings
from threadnote.pure.doubt.tree import Tree

# The kinds of support that a parser found.
_PARSED = ("placed", "function", "type", "definition")


def may_be_chance(
    finding: Finding, was: Support | None, then: Tree, now: Tree, folder: str
) -> bool:
    """Whether the statement may never have meant the thing that is gone, which `was` names."""
    claim = finding.claim
    if was is None:
        return False
    if isinstance(claim, Defines):
        return not _is_own_name(claim, was)
    if isinstance(claim, Exists):
        is_in_passing = was.kind == "string" and not is_widely_named(was.name, then)
        return is_in_passing or _is_namesake(claim, was, folder)
    if isinstance(claim, Runs) and not (claim.within or claim.package):
        # The command may always have been meant for another folder, where it still runs.
        return not _declaring(claim, then).isdisjoint(_declaring(claim, now))
    return False


def _is_own_name(claim: Defines, was: Support) -> bool:
    """Whether a name was defined here, or is spelled as no word or brand is, like `API_TOKEN`."""
    is_source = role_of(was.path) == "code" and not is_shell_script(was.path)
    is_defined = was.kind in _PARSED and (is_source or claim.firm)
    return is_defined or "_" in claim.written or "-" in claim.written


def _is_namesake(claim: Exists, was: Support, folder: str) -> bool:
    """Whether a bare name in an example was matched only by a file in some other folder."""
    is_elsewhere = was.kind == "ending" and was.path not in readings(claim.written, folder)
    return is_elsewhere and not claim.firm and "/" not in claim.written


def _declaring(claim: Runs, tree: Tree) -> set[str]:
    """The paths of the files that declare a task."""
    found = (it.find(claim.written) for it in tasks_everywhere(tree, claim.runner))
    return {file.path for file, _ in filter(None, found)}
