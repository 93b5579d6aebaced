"""The record that turns on hybrid recall for a store."""

from datetime import datetime

from attrs import frozen

from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction


@frozen(kw_only=True)
class Installation:
    """The installed embedding model.

    `chance` is the cosine that this model gives to texts that have nothing in common.
    """

    model: str
    fingerprint: str
    dimensions: int
    chance: float
    installed_at: datetime


_INSTALLATIONS = Collection("local.embeddings.installation", Installation)
_KEY = "current"


def installation_in(tx: Transaction) -> Installation | None:
    return tx.records.get(_INSTALLATIONS, _KEY)


def replace_installation(tx: Transaction, installation: Installation | None) -> None:
    """Change or remove the model. The old one's vectors go, unless another home uses them."""
    others = tx.records.in_other_homes(_INSTALLATIONS, _KEY)
    tx.index.vectors.clear(keep={each.fingerprint for each in others})
    if installation is None:
        tx.records.delete(_INSTALLATIONS, _KEY)
    else:
        tx.records.put(_INSTALLATIONS, _KEY, installation)
