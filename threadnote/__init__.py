"""Memory for coding agents that knows when it is wrong.

    with threadnote.open_sync() as tn:
        tn.remember("Deploys go through helm", project="shop")
        tn.recall("how do we deploy?", project="shop").results[0].excerpt

The layers, each importing only those before it: `pure` (values and decisions), `effects`
(services), `operations` (what the product does), then `client` and `surfaces`. The names below are
public, and are loaded on first use, so importing this package starts and loads nothing.
"""

from importlib import import_module

from threadnote.version import __version__

# Importing this from `typing` would double a hook's start-up time.
TYPE_CHECKING = False

if TYPE_CHECKING:
    from threadnote.client import AsyncioClient, Client, SyncClient, open, open_asyncio, open_sync
    from threadnote.errors import ThreadnoteError
    from threadnote.pure.memory.note import Note
    from threadnote.pure.outcome import Failure, Outcome, Problem, Success
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'threadnote' has no attribute {name!r}")
        modules = map(import_module, _MODULES)
        globals()[name] = next(vars(module)[name] for module in modules if name in vars(module))
        return globals()[name]

    def __dir__():
        return sorted(__all__)


_MODULES = (
    "threadnote.pure.outcome",
    "threadnote.pure.memory.note",
    "threadnote.errors",
    "threadnote.client",
)

__all__ = [
    "AsyncioClient",
    "Client",
    "Failure",
    "Note",
    "Outcome",
    "Problem",
    "Success",
    "SyncClient",
    "ThreadnoteError",
    "__version__",
    "open",
    "open_asyncio",
    "open_sync",
]
