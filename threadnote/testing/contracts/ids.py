"""What every Ids service promises."""

import re

from threadnote.effects.ids import Ids


class IdsContract:
    """Needs a fixture `ids`."""

    def test_ids_have_the_length_asked_for_and_do_not_repeat(self, ids: Ids) -> None:
        for n in (0, 1, 7, 100):
            assert re.fullmatch(f"[0-9a-f]{{{n}}}", ids.hex(n))
        assert len({ids.hex(16) for _ in range(1000)}) == 1000
