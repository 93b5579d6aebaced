"""Who may do what on a team server."""

from datetime import datetime
from hashlib import sha256

from attrs import frozen

SECRET_PREFIX = "tnk_"


@frozen(kw_only=True)
class Token:
    """What the bearer of a secret may do. `projects` of None means all of them.

    A token that is limited to projects also reads the global notes, but cannot change them.
    """

    name: str
    writes: bool
    projects: tuple[str, ...] | None
    created_at: datetime
    revoked_at: datetime | None = None


def digest_of_secret(secret: str) -> str:
    """Hash a secret for storage. Secrets are long and random, so a fast hash is enough."""
    return sha256(secret.encode(errors="replace")).hexdigest()
