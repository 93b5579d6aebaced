"""Every result of an operation, and the records in them. results.pyi lists them."""

from threadnote.exports import lazy_exports

__getattr__, __dir__ = lazy_exports(globals())
