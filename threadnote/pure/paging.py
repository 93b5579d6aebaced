"""Pages of a list, as every operation that takes an offset gives them."""


def next_offset(offset: int, shown: int, total: int) -> int | None:
    """Where the next page starts, or None after the last.

    >>> next_offset(0, 10, 25), next_offset(20, 5, 25)
    (10, None)
    """
    return offset + shown if offset + shown < total else None
