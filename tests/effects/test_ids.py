import pytest

from threadnote.effects.ids import LiveIds
from threadnote.testing.contracts import IdsContract
from threadnote.testing.services import FakeIds


class TestContract(IdsContract):
    @pytest.fixture(params=[LiveIds, FakeIds])
    def ids(self, request):
        return request.param()


def test_the_fake_depends_only_on_its_seed():
    assert FakeIds(1).hex(12) == FakeIds(1).hex(12) != FakeIds(2).hex(12)
