"""Clustering beside oneDAL, scikit-learn, scikit-fuzzy, fastcluster and R's dbscan."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from time import perf_counter
from typing import Any

import datasets
import fastcluster
import numpy as np
import pandas as pd
import polars
import skfuzzy
import sklearn.cluster
import sklearn.mixture
import sklearnex.cluster
from harness import (
    Table,
    best,
    in_r,
    isolated,
    peak_megabytes,
    program,
    ratio,
    seconds,
    wideberth,
)
from scipy.spatial.distance import cdist

SEEDS = range(20)
SECONDS_FOR_SEEDS = 4
MIN_SAMPLES = 10

# The seconds and a description of the result.
Timing = tuple[float, str]


def blobs(rows: int, columns: int, centres: int, spread: float) -> Any:
    random = np.random.default_rng(0)
    chosen = random.normal(size=(centres, columns))[random.integers(centres, size=rows)]
    return (chosen + spread * random.normal(size=(rows, columns))).round(5)


def plane(rows: int) -> Any:
    """Uniform points of the same density whatever their number."""
    return (np.random.default_rng(0).random((rows, 2)) * rows**0.5).round(5)


def shape(name: str, ending: str = "data") -> Any:
    return np.loadtxt(datasets.path(f"cluster/{name}.{ending}"))


SETS: dict[str, Callable[[], Any]] = {
    "birch1": partial(shape, "birch1"),
    "birch1 ÷ 5": lambda: shape("birch1")[::5],
    "s1": partial(shape, "s1"),
    "unbalance": partial(shape, "unbalance"),
    "letter": lambda: pd.read_csv(datasets.path("tables/letter.csv")).drop(columns="lettr"),
    "usps": lambda: datasets.dense(datasets.split("usps").x),
    "fashion": lambda: datasets.split("fashion").x,
    "200,000 × 3": partial(blobs, 200_000, 3, 8, 0.4),
    "20,000 × 8": partial(blobs, 20_000, 8, 30, 0.5),
    "50,000 × 32": partial(blobs, 50_000, 32, 30, 1.5),
    "30,000 × 128": partial(blobs, 30_000, 128, 20, 3),
    "100,000": partial(plane, 100_000),
    "1,000,000": partial(plane, 1_000_000),
}


@cache
def rows(data: str) -> Any:
    return np.ascontiguousarray(SETS[data](), dtype=float)


def file(data: str) -> Path:
    def write(path: Path) -> None:
        polars.DataFrame(rows(data), orient="row").write_csv(path)

    return datasets.prepared(f"cluster {data}.csv", lambda path: isolated(lambda: write(path)))


def train(algorithm: str, data: str, flags: str) -> dict[str, Any]:
    return wideberth("train", algorithm, file(data), *flags.split())


def over_seeds(fit: Callable[[int], tuple[float, float]]) -> Timing:
    """The median time and the mean objective, over fewer seeds if they are slow."""
    runs: list[tuple[float, float]] = []
    start = perf_counter()
    while len(runs) < len(SEEDS) and perf_counter() - start < SECONDS_FOR_SEEDS:
        runs.append(fit(SEEDS[len(runs)]))
    times, values = zip(*runs, strict=True)
    return statistics.median(times), f"{statistics.mean(values):.7g}"


@dataclass(frozen=True)
class Workload:
    name: str
    data: str
    ours: Callable[[], Timing]
    peers: dict[str, Callable[[Any], Timing]]


def ours(algorithm: str, data: str, flags: str, *keys: str) -> Timing:
    report = train(algorithm, data, flags)
    values = [{**report, **report["model"]}[key] for key in keys]
    return report["fit_seconds"], ", ".join(f"{value:.7g}" for value in values)


def ours_seeded(algorithm: str, data: str, flags: str) -> Timing:
    arguments = ["train", algorithm, file(data), *flags.split(), "--json", "--quiet"]

    def fit(seed: int) -> tuple[float, float]:
        report = program("wideberth", *arguments, "--seed", seed)
        return report["fit_seconds"], report["objective"]

    return over_seeds(fit)


def lloyd(data: str, k: int, rounds: int) -> Workload:
    def peer(x: Any) -> Timing:
        x = x.astype("f4")
        model = sklearnex.cluster.KMeans(k, init=x[:k], n_init=1, max_iter=rounds, tol=0)
        return best(lambda: model.fit(x))[0], f"{model.inertia_:.7g}"

    flags = f"--k {k} --init first --max-iter {rounds} --tol 0 --float32"
    run = partial(ours, "kmeans", data, flags, "inertia")
    return Workload(f"k-means, {data}, k={k}, {rounds} rounds", data, run, {"oneDAL": peer})


def seeded(fit: Callable[[int], float]) -> Timing:
    def timed(seed: int) -> tuple[float, float]:
        start = perf_counter()
        objective = fit(seed)
        return perf_counter() - start, objective

    return over_seeds(timed)


def kmeans(data: str, k: int) -> Workload:
    def peer(module: Any, x: Any) -> Timing:
        x = x.astype("f4")
        return seeded(lambda seed: module.KMeans(k, n_init=1, random_state=seed).fit(x).inertia_)

    run = partial(ours_seeded, "kmeans", data, f"--k {k} --n-init 1 --float32")
    modules = {"oneDAL": sklearnex.cluster, "scikit-learn": sklearn.cluster}
    peers: dict[str, Any] = {name: partial(peer, module) for name, module in modules.items()}
    return Workload(f"k-means++, {data}, k={k}", data, run, peers)


def fuzzy(data: str, k: int, rounds: int) -> Workload:
    def peer(x: Any) -> Timing:
        return seeded(lambda seed: skfuzzy.cmeans(x.T, k, 2, 0, rounds, seed=seed)[4][-1])

    run = partial(ours_seeded, "fuzzy-cmeans", data, f"--k {k} --max-iter {rounds} --tol 0")
    name = f"fuzzy c-means, {data}, k={k}, {rounds} rounds"
    return Workload(name, data, run, {"scikit-fuzzy": peer})


def mixture(data: str, k: int, rounds: int) -> Workload:
    def peer(x: Any) -> Timing:
        model = partial(sklearn.mixture.GaussianMixture, k, tol=0, max_iter=rounds)
        return seeded(lambda seed: model(random_state=seed).fit(x).lower_bound_)

    run = partial(ours_seeded, "gmm", data, f"--k {k} --max-iter {rounds} --tol 0")
    return Workload(f"mixture, {data}, k={k}, {rounds} rounds", data, run, {"scikit-learn": peer})


def density(algorithm: str, data: str, eps: float, peer: str = "R") -> Workload:
    def in_dbscan(x: Any) -> Timing:
        stem = datasets.raw(f"cluster {data}", lambda: (x, np.zeros(len(x))))
        labels = (
            "m$cluster" if algorithm == "dbscan" else f"dbscan::extractDBSCAN(m, {eps})$cluster"
        )
        call = f"dbscan::{algorithm}(x, {eps}, {MIN_SAMPLES})"
        time, counts = in_r(stem, call, f"c(max({labels}), sum({labels} == 0))")
        return time, ", ".join(f"{count:.0f}" for count in counts)

    def in_onedal(x: Any) -> Timing:
        x = x.astype("f4")
        time, model = best(lambda: sklearnex.cluster.DBSCAN(eps, min_samples=MIN_SAMPLES).fit(x))
        return time, f"{model.labels_.max() + 1}, {(model.labels_ < 0).sum()}"

    flags = f"--eps {eps} --min-samples {MIN_SAMPLES}"
    run = partial(ours, algorithm, data, flags, "clusters", "noise")
    peers: dict[str, Any] = {peer: in_dbscan if peer == "R" else in_onedal}
    return Workload(f"{algorithm.upper()}, {data}, eps {eps}", data, run, peers)


def linkage(method: str, data: str) -> Workload:
    def peer(x: Any) -> Timing:
        if method != "average" and x.shape[1] < 16:
            time, merges = best(lambda: fastcluster.linkage_vector(x, method))
        else:
            time, merges = best(lambda: fastcluster.linkage(x, method))
        return time, f"{merges[-1, 2]:.7g}"

    run = partial(ours, "hierarchical", data, f"--linkage {method}", "last_height")
    return Workload(f"{method} linkage, {data}", data, run, {"fastcluster": peer})


def workloads() -> Iterator[Workload]:
    yield lloyd("fashion", 100, 50)
    for data, k in [("birch1", 100), ("200,000 × 3", 8), ("50,000 × 32", 30)]:
        yield kmeans(data, k)
    for data, k in [("30,000 × 128", 20), ("usps", 10), ("fashion", 10)]:
        yield kmeans(data, k)
    yield from [fuzzy("birch1", 100, 10), fuzzy("usps", 10, 50)]
    yield from [mixture("letter", 26, 50), mixture("200,000 × 3", 8, 20), mixture("usps", 10, 10)]
    yield from [density("dbscan", "birch1", 5000), density("dbscan", "20,000 × 8", 1)]
    yield density("dbscan", "usps", 6, "oneDAL")
    yield from [density("optics", "birch1", 20_000), density("optics", "20,000 × 8", 1.5)]
    for method in ("ward", "average", "single"):
        yield from [linkage(method, "birch1 ÷ 5"), linkage(method, "usps")]


def finds_all(data: str, seed: int) -> bool:
    """Whether each reference cluster's mean is the nearest to one of the centres."""
    labels = shape(data, "labels")
    means = [rows(data)[labels == label].mean(axis=0) for label in np.unique(labels)]
    flags = ["--k", len(means), "--seed", seed, "--json"]
    centres = program("wideberth", "train", "kmeans", file(data), *flags)["model"]["centres"]
    return len(set(cdist(centres, means).argmin(axis=1))) == len(means)


def report(word: str) -> None:
    table = Table("Clustering", ["Workload", "Peer", "Ours", "Ratio", "Ours / peer's"])
    for workload in filter(lambda workload: word in workload.name, workloads()):
        time, result = workload.ours()
        x = rows(workload.data)
        timings = [(isolated(partial(run, x)), peer) for peer, run in workload.peers.items()]
        (theirs, expected), peer = min((timing, peer) for timing, peer in timings if timing)
        cells = [f"{seconds(theirs)} {peer}", seconds(time), ratio(theirs / time)]
        table.row(workload.name, *cells, f"{result} / {expected}")

    table = Table("Default k-means", ["Data", "Seeds of 20 that find every cluster"])
    for data in ("s1", "unbalance") if word in "seeds" else ():
        table.row(data, sum(finds_all(data, seed) for seed in range(20)))

    sizes = ["100,000", "1,000,000"]
    table = Table("Growth with the rows", ["Workload", *sizes, "Time", "Memory"])
    growing = {
        "kmeans": "--k 100 --init first --max-iter 20 --tol 0",
        "dbscan": f"--eps 2 --min-samples {MIN_SAMPLES}",
    }
    for algorithm, flags in growing.items() if word in "growth" else ():
        times = [train(algorithm, size, flags)["fit_seconds"] for size in sizes]
        commands = [["train", algorithm, file(size), *flags.split()] for size in sizes]
        peaks = [peak_megabytes("wideberth", *command)[0] for command in commands]
        cells = [f"{seconds(time)}, {peak:.0f} MB" for time, peak in zip(times, peaks, strict=True)]
        table.row(algorithm, *cells, ratio(times[1] / times[0]), ratio(peaks[1] / peaks[0]))
