"""Separating what a user typed from what a client or another agent adds to the user's turn."""

import re

from threadnote.pure.redaction import without_private

# Clients put these around or beside the user's own words.
_WRAPPER = re.compile(r"</?user_query>")
_ADDED = re.compile(
    r"(?s)<(current_datetime|hook_context|system[-_]reminder|reminder|ide_\w+)(?:\s[^<>]*)?>"
    r".*?(?:</\1>|\Z)"
)
# No HTML element has such a name, so this is a message from a program: a teammate, a finished
# task, or a slash command's output.
_MESSAGE = r"<([a-z]+[-_][a-z_-]+)(?:\s[^<>]*)?>"
_NOT_TYPED = re.compile(rf"{_MESSAGE}|\[Request interrupted|# AGENTS\.md instructions")
_ENCLOSED = re.compile(rf"(?sm)^{_MESSAGE}.*?(?:</\1>|\Z)")


def typed_in(turn: str) -> str:
    """The part of a user's turn that the user typed, without what they marked private.

    >>> typed_in("<current_datetime>09:30</current_datetime> Fix tax")
    'Fix tax'
    >>> typed_in('<teammate-message teammate_id="a">Done.</teammate-message> Read its report.')
    ''
    """
    text = _ADDED.sub("", without_private(_WRAPPER.sub("", turn))).strip()
    return "" if _NOT_TYPED.match(text) else _ENCLOSED.sub("", text).strip()
