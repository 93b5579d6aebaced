"""What `lint` judges in a statement: the claims of its words, and those of its markup."""

from collections.abc import Sequence

from threadnote.pure.doubt import rules
from threadnote.pure.doubt.claims import Claim
from threadnote.pure.doubt.claims.references import Reference
from threadnote.pure.doubt.findings import Finding
from threadnote.pure.doubt.rules import references
from threadnote.pure.doubt.tree import Tree
from threadnote.pure.lint.files import folder_of, is_about_any_project

# These need no history, so they would fire on all that a skill says of its users' projects.
_BY_THE_PRESENT_ALONE = ("path-missing", "task-missing", "value-differs")


def suspects(claims: Sequence[Claim], now: Tree, document: str) -> list[Claim]:
    """The claims that do not plainly hold. Only these need the statement's history."""
    words = [it for it in claims if not isinstance(it, Reference)]
    markup = [it for it in claims if isinstance(it, Reference)]
    broken = [it for it in markup if not references.holds(it, now, document)]
    return [*broken, *rules.suspects(words, now, folder_of(document))]


def findings_of(claims: Sequence[Claim], then: Tree, now: Tree, document: str) -> list[Finding]:
    """Judge the suspect claims of a statement that was written of the tree `then`."""
    words = [it for it in claims if not isinstance(it, Reference)]
    markup = [
        references.check(it, then, now, document) for it in claims if isinstance(it, Reference)
    ]
    folder = folder_of(document)
    supports = rules.support_for(words, then, folder)
    found = [*filter(None, markup), *rules.judge(words, supports, now, folder)]
    if is_about_any_project(document):
        return [it for it in found if it.rule not in _BY_THE_PRESENT_ALONE]
    return found
