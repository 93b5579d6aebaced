from io import BufferedReader, BytesIO

import pytest
import trio

from threadnote.effects.blocking_reader import BlockingReader
from threadnote.pure.formats.json_lines import numbered_lines
from threadnote.pure.outcome import Success


class SlowPipe:
    """Gives one byte at a time, and then either ends or stays silent."""

    def __init__(self, data, ends):
        self.data, self.ends, self.drained = BytesIO(data), ends, trio.Event()

    async def read(self, size):
        byte = self.data.read(1)
        if not byte and not self.ends:
            self.drained.set()
            await trio.sleep_forever()
        return Success(byte)


async def lines_from(pipe):
    lines = numbered_lines(BufferedReader(BlockingReader(pipe)))
    return await trio.to_thread.run_sync(list, lines)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
async def test_lines_do_not_depend_on_how_a_pipe_delivers_them(encoding):
    pipe = SlowPipe("café\r\n\r\n🙂".encode(encoding), ends=True)
    assert await lines_from(pipe) == [(1, "café"), (3, "🙂")]


async def test_waiting_for_a_silent_pipe_can_be_cancelled():
    pipe = SlowPipe(b"one\ntw", ends=False)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(lines_from, pipe)
        await pipe.drained.wait()
        nursery.cancel_scope.cancel()
    assert nursery.cancel_scope.cancelled_caught
