"""JSON lines to and from the host, on descriptors that tests cannot print to."""

from __future__ import annotations

from json import dumps, loads
from typing import Any

from .unmocked import os


class Channel:
    def __init__(self) -> None:
        self._pid = os.getpid()
        self._incoming = os.fdopen(os.dup(0), "rb")
        self._outgoing = os.fdopen(os.dup(1), "wb")
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        os.dup2(2, 1)

    def send(self, kind: str, /, **fields: Any) -> None:
        # A test's forked child holds the same pipe.
        if os.getpid() == self._pid:
            self._outgoing.write(dumps({"kind": kind, **fields}).encode() + b"\n")
            self._outgoing.flush()

    def receive(self) -> Any:
        """The next message. Raises KeyboardInterrupt if the host has gone."""
        line = self._incoming.readline()
        if not line:
            raise KeyboardInterrupt
        return loads(line)
