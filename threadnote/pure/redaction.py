"""Finding secrets in text and replacing them with `[REDACTED:<kind>]`.

Secrets are known in two ways. A *token* has a vendor's prefix and is a secret wherever it stands.
Any other value is a secret only by its *context*, such as `password=`, and then a predicate tells
it from code, prose and placeholders.

Every write passes through here, so ordinary text must cost little: a pattern is compiled and run
only when one of its cues is in the text. Hostile text must cost linear time: a pattern either
fails within a bounded distance, or consumes what it scanned and leaves the verdict to a predicate.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

__all__ = ["redact"]


class _Rule(NamedTuple):
    """The pattern's last matched group is the secret; without groups, the whole match is."""

    kind: str
    cues: tuple[str, ...]
    pattern: str
    accepts: Callable[[re.Match[str]], bool] | None = None


def redact(text: str) -> tuple[str, tuple[str, ...]]:
    """Give the text without its secrets, and the kinds found, each once.

    Redacting the result again changes nothing.

    >>> redact("use postgres://app:" + "s3cr3t" + "@db/shop")
    ('use postgres://app:[REDACTED:url-password]@db/shop', ('url-password',))
    >>> redact("password = get_password()")
    ('password = get_password()', ())
    """
    if len(text) < len("pwd=abc"):  # As most tags, ids and kinds are.
        return text, ()
    kinds: dict[str, None] = {}
    while True:
        before = text
        for rule in _cued_rules(text):
            replaced = _apply(rule, text)
            if replaced != text:
                text, kinds[rule.kind] = replaced, None
        # A replacement changes its neighbours' context, which can bring another secret to light.
        if text is before:
            return text, tuple(kinds)


def _cued_rules(text: str) -> list[_Rule]:
    rules = [_PRIVATE_KEY] if "PRIVATE KEY" in text else []
    shape = text.encode("ascii", "replace").translate(_TOKEN_BYTES)
    if (first := shape.find(_LONG_RUN)) >= 0:
        runs = text[first : shape.rfind(_LONG_RUN) + len(_LONG_RUN)]
        rules += [rule for cue, rule in _TOKEN_CUES if cue in runs]
    lowered = text.lower()
    for cue, rule in _ASSIGNMENT_CUES if ":" in text or "=" in text else _PROSE_CUES:
        if cue in lowered:
            rules.append(rule)
    return rules


def _apply(rule: _Rule, text: str) -> str:
    def replacement(match: re.Match[str]) -> str:
        if rule.accepts and not rule.accepts(match):
            return match[0]
        start, end = match.span(match.lastindex or 0)
        return f"{text[match.start() : start]}[REDACTED:{rule.kind}]{text[end : match.end()]}"

    return _compiled(rule.pattern).sub(replacement, text)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def _secret(match: re.Match[str]) -> str:
    return match[match.lastindex or 0]


def _has(pattern: str, value: str) -> bool:
    return _compiled(pattern).search(value) is not None


# Telling secrets from what only stands where one could.

_PLACEHOLDER = (
    r"(?i)\[REDACTED|^(?:\$[{(]|\$[a-z_]+$|\{|<|%[(s]|%\w+%$|\[.*\]$|[*x.#_?-]+$|[^ -~]+$)"
    r"|^(?:your|my|the|some|example|dummy|fake)?[-_ ]?(?:api[-_ ]?)?"
    r"(?:pass|passwd|password|pwd|secret|token|key)(?:[-_ ]here)?$"
    r"|^your[-_ ]|^(?:redacted|placeholder|change[-_]?me|todo)$|\.\.\.$|…$|x{6}|\*{4}"
)
_CODE = (
    r"^[A-Za-z_][\w.:>-]*[(\[<](?:[^\d]|\d*[)\]]|$)"  # a call, a subscript or a generic type
    r"|^[A-Za-z_]\w*(?:(?:\.|->|::)[A-Za-z_]+)+$"  # an attribute
    r"|^[&*]?[A-Za-z]*(?:_[A-Za-z]+)+$"  # a name in snake case
    r"|(?i:^(?=[a-z]++$).*(?:pass|pwd|secret|token|key))"
    r"|^(?:~|\.{0,2})/[\w.-]+/|^[a-z]+://|^[(\[]|^!\w+$"  # a path, a URL, a tuple, a YAML tag
)
_NOT_A_VALUE = (
    r"(?i)^(?:str|string|bytes|text|varchar|int|bool|boolean|any|optional|none|null|nil|undefined"
    r"|true|false|yes|no|required|empty|unset|hidden|value|await|new|see|same|unchanged)$"
)


def _is_random(value: str) -> bool:
    """Whether this looks generated, as opposed to words with dashes between them."""
    return _has(r"\d[A-Za-z]|[a-z][A-Z]|\d{6}|[A-Za-z\d]{20}", value)


def _is_filled_in(match: re.Match[str]) -> bool:
    return not _has(r"(?i)x{12}|^[a-z_-]{0,14}[-_]your[-_]", _secret(match))


def _is_generated(match: re.Match[str]) -> bool:
    return _is_filled_in(match) and _is_random(_secret(match))


def _is_jwt(match: re.Match[str]) -> bool:
    return match[0].count(".") >= 2


def _is_literal(match: re.Match[str]) -> bool:
    return not _has(_PLACEHOLDER, _secret(match))


def _is_bearer_token(match: re.Match[str]) -> bool:
    value = _secret(match)
    if not _is_literal(match):
        return False
    if match["header"]:
        return not _has(_CODE, value)
    return _has(r"\d", value) if len(value) >= 16 else _has(r"\d[A-Za-z]+\d", value)


def _is_basic_credential(match: re.Match[str]) -> bool:
    import binascii

    try:
        decoded = binascii.a2b_base64(_secret(match) + "==").decode()
    except ValueError:
        return False
    return ":" in decoded[1:] and decoded.isprintable()


def _is_password(match: re.Match[str]) -> bool:
    value = _secret(match)
    if not _is_literal(match) or value != value.strip():
        return False
    if match.lastgroup != "bare":
        # In `input("Password: ") + str("x")` the quote closes a string.
        return not (value[0] in ",)" and " " in value)
    if len(value) < 3 or _has(_NOT_A_VALUE, value):
        return False
    # In `DB_PASSWORD=correct_horse` the shell has no names: the value is what it says.
    if match["name"].isupper() and match["sign"] == "=" and value[0].isalnum():
        return not _has(r"[(\[/]|^\w+\.\w", value) or not _has(_CODE, value)
    if _has(_CODE, value):
        return False
    # A plain word is prose when the sentence goes on: "password: must be long".
    goes_on = _compiled(r"[,;]? +[A-Za-z(]").match(match.string, match.end())
    return match["sign"] == "=" or not goes_on or _has(r"[^A-Za-z'-]", value)


def _is_told_password(match: re.Match[str]) -> bool:
    value = _secret(match)
    return (
        _is_literal(match)
        and _has(r"[A-Za-z]", value)
        and _has(r"\d", value)
        and not _has(_CODE, value)
        and not _has(r"(?i)^(?:sha|md5|base\d|utf|argon|pbkdf|aes|rot13|\d+-)|-[a-z]+ed$", value)
    )


def _is_assigned_key(match: re.Match[str]) -> bool:
    value = _secret(match)
    return (
        len(value) >= (16 if match["name"].lower() == "token" else 8)
        and " " not in value
        and _has(r"\d", value)
        and _is_random(value)
        and _is_literal(match)
        and (match.lastgroup != "bare" or not _has(_CODE, value))
    )


# The rules.

_BREAK = r"(?:\s|\\[nr])"  # A key inside a JSON string has its line breaks escaped.
_PRIVATE_KEY = _Rule(
    "private-key",
    (),
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:"
    # A whole key, however it was quoted, indented or wrapped.
    r"(?=(?:(?!-----)[\s\S]){0,400}?[A-Za-z0-9+/]{16}|\s*+[A-Za-z0-9+/=\\]++\s*+-----END)"
    r"(?:[^-]++|-(?!----))*+-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    # A key cut short: headers, lines of base64, and perhaps the stump of a last line.
    rf"|(?:{_BREAK}++(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.]*+(?:-[\w,]++)*+)*+"
    rf"(?:(?:{_BREAK}|[>#\"'])*+[A-Za-z0-9+/=]{{16,}}+)++"
    r"(?:(?:\r?\n|\\n)[ \t]*+[A-Za-z0-9+/=]++(?![^\r\n\"]))?"
    r"|(?:\r?\n|\\n)[A-Za-z0-9+/=]++(?![^\r\n\".]))",
)

# The start of a word, which `\b` misses after an escaped line break and before an underscore.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
_ALNUM = "[A-Za-z0-9]"


def _token(kind: str, cues: str, pattern: str) -> _Rule:
    return _Rule(kind, tuple(cues.split()), pattern, _is_filled_in)


_TOKENS = (
    _Rule("anthropic-key", ("sk-ant-",), _START + r"sk-ant-[\w-]{12,}", _is_generated),
    _Rule("openai-key", ("sk-",), _START + r"sk-[\w-]{16,}", _is_generated),
    _token(
        "github-token",
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
        rf"gh[pousr]_{_ALNUM}{{16,}}|github_pat_(?=[a-z_]{{0,40}}[A-Z\d]|[a-z]{{20}})\w{{20,}}",
    ),
    _Rule(
        "gitlab-token",
        ("glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "gloas-"),
        r"gl(?:pat|dt|rt|ptt|cbt|oas)-[\w-]{16,}(?:\.\w\w\.\w+)?",
        _is_generated,
    ),
    _token("aws-access-key", "AKIA ASIA", _START + rf"A[KS]IA[A-Z0-9]{{16}}(?!{_ALNUM})"),
    _token(
        "google-key", "AIza GOCSPX- ya29.", r"AIza[\w-]{30,}|(?:GOCSPX-|ya29\.(?:c\.)?)[\w-]{20,}"
    ),
    _token("stripe-key", "k_live_ k_test_", _START + rf"[sr]k_(?:live|test)_{_ALNUM}{{12,}}"),
    _token("webhook-secret", "whsec_", r"whsec_[A-Za-z0-9+/=]{16,}"),
    _Rule(
        "slack-token",
        ("xox", "xapp-"),
        r"(?:xox[abceoprs]|xapp(?=-\d))-[A-Za-z0-9-]{10,}",
        _is_generated,
    ),
    _token(
        "slack-webhook",
        "hooks.slack.com",
        r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/-]{20,})",
    ),
    _token(
        "discord-webhook",
        "/webhooks/",
        r"discord(?:app)?\.com/api/(?:v\d\d?/)?webhooks/(\d{1,25}/[\w-]{16,})",
    ),
    _Rule("jwt", ("eyJ",), r"eyJ[\w-]{7,}(?:\.[\w-]+|\.(?=\.[\w-])){0,4}", _is_jwt),
    _Rule(
        "discord-token",
        (".",),
        r"[MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,}",
        lambda match: _has(r"\d", match[0]) and _is_generated(match),
    ),
    _token("npm-token", "npm_", _START + rf"npm_{_ALNUM}{{36,}}"),
    _token("pypi-token", "pypi-AgE", r"pypi-AgE[\w-]{40,}"),
    _token("huggingface-token", "hf_", _START + rf"hf_{_ALNUM}{{30,}}"),
    _token("sendgrid-key", "SG.", r"SG\.[\w-]{22}\.[\w-]{43,}"),
    _token("digitalocean-token", "_v1_", r"do[opr]_v1_[a-f0-9]{64,}"),
    _token("shopify-token", "shp", r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32,}"),
    _token("docker-token", "dckr_", r"dckr_[po]at_[\w-]{24,}"),
    _token("vault-token", "hvs.", _START + r"hvs\.(?=[a-z_]{0,24}[A-Z\d])[\w-]{24,}"),
    _token("linear-key", "lin_api_", rf"lin_api_{_ALNUM}{{32,}}"),
    _token("groq-key", "gsk_", _START + rf"gsk_{_ALNUM}{{40,}}"),
    _token("xai-key", "xai-", _START + rf"xai-{_ALNUM}{{60,}}"),
    _token("age-key", "AGE-SECRET-KEY-1", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
)

# Every token holds this many of its own characters in a row, and little prose does.
_LONG_RUN = b"a" * 15
_TOKEN_BYTES = bytes(
    ord("a") if chr(byte).isalnum() or chr(byte) in "_-+/." else ord(" ") for byte in range(256)
)

_VALUE = (
    r"""(?:\\"(?P<escaped>[^"\\\n]{1,256}+)\\"|"(?P<double>(?:[^"\\\n]|\\.){1,256}+)\""""
    r"""|'(?P<single>[^'\n]{1,256}+)'|`(?P<ticked>[^`\s]{1,256}+)`"""
    # A bare value ends before the punctuation of its sentence, call or query string.
    r"""|(?P<bare>(?:[^\s"'`,;&.)}\\]|[,;&](?!\w{1,40}=)(?=\w)|[.)}](?=\w)|\\(?![nr"]))++))"""
)


def _assignment(names: str) -> str:
    sign = r"""(?:\\?["']\]?|\*\*)?(?P<sign>[ \t]{0,40}(?:=>|:=|=(?!=)|:(?!:))[ \t]{0,40})"""
    annotation = r"(?:\*\* |(?:str|string|String) = )?"
    return rf"(?P<name>(?i:{names})){sign}{annotation}{_VALUE}"


_URL_PART = r"""(?:[^\s"'<>`:]|:(?!//))"""
_CONTEXTS = (
    _Rule(
        "url-password",
        ("://",),
        # A password may hold a raw `@` or `/`, but a port followed by a path is no password.
        rf"""://[^\s"'<>`:/?#\[]*+:((?:(?![/,]){_URL_PART})+(?=@[\w\[$<{{])"""
        rf"|(?!\d*[/,?#]|\$|\{{)(?:(?!@){_URL_PART})++(?=@[\w\[]))",
        _is_literal,
    ),
    _Rule(
        "bearer-token",
        ("bearer",),
        r"""(?i)(?P<header>authorization["']?[:=] ?["']?)?bearer[ \t]{1,8}"""
        r"((?:[\w~+/-]|\.(?=\w)){6,}+=*)",
        _is_bearer_token,
    ),
    _Rule("basic-auth", ("basic ",), r"(?i)basic ([a-z0-9+/]{6,}={0,2})", _is_basic_credential),
    _Rule(
        "password",
        ("password",),
        r"""(?i)(?:password is|--password) ["'`]?((?:[^\s"'`,;.)]|\.(?=\w)){6,}+)""",
        _is_told_password,
    ),
)
_ASSIGNMENTS = (
    _Rule(
        "aws-secret-key",
        ("secret", "session"),
        r"(?i)(?:secret[_ -]?access[_ -]?key|aws[_ -]?secret(?:[_ -]?key)?|aws_session_token)"
        r"""\\?["']?[ \t]{0,40}[:=][ \t]{0,40}\\?["']?([a-z0-9/+]{40,}=*)""",
        _is_filled_in,
    ),
    _Rule(
        "password",
        ("pass", "pwd"),
        _assignment(
            r"(?<!no)pass(?:word|wd|phrase)|(?<=[a-z]_)(?-i:PASS)|(?<=[_;])pwd|(?-i:\bpwd)"
        ),
        _is_password,
    ),
    _Rule(
        "secret",
        ("secret", "token", "key"),
        _assignment(r"secret|token|(?:api|secret|access|private|account|signing)[_ -]?key"),
        _is_assigned_key,
    ),
)
_TOKEN_CUES = tuple((cue, rule) for rule in _TOKENS for cue in rule.cues)
_ASSIGNMENT_CUES = tuple((cue, rule) for rule in _CONTEXTS + _ASSIGNMENTS for cue in rule.cues)
_PROSE_CUES = tuple((cue, rule) for rule in _CONTEXTS for cue in rule.cues if ":" not in cue)
