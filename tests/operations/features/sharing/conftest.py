import pytest

from tests.support.teams import Remote, homes


@pytest.fixture
def remote(tmp_path):
    return Remote(tmp_path)


@pytest.fixture
async def ann(tmp_path, remote):
    async with homes(tmp_path, remote, "ann") as [client]:
        yield client


@pytest.fixture
async def bob(tmp_path, remote):
    async with homes(tmp_path, remote, "bob") as [client]:
        yield client


@pytest.fixture
async def cat(tmp_path, remote):
    async with homes(tmp_path, remote, "cat") as [client]:
        yield client
