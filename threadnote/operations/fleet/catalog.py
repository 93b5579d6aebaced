"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.fleet import copy_store, tokens
else:
    copy_store = LazyModule(__package__, "copy_store")
    tokens = LazyModule(__package__, "tokens")


class FleetOperations:
    """Many machines"""

    copy_store = listed(lambda: copy_store.copy_store)
    token_create = listed(lambda: tokens.create_token, "token create")
    token_list = listed(lambda: tokens.list_tokens, "token list")
    token_revoke = listed(lambda: tokens.revoke_token, "token revoke")
