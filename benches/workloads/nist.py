"""Correct digits on NIST's certified least-squares problems, through the command line."""

from functools import partial
from typing import Any

import datasets
import numpy as np
import pandas as pd
from harness import Table, program

DEGREES = {"Norris": 1, "Pontius": 2, "NoInt1": 1, "NoInt2": 1, "Filip": 10, "Longley": 1} | {
    f"Wampler{k}": 5 for k in range(1, 6)
}
HEADER_LINES = 60


def digits(found: Any, certified: Any) -> float:
    """The fewest correct digits of any value that is not 0. NIST certifies 15."""
    errors = np.abs(np.array(found)[certified != 0] / certified[certified != 0] - 1)
    return float(-np.log10(errors.max(initial=1e-15)))


def report(word: str) -> None:
    table = Table("NIST StRD: correct digits", ["File", "Coefficients", "Standard errors"])
    for name in (name for name in DEGREES if word in name):
        lines = datasets.path(f"nist/{name}.dat").read_text().splitlines()
        header = (line.split() for line in lines[:HEADER_LINES] if line.strip())
        certified = np.array([w[1:] for w in header if w[0].strip("0123456789") == "B"], float)
        cells = pd.DataFrame(line.split() for line in lines[HEADER_LINES:] if line.strip())
        file = datasets.prepared(f"{name}.csv", partial(cells.add_prefix("v").to_csv, index=False))
        flags = ["--target=v0", f"--degree={DEGREES[name]}", "--json", "--quiet"]
        flags += ["--no-intercept"] if name.startswith("NoInt") else []
        model = program("wideberth", "train", "ols", file, *flags)["model"]
        values = [model["intercept"], *model["coefficients"]][-len(certified) :]
        errors = [model.get("intercept_standard_error"), *model["standard_errors"]][
            -len(certified) :
        ]
        reached = digits(values, certified[:, 0]), digits(errors, certified[:, 1])
        table.row(
            name, f"{reached[0]:.1f}", f"{reached[1]:.1f}" if certified[:, 1].any() else "all 0"
        )
        assert reached[0] >= 12 and reached[1] >= 7, name
