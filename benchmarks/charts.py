"""Draws the charts of docs/performance.md from its own tables, so that each figure is written once."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parent.parent / "docs"
MET, MISSED, MUTED = "#2a7ab9", "#d1603d", "#a9c9e2"
Rows = list[dict[str, str]]


def table(first_column: str) -> Rows:
    text = (DOCS / "performance.md").read_text("utf-8")
    lines = re.search(rf"^\| {first_column} \|.*\n(?:\|.*\n)+", text, re.MULTILINE)[0].splitlines()
    titles, _, *rows = (
        [re.sub("[`*]", "", cell).strip() for cell in line.split("|")[1:-1]] for line in lines
    )
    return [dict(zip(titles, row, strict=True)) for row in rows]


def number(cell: str) -> float:
    return float(re.search(r"\d[\d,.]*", cell)[0].replace(",", ""))


def draw(
    name: str, labels: list[str], series: list[tuple[str, list[float], list[str], object]], axis: str
) -> None:
    """Bars from 1 on a logarithmic axis. A series has its title, values, their texts, and colours."""
    figure, axes = plt.subplots(
        figsize=(9, 0.8 + 0.2 * len(labels) * (len(series) + 0.6)), layout="constrained"
    )
    height = 0.8 / len(series)
    for at, (title, values, texts, colours) in enumerate(series):
        places = [row + (at + 0.5) * height - 0.4 for row in range(len(labels))]
        bars = axes.barh(places, [each - 1 for each in values], height, left=1, color=colours, label=title)
        axes.bar_label(bars, texts, padding=3, fontsize=8)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_yticks(range(len(labels)), labels, fontsize=9)
    axes.set(xscale="log", xlabel=axis, ylim=(len(labels) - 0.4, -0.6))
    axes.use_sticky_edges = False
    axes.margins(x=0.12)
    axes.xaxis.set_major_locator(plt.LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.spines[["top", "right"]].set_visible(False)
    if len(series) > 1:
        axes.legend(frameon=False, loc="lower right")
    figure.savefig(DOCS / "images" / f"{name}.svg", metadata={"Date": None, "Creator": None})


def draw_targets() -> None:
    rows = table("Measure")
    margins = [
        (number(row["Measured"]) / number(row["Target"])) ** (-1 if "at most" in row["Target"] else 1)
        for row in rows
    ]
    colours = [MET if each >= 1 else MISSED for each in margins]
    series = [("", margins, [row["Measured"] for row in rows], colours)]
    draw("targets", [row["Measure"] for row in rows], series, "Times better than the target")


def draw_workloads() -> None:
    rows = table("Workload")
    series = [
        (title, [number(row[title]) for row in rows], [row[title] for row in rows], colour)
        for title, colour in (("General kernel", MUTED), ("With variants", MET))
    ]
    draw("workloads", [row["Workload"] for row in rows], series, "Times faster than numba-cuda")


if __name__ == "__main__":
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ptxd"})
    draw_targets()
    draw_workloads()
