"""What surrounds the algorithms: vectors, metrics, and saving and loading."""

import os
import pickle
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import datasets
import numpy as np
from harness import Table, best, program, ratio, seconds
from sklearn import linear_model, metrics, neighbors, svm, tree

from workloads.sweep import split


def report_vectors() -> None:
    table = Table("Vectors", ["Operation, stored values", "Peer", "Ours", "Ratio"])
    for name, by, theirs, ours in program("vectors"):
        table.row(
            name, f"{theirs * 1e9:,.1f} ns {by}", f"{ours * 1e9:,.1f} ns", ratio(theirs / ours)
        )


def report_metrics(rows: int) -> None:
    table = Table(f"Metrics of {rows:,} rows", ["Metric", "scikit-learn", "Ours", "Ratio"])
    random = np.random.default_rng(3)
    y = random.integers(10, size=rows)
    guess = np.where(random.random(rows) < 0.8, y, random.integers(10, size=rows))
    chance = (random.random(rows) + 0.3 * (y == 0)) / 1.3
    points = split("classes", "classify", rows)
    ours = program(
        "support",
        "metrics",
        datasets.raw(f"scores-{rows}", lambda: (np.column_stack([guess, chance]), y)),
        datasets.raw(f"points-{rows}", lambda: (points.x, points.y)),
    )
    numbers = y.astype(float), guess.astype(float)
    peers: dict[str, Callable[[], float]] = {
        "accuracy": partial(metrics.accuracy_score, y, guess),
        "macro F1": partial(metrics.f1_score, y, guess, average="macro"),
        "ROC AUC": partial(metrics.roc_auc_score, y == 0, chance),
        "average precision": partial(metrics.average_precision_score, y == 0, chance),
        "log loss": partial(metrics.log_loss, y == 0, chance),
        "MSE": partial(metrics.mean_squared_error, *numbers),
        "R²": partial(metrics.r2_score, *numbers),
        "adjusted Rand index": partial(metrics.adjusted_rand_score, y, guess),
        "mutual information": partial(metrics.normalized_mutual_info_score, y, guess),
        "silhouette": partial(metrics.silhouette_score, points.x, points.y),
    }
    for name, peer in peers.items():
        (theirs, expected), (time, value) = best(peer), ours[name]
        assert abs(value - expected) < 1e-6, (name, value, expected)
        table.row(name, seconds(theirs), seconds(time), ratio(theirs / time))


def save(model: Any, file: Path) -> None:
    """Pickles as safely as we save: to another file, which is flushed to disk and renamed."""
    with open(file.with_suffix(".new"), "wb") as out:
        pickle.dump(model, out, protocol=5)
        out.flush()
        os.fsync(out.fileno())
    file.with_suffix(".new").replace(file)


def report_files() -> None:
    table = Table("Model files", ["Model", "Save", "Ratio", "Load", "Ratio", "Size / pickle's"])
    data = split("classes", "classify", 6000)
    peers = {
        "svc": svm.SVC(),
        "logistic": linear_model.LogisticRegression(),
        "tree": tree.DecisionTreeClassifier(),
        "knn": neighbors.KNeighborsClassifier(),
    }
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model")
        ours = program("support", "files", datasets.raw("files", lambda: (data.x, data.y)), file)
        for name, peer in peers.items():
            saving, loading, size = ours[name]
            their_saving = best(partial(save, peer.fit(data.x, data.y), file))[0]
            their_loading = best(lambda: pickle.loads(file.read_bytes()))[0]
            cells = seconds(saving), ratio(their_saving / saving), seconds(loading)
            table.row(
                name, *cells, ratio(their_loading / loading), f"{size / file.stat().st_size:.0%}"
            )


def report(word: str) -> None:
    if word in "vectors":
        report_vectors()
    if word in "metrics":
        for rows in (150, 1_000_000):
            report_metrics(rows)
    if word in "files":
        report_files()
