import re

import pytest

from threadnote.effects.ids import LiveIds
from threadnote.testing.ids import FakeIds


@pytest.mark.parametrize("ids", [LiveIds(), FakeIds()])
def test_ids_have_the_length_asked_for_and_do_not_repeat(ids):
    for n in (0, 1, 7, 100):
        assert re.fullmatch(f"[0-9a-f]{{{n}}}", ids.hex(n))
    assert len({ids.hex(16) for _ in range(1000)}) == 1000


def test_the_fake_depends_only_on_its_seed():
    assert FakeIds(1).hex(12) == FakeIds(1).hex(12) != FakeIds(2).hex(12)
