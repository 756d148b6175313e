"""Every algorithm beside its fastest peer, on generated data of six shapes."""

import subprocess
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import datasets
import fastcluster
import numpy as np
import scipy.sparse
import skfuzzy
import sklearn.cluster
import sklearn.discriminant_analysis as discriminant
import sklearn.linear_model
import sklearn.mixture
import sklearn.naive_bayes
import sklearn.neighbors
import sklearn.neural_network
import sklearn.svm
import sklearn.tree
import sklearnex.cluster
import sklearnex.linear_model
import sklearnex.neighbors
import sklearnex.svm
from datasets import Split
from harness import ROOT, Table, best, in_r, isolated, program, ratio, seconds, wideberth
from sklearn.datasets import make_classification
from sklearn.metrics import accuracy_score, r2_score
from sklearn.preprocessing import normalize
from summary import RATIOS, Results, draw, summarise

SECONDS = 0.3
SCORE_MARGIN = 0.1
# Algorithms whose time grows with the square of the rows get no more than this many.
FEW_ROWS = 8000
# Rows, columns and classes.
SHAPES = {
    "tiny": (150, 4, 3),
    "tall": (100_000, 12, 2),
    "wide": (600, 2500, 4),
    "sparse": (4000, 20_000, 5),
    "classes": (6000, 30, 60),
    "duplicates": (20_000, 8, 3),
}
NARROW = ("tiny", "tall", "classes", "duplicates")
DENSE = (*NARROW, "wide")


def words(rows: int, columns: int, classes: int, random: Any) -> tuple[Any, Any]:
    """Documents of 60 words with Zipf's frequencies, of which a fifth depend on the class."""
    y = random.integers(classes, size=rows)
    ranks = (columns ** random.random((rows, 60))).astype(int)
    drawn = (ranks + (random.random(ranks.shape) < 0.2) * (1 + y[:, None]) * 997) % columns
    entries = np.ones(drawn.size), (np.repeat(np.arange(rows), 60), drawn.ravel())
    return normalize(scipy.sparse.csr_matrix(entries, (rows, columns))), y


@cache
def split(shape: str, task: str, most_rows: int, times: int = 1) -> Split:
    rows, columns, classes = SHAPES[shape]
    rows = times * min(rows, most_rows)
    total, random = rows + max(rows // 4, 150), np.random.default_rng(7)
    if shape == "sparse":
        x, y = words(total, columns, classes, random)
    else:
        drawn = 300 if shape == "duplicates" else total
        options = {"n_redundant": 0, "n_clusters_per_class": 1, "class_sep": 1.5, "flip_y": 0.03}
        informative = min(columns * 3 // 4, 40)
        x, y = make_classification(
            drawn, columns, n_informative=informative, n_classes=classes, random_state=7, **options
        )
        chosen = random.integers(drawn, size=total) if drawn < total else np.arange(total)
        x, y = ((x - x.mean(axis=0)) / x.std(axis=0)).round(5)[chosen], y[chosen]
    if task == "regress":
        signal = x @ (random.normal(size=columns) * (np.arange(columns) < 50))
        y = (signal / signal.std() + 0.3 * random.normal(size=total)).round(5)
    return Split(x[:rows], y[:rows], x[rows:], y[rows:])


class Times(NamedTuple):
    fit: float
    predict: float | None = None
    one_row: float | None = None
    score: float | None = None


@dataclass(frozen=True)
class Case:
    algorithm: "Algorithm"
    shape: str
    times: int = 1

    @property
    def data(self) -> Split:
        return split(self.shape, self.algorithm.task, self.algorithm.most_rows, self.times)

    @property
    def name(self) -> str:
        return f"sweep-{self.shape}-{self.algorithm.task}-{len(self.data.y)}"

    def raw(self) -> tuple[Path, Path]:
        data = self.data
        return (
            datasets.raw(self.name, lambda: (data.x, data.y)),
            datasets.raw(f"{self.name}-test", lambda: (data.test_x, data.test_y)),
        )

    def file(self, part: str, x: Any, y: Any) -> Path:
        if scipy.sparse.issparse(x):
            return datasets.prepared(
                f"{self.name}-{part}.svm", partial(datasets.write_libsvm, x, y)
            )
        header = ",".join(["y", *(f"x{column}" for column in range(x.shape[1]))])
        write = partial(np.savetxt, X=np.column_stack([y, x]), fmt="%.9g", delimiter=",")
        return datasets.prepared(
            f"{self.name}-{part}.csv", partial(write, header=header, comments="")
        )


# A peer is given the case, the algorithm's parameter and a precision.
Peer = Callable[[Case, Any, str], Times]


def classes(case: Case) -> int:
    return SHAPES[case.shape][2]


def eps(case: Case) -> float:
    """The distance within which half of the rows have five others, or 1 if those are copies."""
    search = sklearn.neighbors.NearestNeighbors(n_neighbors=6, algorithm="brute").fit(case.data.x)
    return round(float(np.median(search.kneighbors(case.data.x[:200])[0][:, -1])), 3) or 1


def alpha(case: Case) -> float:
    """A thirtieth of the least penalty that leaves no slope."""
    x, y = case.data.x, case.data.y
    return float(np.abs(x.T @ (y - y.mean())).max() / len(y) / 30)


@dataclass(frozen=True)
class Algorithm:
    name: str
    task: str
    peers: dict[str, Peer] = field(hash=False)
    # The command's algorithm and flags, with {} for the parameter.
    command: str = ""
    parameter: Callable[[Case], float] = lambda _: 0
    shapes: tuple[str, ...] = tuple(SHAPES)
    most_rows: int = 1 << 30


def estimator(make: Callable[[Any], Any]) -> Peer:
    def run(case: Case, parameter: Any, precision: str) -> Times:
        data, model = case.data, make(parameter)
        x, test_x = (datasets.held(rows, precision) for rows in (data.x, data.test_x))
        fit = best(lambda: model.fit(x, data.y), SECONDS)[0]
        if not hasattr(model, "predict"):
            return Times(fit)
        row = test_x[:1]
        times = [best(partial(model.predict, rows), SECONDS)[0] for rows in (test_x, row)]
        is_scored = case.algorithm.task != "cluster"
        return Times(
            fit, times[0], times[1], model.score(test_x, data.test_y) if is_scored else None
        )

    return run


def library(kind: str, parameter_name: str = "", **options: Any) -> dict[str, Peer]:
    """The class `module.Name` of oneDAL, if it has one, and of scikit-learn."""
    module, name = kind.split(".")

    def peer(made: Any) -> Peer:
        return estimator(
            lambda p: made(**options, **({parameter_name: p} if parameter_name else {}))
        )

    found = {"oneDAL": getattr(sklearnex, module, None), "scikit-learn": getattr(sklearn, module)}
    return {by: peer(getattr(of, name)) for by, of in found.items() if hasattr(of, name)}


def function(by: str, fit: Callable[[Any, Any], object]) -> dict[str, Peer]:
    return {by: lambda case, p, _: Times(best(partial(fit, case.data.x, p), SECONDS)[0])}


def r(call: str) -> dict[str, Peer]:
    return {"R": lambda case, p, _: Times(in_r(case.raw()[0], call.format(p), limit=SECONDS)[0])}


def in_rust(crate: str, case: Case, parameter: Any, _: str) -> Times:
    found = program("crates", crate, case.algorithm.name, *case.raw(), parameter)
    if found is None:
        raise ValueError(f"{crate} lacks the algorithm or fails")
    predictions = found.pop("found", None)
    score = {"classify": accuracy_score, "regress": r2_score}.get(case.algorithm.task)
    return Times(**found, score=score(case.data.test_y, predictions) if score else None)


CRATES: dict[str, Peer] = {crate: partial(in_rust, crate) for crate in ("linfa", "smartcore")}


def ward(x: Any, _: Any) -> object:
    return (fastcluster.linkage_vector if x.shape[1] < 16 else fastcluster.linkage)(x, "ward")


def kernel_svms() -> Iterator[Algorithm]:
    few = partial(Algorithm, most_rows=FEW_ROWS)
    yield few("svc", "classify", library("svm.SVC"))
    yield few("nu-svc", "classify", library("svm.NuSVC", "nu"), "nu-svc --nu {}", lambda _: 0.3)
    yield few("svr", "regress", library("svm.SVR"))
    yield few("nu-svr", "regress", library("svm.NuSVR"))
    yield few("one-class", "cluster", library("svm.OneClassSVM"))


def structural_svms() -> Iterator[Algorithm]:
    # 0.1 is LIBLINEAR's own default tolerance.
    peers = library(
        "svm.LinearSVC", "C", multi_class="crammer_singer", fit_intercept=False, tol=0.1
    )
    yield Algorithm("multiclass-ssvm", "classify", peers, "multiclass-ssvm --c {}", lambda _: 1)


def regressions() -> Iterator[Algorithm]:
    def linear(name: str, kind: str, choose: Callable[[Case], float]) -> Algorithm:
        peers = library(f"linear_model.{kind}", "alpha")
        return Algorithm(name, "regress", peers, f"{name} --alpha {{}}", choose)

    yield Algorithm("ols", "regress", library("linear_model.LinearRegression"), shapes=DENSE)
    yield linear("ridge", "Ridge", lambda _: 1)
    yield linear("lasso", "Lasso", alpha)
    yield linear("elastic-net", "ElasticNet", alpha)
    yield Algorithm("bayesian", "regress", library("linear_model.BayesianRidge"), shapes=DENSE)
    yield Algorithm("sgd", "regress", library("linear_model.SGDRegressor"))
    logistic = library("linear_model.LogisticRegression", max_iter=1000)
    logistic["Newton"] = estimator(
        lambda _: sklearn.linear_model.LogisticRegression(solver="newton-cg")
    )
    yield Algorithm("logistic", "classify", logistic, "logistic --c 1")
    steps = r("step(lm(y ~ ., data.frame(x)), trace=0)")
    yield Algorithm("stepwise", "regress", steps, shapes=NARROW)
    yield Algorithm("mars", "regress", r("earth::earth(x, y)"), shapes=NARROW)


def clusterings() -> Iterator[Algorithm]:
    def grouping(name: str, peers: dict[str, Peer], flags: str, **options: Any) -> Algorithm:
        choose = classes if "--k" in flags else eps
        return Algorithm(name, "cluster", peers, f"{name} {flags}", choose, **options)

    yield grouping("kmeans", library("cluster.KMeans", "n_clusters", n_init=1), "--k {} --n-init 1")
    fuzzy = function("scikit-fuzzy", lambda x, k: skfuzzy.cmeans(x.T, k, 2, 0, 20, seed=0))
    yield grouping("fuzzy-cmeans", fuzzy, "--k {} --max-iter 20 --tol 0", shapes=DENSE)
    mixture = library("mixture.GaussianMixture", "n_components", max_iter=10, tol=0)
    yield grouping("gmm", mixture, "--k {} --max-iter 10 --tol 0", shapes=NARROW)
    linkage = function("fastcluster", ward)
    yield grouping("hierarchical", linkage, "--k {}", shapes=DENSE, most_rows=FEW_ROWS)
    density = library("cluster.DBSCAN", "eps") | r("dbscan::dbscan(x, {}, 5)")
    yield grouping("dbscan", density, "--eps {}", most_rows=20_000)
    ordering = r("dbscan::optics(x, {}, 5)")
    yield grouping("optics", ordering, "--max-eps {}", shapes=DENSE, most_rows=FEW_ROWS)


def classifiers() -> Iterator[Algorithm]:
    def both(name: str, stem: str) -> Iterator[Algorithm]:
        yield Algorithm(name, "classify", library(f"{stem}Classifier"), f"{name} --task classify")
        peers = library(f"{stem}Regressor")
        yield Algorithm(f"{name}-regress", "regress", peers, f"{name} --task regress")

    yield Algorithm("linear-svc", "classify", library("svm.LinearSVC"))
    yield Algorithm("linear-svr", "regress", library("svm.LinearSVR"))
    yield from both("knn", "neighbors.KNeighbors")
    yield from both("tree", "tree.DecisionTree")
    yield Algorithm("naive-bayes", "classify", library("naive_bayes.GaussianNB"), shapes=DENSE)
    counts = library("naive_bayes.BernoulliNB")
    yield Algorithm("bernoulli", "classify", counts, "naive-bayes --kind bernoulli")
    lda = {
        solver: estimator(partial(lambda s, _: discriminant.LinearDiscriminantAnalysis(s), solver))
        for solver in ("lsqr", "svd")
    }
    yield Algorithm("lda", "classify", lda, shapes=DENSE)
    # Without a tolerance of 0, scikit-learn refuses classes whose columns are nearly dependent.
    qda = library("discriminant_analysis.QuadraticDiscriminantAnalysis", tol=0)
    yield Algorithm("qda", "classify", qda, shapes=NARROW)
    yield Algorithm("perceptron", "classify", library("linear_model.Perceptron"))
    network = library("neural_network.MLPClassifier", max_iter=10)
    yield Algorithm("mlp", "classify", network, "mlp --task classify --epochs 10")


FAMILIES = {
    "kernel SVMs": kernel_svms,
    "structural SVMs": structural_svms,
    "regression": regressions,
    "clustering": clusterings,
    "classifiers": classifiers,
}


ONE_PRECISION = ("R", "fastcluster", "scikit-fuzzy", *CRATES)


def time_peers(case: Case, parameter: float) -> list[tuple[Times, str]]:
    """Each peer in each precision. One that fails or falls far behind is left out."""

    def attempt(peer: Peer, precision: str) -> list[Times]:
        warnings.simplefilter("ignore")
        try:
            return [peer(case, parameter, precision)]
        except (ValueError, TypeError, RuntimeError, subprocess.CalledProcessError):
            return []

    found: list[tuple[Times, str]] = []
    for by, peer in (case.algorithm.peers | CRATES).items():
        if by in ("R", *CRATES) and scipy.sparse.issparse(case.data.x):
            continue
        for precision in ("f8",) if by in ONE_PRECISION else ("f4", "f8"):
            spent = [3 * SECONDS + 1.2 * (t.fit + 2 * (t.predict or 0)) for t, _ in found]
            times = isolated(partial(attempt, peer, precision), min(spent, default=60))
            found += [(timed, by) for timed in times or []]
    return found


def time_ours(case: Case, parameter: float) -> tuple[Times, Times]:
    """Through the library, and through the command line."""
    data, algorithm = case.data, case.algorithm
    own = Times(**program("estimator", algorithm.name, *case.raw(), parameter))
    name, *flags = (algorithm.command or algorithm.name).format(parameter).split()
    if case.shape != "sparse":
        flags += ["--ignore" if algorithm.task == "cluster" else "--target", "y", "--scale", "none"]
    files = case.file("train", data.x, data.y), case.file("test", data.test_x, data.test_y)
    report = wideberth("train", name, files[0], "--test", files[1], *flags, limit=SECONDS)
    return own, Times(report["fit_seconds"], report["test"]["predict_seconds"])


def compare(table: Table, case: Case) -> dict[str, float]:
    parameter = isolated(partial(case.algorithm.parameter, case)) or 0
    own, command = time_ours(case, parameter)
    peers = time_peers(case, parameter)
    # A peer that is fast because its model is far worse counts only if there is no other.
    least = (own.score or 0) - SCORE_MARGIN
    peers = [peer for peer in peers if peer[0].score is None or peer[0].score >= least] or peers
    fastest, by = min(peers, key=lambda found: found[0].fit)
    ratios = {"Fit": fastest.fit / own.fit, "Fit, command": fastest.fit / command.fit}
    if fastest.predict and own.predict and command.predict and own.one_row:
        predict = min(times.predict for times, _ in peers if times.predict)
        ratios["Predict"] = predict / own.predict
        ratios["Predict, command"] = predict / command.predict
        ratios["One row"] = min(times.one_row for times, _ in peers if times.one_row) / own.one_row
    scores = "" if fastest.score is None else f"{own.score:.3f} / {fastest.score:.3f}"
    cells = [ratio(ratios[key]) if key in ratios else "" for key in RATIOS]
    times = f"{seconds(fastest.fit)} {by}", seconds(own.fit), seconds(own.predict or 0)
    table.row(f"{case.algorithm.name}, {case.shape}", *times, *cells, scores)
    return ratios


def report(word: str) -> None:
    table = Table("Sweep", ["Case", "Peer's fit", "Our fit", "Our prediction", *RATIOS, "Scores"])
    found: Results = defaultdict(lambda: defaultdict(dict))
    for family, algorithms in FAMILIES.items():
        cases = [Case(algorithm, shape) for algorithm in algorithms() for shape in algorithm.shapes]
        for case in cases:
            if word in f"{family}, {case.algorithm.name}, {case.shape}":
                # Made here, the data is inherited by every peer's process.
                case.raw()
                found[family][case.algorithm.name][case.shape] = compare(table, case)
    summarise(found, list(SHAPES))
    if not word:
        draw(found, ROOT / "docs/sweep.svg")
