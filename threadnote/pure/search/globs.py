"""Shell patterns over URIs, in time that no pattern can blow up."""

from fnmatch import fnmatchcase

from threadnote.pure.memory.uri import SCHEME, canonical


def matches(pattern: str, uri: str, folder: str | None = None) -> bool:
    """`*` stays within a part and `**` crosses parts.

    A pattern runs from its scheme if it has one. One with a slash runs from `folder`, if there is
    one. Any other may start at any depth.

    >>> uri = "threadnote://user/me/memories/durable/projects/shop/cart.md"
    >>> [matches(each, uri) for each in ("c*.md", "shop/*", "durable/*.md", "durable/**/*.md")]
    [True, True, False, True]
    """
    pattern = canonical(pattern)
    if pattern.startswith(SCHEME):
        pattern, uri = pattern.removeprefix(SCHEME), uri.removeprefix(SCHEME)
    elif folder and "/" in pattern:
        uri = uri.removeprefix(folder)
    else:
        pattern = f"**/{pattern}"
    if pattern.endswith("/"):
        pattern += "**"
    return path_matches(pattern, uri)


def path_matches(pattern: str, path: str) -> bool:
    """Whether a pattern matches the whole of a path, part by part."""
    parts = path.split("/")
    # How many parts of the path the pattern so far could have used up.
    reached = {0}
    for piece in filter(None, pattern.split("/")):
        if piece == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {
                at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], piece)
            }
        if not reached:
            return False
    return len(parts) in reached
