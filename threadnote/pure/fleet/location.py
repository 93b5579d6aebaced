"""Reading a PostgreSQL URL, and naming its server without its password."""

import re
from urllib.parse import unquote

from attrs import field, frozen

from threadnote.pure.outcome import Failure, Outcome, Success

_SCHEMA = re.compile(r"(?!pg_)[a-z_][a-z0-9_]{0,62}")
# A stray @, / or ? in a password would make part of it the host or the database, which errors
# quote. So such a URL is refused before any driver sees it.
_URL = re.compile(
    r"""postgres(?:ql)?://
        (?:(?P<user>[^:@/?]*)(?::(?P<password>[^@/?]*))?@)?
        (?P<server>(?:(?:\[[^]@/?]*]|[^:,@/?]*)(?::\d*)?(?:,|(?=[/?]|$)))+?(?:/[^@?]*)?)
        (?:\?(?P<query>[^@]*))?""",
    re.VERBOSE,
)


@frozen(kw_only=True)
class Location:
    """A parsed PostgreSQL URL.

    `url` is for the driver, and `place` is for display, with no password. `schema` is the schema
    that holds the store's tables.
    """

    url: str = field(repr=False)
    place: str
    schema: str
    passwords: tuple[str, ...] = field(repr=False)

    def scrubbed(self, text: str) -> str:
        for password in self.passwords:
            text = text.replace(password, "***")
        return text


def is_for_a_server(text: str) -> bool:
    """Whether text looks like a URL, even a malformed one, and so may contain a password.

    >>> [is_for_a_server(each) for each in ("mysql://db", "host=db password=x", "~/notes")]
    [True, True, False]
    """
    return bool(re.search(r"://|^postgres(ql)?:|(^|\s)(host|dbname|password)\s*=|:\S*@", text))


def read_location(text: str) -> Outcome[Location, str]:
    """Parse a PostgreSQL URL. A failure says what is wrong, and never quotes the URL.

    >>> read_location("postgresql://ann:s3cret@db:5432/notes?sslmode=require").unwrap().place
    'postgresql://ann@db:5432/notes'
    >>> read_location("postgresql:///notes?schema=staging").unwrap().place
    'postgresql:///notes?schema=staging'
    """
    text = text.strip()
    if not text.startswith(("postgresql://", "postgres://")):
        return Failure("it does not start with postgresql://")
    if not text.isprintable() or not (parts := _URL.fullmatch(text)):
        return Failure("it is malformed, or has an @, / or ? that is not percent-encoded")
    pairs = [pair.partition("=")[::2] for pair in (parts["query"] or "").split("&") if pair]
    options = dict(pairs)
    if not _SCHEMA.fullmatch(schema := options.get("schema", "threadnote")):
        return Failure("its schema must be a name of lower-case letters, digits and _")
    secrets = [parts["password"], *(value for name, value in pairs if "password" in name)]
    user = f"{parts['user']}@" if parts["user"] else ""
    shown = [pair for pair in pairs if pair[0] in ("host", "port", "dbname", "schema")]
    return Success(
        Location(
            url=text.partition("?")[0] + _query([pair for pair in pairs if pair[0] != "schema"]),
            place=f"postgresql://{user}{parts['server']}{_query(shown)}",
            schema=schema,
            passwords=tuple(form for each in secrets if each for form in (each, unquote(each))),
        )
    )


def _query(pairs: list[tuple[str, str]]) -> str:
    return "?" + "&".join(map("=".join, pairs)) if pairs else ""
