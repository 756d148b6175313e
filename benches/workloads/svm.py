"""Kernel SVMs beside oneDAL and LIBSVM: RBF kernel, tolerance 0.001, a cache of 200 MB."""

import math
import statistics
from dataclasses import dataclass
from functools import partial
from typing import Any

import datasets
import scipy.sparse
import sklearn.svm
import sklearnex.svm
from harness import Table, best, isolated, program, ratio, seconds, wideberth


@dataclass(frozen=True)
class Workload:
    name: str
    data: str
    # For one class, this is ν.
    c: float
    gamma: float
    algorithm: str = "svc"

    def flags(self) -> list[object]:
        control = "--nu" if self.algorithm == "one-class" else "--c"
        return [control, self.c, "--gamma", self.gamma]


REAL = [
    Workload("a9a, γ=1", "a9a", 1, 1),
    Workload("a9a, γ=0.05", "a9a", 1, 0.05),
    Workload("w7a", "w7a", 8, 0.05),
    Workload("usps", "usps", 10, 0.01),
    Workload("letter", "letter", 10, 0.2),
    Workload("fashion, 20,000 rows", "fashion20000", 10, 0.01),
    Workload("news20", "news20", 10, 1),
    Workload("housing, ε-SVR", "housing", 10, 0.5, "svr"),
    Workload("housing, one class", "housing", 0.1, 0.5, "one-class"),
    Workload("svmguide1", "svmguide1", 2, 0.0002),
]
GENERATED = [
    Workload("tall, 200,000 × 20", "tall", 1, 0.05),
    Workload("wide, 5,000 × 1,500", "wide", 1, 0.0007),
    Workload("imbalanced, 1% of 50,000", "imbalanced", 10, 0.03),
    Workload("100 classes, 15,000 × 40", "classes", 10, 0.025),
    Workload("C=1000, 10,000 × 10", "noisy", 1000, 0.1),
]


@dataclass(frozen=True)
class Timing:
    peer: str
    fit: float
    predict: float
    quality: float


def time_peer(workload: Workload, peer: str, x: Any, test_x: Any) -> Timing:
    data = datasets.split(workload.data)
    module = sklearnex.svm if peer == "oneDAL" else sklearn.svm
    if workload.algorithm == "one-class":
        model = module.OneClassSVM(nu=workload.c, gamma=workload.gamma)
    else:
        machine = module.SVC if workload.algorithm == "svc" else module.SVR
        model = machine(C=workload.c, gamma=workload.gamma)
    fit, _ = best(lambda: model.fit(x, data.y))
    predict, predictions = best(lambda: model.predict(test_x))
    quality = {
        "svc": (predictions == data.test_y).mean(),
        "svr": ((predictions - data.test_y) ** 2).mean(),
        "one-class": len(model.support_),
    }
    return Timing(peer, fit, predict, quality[workload.algorithm])


def time_peers(workload: Workload) -> list[Timing]:
    """Each peer in each precision and storage. One that falls far behind is cut short."""
    data = datasets.split(workload.data)
    storages = [datasets.dense] if data.x.shape[1] < 10_000 else []
    if scipy.sparse.issparse(data.x) and data.x.nnz < math.prod(data.x.shape) / 4:
        storages.append(scipy.sparse.csr_matrix)
    peers = [("oneDAL", "f4"), ("oneDAL", "f8")] if workload.algorithm != "one-class" else []
    timings: list[Timing] = []
    for peer, precision in [*peers, ("LIBSVM", "f8")]:
        for store in storages:
            x, test_x = (store(x).astype(precision) for x in (data.x, data.test_x))
            if scipy.sparse.issparse(x):
                for rows in (x, test_x):
                    rows.indices, rows.indptr = rows.indices.astype("i4"), rows.indptr.astype("i4")
            limit = min((3.5 + 1.3 * (t.fit + t.predict) for t in timings), default=None)
            if timing := isolated(partial(time_peer, workload, peer, x, test_x), limit):
                timings.append(timing)
    return timings


def run(table: Table, workload: Workload) -> list[float]:
    train, test = datasets.files(workload.data)
    command = ["train", workload.algorithm, train, "--test", test, *workload.flags()]
    cli, narrow = wideberth(*command), wideberth(*command, env={"WIDEBERTH_SIMD": "avx2"})
    library = program("svm", workload.algorithm, train, test, workload.c, workload.gamma)
    peers = time_peers(workload)
    fitter, predictor = min(peers, key=lambda t: t.fit), min(peers, key=lambda t: t.predict)
    fits = [cli["fit_seconds"], library["fit_seconds"], narrow["fit_seconds"]]
    predictions = [cli["test"]["predict_seconds"], library["predict_seconds"]]
    ratios = [fitter.fit / fit for fit in fits] + [predictor.predict / p for p in predictions]
    form, quality = {
        "svc": ("{:.3%}", cli["test"].get("accuracy")),
        "svr": ("MSE {:.5f}", cli["test"].get("mse")),
        "one-class": ("{} SVs", cli["model"]["support_vectors"]),
    }[workload.algorithm]
    table.row(
        workload.name,
        f"{seconds(fitter.fit)} {fitter.peer}",
        seconds(fits[0]),
        *map(ratio, ratios[:3]),
        f"{seconds(predictor.predict)} {predictor.peer}",
        seconds(predictions[0]),
        *map(ratio, ratios[3:]),
        f"{library['one_row_seconds'] * 1e6:.0f} µs",
        f"{form.format(quality)} / {form.format(fitter.quality)}",
    )
    return ratios


def report(word: str) -> None:
    fit = ["Peer's fit", "Our fit", "Ratio", "Library", "AVX2"]
    predict = ["Peer's prediction", "Ours", "Ratio", "Library", "One row"]
    for title, workloads in [("real data", REAL), ("generated data", GENERATED)]:
        table = Table(f"Kernel SVMs, {title}", ["Workload", *fit, *predict, "Ours / peer's"])
        rows = [run(table, load) for load in workloads if word in f"{load.name} {title}"]
        if len(rows) > 1:
            means = [ratio(statistics.geometric_mean(column)) for column in zip(*rows, strict=True)]
            table.row("geometric mean", "", "", *means[:3], "", "", *means[3:], "", "")
