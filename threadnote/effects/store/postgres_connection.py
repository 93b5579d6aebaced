"""One connection to PostgreSQL, as the `Sql` of its transactions. Its calls block.

A recall is half a dozen small queries, so round trips dominate its cost. The connection is always
in libpq's pipeline mode: a statement whose result is not needed (BEGIN, a change, the end of a
read) is sent along with the next one whose result is. This module polls the socket with a short
timeout, so that a cancellation of the trio task can be passed on to the server.
"""

import re
import selectors
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import count
from typing import Any, TypeAlias

import psycopg
import trio
from psycopg import pq
from psycopg.adapt import Transformer
from psycopg.conninfo import conninfo_to_dict
from psycopg.errors import error_from_result

Rows: TypeAlias = list[Any]
Check: TypeAlias = Callable[[Rows], None]

_DEFAULTS = {
    "fallback_application_name": "threadnote",
    "connect_timeout": 5,
    # A server that vanished without a word is noticed in half a minute, not in two hours.
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
_NAP_SECONDS = 0.05
_MOST_PREPARED = 400
_MOST_UNANSWERED = 1000
_TEXT_TYPE = psycopg.postgres.types["text"].oid
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)

# PostgreSQL's text cannot hold NUL. This escape keeps both the order and the prefixes of texts.
_ESCAPED = re.compile("\x01[\x01\x02]")
_UNESCAPED = {"\x01\x01": "\0", "\x01\x02": "\x01"}


class MalformedUrl(Exception):
    """The URL cannot be parsed. No detail is kept, because the driver's message quotes the URL."""


class Connection:
    """A pipelined connection for one thread at a time. After any exception it must be closed."""

    def __init__(self, url: str) -> None:
        try:
            given = conninfo_to_dict(url)
        except (psycopg.ProgrammingError, UnicodeError):
            raise MalformedUrl from None
        options: dict[str, Any] = _DEFAULTS | given | {"client_encoding": "UTF8"}
        self._driver = psycopg.connect(autocommit=True, **options)
        self._link = self._driver.pgconn
        self._link.enter_pipeline_mode()
        self._loader = Transformer(self._driver)
        self._selector = _Selector()
        self._socket = self._link.socket
        self._selector.register(self._socket, selectors.EVENT_READ)
        self._prepared: dict[str, bytes] = {}
        # For each statement that has been sent and not yet answered, what checks its rows.
        self._unanswered: deque[Check | None] = deque()
        self._syncs = 0

    def rows(self, statement: str, params: Sequence[Any] = ()) -> Rows:
        self._send(statement, params, None)
        return self._rows_of(self._answer())

    def run(self, statement: str, params: Sequence[Any] = ()) -> None:
        self._send(statement, params, None)
        if len(self._unanswered) >= _MOST_UNANSWERED:
            self._answer()

    def changed(self, statement: str, params: Sequence[Any] = ()) -> int:
        self._send(statement, params, None)
        return self._answer().command_tuples or 0

    def many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        for row in rows:
            self.run(statement, row)

    def expect(self, statement: str, check: Check) -> None:
        """Send a query whose `check` runs, and may raise, before any later answer is given."""
        self._send(statement, (), check)

    def settle(self) -> None:
        """Wait until everything sent has been answered."""
        if self._unanswered:
            self._answer()

    def roll_back(self) -> None:
        """End the transaction without waiting. The answer is read with the next one."""
        self._send("ROLLBACK", (), None)
        self._sync()

    def close(self) -> None:
        self._selector.close()
        self._driver.close()

    def _send(self, statement: str, params: Sequence[Any], check: Check | None) -> None:
        values = [*map(_encoded, params)]
        formats = [isinstance(param, bytes) for param in params]
        name = self._prepared.get(statement)
        if name is None:
            # `IN` lists produce many distinct statements. Past the limit, use the unnamed one.
            name = b"s%d" % len(self._prepared) if len(self._prepared) < _MOST_PREPARED else b""
            self._link.send_prepare(name, _numbered(statement).encode())
            self._unanswered.append(None)
            if name:
                self._prepared[statement] = name
        self._link.send_query_prepared(name, values, formats, pq.Format.BINARY)
        self._unanswered.append(check)

    def _sync(self) -> None:
        self._link.pipeline_sync()
        self._syncs += 1
        while self._link.flush():
            # The server may itself be waiting for us to read.
            self._selector.modify(self._socket, selectors.EVENT_READ | selectors.EVENT_WRITE)
            self._poll()
            self._selector.modify(self._socket, selectors.EVENT_READ)

    def _answer(self) -> pq.abc.PGresult:
        """Read every answer that is due, and give the last."""
        self._sync()
        link, last = self._link, None
        while self._syncs:
            while link.is_busy():
                self._poll()
            if (result := link.get_result()) is None:
                if link.status == pq.ConnStatus.BAD:
                    raise psycopg.OperationalError(link.get_error_message())
            elif result.status == pq.ExecStatus.PIPELINE_SYNC:
                self._syncs -= 1
            elif result.status == pq.ExecStatus.FATAL_ERROR:
                raise _error_in(result)
            else:
                last = result
                if check := self._unanswered.popleft():
                    check(self._rows_of(result))
        assert last is not None
        return last

    def _poll(self) -> None:
        if self._selector.select(_NAP_SECONDS):
            self._link.consume_input()
            return
        try:
            trio.from_thread.check_cancelled()
        except trio.Cancelled:
            # Merely hanging up would leave the statement running, or queued for its lock.
            with suppress(psycopg.Error):
                self._driver.cancel_safe(timeout=2)
            raise

    def _rows_of(self, result: pq.abc.PGresult) -> Rows:
        if not result.ntuples:
            return []
        self._loader.set_pgresult(result)
        rows = self._loader.load_rows(0, result.ntuples, tuple)
        texts = [at for at in range(result.nfields) if result.ftype(at) == _TEXT_TYPE]
        if any(row[at] and "\x01" in row[at] for at in texts for row in rows):
            return [tuple(map(_decoded, row)) for row in rows]
        return rows


def _error_in(result: pq.abc.PGresult) -> psycopg.Error:
    if result.error_field(pq.DiagnosticField.SQLSTATE) is None:
        return psycopg.OperationalError(result.get_error_message())
    return error_from_result(result)


def _numbered(statement: str) -> str:
    numbers = count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", statement)


def _encoded(value: object) -> bytes | None:
    """Encode a parameter. All but bytes are sent as text, which the server casts as needed."""
    if isinstance(value, str):
        return value.replace("\x01", "\x01\x02").replace("\0", "\x01\x01").encode()
    return value if value is None or isinstance(value, bytes) else str(value).encode()


def _decoded(value: object) -> object:
    if isinstance(value, str):
        return _ESCAPED.sub(lambda found: _UNESCAPED[found[0]], value)
    return value
