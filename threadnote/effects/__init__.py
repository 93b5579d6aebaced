"""Services, one module each, and the combinators over them. __init__.pyi lists what is public."""

from threadnote.exports import lazy_exports

__getattr__, __dir__ = lazy_exports(globals())
