"""Reading files, and a grid search."""

from pathlib import Path

import datasets
import pandas as pd
import polars
import sklearnex.svm
from harness import Table, best, isolated, program, ratio, seconds, wideberth
from sklearn.datasets import load_svmlight_file
from sklearn.model_selection import GridSearchCV, StratifiedKFold

GRID = {"C": [0.1, 1, 10, 100], "gamma": [0.003, 0.01, 0.03]}


def search_with_onedal(precision: str) -> tuple[float, float]:
    data = datasets.split("usps")
    search = GridSearchCV(sklearnex.svm.SVC(), GRID, cv=StratifiedKFold(5, shuffle=True))
    x = datasets.dense(data.x).astype(precision)
    return best(lambda: search.fit(x, data.y))[0], search.best_score_


def write_csv(file: Path) -> None:
    data = datasets.split("fashion20000")
    pd.DataFrame(data.x).add_prefix("p").assign(label=data.y).to_csv(
        file, index=False, float_format="%.9g"
    )


def report(word: str) -> None:
    table = Table("Workflow", ["Workload", "Peer", "Ours", "Ratio", "Ours / peer's"])

    def row(name: str, peer: str, theirs: float | None, ours: float, quality: str = "") -> None:
        assert theirs
        table.row(name, f"{seconds(theirs)} {peer}", seconds(ours), ratio(theirs / ours), quality)

    if word in (name := "grid search, usps, 4 C × 3 γ × 5 folds"):
        grid = [f"--grid={key.lower()}={','.join(map(str, GRID[key]))}" for key in GRID]
        ours = wideberth("tune", "svc", datasets.files("usps")[0], *grid)
        single = isolated(lambda: search_with_onedal("f4"))
        assert single
        theirs, score = min(single, isolated(lambda: search_with_onedal("f8"), single[0]) or single)
        row(name, "oneDAL", theirs, ours["fit_seconds"], f"{ours['best_score']:.2%} / {score:.2%}")
    if word in (name := "read fashion, 20,000 rows, LIBSVM text"):
        text = datasets.files("fashion20000")[0]
        reading = isolated(lambda: best(lambda: load_svmlight_file(text))[0])
        row(name, "scikit-learn", reading, program("read", text)["read_seconds"])
    if word in (name := "read fashion, 20,000 rows, CSV to a matrix"):
        csv = datasets.prepared("fashion20000.csv", write_csv)
        types = [polars.Float64] * 785
        reading = isolated(
            lambda: best(lambda: polars.read_csv(csv, schema_overrides=types).to_numpy())[0]
        )
        row(name, "polars", reading, program("read", csv, "label")["read_seconds"])
