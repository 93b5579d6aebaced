import os

import trio

from threadnote.effects.folder_lock import folder_lock


async def test_it_waits_for_the_holder_and_breaks_only_a_stale_lock(tmp_path, autojump_clock):
    (lock := tmp_path / "a.json.lock").mkdir()
    async with folder_lock(tmp_path / "a.json") as taken:
        assert not taken and trio.current_time() > 10
    os.utime(lock, (0, 0))
    async with folder_lock(tmp_path / "a.json") as taken:
        assert taken and lock.stat().st_mtime > 0
    assert not lock.exists()
