"""Timing that stays fair on a busy machine, and the tables that report it."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from inspect import isawaitable
from statistics import median
from time import perf_counter


async def seconds(work: Callable[..., object | Awaitable[object]], *args: object) -> float:
    """How long one call takes, whether it blocks or is async."""
    start = perf_counter()
    if isawaitable(result := work(*args)):
        await result
    return perf_counter() - start


async def interleaved(
    contenders: Mapping[str, Callable], inputs: Sequence[object], turn: int = 20
) -> dict[str, float]:
    """Each contender's median seconds over the same inputs.

    They take turns of a few inputs, so that a burst of load falls on all alike, while each still
    runs long enough to have the processor's caches to itself.
    """
    times = {name: [] for name in contenders}
    for start in range(0, len(inputs), turn):
        for name, work in contenders.items():
            times[name] += [await seconds(work, each) for each in inputs[start : start + turn]]
    return {name: median(each) for name, each in times.items()}


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table. Numbers get three decimals, and None a dash."""
    for row in (header, ["---"] * len(header), *rows):
        cells = ("-" if it is None else f"{it:.3f}" if isinstance(it, float) else it for it in row)
        print("|", " | ".join(map(str, cells)), "|")
    print(flush=True)
