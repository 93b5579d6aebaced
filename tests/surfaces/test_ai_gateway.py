"""The gateway, between a caller and a model that never finishes."""

import trio

from threadnote.effects.http_live import LiveHttp
from threadnote.effects.http_server import listening
from threadnote.pure.ai.installation import Identity
from threadnote.surfaces.ai.gateway import Gateway

TOKEN = {"authorization": "Bearer t"}


class Endless:
    def __init__(self):
        self.asked, self.freed = trio.Event(), trio.Event()

    async def send(self, method, path, body):
        self.asked.set()
        try:
            await trio.sleep_forever()
        finally:
            self.freed.set()


async def test_a_request_past_the_limit_never_reaches_the_model():
    llama = Endless()
    gateway = Gateway(Identity(launch="l", pid=1, model="m", path="m.gguf"), 0, "t", llama)
    async with listening(gateway) as port:
        url, body = f"http://127.0.0.1:{port.unwrap()}/v1/chat/completions", b" " * (2**20 + 1)
        status = await LiveHttp().status(url, method="POST", body=body, headers=TOKEN)
    assert (status.unwrap(), llama.asked.is_set()) == (413, False)


async def test_a_caller_that_gives_up_frees_the_model():
    gateway = Gateway(Identity(launch="l", pid=1, model="m", path="m.gguf"), 0, "t")
    async with listening(gateway) as port:
        url = f"http://127.0.0.1:{port.unwrap()}/v1/chat/completions"
        assert (await LiveHttp().json(url, {}, headers=TOKEN)).failure().status == 503
        gateway.llama = llama = Endless()
        with trio.fail_after(120):
            async with trio.open_nursery() as caller:
                caller.start_soon(lambda: LiveHttp().json(url, {}, headers=TOKEN, timeout=120))
                await llama.asked.wait()
                caller.cancel_scope.cancel()
            await llama.freed.wait()
