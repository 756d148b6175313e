"""The classic classifiers beside scikit-learn and, where it has the method, oneDAL."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import datasets
import sklearnex.neighbors
from harness import Table, best, isolated, program, ratio, seconds, wideberth
from sklearn import discriminant_analysis, linear_model, naive_bayes, neighbors, neural_network
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

PEERS: dict[str, dict[str, Callable[[], Any]]] = {
    "linear-svc": {"LIBLINEAR": LinearSVC},
    "knn": {
        "oneDAL": sklearnex.neighbors.KNeighborsClassifier,
        "scikit-learn": neighbors.KNeighborsClassifier,
    },
    "naive-bayes": {"scikit-learn": naive_bayes.GaussianNB},
    "lda": {"scikit-learn": partial(discriminant_analysis.LinearDiscriminantAnalysis, "lsqr")},
    "qda": {"scikit-learn": discriminant_analysis.QuadraticDiscriminantAnalysis},
    "tree": {"scikit-learn": partial(DecisionTreeClassifier, random_state=0)},
    "perceptron": {"scikit-learn": linear_model.Perceptron},
    "mlp": {"scikit-learn": partial(neural_network.MLPClassifier, max_iter=10, random_state=0)},
}
LARGE = [("news20", "linear-svc")]
LARGE += [("fashion", name) for name in ("knn", "tree", "mlp", "lda", "naive-bayes")]
SMALL = [(data, name) for data in ("svmguide1", "letter") for name in PEERS]


class Timing(NamedTuple):
    seconds: float
    accuracy: float
    peer: str


def time_peer(name: str, algorithm: str, peer: str, precision: str) -> Timing:
    """The seconds to fit and predict."""
    warnings.simplefilter("ignore")
    data = datasets.split(name)
    x, test_x = (datasets.held(rows, precision) for rows in (data.x, data.test_x))
    time, predictions = best(lambda: PEERS[algorithm][peer]().fit(x, data.y).predict(test_x))
    return Timing(time, (predictions == data.test_y).mean(), peer)


def fastest_peer(name: str, algorithm: str) -> Timing:
    """The best of each peer in each precision. One that falls far behind is cut short."""
    datasets.split(name)
    timings: list[Timing] = []
    for peer in PEERS[algorithm]:
        # The tree converts its input to single precision.
        for precision in ("f4",) if algorithm == "tree" else ("f4", "f8"):
            limit = min((3 + timing.seconds for timing in timings), default=None)
            if timing := isolated(partial(time_peer, name, algorithm, peer, precision), limit):
                timings.append(timing)
    return min(timings)


def run(table: Table, name: str, algorithm: str) -> None:
    train, test = datasets.files(name)
    flags = ["--epochs", 10] if algorithm == "mlp" else []
    cli = wideberth("train", algorithm, train, "--test", test, "--float32", *flags)
    library = program("estimator", algorithm, *datasets.raw_files(name), 0, "f32")
    ours = library["fit"] + library["predict"]
    peer = fastest_peer(name, algorithm)
    table.row(
        f"{name}, {algorithm}",
        f"{seconds(peer.seconds)} {peer.peer}",
        seconds(ours),
        ratio(peer.seconds / ours),
        ratio(peer.seconds / (cli["fit_seconds"] + cli["test"]["predict_seconds"])),
        f"{library['score']:.2%} / {peer.accuracy:.2%}",
    )


def report(word: str) -> None:
    columns = ["Workload", "Peer", "Library", "Ratio", "Command line", "Ours / peer's"]
    for title, workloads in [("large data", LARGE), ("small and narrow data", SMALL)]:
        table = Table(f"Classifiers, fit and predict, {title}", columns)
        for name, algorithm in workloads:
            if word in f"{name}, {algorithm}, {title}":
                run(table, name, algorithm)
