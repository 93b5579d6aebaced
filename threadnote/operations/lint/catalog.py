"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.lint import agents_md, lint
else:
    agents_md = LazyModule(__package__, "agents_md")
    lint = LazyModule(__package__, "lint")


class LintOperations:
    """Instruction files"""

    lint = listed(lambda: lint.lint)
    export_agents_md = listed(lambda: agents_md.export_agents_md, "-")
