from functools import partial

import pytest

from threadnote.workflow import Manager


@pytest.fixture(params=["in memory", "durable"])
async def manage(request, tn, clock):
    """Makes a Manager of a graph, of each kind."""
    return partial(Manager, tn=tn) if request.param == "durable" else partial(Manager, time=clock)
