"""Translate PostgreSQL errors into failures, without passwords, and say which to retry."""

from typing import NamedTuple

import psycopg

from threadnote.effects.store.postgres_connection import MalformedUrl
from threadnote.effects.store.postgres_schema import NotOurs
from threadnote.effects.store.service import StoreBusy, StoreDamaged, StoreProblem, StoreUnavailable
from threadnote.pure.fleet.location import Location

_CHECK_SERVER = "Check the URL, and that the server is running and can be reached."
# A refusal to connect comes without a code.
_REFUSALS = ("password", "does not exist", "pg_hba.conf", "permission denied")

# By SQLSTATE, or the start of one.
_PASSING = ("08", "40", "57P", "53300", "25P03", "25006")
_DAMAGE = ("XX001", "XX002", "42P01")
_ADVICE = {
    "42501": "Use a role that owns the database, or the store's schema.",
    "53": "Check the server's disk and memory.",
    "54000": "Shorten the id, tag, path or key: an index of PostgreSQL takes 2,700 bytes.",
    "57014": "The statement was stopped on the server. Check its statement_timeout.",
    "58": "See the server's log.",
}


class Trouble(NamedTuple):
    """A failure, and whether it is transient (`passing`), as a restart or a deadlock is."""

    problem: StoreProblem
    passing: bool = False


def trouble_of(location: Location, error: Exception) -> Trouble | None:
    """Translate an error into a Trouble, or return None if it is a bug of ours."""
    place = location.place
    if isinstance(error, NotOurs):
        advice = "Use another database, or add ?schema=NAME to the URL."
        return Trouble(StoreUnavailable(place, str(error), advice))
    if isinstance(error, MalformedUrl):
        advice = "Check the names of its options, and write any % as %25."
        return Trouble(StoreUnavailable(place, "the URL is malformed", advice))
    if not isinstance(error, psycopg.Error):
        return None
    # Only the first line, since the others may quote a row.
    said = " ".join(str(error).partition("\n")[0].split())
    state, detail = error.sqlstate or "", location.scrubbed(said)
    if state.startswith(_PASSING) or (not state and isinstance(error, psycopg.OperationalError)):
        refused = not state and any(sign in said for sign in _REFUSALS)
        return Trouble(StoreUnavailable(place, detail, _CHECK_SERVER), passing=not refused)
    if state == "55P03":
        return Trouble(StoreBusy(place))
    if state in _DAMAGE:
        return Trouble(StoreDamaged(place, detail))
    for start, advice in _ADVICE.items():
        if state.startswith(start):
            return Trouble(StoreUnavailable(place, detail, advice))
    return None
