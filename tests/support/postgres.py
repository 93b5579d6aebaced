"""A real PostgreSQL server of the tests' own, on loopback, with its files in a scratch folder.

The programs are looked for in POSTGRES_BIN, in .cache/postgres/bin, on PATH and where Debian keeps
them. Without them the tests are skipped, unless CI is set, and then they fail.
"""

import atexit
import os
import shutil
import socket
import subprocess
import tempfile
from collections import defaultdict
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest

from threadnote.effects.store.postgres import PostgresStore

PASSWORD = "correct-horse-7"

_CACHE = Path(__file__).parents[2] / ".cache" / "postgres" / "bin"
_HOW = "see 'Tests that need other programs' in CONTRIBUTING.md"


class Server:
    """`durable=False` spares the waits for the disk. It still survives a crash of the server."""

    def __init__(self, programs, *, durable=False):
        self.folder = Path(tempfile.mkdtemp(prefix="threadnote-postgres-"))
        self._programs = programs
        self._durable = durable
        self._user = {}
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        (self.folder / "password").write_text(PASSWORD)
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            self._user = {"user": "nobody", "extra_groups": []}
            shutil.chown(self.folder, "nobody")
            (self.folder / "password").chmod(0o644)

    def __enter__(self):
        try:
            access = ("-U", "tester", "-A", "password", "--pwfile", "password")
            # An order of texts unlike that of their bytes, as most real databases have.
            order = ("--locale", "C", "--locale-provider", "icu", "--icu-locale", "en")
            self._run("initdb", "-D", "data", "-E", "UTF8", "--no-sync", *access, *order)
            settings = {
                "port": self.port,
                "listen_addresses": "'127.0.0.1'",
                "unix_socket_directories": "''",
                "fsync": "on" if self._durable else "off",
            }
            with (self.folder / "data" / "postgresql.conf").open("a") as file:
                file.writelines(f"{name} = {value}\n" for name, value in settings.items())
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "-D", "data", "-l", "log", "-t", "120", "start")

    def stop(self, mode="fast"):
        """The mode "immediate" is a crash: the next start recovers from the write-ahead log."""
        self._run("pg_ctl", "-D", "data", "-m", mode, "-t", "120", "stop")

    def url(self, schema=None, *, port=None, database="postgres"):
        """A store in a schema, by default a new one."""
        schema = schema or f"store_{os.urandom(6).hex()}"
        place = f"127.0.0.1:{port or self.port}/{database}"
        return f"postgresql://tester:{PASSWORD}@{place}?schema={schema}"

    def connect(self, url=None):
        """A plain connection, to a store's schema if its URL is given."""
        import psycopg

        server, _, schema = (url or self.url("public")).partition("?schema=")
        return psycopg.connect(server, autocommit=True, options=f"-c search_path={schema},public")

    def sql(self, statement, url=None):
        with self.connect(url) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, **self._user
        )
        assert done.returncode == 0, done.stdout + done.stderr


def find_programs():
    on_path = shutil.which("initdb")
    folders = [
        *filter(None, [os.environ.get("POSTGRES_BIN"), _CACHE]),
        *([Path(on_path).resolve().parent] if on_path else []),
        *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True),
    ]
    return next((Path(each).absolute() for each in folders if Path(each, "initdb").exists()), None)


def _lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what}: {_HOW}")


def new_server(**options):
    if find_spec("psycopg") is None:
        _lacking("psycopg is not installed")
    if (programs := find_programs()) is None:
        _lacking("PostgreSQL is not installed")
    return Server(programs, **options)


@cache
def shared_server():
    """This process's one server, for the tests that do not stop it."""
    server = new_server().__enter__()
    owner = os.getpid()
    atexit.register(lambda: os.getpid() == owner and server.__exit__())
    return server


BOTH = ("sqlite", "postgres")


def store_for(database):
    """What to pass as `store=` for a new store in one of `BOTH`."""
    return shared_server().url() if database == "postgres" else ""


def require_pgvector(server):
    if not server.sql("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
        _lacking("this PostgreSQL has no pgvector")


def put_every_store_on_postgres(monkeypatch, home):
    """Each home gets a store of its own. A process that a test starts gets that of `home`."""
    urls = defaultdict(shared_server().url)
    monkeypatch.setenv("THREADNOTE_STORE", urls[home])

    def own_store(url, folder):
        return PostgresStore(urls[folder] if url == urls[home] else url, folder)

    monkeypatch.setattr("threadnote.effects.env._server_store", own_store)
