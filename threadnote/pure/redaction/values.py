"""Predicates that tell a secret from code, prose or a placeholder, by shape and context."""

import re

from threadnote.pure.redaction.rule import compiled, has, is_random, secret

_PLACEHOLDER = (
    r"(?i)\[REDACTED|^(?:\$[{(]|\$[a-z_]+$|(?-i:\$[A-Z_][A-Z\d_]*$)|#?\{|<|%[(s]|%\w+%$|\[.*\]$"
    r"|[*x.#_?-]+$|[^ -~]+$)"
    r"|^(?:your|my|the|some|example|dummy|fake)?[-_ ]?(?:api[-_ ]?)?"
    r"(?:pass|passwd|password|pwd|secret|token|key)(?:[-_ ]here)?$"
    r"|^your[-_ ]|^(?:redacted|placeholder|change[-_]?me|todo)$|\.\.\.$|…$|x{6}|\*{4}"
)
_CODE = (
    r"^[A-Za-z_$][\w.:>?-]*!?[(\[<](?!.*[!@#^~%]\w)(?:[^\d]|\d*[)\],]|$)"  # a call or a subscript
    r"|^[&*$@]?[A-Za-z_]\w*(?:(?:[?!]?\.|->|::)[A-Za-z_]+\d{0,3})+[!?]?$"  # an attribute
    r"|^[&*@:_]?[A-Za-z]*(?:_[A-Za-z]+)+$|^[A-Z][a-z]+[!?]$"  # snake case, or a type
    r"|(?i:^(?=[&*@:]?[a-z]++[!?]?$).*(?:pass|pwd|secret|token|key))"
    r"|^(?:~|\.{0,2})/[\w.-]+/|^[a-z]+://|^arn:|^[(\[]|^!\w+$"  # a path, a URL, a tuple, a YAML tag
)
_NOT_A_VALUE = (
    r"(?i)^[&*]?(?:const|mut|str|string\??|bytes|text|varchar|int|bool|boolean|any|optional|none|null|nil|undefined"
    r"|true|false|yes|no|required|empty|unset|hidden|value|await|new|see|same|unchanged"
    r"|passed|failed|skipped|ok|error|async|function|lambda|self|this)(?:\||$)"
)
_FUNCTION_WORD = (
    r"(?i)^(?:an?|the|it|its|in|on|at|to|too|of|for|from|by|not|never|now|also|still|only|just|very"
    r"|always|must|should|can|cannot|will|may|is|are|was|we|you|your|that|what|use|add|make|fix)$"
)
_DESCRIPTION = (
    r"(?i)^(?:[a-z]{3,}(?:[^e]ed|ing|ly|[ai]ble|[st]ion|ory|less)|wrong|invalid|valid|incorrect"
    r"|correct|weak|strong|short|long|blank|unknown|set|sent|kept|shown|lost|reset|visible|on|off"
    r"|n/a|tbd|ask|prompt|auto|plain(?:text)?|number|object|char|input|field|write-?only|read-?only"
    r"|[bs]crypt|argon2\w*|pbkdf2\S*|(?:scram-)?sha-?\d+|md5|vault|keychain|keyring|[1]password"
    r"|bitwarden|\d{1,3}(?:[-+.]+\d*|%|ms|s|px)?|(?-i:[A-Z][a-z]+(?:[A-Z][a-z]+)*"
    r"(?:Str|String|Field|Input|Type|Hash|Error|Policy|Schema)))$"
)
_WORD = r"[A-Z]?[a-z]{3,}|(?:Key|Api|Aws|Id|Rsa|Jwt)(?![a-z])|[A-Z]{3,}(?![a-z])"
# A name that asks, counts or describes, and so holds no secret: `show_password`, `NUM_PASS`.
_ABOUT = (
    r"(?i)(?:(?<![a-z])(?:show|hide|has|is|use|ask|needs?|requires?|allow|min|max|num|first|second"
    r"|forgot|wrong|invalid|bad|test_\w+|of a)[-_ ]?|/|--- |\b1)$"
)
_PUBLIC = (
    r"(?i)(?:page|next|continuation|cursor|sync|idempotency|cache|public(?:key)?|pub|primary|foreign|sort"
    r"|partition|row|object|project|cancellation|lock|dedupe?|host|existing)[-_ ]?$"
)
_REFERS = r"(?i)[-_](?:ids?|names?|path|file|ur[li]|type|hash|sha\d*|digest|arn|ref|fingerprint)$"


def is_literal(match: re.Match[str]) -> bool:
    return not has(_PLACEHOLDER, secret(match))


def is_wordy(value: str) -> bool:
    """Whether a value is made of words, as an identifier is.

    >>> is_wordy("Ed25519PrivateKey"), is_wordy("Xk9mQ2vLp7Rt"), is_wordy("deadbeef01")
    (True, False, False)
    """
    if not has(r"^[\w./-]+$", value) or has(r"^[\da-f-]+$|[A-Za-z]\d+[a-z]\d|[a-z]{15}", value):
        return False
    words = [
        word
        for word in compiled(_WORD).findall(value)
        if has(r"(?i)[aeiouy]", word) and not has(r"(?i)[^aeiouy]{5}", word)
    ]
    return sum(map(len, words)) >= 0.7 * sum(map(str.isalpha, value)) > 0


def parts_of(value: str) -> list[str]:
    """Split a value into words, runs of capitals, numbers and punctuation.

    >>> parts_of("getHTTPCode2")
    ['get', 'HTTP', 'Code', '2']
    """
    return compiled(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\w\s]+").findall(value)


def is_public_kind(before: str) -> bool:
    """Whether the words before `key` or `token` name a kind that is no secret: `page_token`."""
    return has(_PUBLIC, before)


def _before(match: re.Match[str]) -> str:
    return match.string[max(match.start() - 60, 0) : match.start()].rpartition("\n")[2]


def _is_followed_by(pattern: str, match: re.Match[str]) -> bool:
    return compiled(pattern).match(match.string, match.end()) is not None


def is_bearer_token(match: re.Match[str]) -> bool:
    value = secret(match)
    if not is_literal(match):
        return False
    if match["header"]:
        return not has(_CODE, value) and value != "header"
    is_token = has(r"\d", value) if len(value) >= 16 else has(r"\d[A-Za-z]+\d", value)
    return is_token and not is_wordy(value)


def is_basic_credential(match: re.Match[str]) -> bool:
    import binascii

    try:
        decoded = binascii.a2b_base64(secret(match) + "==").decode()
    except ValueError:
        return False
    return ":" in decoded[1:] and decoded.isprintable()


def is_password(match: re.Match[str]) -> bool:
    """Whether a value assigned to a password-like name is a real password.

    People choose ordinary words as passwords, so it counts as one unless there is evidence against.
    """
    value = secret(match)
    if not is_literal(match) or value != value.strip():
        return False
    # `pass` has other senses.
    is_doubtful = match["name"].lower() in ("pass", "pw") and not has(r"[A-Z]_$", _before(match))
    if is_doubtful or has(_ABOUT, _before(match)):
        is_test = has(r"^(?:[Tt]est|\d+:)", value)
        return is_strong(match) and not is_wordy(value) and not is_test
    if match.lastgroup != "bare":
        # In `input("Password: ") + str("x")` the quote closes a string.
        is_label = has(r"^[A-Z][a-z]+(?: [a-z]+)+[.!:]?$|^(?i:[a-z ]* )?[Pp]assword:?$", value)
        is_label = is_label or (" " in value and _is_message(value))
        return not (is_label or (value[0] in ",)+" and " " in value))
    if len(value) < 3 or has(_NOT_A_VALUE, value):
        return False
    # In a shell assignment such as `DB_PASSWORD=correct_horse`, a bare word is a literal.
    if match["name"].isupper() and match["sign"] == "=" and value[0].isalnum():
        return not has(r"[(\[/]|^\w+\.\w", value) or not has(_CODE, value)
    # As in /etc/passwd's `passwd:1:root`, a colon with no space joins the parts of one word.
    is_joined = match["sign"] == ":" and not is_strong(match)
    if is_joined or _is_variable(match) or _describes(value):
        return False
    if has(_CODE, value):
        return _is_words_in_settings(match)
    # A plain word is prose when the sentence goes on: "password: must be long".
    goes_on = _is_followed_by(r"[,;]? +[A-Za-z(\d>]", match)
    return match["sign"] == "=" or not goes_on or has(r"[^A-Za-z'-]", value)


def _is_message(value: str) -> bool:
    words = value.split()
    return has(r"(?i)password", value) or sum(has(_FUNCTION_WORD, it) for it in words) >= 2


def _describes(value: str) -> bool:
    """Whether a value says something about a password, such as its state, type or length."""
    return has(_DESCRIPTION, value)


def _is_words_in_settings(match: re.Match[str]) -> bool:
    """Whether a snake-case value is a literal in YAML or prose, and not a variable in code.

    `password: amber_walrus` counts as a literal unless code follows it.
    """
    is_words = has(r"^[A-Za-z]+(?:_[a-z]+)+$", value := secret(match))
    is_name = has(
        r"(?i)pass|pw|secret|token|key|hash|input|value|field|str|env|^(?:new|raw)_", value
    )
    in_code = _is_followed_by(r"(?m)[,;] *$| *[)}=|]|, *\w+:", match)
    return (
        ":" in match["sign"] and "=" not in match["sign"] and is_words and not (is_name or in_code)
    )


def is_spoken_password(match: re.Match[str]) -> bool:
    """Whether the value after "password" in a conversation is a password, and not just prose."""
    value = secret(match)
    if not is_literal(match) or has(_NOT_A_VALUE, value) or has(_FUNCTION_WORD, value):
        return False
    is_word = has(r"^[A-Za-z]+$", value) and match.lastgroup == "bare"
    if not match["joint"].strip():
        return match.lastgroup != "bare" or has(r"[A-Za-z]\w*[\d_!@#]|\d{4}|-.*-", value)
    return not (is_word and _describes(value))


def _is_variable(match: re.Match[str]) -> bool:
    """Whether a bare value is a variable: in a declaration, call or object, literals are quoted."""
    value, before = secret(match), _before(match)
    if not has(r"^[A-Za-z_]\w*$", value) or (has(r"\d", value) and not is_wordy(value)):
        return False
    declared = has(r"(?:\b(?:const|let|var|val|final) [\w ]*|(?:self|this)\.\w*)$", before)
    unpacked = match["sign"] == " = " and has(r"\w, \w*$", before)
    called = has(r"\w\((?:[^()]*, *)?\w*$", before) and _is_followed_by(r" *[,)]", match)
    ended = " " in match["sign"] and _is_followed_by(r"(?m)[;,)]+ *$| *[}=|{]", match)
    is_name = not has(r"\d", value) or has(r"[a-z][A-Z]", value)
    return declared or unpacked or called or (ended and is_name)


def is_strong(match: re.Match[str]) -> bool:
    """Whether a value looks like a password by itself, for contexts that are weak evidence."""
    value = secret(match)
    return (
        len(value) >= 6
        and is_literal(match)
        and has(r"[A-Za-z]", value)
        and (has(r"\d|\w[!@#%^*]", value) or _is_jumbled(value))
        and not has(_CODE, value)
        and not has(r"(?i)^(?:sha|md5|base\d|utf|argon|pbkdf|aes|rot13|\d+-|-)|-[a-z]+ed$", value)
    )


def is_login(match: re.Match[str]) -> bool:
    """Whether `name:value@host` holds a password, and not an address or a package's version."""
    is_driver = _is_followed_by(r"@(?:tcp|unix)?\(", match) and is_literal(match)
    is_address = has(r"(?i)^(?:mailto|sips?|xmpp|acct|npm|\w*mail|to|from|cc|user\w*):", match[0])
    return is_driver or (is_strong(match) and not is_address and not is_wordy(secret(match)))


def is_told_password(match: re.Match[str]) -> bool:
    """Whether a value that follows a word like "password", with no assignment, is a password.

    After only a space, as in "the password reset2 flow", a value made of words does not count.
    """
    value, joint = secret(match), match.string[match.start() : match.start(match.lastindex or 0)]
    if has(r"(?i)^(?:password|identified \w.*) '$", joint) and joint[0].isupper():
        return is_literal(match)
    is_loose = has(r"""^\w+(?: +|["'], ?.?["']| *\| +)$""", joint)
    is_flag = _before(match).endswith("-")
    return is_strong(match) and not (is_loose and not is_flag and is_wordy(value))


def _is_jumbled(value: str) -> bool:
    return has(r"(?:[a-z][A-Z].*){2}", value[:40]) and not is_wordy(value)


def is_assigned_key(match: re.Match[str]) -> bool:
    value, name, before = secret(match), match["name"].lower(), _before(match)
    is_pattern = has(r"\[[^\]]*\w-.[^\]]*\]| ", value)
    if has(_PUBLIC, before) or has(_REFERS, name) or not is_literal(match) or is_pattern:
        return False
    # Most things that are called a key are no secret, and prose names commits by their hash.
    is_vague = has(r"^(?:key|auth|sig)(?![a-z])", name)
    if is_vague and name.startswith("key") and not has(r"(?i)[a-z][-_]?$|[?&]$", before):
        return False
    if _is_commit(match):
        return False
    is_shell = match["name"].isupper() and match["sign"] == "=" and not is_vague
    is_name = is_wordy(value) and (match.lastgroup == "bare" or is_vague or "/" in value)
    return (
        len(value) >= (24 if is_vague else 16 if name.startswith("token") else 8)
        and has(r"\d", value)
        and is_random(value)
        and (is_shell or not is_name)
        and (match.lastgroup != "bare" or not has(_CODE, value))
    )


def _is_commit(match: re.Match[str]) -> bool:
    is_fix = has(r"(?i)\b(?:fix\w*|revert\w*|commit)[ :]*$", _before(match))
    return is_fix and has(r"^[\da-f]{40}$", secret(match))


def is_told_key(match: re.Match[str]) -> bool:
    value = secret(match)
    is_long = len(value) >= 16 and has(r"\d", value) and not has(_PUBLIC, _before(match))
    is_key = is_long and is_strong(match) and is_random(value) and not is_wordy(value)
    return is_key and not _is_commit(match)
