"""Keep the values of a run's secrets out of everything that is stored."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from threadnote.pure.encoding import to_json
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.redaction import redact
from threadnote.pure.workflow.problems import SecretInState
from threadnote.pure.workflow.values import Secret

Secrets: TypeAlias = Mapping[str, Secret[Any]]

# Shorter secrets are not searched for, because they would match by chance.
_SHORTEST = 8


def secrets_in(injected: Mapping[str, Any] | None) -> Secrets:
    return {name: value for name, value in (injected or {}).items() if isinstance(value, Secret)}


def body_of(document: Any, secrets: Secrets) -> Outcome[str, SecretInState]:
    """Serialise a document for storage. Fails if it contains the value of a secret."""
    body = to_json(document)
    for name, text in _texts(secrets):
        if to_json(text)[1:-1] in body:
            return Failure(SecretInState(name))
    return Success(body)


def masked(text: str, secrets: Secrets) -> str:
    """Redact an error's text for storage. Libraries put keys and passwords in their exceptions."""
    for _, secret in _texts(secrets):
        text = text.replace(secret, "[secret]")
    return redact(text.encode(errors="replace").decode())[0]


def _texts(secrets: Secrets) -> Iterator[tuple[str, str]]:
    for name, secret in secrets.items():
        if isinstance(secret.value, str) and len(secret.value) >= _SHORTEST:
            yield name, secret.value
