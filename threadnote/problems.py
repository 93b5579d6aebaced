"""Every expected failure, for `match` and `isinstance`. problems.pyi lists them."""

from threadnote.exports import lazy_exports

__getattr__, __dir__ = lazy_exports(globals())
