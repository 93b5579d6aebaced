"""Tests with the real agent clients, which `make test-clients` installs and runs.

They are collected only where AGENT_CLIENTS names the folder that the clients are installed in.
"""

import os
from pathlib import Path

import pytest

from tests.clients.agents import AGENTS
from tests.clients.machine import Machine
from tests.clients.model import running_model
from tests.support.git import make_repository

CLIENTS = os.environ.get("AGENT_CLIENTS")

collect_ignore_glob = [] if CLIENTS else ["*"]


@pytest.fixture
def machine(tmp_path):
    """A scratch user, whose repository has one empty commit."""
    with running_model() as model:
        machine = Machine(tmp_path, Path(CLIENTS).resolve(), model)
        make_repository(machine.repository)
        yield machine
        machine.run("threadnote", "stop")


@pytest.fixture(params=AGENTS)
def agent(request, machine):
    """Each of the real clients in turn, pointed at the mock model. threadnote is not installed."""
    return AGENTS[request.param](machine)
