"""The places where a value is a secret: after a name, in a command, in a URL or a header."""

from threadnote.pure.redaction.rule import Rule, is_filled_in
from threadnote.pure.redaction.values import (
    is_assigned_key,
    is_basic_credential,
    is_bearer_token,
    is_literal,
    is_login,
    is_password,
    is_spoken_password,
    is_strong,
    is_told_key,
    is_told_password,
)
from threadnote.pure.redaction.words import FOREIGN_PASSWORDS

_QUOTED = (
    r"""(?:[bru]|@)?(?:\"\"\"(?P<triple>[^"\n]{1,256}+)\"\"\"|\\"(?P<escaped>[^"\\\n]{1,256}+)\\\""""
    r"""|"(?P<double>(?>(?:[^"\\\n]|\\.){1,256}))"|'(?P<single>[^'\n]{1,256}+)'"""
    r"""|`(?P<ticked>[^`\s]{1,256}+)`)"""
)
# An unquoted value. It ends before the punctuation of the surrounding sentence, call or query
# string, but may contain punctuation itself.
_BARE = (
    r"""(?:\$\{\w{1,80}:[-=])?(?P<bare>(?>(?:[^\s"'`,;&.)}\\<]|<(?!/)|[,;&](?!\w{1,40}=)(?=[^\s"'`]{0,3}\w)"""
    r"""|[.)}](?=[^\s"'`,;\\]{0,3}\w)|\\(?![nr"]))+))"""
)
_VALUE = rf"(?:{_QUOTED}|{_BARE})"
_GAP = r"[ \t\xa0]{0,40}"
_DEFAULT = r"""(?:\|\|=?|\?\?=?)(?= ?["'])"""
_PASSWORD = rf"(?<!no)pass(?:word|wd|phrase)|{'|'.join(FOREIGN_PASSWORDS)}"
_KEY = r"secret|token|(?:api|secret|access|private|account|signing|master|encryption)[_ -]?key"


def _assignment(names: str) -> str:
    typed = r"(?:: ?[A-Za-z&][\w\[\]| ]{0,24}?(?= = [bru]?[\"'])| string(?= = \"))?"
    signs = rf"=>|:=|=(?!=)|:-?(?!:)|\uff1a|{_DEFAULT}"
    sign = rf"""(?:\\?["']\]?|\*\*)?(?P<sign>{_GAP}(?:{signs}){_GAP})"""
    return rf"(?P<name>(?i:{names})){typed}{sign}(?:\*\* )?{_VALUE}"


def _after(names: str) -> str:
    """Build a pattern for a name and its value, joined by something other than an assignment."""
    joints = (
        r"""["'], ?(?=[bru]?["'])""",  # define("DB_PASSWORD", "…")
        r"""["']?\s{1,40}value ?[:=] ?""",  # XML and Kubernetes
        r"""\((?=["'])|>(?=[^<\s]{1,256}</)""",  # setPassword("…"), <password>…</password>
        r"[*`]{0,2} {0,40}\| {1,40}",  # a row of a table
        r"(?: (?:for|of|on|to)(?: [\w.@-]{1,40}){1,4})?(?: is(?: now)?:?| was set to|(?<!d):) ",
        r" {1,8}",  # a flag, a statement, or a line of settings
    )
    return rf"(?i:{names})(?:{'|'.join(joints)}){_VALUE}"


_URL_PART = r"""(?:[^\s"'<>`:]|:(?!//))"""
_LINE = r"[^\n|;&]{0,200}?"
_IN_REQUESTS = (
    Rule(
        "url-password",
        ("://",),
        # A password may hold a raw `@` or `/`, but a port followed by a path is no password.
        rf"""://[^\s"'<>`:/?#\[]*+:((?:(?![/,]){_URL_PART})+(?=@[\w\[$<{{])"""
        rf"|(?!\d*[/,?#]|\$|\{{)(?>(?:(?!@){_URL_PART})+)(?=@[\w\[]))",
        lambda match: is_literal(match) and not match.string.startswith("@sha", match.end()),
    ),
    Rule(
        "url-password",
        ("@",),
        # Drivers and tools take the same without a scheme: `app:…@tcp(db)`, `scott/…@orcl`.
        r"""(?:(?<![\w./:@\[-])\w[\w.-]{0,40}:|(?:sqlplus |thin:)\w{1,40}/)"""
        r"""([^\s"'`@:/]{6,128}+)(?=@(?!sha\d)[A-Za-z(\[/]|@\d+\.\d+\.\d+\.)""",
        is_login,
    ),
    Rule("url-password", ("://",), r"https?://([\w-]{20,256}+)(?=@\w)", is_told_key),
    Rule(
        "bearer-token",
        ("bearer", "authorization"),
        r"""(?i)(?:(?P<header>authorization["']?[:=] ?["']?)(?:bearer|token|api-?key|bot)|bearer)"""
        r"[ \t]{1,8}((?>(?:[\w~+/-]|\.(?=\w)){6,})=*)",
        is_bearer_token,
    ),
    Rule(
        "basic-auth",
        ("basic ", 'auth"', "_auth"),
        r"""(?i)(?:basic |auth": ?"|_auth ?= ?)([a-z0-9+/]{6,}={0,2})""",
        is_basic_credential,
    ),
)
_TOLD = (
    Rule(
        "password",
        ("mysql", "mariadb", " login ", "sshpass", "redis-cli", "mongo", "sqlcmd", "curl "),
        rf"(?:(?:mysql|mariadb)\w{{0,8}}{_LINE} -p|(?: login|sshpass|mongo\w{{0,8}}){_LINE} -p ?"
        rf"|redis-cli{_LINE} -a |sqlcmd{_LINE} -P "
        rf"""|curl{_LINE} (?:-u|--user) ["']?[\w.@-]{{1,80}}:){_VALUE}""",
        is_strong,
    ),
    Rule(
        "password",
        ("pass", "pw", "identified "),
        _after(
            rf"{_PASSWORD}|\bpw|requirepass|(?:store|key)pass|identified (?:with \w{{1,40}} )?by"
        ),
        is_told_password,
    ),
    Rule(
        "password",
        ("auth=", "auth(", "htpasswd"),
        r"""(?:[aA]uth=?\(["'][\w.@-]{1,80}["'], ?(?=["'])"""
        rf"|htpasswd -c?bc? (?:\S{{1,200}} ){{2}}){_VALUE}",
        is_strong,
    ),
    Rule(
        "password",
        ("ldap", "smbclient", "zip ", "/user:", ":5432:", ":*:"),
        rf"(?:ldap\w{{0,8}}{_LINE} -w |smbclient{_LINE} -U ?[\w.@-]{{1,80}}%"
        rf"|zip(?: -\w{{1,9}})? -P |/user:\S{{1,80}} "
        rf"|:(?:5432|\*):[\w*-]{{1,80}}:[\w*.-]{{1,80}}:){_VALUE}",  # The last is ~/.pgpass.
        is_strong,
    ),
    Rule("password", ("-stdin",), rf"echo {_VALUE}(?= \|{_LINE}--password-stdin)", is_strong),
    Rule("secret", ("secret", "token", "key"), _after(_KEY), is_told_key),
    Rule(
        "secret",
        ("cookie:", "secret set "),
        rf"(?i)(?:cookie:[^\n]{{0,200}}?(?:sess\w{{0,8}}|sid)="
        rf"|secret set \w{{1,80}} (?:--body|-b) ){_VALUE}",
        is_told_key,
    ),
)
_ASSIGNMENTS = (
    Rule(
        "aws-secret-key",
        ("secret", "session"),
        r"(?i)(?:secret[_ -]?access[_ -]?key|aws[_ -]?secret(?:[_ -]?key)?|aws_session_token)"
        r"""\\?["']?[ \t]{0,40}[:=][ \t]{0,40}\\?["']?([a-z0-9/+]{40,}=*)""",
        is_filled_in,
    ),
    Rule(
        "password",
        ("pass", "pw", *FOREIGN_PASSWORDS),
        _assignment(
            rf"(?:{_PASSWORD})(?:_(?-i:[A-Z]{{2,4}}|STAGING)(?<!FILE|PATH|HASH))?"
            r"|(?<![a-z])p(?:ass|w)|(?-i:Pass)|(?<=[_;])pwd|(?-i:\bpwd)"
        ),
        is_password,
    ),
    Rule(
        "secret",
        ("secret", "token", "key", "auth", "sig=", "credential"),
        _assignment(rf"(?:{_KEY}|credentials?|key|auth|(?<=[?&])sig)(?:_[a-z\d]{{1,12}}){{0,2}}"),
        is_assigned_key,
    ),
)
SPOKEN_PASSWORD = Rule(
    "password",
    (),
    rf"(?i)(?:{_PASSWORD}|\b(?:passcode|pass(?= ?[:=])|pwd?|pin(?= ?[:=]| is)|creds|credentials))"
    r"(?P<joint>(?: (?:for|of|on|to)(?: [\w.@-]{1,40}){1,4}?)?"
    r"(?: (?:is|are|was)(?: now| still)?:? | ?[:=\uff1a]\s{0,9}| - )| to (?=\S+\s*$)| )"
    rf"(?:[\w.@-]{{1,40}} / )?{_VALUE}",
    is_spoken_password,
)
ASSIGNMENT_CUES = tuple((cue, it) for it in _IN_REQUESTS + _ASSIGNMENTS + _TOLD for cue in it.cues)
PROSE_CUES = tuple((cue, it) for it in _IN_REQUESTS + _TOLD for cue in it.cues if ":" not in cue)
