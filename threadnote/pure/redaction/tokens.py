"""Rules for secrets that are recognisable by a vendor's prefix or a PEM header."""

import re

from threadnote.pure.redaction.rule import Rule, has, is_filled_in, is_random, secret


def _is_generated(match: re.Match[str]) -> bool:
    return is_filled_in(match) and is_random(secret(match))


def _is_no_name(match: re.Match[str]) -> bool:
    """Whether the match is a key, and not a name with the same prefix.

    A key has a long unbroken run. A branch such as `sk-104211-add-login-page` has none.
    """
    return _is_generated(match) and has(r"[A-Za-z\d]{12}|[a-z][A-Z].*[a-z][A-Z]", match[0][:80])


def _is_jwt(match: re.Match[str]) -> bool:
    return match[0].count(".") >= 2


_BREAK = r"(?:\s|\\[nr])"  # A key inside a JSON string has its line breaks escaped.
PRIVATE_KEY = Rule(
    "private-key",
    (),
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:"
    # A whole key, however it was quoted, indented or wrapped.
    r"(?=(?:(?!-----)[\s\S]){0,400}?[A-Za-z0-9+/]{16}|\s*+[A-Za-z0-9+/=\\]++\s*+-----END)"
    r"(?>(?:[^-]++|-(?!----))*)-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    # A key cut short: headers, lines of base64, and perhaps the stump of a last line.
    rf"|(?>(?:{_BREAK}++(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.]*+(?>(?:-[\w,]++)*))*)"
    rf"(?>(?:(?>(?:{_BREAK}|[>#\"'])*)[A-Za-z0-9+/=]{{16,}}+)+)"
    r"(?:(?:\r?\n|\\n)[ \t]*+[A-Za-z0-9+/=]++(?![^\r\n\"]))?"
    r"|(?:\r?\n|\\n)[A-Za-z0-9+/=]++(?![^\r\n\".]))",
)

# The start of a word, which `\b` misses after an escaped line break and before an underscore.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
_ALNUM = "[A-Za-z0-9]"


def _token(kind: str, cues: str, pattern: str) -> Rule:
    return Rule(kind, tuple(cues.split()), pattern, is_filled_in)


_TOKENS = (
    Rule("anthropic-key", ("sk-ant-",), _START + r"sk-ant-[\w-]{12,}", _is_generated),
    Rule("openai-key", ("sk-",), _START + r"sk-[\w-]{16,}", _is_no_name),
    _token(
        "github-token",
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
        rf"gh[pousr]_{_ALNUM}{{16,}}|github_pat_(?=[a-z_]{{0,40}}[A-Z\d]|[a-z]{{20}})\w{{20,}}",
    ),
    Rule(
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
    Rule(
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
    Rule("jwt", ("eyJ",), r"eyJ[\w-]{7,}(?:\.[\w-]+|\.(?=\.[\w-])){0,4}", _is_jwt),
    Rule(
        "discord-token",
        (".",),
        r"[MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,}",
        lambda match: has(r"\d", match[0]) and _is_generated(match),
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

# Every token has a run of at least this many token characters, which is rare in prose.
LONG_RUN = b"a" * 15
TOKEN_BYTES = bytes(
    ord("a") if chr(byte).isalnum() or chr(byte) in "_-+/." else ord(" ") for byte in range(256)
)

TOKEN_CUES = tuple((cue, rule) for rule in _TOKENS for cue in rule.cues)
