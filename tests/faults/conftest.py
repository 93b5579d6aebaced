import pytest
import trio

from tests.faults.world import World


@pytest.fixture(scope="package")
def _world(tmp_path_factory):
    return World(tmp_path_factory.mktemp("faults"))


@pytest.fixture
def world(_world, user_home):
    """Furnished once, and only here, where git already cannot see the real user's settings."""
    if _world.made is None:
        trio.run(_world.furnish)
    return _world
