"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.memory import lifecycle, projects, remember
else:
    lifecycle = LazyModule(__package__, "lifecycle")
    projects = LazyModule(__package__, "projects")
    remember = LazyModule(__package__, "remember")


class MemoryOperations:
    """Notes"""

    remember = listed(lambda: remember.remember)
    archive = listed(lambda: lifecycle.archive)
    restore = listed(lambda: lifecycle.restore)
    forget = listed(lambda: lifecycle.forget)
    projects = listed(lambda: projects.list_projects)
