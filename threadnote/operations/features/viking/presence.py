"""Whether this home has an OpenViking server. Every recall asks, so this imports almost nothing."""

from typing import Any

from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction

# One `Server`, as a document, under the empty key.
SERVER: Collection[dict[str, Any]] = Collection("local.viking.server", dict[str, Any])


def has_openviking(tx: Transaction) -> bool:
    return tx.records.get(SERVER, "") is not None
