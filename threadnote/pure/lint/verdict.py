"""What `lint` judges in a statement: the claims of its words, and those of its markup."""

from collections.abc import Sequence

from attrs import evolve

from threadnote.pure.doubt import rules
from threadnote.pure.doubt.claims import Claim, Defines, Exists, Runs, claims_in
from threadnote.pure.doubt.claims.names import is_file_name
from threadnote.pure.doubt.claims.references import Reference
from threadnote.pure.doubt.findings import Finding, Support
from threadnote.pure.doubt.instruction_files import folder_of, is_about_any_project
from threadnote.pure.doubt.project import tasks_everywhere
from threadnote.pure.doubt.roles import is_shell_script, role_of
from threadnote.pure.doubt.rules import references
from threadnote.pure.doubt.rules.paths import is_widely_named
from threadnote.pure.doubt.rules.table import WEAK, finding
from threadnote.pure.doubt.tree import Tree
from threadnote.pure.lint.statements import Statement

# These rules need no history, so they would fire on everything a skill says about its users'
# projects.
_BY_THE_PRESENT_ALONE = ("path-missing", "task-missing", "value-differs")
_OPENING = len("**`")

# The kinds of support that a parser found.
_PARSED = ("placed", "function", "type", "definition")


def claims_of(statement: Statement) -> Sequence[Claim]:
    """What a statement's words claim."""
    claims = () if statement.aside else claims_in(statement.text, statement.kind)
    # Only a path that opens an item is an entry of the folder. The rest describes it.
    near = statement.listed_under
    return [
        evolve(it, near=near) if near and isinstance(it, Exists) and it.span[0] <= _OPENING else it
        for it in claims
    ]


def suspects(claims: Sequence[Claim], now: Tree, document: str) -> list[Claim]:
    """Return the claims that fail the quick check. Only these need the statement's history."""
    words = [it for it in claims if not isinstance(it, Reference)]
    markup = [it for it in claims if isinstance(it, Reference)]
    broken = [it for it in markup if not references.holds(it, now, document)]
    return [*broken, *rules.suspects(words, now, folder_of(document))]


def findings_of(claims: Sequence[Claim], then: Tree, now: Tree, document: str) -> list[Finding]:
    """Judge the suspect claims of a statement that was written about the tree `then`."""
    words = rules.disturbed([it for it in claims if not isinstance(it, Reference)], then, now)
    markup = [
        references.check(it, then, now, document) for it in claims if isinstance(it, Reference)
    ]
    folder = folder_of(document)
    supports = {it.claim: it for it in rules.support_for(words, then, folder)}
    found = [*filter(None, markup)]
    for each in rules.judge(words, supports.values(), now, folder):
        was = supports.get(each.claim.key)
        is_weak = was and _may_be_chance(each.claim, was, then, now, document)
        found.append(evolve(each, doubt=WEAK) if is_weak else each)
    if is_about_any_project(document):
        # In a skill, a file name that appeared only in the code refers to a file of the skill's
        # users.
        found = [it for it in found if not (it.rule == "name-gone" and type(it.claim) is Exists)]
        return [it for it in found if it.rule not in _BY_THE_PRESENT_ALONE]
    told = {it.claim.span for it in found}
    lost = (_lost_path(it, now) for it in words if isinstance(it, Exists) and it.span not in told)
    return [*found, *filter(None, lost)]


def _lost_path(claim: Exists, now: Tree) -> Finding | None:
    """Report a missing path as a weak finding, to be upgraded if history shows that it once
    existed.

    A line is often edited after a path in it was removed, so the line's own commit lacks the path
    too.
    """
    plain = claim.written.removeprefix("./").strip("/")
    is_distinct = "/" in plain or (claim.firm and is_file_name(plain))
    if not is_distinct or now.ending(plain) or ("/" not in plain and now.mentioning(plain)):
        return None
    return evolve(finding("path-missing", claim, claim.written, plain), doubt=WEAK)


def _may_be_chance(claim: Claim, was: Support, then: Tree, now: Tree, document: str) -> bool:
    """Whether the support `was`, found in the tree `then`, may match the claim only by chance.

    An instruction file also mentions other programs, examples and its readers' projects, and a
    large repository contains nearly any word somewhere. So the removal of such a word from the code
    proves nothing.
    """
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
