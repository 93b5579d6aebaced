"""Draw docs/benchmarks.svg from the tables in docs/benchmarks.md, so that the two always agree.

python -m benchmarks.recall_plot
"""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

DOCS = Path(__file__).parent.parent / "docs"
OURS, THEIRS = "#1f6f8b", "#b8bec4"


def first_table_with(heading: str) -> list[dict[str, str]]:
    for block in (DOCS / "benchmarks.md").read_text().split("\n\n"):
        lines = [[cell.strip() for cell in line.split("|")[1:-1]] for line in block.splitlines()]
        if lines and heading in lines[0]:
            return [dict(zip(lines[0], cells, strict=True)) for cells in lines[2:]]
    raise SystemExit(f"docs/benchmarks.md has no table with the column {heading!r}")


def milliseconds() -> dict[str, float]:
    times = {}
    for row in first_table_with("which takes"):
        mode, _, what = next(iter(row.values())).partition(" ")
        if what == "recall" and mode in ("lexical", "hybrid"):
            times[f"threadnote, {mode}"] = float(row["threadnote"].removesuffix(" ms"))
            times.setdefault(row["beside"], float(row["which takes"].removesuffix(" ms")))
    return times


def draw_bars(axes, title: str, values: dict[str, float], *, higher_is_better: bool) -> None:
    names = sorted(values, key=values.get, reverse=not higher_is_better)
    colours = [OURS if name.startswith("threadnote") else THEIRS for name in names]
    bars = axes.barh(names, [values[name] for name in names], color=colours, height=0.7)
    axes.bar_label(bars, fmt="%.2f", padding=3)
    axes.set_title(title, loc="right")
    axes.set_xticks([])
    axes.margins(x=0.2)
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def main() -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "plot", "font.size": 9})
    figure = Figure(figsize=(11, 4.6), layout="constrained")
    *quality_axes, speed_axes, spare = figure.subplots(2, 3).flat
    spare.set_axis_off()
    panels = {
        "symptom-dev MRR": "Bugs to commits: MRR",
        "precedent-dev MRR": "Commits to their precedents: MRR",
        "locomo-dev R@10": "Conversations: recall at 10",
        "faq-dev MRR": "FAQs: MRR",
    }
    for axes, (column, title) in zip(quality_axes, panels.items(), strict=True):
        values = {row["method"]: float(row[column]) for row in first_table_with(column)}
        draw_bars(axes, title, values, higher_is_better=True)
    draw_bars(speed_axes, "80,000 notes: ms a search", milliseconds(), higher_is_better=False)
    figure.savefig(DOCS / "benchmarks.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
