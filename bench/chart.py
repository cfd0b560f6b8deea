"""Draw the README's chart from the results of bench/run.py."""

import argparse
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from report import Result, by_family, read_results, speed_against, times
from workload import BENCH, RESULTS

FAMILIES = {
    "core": "Grouping",
    "exchange": "Joins, unions",
    "mv": "By array element",
    "distinct": "Distinct counts",
    "variant": "Variant paths",
    "tpch": "TPC-H",
    "flights": "NYC flights",
}
COLORS = {"DuckDB": "#e69f00", "ClickHouse": "#56b4e9", "DataFusion": "#009e73", "Polars": "#cc79a7"}
TICKS = (0.5, 1, 2, 5, 10, 20, 50, 100)


def draw(results: list[Result]) -> Figure:
    families = {name: members for name, members in by_family(results).items() if name in FAMILIES}
    figure = Figure(figsize=(8.5, 1.3 + 0.8 * len(families)), layout="constrained")
    axes = figure.subplots()
    height = 1 / (len(COLORS) + 1)
    for row, members in enumerate(families.values()):
        for place, (peer, color) in enumerate(COLORS.items()):
            if peer not in members[0].peers or not (mean := speed_against(members, peer)):
                continue
            y = row + (place - (len(COLORS) - 1) / 2) * height
            speeds = [speed for member in members if (speed := speed_against([member], peer))]
            axes.barh(y, mean - 1, height * 0.9, left=1, color=color, label=peer if row == 0 else None)
            axes.plot(speeds, [y] * len(speeds), "o", color="black", alpha=0.5, markersize=2)
            axes.text(1.01, y, times(mean), transform=axes.get_yaxis_transform(), va="center", fontsize=8)
    axes.set_xscale("log")
    axes.set_xticks(TICKS, [f"{tick:g}x" for tick in TICKS])
    axes.minorticks_off()
    axes.set_yticks(range(len(families)), [FAMILIES[name] for name in families])
    axes.invert_yaxis()
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel("Bars are geometric means, and dots are queries. Left of 1x, Tally is slower.")
    axes.set_title("Tally's speed against each engine", loc="left")
    axes.legend(loc="lower right", frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=RESULTS)
    parser.add_argument("--output", type=Path, default=BENCH.parent / "docs" / "speed.svg")
    args = parser.parse_args()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tally"}):  # The same results, the same file.
        draw(read_results(args.results)).savefig(args.output, metadata={"Date": None})


if __name__ == "__main__":
    main()
