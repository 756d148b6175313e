"""Times scikit-learn on data shaped like that of steps.rs."""

import time
from typing import Any

import numpy as np
from scipy import sparse  # type: ignore[import-untyped]
from sklearn import impute, preprocessing  # type: ignore[import-untyped]


def report(name: str, step: Any, x: Any, runs: int = 3) -> None:
    best = float("inf")
    for _ in range(runs):
        start = time.perf_counter()
        transformed = step.fit_transform(x)
        best = min(best, time.perf_counter() - start)
        del transformed
    print(f"{name:32}{best * 1e3:10.3f} ms")


def main() -> None:
    random = np.random.default_rng(1)
    wide = random.normal(size=(20_000, 784))
    for shape, x in {
        "20000x784": wide,
        "20000x784 f32": wide.astype(np.float32),
        "1000000x8": random.normal(size=(1_000_000, 8)),
        "500x10": random.normal(size=(500, 10)),
        "sparse": sparse.random(16_000, 62_000, 80 / 62_000, "csr", rng=random),
    }.items():
        dense = not sparse.issparse(x)
        # MinMaxScaler refuses sparse data; MaxAbsScaler is the nearest step.
        min_max = preprocessing.MinMaxScaler if dense else preprocessing.MaxAbsScaler
        report(f"standardize {shape}", preprocessing.StandardScaler(with_mean=dense), x)
        report(f"min-max {shape}", min_max(), x)
        report(f"normalize {shape}", preprocessing.Normalizer(), x)

    wide.ravel()[::19] = np.nan
    report("impute mean", impute.SimpleImputer(), wide)
    report("impute median", impute.SimpleImputer(strategy="median"), wide, runs=1)
    for name, degree, x in [
        ("20000x16", 3, random.normal(size=(20_000, 16))),
        ("sparse", 2, sparse.random(30_000, 300, 14 / 300, "csr", rng=random)),
    ]:
        step = preprocessing.PolynomialFeatures(degree, include_bias=False)
        report(f"polynomial {name}", step, x)
    codes = (np.arange(200_000)[:, None] * 37 + np.arange(10)) % 100
    report("one-hot", preprocessing.OneHotEncoder(), codes)


if __name__ == "__main__":
    main()
