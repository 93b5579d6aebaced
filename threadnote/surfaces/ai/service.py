"""The local AI service: `python -m threadnote.surfaces.ai.service HOME`.

It runs until it is terminated or llama-server ends. The token is read from its file.
"""

import os
import signal
import sys

import trio

from threadnote.effects.env import find_settings
from threadnote.effects.files import LiveFiles
from threadnote.effects.http_server import listening
from threadnote.effects.llama import Llama, running_llama
from threadnote.operations.features.ai.folder import Folder, ServiceConnection
from threadnote.pure.ai.installation import Identity
from threadnote.pure.outcome import Failure
from threadnote.surfaces.ai.gateway import Gateway


async def serve(home: str) -> str | None:
    """Run the service. Returns why it ended, or None if a signal asked it to stop."""
    found = await Folder(LiveFiles(), find_settings(home).home).required()
    if isinstance(found, Failure):
        return found.failure().message
    reason = None
    with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:

        async def end_when_asked() -> None:
            await anext(signals)
            nursery.cancel_scope.cancel()

        async with trio.open_nursery() as nursery:
            nursery.start_soon(end_when_asked)
            reason = await _run(found.unwrap())
            nursery.cancel_scope.cancel()
    return reason


async def _run(local: ServiceConnection) -> str:
    installed = local.installation
    launch, path = os.environ.get("THREADNOTE_LAUNCH_ID", ""), str(installed.active.path)
    identity = Identity(launch=launch, pid=os.getpid(), model=installed.model, path=path)
    gateway = Gateway(identity, installed.port, local.token)
    # The port comes first, so that no model is loaded for a service that cannot listen.
    async with listening(gateway, installed.port) as bound:
        if isinstance(bound, Failure):
            return f"Cannot listen on port {installed.port}: {bound.failure().detail}."
        try:
            async with running_llama(installed.llama_server, installed.model, path) as llama:
                status = await _until_it_ends(gateway, llama)
        except OSError as error:
            return f"Cannot run {installed.llama_server}: {error.strerror}."
    return f"{installed.llama_server} ended with status {status}."


async def _until_it_ends(gateway: Gateway, llama: Llama) -> int:
    async def open_once_loaded() -> None:
        await llama.loaded()
        gateway.llama = llama

    async with trio.open_nursery() as nursery:
        nursery.start_soon(open_once_loaded)
        status = await llama.ended()
        nursery.cancel_scope.cancel()
    return status


if __name__ == "__main__":
    sys.exit(trio.run(serve, sys.argv[1]))
