"""The sweep's ratios as short tables and a chart."""

import statistics
from pathlib import Path

from harness import Table, ratio
from matplotlib import rc_context
from matplotlib.figure import Figure

RATIOS = ["Fit", "Fit, command", "Predict", "Predict, command", "One row"]

# By family, algorithm, shape and one of RATIOS.
Results = dict[str, dict[str, dict[str, dict[str, float]]]]


def of_family(found: Results, family: str, key: str) -> list[float]:
    cases = [case for shapes in found[family].values() for case in shapes.values()]
    return [case[key] for case in cases if key in case]


def summarise(found: Results, shapes: list[str]) -> None:
    table = Table("Geometric means, and the cases behind the peer", ["Family", "Cases", *RATIOS])
    for family in found:
        cells = [
            f"{ratio(statistics.geometric_mean(values))} ({sum(value < 1 for value in values)})"
            for values in (of_family(found, family, key) for key in RATIOS)
            if values
        ]
        table.row(family, len(of_family(found, family, "Fit")), *cells)

    def cell(case: dict[str, float], key: str) -> str:
        values = [case[name] for name in (key, f"{key}, command") if name in case]
        texts = [(value, ratio(value).removesuffix("×")) for value in values]
        return " / ".join(f"**{text}**" if value < 1 else text for value, text in texts)

    for key in ("Fit", "Predict"):
        table = Table(f"{key}: library / command line", ["Algorithm", *shapes])
        for algorithms in found.values():
            for name, cases in algorithms.items():
                if any(cells := [cell(cases.get(shape, {}), key) for shape in shapes]):
                    table.row(name, *cells)


def draw(found: Results, file: Path) -> None:
    """A dot for each case, through the library."""
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    axes = figure.subplots()
    for key, offset in (("Fit", -0.15), ("Predict", 0.15)):
        dots = [
            (value, line + offset)
            for line, family in enumerate(found)
            for value in of_family(found, family, key)
        ]
        values, lines = zip(*dots, strict=True)
        axes.scatter(values, lines, s=18, alpha=0.55, linewidths=0, label=key)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlabel="The fastest peer's time divided by ours")
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.set_yticks(range(len(found)), list(found))
    axes.invert_yaxis()
    axes.legend(loc="upper left")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "sweep"}):
        figure.savefig(file, metadata={"Date": None, "Creator": None})
