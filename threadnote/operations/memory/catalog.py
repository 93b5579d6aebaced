"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import listed

if TYPE_CHECKING:
    from threadnote.operations.memory import reading, remembering, retiring


class MemoryOperations:
    """Notes"""

    remember = listed(lambda: remembering.remember)
    read = listed(lambda: reading.read)
    list = listed(lambda: reading.list_notes)
    history = listed(lambda: reading.history)
    archive = listed(lambda: retiring.archive)
    restore = listed(lambda: retiring.restore)
    forget = listed(lambda: retiring.forget)
