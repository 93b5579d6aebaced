"""Shell-style patterns over URIs, matched without exponential backtracking."""

from fnmatch import fnmatchcase

from threadnote.pure.memory.uri import SCHEME, canonical


def matches(pattern: str, uri: str, folder: str | None = None) -> bool:
    """Whether a URI matches a pattern. `*` stays within a path segment and `**` crosses them.

    A pattern with a scheme must match the whole URI. A pattern with a slash is relative to
    `folder`, if that is given. Any other pattern may start at any depth.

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
