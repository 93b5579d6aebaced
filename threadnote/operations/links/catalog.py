"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.links import conflicts, relations
else:
    conflicts = LazyModule(__package__, "conflicts")
    relations = LazyModule(__package__, "relations")


class LinksOperations:
    """Links and conflicts"""

    conflicts = listed(lambda: conflicts.conflicts, "conflicts list")
    scan_conflicts = listed(lambda: conflicts.scan_conflicts, "conflicts scan")
    settle_conflict = listed(lambda: conflicts.settle_conflict, "conflicts settle")
    dismiss_conflict = listed(lambda: conflicts.dismiss_conflict, "conflicts dismiss")
    relate = listed(lambda: relations.relate)
    unrelate = listed(lambda: relations.unrelate)
    relations = listed(lambda: relations.relations)
