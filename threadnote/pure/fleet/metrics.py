"""A server's counts and timings, in the text format that Prometheus scrapes."""

from collections.abc import Iterator, Mapping

from attrs import frozen

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 30.0, float("inf"))


@frozen
class Histogram:
    """`counts[i]` is how many took at most `BUCKETS[i]` seconds."""

    counts: tuple[int, ...] = (0,) * len(BUCKETS)
    total: float = 0.0

    def including(self, seconds: float) -> "Histogram":
        pairs = zip(self.counts, BUCKETS, strict=True)
        return Histogram(tuple(n + (seconds <= bound) for n, bound in pairs), self.total + seconds)


def exposition(
    *,
    store_is_up: bool,
    responses: Mapping[int, int],
    outcomes: Mapping[tuple[str, str], int],
    durations: Mapping[str, Histogram],
) -> str:
    """Labels are names from our own code, so none needs escaping and none tells of a project."""
    lines = [
        *_heading("store_up", "gauge", "Whether the store answers."),
        f"store_up {int(store_is_up)}",
        *_heading("responses_total", "counter", "Responses to the API and MCP, by HTTP status."),
        *(f'responses_total{{status="{status}"}} {n}' for status, n in sorted(responses.items())),
        *_heading("operations_total", "counter", "Operations, by how they ended."),
        *(
            f'operations_total{{operation="{name}",outcome="{outcome}"}} {n}'
            for (name, outcome), n in sorted(outcomes.items())
        ),
        *_heading("operation_seconds", "histogram", "How long operations took."),
        *(line for name in sorted(durations) for line in _histogram(name, durations[name])),
    ]
    return "".join(f"{line}\n" if line[0] == "#" else f"threadnote_{line}\n" for line in lines)


def _heading(name: str, kind: str, meaning: str) -> tuple[str, str]:
    return f"# HELP threadnote_{name} {meaning}", f"# TYPE threadnote_{name} {kind}"


def _histogram(name: str, histogram: Histogram) -> Iterator[str]:
    label = f'operation="{name}"'
    for bound, count in zip(BUCKETS, histogram.counts, strict=True):
        most = str(bound).replace("inf", "+Inf")
        yield f'operation_seconds_bucket{{{label},le="{most}"}} {count}'
    yield f"operation_seconds_sum{{{label}}} {histogram.total:.6f}"
    yield f"operation_seconds_count{{{label}}} {histogram.counts[-1]}"
