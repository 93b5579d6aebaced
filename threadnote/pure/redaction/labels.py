"""The general rule: a random-looking value is a secret if the nearest label says so.

It does not matter what joins the two: an equals sign, markup, a flag or a few words of any
language. `token`, `Passwort` and `cookie` make the value a secret. `commit`, `id` and `checksum`
make it public, and so does having no label.
"""

import re
from collections.abc import Iterator
from string import ascii_lowercase, ascii_uppercase, digits

from threadnote.pure.redaction.rule import Rule, compiled, has
from threadnote.pure.redaction.values import is_literal, is_public_kind, is_wordy, parts_of
from threadnote.pure.redaction.words import FOREIGN_PASSWORDS, FOREIGN_SECRETS

_FOREIGN = FOREIGN_PASSWORDS + FOREIGN_SECRETS
_SECRET = (
    r"(?:pass(?:word|wd|phrase|code|key)|secret|token|credential|cookie|(?:api|auth|app)key)s?$"
    rf"|^(?:pwd?|psk|creds?|bearer|authorization|[a-z]*sess(?:ion)?id)$|{'|'.join(_FOREIGN)}"
)
# These have other senses, so they count only close to a long value.
_VAGUE = r"^(?:key|pass|auth|login|signature|sig|pat|licen[cs]e|salt|pepper|hmac|t?otp)$"
# Two words that name a secret, though the second alone does not.
_SECRET_PAIR = r"(?:api|access|private) key$|(?:recovery|backup|access) codes?$|secure string$"
_PUBLIC = (
    r"^(?:u?u?ids?|guid|kid|sid|arn|commits?|sha|md|hash\w*|digest|checksum|etag|integrity|rev"
    r"|revision|revert\w*|fix\w*|merged?|ref|version|fingerprint|thumbprint|serial|public|pub|ssh"
    r"|cursor|trace|span|request|build|run|job|image|container|pod|branch|tag|nonce|name|file|path"
    r"|folder|bucket|address|contract|migration|ticket|issue|error|class|def|func|type|import)$"
)
# In "the token was dropped in 9fceb02d0a", the value is a commit.
_LOCATING = r"^(?:in|at|since|by|from|after|before|until|of|see|on)$"
_HASH_OR_ID = r"^(?:[a-z]+[_-])?(?:[\da-f]{7,16}|[\da-f]{40}|[\da-f]{8}(?:-[\da-f]{4,12}){4})$"
_PATH = r"^~?/[a-z_-]{2,}/|(?:^|/)[a-z_-]{3,}/(?:[a-z_-]{3,}/|.{0,16}$)"
_VALUE = r"(?<![\w+/~!#$%^*-])[\w+/~$][\w+/~!#$%^*-]{9,}+={0,2}"
_WORD = r"[A-Z]?[a-z\xe0-\u017f]+|[A-Z]+(?![a-z])|[\u0400-\u04ff]+|[\u3040-\ud7af]+"
# A label may follow: in a sentence, or as the command that the value is piped to.
_NAMED_AFTER = (
    r"""(?i)["'`]? (?:(?:as|is) (?:the|an?|your|my|our)|\|(?: sudo)?) ((?:\w{1,20} ?){1,3})"""
)
_SHAPES = bytes.maketrans(
    (ascii_lowercase + ascii_uppercase + digits).encode(), b"a" * 26 + b"1" * 36
)
_REACH, _MOST_WORDS, _CLOSE = 100, 8, 2


def may_hold_generated(text: str) -> bool:
    """A quick test that most prose fails: has any word a digit or a capital inside it?"""
    shape = text.encode("ascii", "replace").translate(_SHAPES)
    return b"a1" in shape or b"1111111111" in shape


def is_generated(value: str) -> bool:
    """Whether a value changes between letters, capitals and digits as often as random text does.

    >>> [is_generated(it) for it in ("Xk9mQ2vLp7Rt", "OAuth2AccessToken", "x86_64-linux-gnu")]
    [True, False, False]
    """
    runs = compiled(r"[A-Za-z\d!#$%^*+]{8,}").findall(value)
    if not runs or is_wordy(value) or has(r"(?i)sha\d{3}$|^(?:pbkdf2|aes\d{3})", value):
        return False
    run = max(runs, key=len)
    parts = len(parts_of(run))
    if len(run) >= 20 and has(r"\d", run):
        return parts >= 4
    return parts >= 4 and len(run) <= (3.5 if has(r"\d", run) else 2.6) * parts


def _is_labelled_secret(match: re.Match[str]) -> bool:
    text, value = match.string, match[0]
    if not is_generated(value) or not is_literal(match) or _is_part_of_a_name(match):
        return False
    before = _lead_up(text, match.start())
    # A cookie's name is the site's own choice, but these say what they hold.
    if has(r"(?i)(?:sess(?:ion)?|[ .'\"]sid|jwt)=$", before):
        return len(value) >= 20 and not has(_HASH_OR_ID, value)
    prefix = compiled(r"(?:[a-z]{2,12}[_-]){0,3}").findall(value)[0]
    words = [word.lower() for word in compiled(_WORD).findall(f"{before} {prefix}")]
    if (verdict := _nearest_label(words, value)) is not None:
        return verdict
    after = compiled(_NAMED_AFTER).match(text, match.end())
    return bool(after and _nearest_label(after[1].lower().split(), value))


def _is_part_of_a_name(match: re.Match[str]) -> bool:
    """Whether the value is one of our own ids, or is in a path, a host's name or a call."""
    text, (start, end) = match.string, match.span()
    if has(r"^(?:tn_|review-)[\da-f]{4,16}\b", match[0]):
        return True
    is_path = has(_PATH, match[0])
    is_continued = compiled(r"\(|\.[a-z]{1,5}\b").match(text, end)
    return bool(is_path or is_continued) or text[start - 1 : start] in (".", "@", "\\")


def _lead_up(text: str, start: int) -> str:
    """Return the sentence before a value, plus the line above if the value is nearly alone."""
    *above, line = text[max(start - _REACH, 0) : start].split("\n")
    if above and has(r"(?i)^\W*(?:(?:value|default|string|data|text|td|code)\W+)?$", line):
        heading = next((it for it in reversed(above) if has(r"[^\s`]", it)), "")
        line = f"{heading} {line}" if line.strip() or not has(r"[\w+/=]{20}", heading) else line
    return str(compiled(r"[.!?] +(?=[A-Z])|\[REDACTED:[\w-]+\]").split(line)[-1])


def _nearest_label(words: list[str], value: str) -> bool | None:
    """Whether the last label among some words says secret or public. None if there is no label."""
    could_be_hash = has(_HASH_OR_ID, value)
    for distance, word, earlier in _backwards(words):
        if has(_SECRET, word) or has(_SECRET_PAIR, earlier + word):
            is_hash = could_be_hash and (distance > _CLOSE or has("fix|revert", earlier))
            return not is_public_kind(earlier) and not is_hash
        if has(_PUBLIC, word) or (could_be_hash and has(_LOCATING, word)):
            return False
        is_long = len(value) >= (12 if word in ("login", "auth", "pass") else 20)
        if has(_VAGUE, word) and distance <= _CLOSE and is_long and not could_be_hash:
            return not is_public_kind(earlier)
    return None


def _backwards(words: list[str]) -> Iterator[tuple[int, str, str]]:
    """The last few words, nearest first, each with its distance and the two words before it."""
    for distance in range(min(len(words), _MOST_WORDS)):
        at = len(words) - 1 - distance
        yield distance, words[at], "".join(words[max(at - 2, 0) : at]) + " "


_CUES = "pass pw secret token cred cookie key auth bearer sess sid= jwt= login sig pat licen salt"
_CODES = ("recovery code", "backup code", "access code")
LABELLED = Rule(
    "secret",
    (*_CUES.split(), "pepper", "psk", "hmac", "otp", "securestring", *_CODES, *_FOREIGN),
    _VALUE,
    _is_labelled_secret,
)
