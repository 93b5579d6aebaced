"""Keeping secrets out of what `lint` prints."""

from collections.abc import Iterable

from threadnote.pure.doubt.claims import HasValue
from threadnote.pure.doubt.findings import Finding
from threadnote.pure.redaction import redact

_HIDDEN = "[REDACTED]"


def without_secrets(text: str, findings: Iterable[Finding]) -> str:
    """Redact the secrets in a text, recognised by their form or by their setting's name."""
    text = redact(text)[0]
    for secret in sorted(set(_secret_values(findings)), key=len, reverse=True):
        text = text.replace(secret, _HIDDEN)
    return text


def _secret_values(findings: Iterable[Finding]) -> Iterable[str]:
    # "was hunter2" does not look like a password, but `db_password = "hunter2"` does.
    for finding in (it for it in findings if isinstance(it.claim, HasValue)):
        for written in (finding.before, finding.after, finding.claim.written):
            value = written.strip("`\"'…")
            if value and redact(f'{finding.name} = "{value}"')[1]:
                yield value
