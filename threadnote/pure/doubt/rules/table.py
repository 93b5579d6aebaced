"""Every rule, by its id. docs/rules.md has a section for each."""

from collections.abc import Mapping
from typing import NamedTuple

from threadnote.pure.doubt.claims import Claim
from threadnote.pure.doubt.findings import Finding

# A rule that compares two states of the code is surer than one that sees only the present.
SHOWN, LIKELY, WEAK = 0.9, 0.6, 0.3


class Rule(NamedTuple):
    """A rule's level of doubt, and the message that it reports.

    `message` and `successor` are templates over a finding's fields. The second is added where the
    finding has an `after`.
    """

    doubt: float
    message: str
    successor: str = ""


RULES: Mapping[str, Rule] = {
    "path-gone": Rule(SHOWN, "`{name}` is gone", "; it is now `{after}`"),
    "path-missing": Rule(LIKELY, "`{name}` does not exist"),
    "name-gone": Rule(SHOWN, "`{name}` is gone from {path}", "; it is now `{after}`"),
    "name-moved": Rule(SHOWN, "`{name}` has moved from {before} to {path}"),
    "argument-gone": Rule(SHOWN, "`{name}` no longer takes `{before}`, {place}"),
    "value-changed": Rule(SHOWN, "`{name}` was {before}, is {after}, {place}"),
    "value-differs": Rule(LIKELY, "`{name}` is {after}, not {before}, {place}"),
    "list-changed": Rule(SHOWN, "the list was {before}, is {after}, {place}"),
    "count-changed": Rule(SHOWN, "`{name}` had {before}, and has {after}"),
    "task-gone": Rule(SHOWN, "`{name}`: `{before}` is gone from {path}", "; there is `{after}`"),
    "task-missing": Rule(LIKELY, "`{name}`: the repository has no task `{before}`"),
    "subcommand-gone": Rule(SHOWN, "`{name} {before}` is gone from {path}"),
    "dependency-gone": Rule(SHOWN, "`{name}` is no longer a dependency in {path}"),
    "version-changed": Rule(SHOWN, "`{name}` was {before}, is {after}, {place}"),
    "now-present": Rule(LIKELY, "`{name}` was absent, and is now in {place}"),
    "dead-link": Rule(SHOWN, "the link to `{name}` leads nowhere", "; it is now `{after}`"),
    "dead-heading": Rule(SHOWN, "{path} has no heading `#{name}`"),
    "dead-import": Rule(SHOWN, "`{name}` is imported, but leads nowhere", "; it is now `{after}`"),
    "dead-glob": Rule(SHOWN, "the rule's glob `{name}` matches no file", "; try `{after}`"),
    "citation-gone": Rule(LIKELY, "{name} is gone"),
    "support-changed": Rule(WEAK, "`{name}` has changed in {path}"),
}


def finding(
    rule: str,
    claim: Claim,
    name: str,
    path: str = "",
    line: int = 0,
    *,
    before: str = "",
    after: str = "",
    certain: bool = False,
) -> Finding:
    """Make a finding that has its rule's doubt."""
    return Finding(
        rule=rule,
        claim=claim,
        doubt=RULES[rule].doubt,
        name=name,
        path=path,
        line=line,
        before=before,
        after=after,
        certain=certain,
    )
