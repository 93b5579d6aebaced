"""Formatting a finding as a sentence."""

from threadnote.pure.doubt.findings import Finding
from threadnote.pure.doubt.rules.table import RULES


def message_of(finding: Finding) -> str:
    """Say what a rule found, and where. The caller redacts it, since it may quote code."""
    rule = RULES[finding.rule]
    template = rule.message + rule.successor if finding.after else rule.message
    return template.format(
        name=finding.name,
        path=finding.path,
        place=f"{finding.path}:{finding.line}" if finding.line else finding.path,
        before=finding.before,
        after=finding.after,
    )
