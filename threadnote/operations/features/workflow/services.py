"""The services that every node is given."""

from functools import partial
from importlib import import_module
from typing import Any

from threadnote.effects.command import LiveCommand
from threadnote.effects.env import Env
from threadnote.operations.features.workflow.host import Host


class _Operations:
    """The trio client's methods, for runs from the command line, which has no client to lend."""

    def __init__(self, env: Env) -> None:
        self.env = env

    def __getattr__(self, name: str) -> Any:
        # By name, since the catalog lists the operations that import this module.
        catalog = import_module("threadnote.operations.catalog")
        if name not in catalog.LISTED:
            raise AttributeError(f"there is no operation named {name!r}")
        return partial(catalog.LISTED[name].operation, self.env)


def standard_services(host: Host) -> dict[str, Any]:
    if host.env is None:
        return {"time": host.time, "command": LiveCommand()}
    return {"time": host.time, "command": host.env.command, "tn": _Operations(host.env)}
