"""How time and memory grow when the sweep's tall data has ten times the rows."""

import json

from harness import Table, peak_megabytes, ratio, seconds

from workloads.sweep import FAMILIES, Case


def measure(case: Case) -> tuple[float, int]:
    algorithm = case.algorithm
    memory, report = peak_megabytes(
        "estimator", algorithm.name, *case.raw(), algorithm.parameter(case)
    )
    return json.loads(report)["fit"], memory


def report(word: str) -> None:
    columns = ["Algorithm", "Rows", "Fit", "Growth", "Peak memory", "Growth"]
    table = Table("Ten times the rows", columns)
    for algorithm in (algorithm for family in FAMILIES.values() for algorithm in family()):
        # Nearest neighbours do their work when they predict.
        if word in algorithm.name and not algorithm.name.startswith("knn"):
            large = Case(algorithm, "tall", 10)
            (time, memory), (longer, more) = measure(Case(algorithm, "tall")), measure(large)
            cells = seconds(longer), ratio(longer / time), f"{more} MB", ratio(more / memory)
            table.row(algorithm.name, f"{len(large.data.y):,}", *cells)
