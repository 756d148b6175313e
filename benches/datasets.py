"""The benchmarks' data, from the folder WIDEBERTH_DATA, as arrays and as LIBSVM files."""

import gzip
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse
from harness import TARGET
from sklearn.datasets import load_svmlight_files, make_classification
from sklearn.preprocessing import normalize

# Debian's package dataset-fashion-mnist puts the files here.
FASHION = Path(os.environ.get("WIDEBERTH_FASHION", "/usr/share/datasets/fashion-mnist"))
PREPARED = TARGET / "prepared-data"


@dataclass(frozen=True)
class Split:
    """Training and test rows, each a dense array or a sparse matrix, with their targets."""

    x: Any
    y: Any
    test_x: Any
    test_y: Any


def path(name: str) -> Path:
    """A file of the data folder."""
    if "WIDEBERTH_DATA" not in os.environ:
        sys.exit("set WIDEBERTH_DATA to the data folder that docs/performance.md describes")
    return Path(os.environ["WIDEBERTH_DATA"]) / name


def prepared(name: str, write: Callable[[Path], object]) -> Path:
    """A file that is written on first use and then kept."""
    file = PREPARED / name
    if not file.exists():
        PREPARED.mkdir(parents=True, exist_ok=True)
        unfinished = file.with_name(f"unfinished-{name}")
        write(unfinished)
        unfinished.rename(file)
    return file


def standardised(x: Any, y: Any, is_test: Any) -> Split:
    x = (x - x[~is_test].mean(axis=0)) / x[~is_test].std(axis=0)
    return Split(x[~is_test], y[~is_test], x[is_test], y[is_test])


def libsvm(name: str, suffix: str = "") -> Split:
    files = [path(f"libsvm/{name}{part}{suffix}") for part in ("", ".t")]
    return Split(*load_svmlight_files(files))


def news20() -> Split:
    counts = libsvm("news20", ".gz")
    return Split(normalize(counts.x), counts.y, normalize(counts.test_x), counts.test_y)


def letter() -> Split:
    table = pd.read_csv(path("tables/letter.csv"))
    y = pd.factorize(table.pop("lettr"), sort=True)[0]
    return standardised(table.to_numpy(float), y, np.arange(len(y)) >= 16_000)


def housing() -> Split:
    table = pd.read_csv(path("tables/housing.csv")).dropna().drop(columns="ocean_proximity")
    y = table.pop("median_house_value").to_numpy() / 100_000
    return standardised(table.to_numpy(float), y, np.arange(len(y)) % 5 == 4)


def fashion(rows: int = 60_000) -> Split:
    def read(name: str, offset: int) -> Any:
        return np.frombuffer(gzip.decompress((FASHION / name).read_bytes()), "u1", offset=offset)

    images = [read(f"{p}-images-idx3-ubyte.gz", 16).reshape(-1, 784) for p in ("train", "t10k")]
    labels = [read(f"{p}-labels-idx1-ubyte.gz", 8) for p in ("train", "t10k")]
    return Split(images[0][:rows] / 255, labels[0][:rows], images[1] / 255, labels[1])


def generated(rows: int, columns: int, informative: int, **options: Any) -> Split:
    x, y = make_classification(
        rows + 5000, columns, n_informative=informative, random_state=1, **options
    )
    return standardised(x, y, np.arange(len(y)) >= rows)


SPLITS: dict[str, Callable[[], Split]] = {
    "a9a": partial(libsvm, "a9a"),
    "w7a": partial(libsvm, "w7a"),
    "svmguide1": partial(libsvm, "svmguide1"),
    "usps": partial(libsvm, "usps", ".gz"),
    "news20": news20,
    "letter": letter,
    "housing": housing,
    "fashion": fashion,
    "fashion20000": partial(fashion, 20_000),
    "tall": partial(generated, 200_000, 20, 10, flip_y=0.02),
    "wide": partial(generated, 5000, 1500, 100),
    "imbalanced": partial(generated, 50_000, 30, 15, weights=[0.99], flip_y=0.002),
    "classes": partial(
        generated, 15_000, 40, 20, n_classes=100, n_clusters_per_class=1, class_sep=2
    ),
    "noisy": partial(generated, 10_000, 10, 6, flip_y=0.1),
}


@cache
def split(name: str) -> Split:
    return SPLITS[name]()


def dense(x: Any) -> Any:
    return x.toarray() if scipy.sparse.issparse(x) else x


def write_libsvm(x: Any, y: Any, file: Path) -> None:
    rows = scipy.sparse.csr_matrix(x)
    with file.open("w") as out:
        for label, start, end in zip(y.tolist(), rows.indptr, rows.indptr[1:], strict=False):
            indices, values = rows.indices[start:end].tolist(), rows.data[start:end].tolist()
            entries = [f"{i + 1}:{value:.9g}" for i, value in zip(indices, values, strict=True)]
            print(f"{label:.9g}", *entries, file=out)


def files(name: str) -> tuple[Path, Path]:
    """The training and test rows of a split as LIBSVM files."""
    return (
        prepared(name, lambda file: write_libsvm(split(name).x, split(name).y, file)),
        prepared(
            f"{name}.t", lambda file: write_libsvm(split(name).test_x, split(name).test_y, file)
        ),
    )


def raw(name: str, make: Callable[[], tuple[Any, Any]]) -> Path:
    """The stem of the files of raw numbers that our timing programs and R read."""

    def write(file: Path) -> None:
        x, y = make()
        parts = {"x": x, "y": y, "columns": [x.shape[1]]}
        if scipy.sparse.issparse(x):
            parts |= {"x": x.data, "indices": x.indices, "offsets": x.indptr}
        for ending, values in parts.items():
            np.asarray(values, "<f8").tofile(PREPARED / f"raw-{name}.{ending}")
        file.touch()

    return prepared(f"raw-{name}", write)


def held(x: Any, precision: str = "f8") -> Any:
    """Rows as a program would hold them: densely unless they are mostly zeros."""
    if not scipy.sparse.issparse(x) or 4 * x.nnz > x.shape[0] * x.shape[1]:
        return np.ascontiguousarray(dense(x), precision)
    x = x.astype(precision)
    x.indices, x.indptr = x.indices.astype("i4"), x.indptr.astype("i4")
    return x


def raw_files(name: str) -> tuple[Path, Path]:
    """The training and test rows of a split as `raw` files."""
    return (
        raw(name, lambda: (held(split(name).x), split(name).y)),
        raw(f"{name}-test", lambda: (held(split(name).test_x), split(name).test_y)),
    )
