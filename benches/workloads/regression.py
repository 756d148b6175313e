"""Regression beside scikit-learn, oneDAL, celer, LIBLINEAR and R.

Iterative rows are compared at equal quality: the peer runs at its default tolerance, and ours at
the loosest power of ten that reaches the peer's objective. Our default's time is shown too.
"""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

import celer
import datasets
import numpy as np
import pandas as pd
import scipy.sparse
import sklearn.linear_model as lm
import sklearnex.linear_model as onedal
from harness import Table, best, in_r, isolated, program, ratio, seconds
from scipy.special import logsumexp

# A plane is its intercepts, and its coefficients with a row for each output.
Plane = tuple[Any, Any]
Peer = Callable[[], tuple[float, Plane]]


@cache
def problem(name: str) -> tuple[Any, Any]:
    if name == "pixel":
        pixels = datasets.split("fashion").x
        return np.delete(pixels, 400, axis=1), pixels[:, 400].copy()
    if name in ("houses", "places"):
        table = pd.read_csv(datasets.path("tables/housing.csv")).dropna()
        columns = table.iloc[:, : 8 if name == "houses" else 2]
        return np.ascontiguousarray(columns, float), table["median_house_value"].to_numpy()
    if name == "halves":
        return datasets.split("news20").x, np.sign(datasets.split("news20").y - 10.5)
    return datasets.split(name).x, datasets.split(name).y


def stem(name: str) -> Path:
    return datasets.raw(name, lambda: problem(name))


def ours(algorithm: str, name: str, parameter: float, tol: float = 0) -> tuple[float, Any]:
    result = program("regression", algorithm, stem(name), parameter, tol)
    return result["seconds"], result["model"]


def fitted(model: Any, name: str, convert: Callable[[Any], Any] = lambda x: x) -> Peer:
    """A peer that is handed the rows in the form that it likes best."""

    def run() -> tuple[float, Plane]:
        x, y = problem(name)
        x = convert(x)
        with warnings.catch_warnings(action="ignore"):
            time = best(lambda: model.fit(x, y))[0]
        return time, (model.intercept_, model.coef_)

    return run


def sklearn_path() -> tuple[float, Plane]:
    x, y = problem("pixel")

    def fit() -> Plane:
        means = x.mean(axis=0)
        centred, target = x - means, y - y.mean()
        products = {"precompute": centred.T @ centred, "Xy": centred.T @ target}
        last = lm.lasso_path(centred, target, check_input=False, **products)[1][:, -1]
        return y.mean() - means @ last, last

    return best(fit)


@dataclass
class Row:
    title: str
    algorithm: str
    data: str
    parameter: float
    peers: dict[str, Peer] = field(default_factory=dict)

    def objective(self, plane: Plane) -> float:
        x, y = problem(self.data)
        slopes = np.atleast_2d(plane[1]).astype(float)
        scores = x @ slopes.T + plane[0]
        l1, l2 = np.abs(slopes).sum(), (slopes**2).sum()
        if self.algorithm.startswith("logistic"):
            scores = np.column_stack([0 * y, scores]) if len(slopes) == 1 else scores
            own = scores[np.arange(len(y)), np.unique(y, return_inverse=True)[1]]
            penalty = l1 if self.algorithm.endswith("l1") else l2 / 2
            return float((logsumexp(scores, axis=1) - own).sum() + penalty / self.parameter)
        squares, alpha = ((y - scores[:, 0]) ** 2).sum(), self.parameter
        if self.algorithm == "path":
            alpha = 1e-3 * np.abs(x.T @ (y - y.mean())).max() / len(y)
        is_lasso = self.algorithm in ("lasso", "path")
        return float(squares + alpha * (2 * len(y) * l1 if is_lasso else l2))


def rows() -> Iterator[Row]:
    def both(kind: str, name: str, **options: Any) -> dict[str, Peer]:
        makers = {"oneDAL": onedal, "scikit-learn": lm}
        return {by: fitted(getattr(lib, kind)(**options), name) for by, lib in makers.items()}

    def logistic(name: str, c: float, *solvers: str, **options: Any) -> dict[str, Peer]:
        make = partial(lm.LogisticRegression, C=c, max_iter=1000, **options)
        return {f"scikit-learn {solver}": fitted(make(solver=solver), name) for solver in solvers}

    yield Row("OLS, fashion pixel", "ols", "pixel", 0, both("LinearRegression", "pixel"))
    yield Row("ridge, fashion pixel", "ridge", "pixel", 1, both("Ridge", "pixel"))
    yield Row("lasso path, fashion pixel", "path", "pixel", 0, {"scikit-learn": sklearn_path})
    model = onedal.LogisticRegression(C=0.01, max_iter=1000)
    peers = {
        f"oneDAL {t}": fitted(model, "fashion20000", partial(np.asarray, dtype=t))
        for t in ("float32", "float64")
    }
    yield Row("logistic, fashion 20,000", "logistic", "fashion20000", 0.01, peers)
    for alpha in (1e-3, 1e-4, 2e-5):
        lassos = {"scikit-learn": lm.Lasso(alpha), "celer": celer.Lasso(alpha)}
        peers = {
            by: fitted(lasso, "halves", scipy.sparse.csc_matrix) for by, lasso in lassos.items()
        }
        yield Row(f"sparse lasso, news20 halves, α={alpha:g}", "lasso", "halves", alpha, peers)
    peers = logistic("news20", 1, "newton-cg", "lbfgs", "sag")
    yield Row("sparse logistic, news20, 20 classes", "logistic", "news20", 1, peers)
    peers = logistic("halves", 1, "liblinear", "newton-cg", "lbfgs")
    yield Row("sparse logistic, news20 halves", "logistic", "halves", 1, peers)
    peers = logistic("halves", 1, "liblinear", l1_ratio=1)
    yield Row("sparse logistic, news20 halves, L1", "logistic-l1", "halves", 1, peers)
    yield Row("OLS, 200,000 × 20", "ols", "tall", 0, both("LinearRegression", "tall"))
    yield Row("ridge, 5,000 × 1,500", "ridge", "wide", 1, both("Ridge", "wide"))
    yield Row("logistic, 200,000 × 20", "logistic", "tall", 1, both("LogisticRegression", "tall"))


def report(word: str) -> None:
    columns = ["Workload", "Peer", "Ours", "Ratio", "Our default", "Quality, ours / peer's"]
    table = Table("Regression", columns)

    def show(title: str, peer: str, times: list[float], quality: str) -> None:
        theirs, matched, default = times
        cells = seconds(matched), ratio(theirs / matched), seconds(default)
        table.row(title, f"{seconds(theirs)} {peer}", *cells, quality)

    for row in (row for row in rows() if word in row.title):
        problem(row.data)
        results = [(run, by) for by, peer in row.peers.items() if (run := isolated(peer, 8))]
        (theirs, plane), by = min(results, key=lambda result: result[0][0])
        goal, run_ours = row.objective(plane), partial(ours, row.algorithm, row.data, row.parameter)
        time, plane = default = run_ours()
        for tol in () if row.algorithm in ("ols", "ridge") else np.logspace(-2, -9, 8):
            time, plane = run_ours(tol)
            if row.objective(plane) <= goal:
                break
        show(row.title, by, [theirs, time, default[0]], f"{row.objective(plane):.9g} / {goal:.9g}")

    if word in (title := "MARS, housing, degree 2, 61 terms"):
        theirs, (score,) = in_r(stem("houses"), "earth::earth(x, y, degree=2, nk=61)", "m$grsq")
        time, own = ours("mars", "houses", 61)
        show(title, "earth", [theirs, time, time], f"GCV R² {own:.4f} / {score:.4f}")
    if word in (title := "LOESS, housing, span 0.1"):
        call = 'loess(y ~ x, span=0.1, surface="{}", statistics="none")'
        fits = {
            kind: in_r(stem("places"), call.format(kind), "fitted(m)")
            for kind in ("direct", "interpolate")
        }
        for kind, (theirs, fit) in fits.items():
            time, own = ours(f"loess-{kind}", "places", 0.1)
            errors = [
                f"{np.sqrt(np.mean(np.subtract(v, fits['direct'][1]) ** 2)):.3g}"
                for v in (own, fit)
            ]
            show(f"{title}, {kind}", "R", [theirs, time, time], f"{' / '.join(errors)} off exact")
