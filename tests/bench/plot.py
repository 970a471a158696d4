"""The picture in docs/performance.md: each rate as a share of its ceiling."""

from pathlib import Path

from rows import Row


def draw(groups: dict[str, list[Row]], path: Path) -> None:
    import matplotlib.pyplot as pyplot

    rows = [(group, row) for group, members in groups.items() for row in members
            if row.target.endswith("%") and not group.startswith("cpu-")][::-1]
    figure, axes = pyplot.subplots(figsize=(10, 1 + 0.27 * len(rows)), layout="constrained")
    for y, (group, row) in enumerate(rows):
        share = 100 * row.value / row.reference
        axes.barh(y, share, color="#2a7f62" if row.met else "#c0563b")
        axes.plot([float(row.target.strip("≥% "))] * 2, [y - 0.4, y + 0.4], color="black")
        axes.text(1, y, f"{share:.0f}% of {row.against}", va="center", color="white", fontsize=8)
    labels = [f"{group}: {row.what.split(':')[0]}" for group, row in rows]
    axes.set_yticks(range(len(rows)), labels, fontsize=8)
    axes.set_xlabel("% of the ceiling in the same run; the mark is the target")
    axes.margins(y=0.01)
    figure.savefig(path, dpi=100)
