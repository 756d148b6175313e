"""What a kernel SVM's speed must not cost: exact answers, few kernel calls, little memory."""

import json
import os
import subprocess
from functools import partial
from pathlib import Path
from typing import Any

import datasets
import numpy as np
from harness import Table, isolated, peak_megabytes, program
from sklearn.datasets import load_svmlight_file
from sklearn.metrics.pairwise import rbf_kernel

from workloads.svm import REAL, Workload

# LIBSVM 3.24's dual objectives, to three decimals.
OBJECTIVES = {
    "a9a, γ=1": -9161.006,
    "a9a, γ=0.05": -10725.851,
    "w7a": -4188.650,
    "housing, ε-SVR": -35731.25,
    "svmguide1": -524.660,
}
EPSILON = 0.1
# LIBSVM calls exp once for each value of the RBF kernel.
COUNTER = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
static unsigned long long calls;
double exp(double x) {
    static double (*next)(double);
    if (!next) next = dlsym(RTLD_NEXT, "exp");
    calls++;
    return next(x);
}
__attribute__((destructor)) static void report(void) { printf("%llu\\n", calls); }
"""


def find(value: Any, key: str) -> Any:
    """The first value under `key` in nested dictionaries."""
    if not isinstance(value, dict):
        return None
    found = (find(inner, key) for inner in value.values())
    return value[key] if key in value else next((f for f in found if f is not None), None)


def recompute(workload: Workload, train: Path, saved: Any) -> tuple[float, float]:
    """The objective and the gap of a saved model, in double precision."""
    x, y = load_svmlight_file(train)
    x, support = x.toarray(), find(saved, "support")
    beta = np.zeros(len(y))
    beta[support] = find(saved, "lists")[0]
    blocks = np.array_split(x, len(x) // 500 + 1)
    sums = np.concatenate(
        [rbf_kernel(b, x[support], workload.gamma) @ beta[support] for b in blocks]
    )
    c = workload.c * (1 - 1e-12)
    lower: Any
    upper: Any
    if workload.algorithm == "svr":
        epsilon, lower, upper = EPSILON, -c, c
    else:
        y = np.where(y == y.max(), 1.0, -1.0)
        epsilon, lower, upper = 0.0, np.minimum(c * y, 0), np.maximum(c * y, 0)
    rising = (y - sums - np.where(beta >= 0, epsilon, -epsilon))[beta < upper]
    falling = (y - sums + np.where(beta <= 0, epsilon, -epsilon))[beta > lower]
    return beta @ (sums / 2 - y) + epsilon * np.abs(beta).sum(), rising.max() - falling.min()


def answers(word: str) -> None:
    table = Table("Answers", ["Workload", "Objective", "Off LIBSVM's by", "Gap"])
    for workload in (w for w in REAL if w.name in OBJECTIVES and word in f"{w.name} answers"):
        train, file = datasets.files(workload.data)[0], datasets.PREPARED / "model.json"
        flags = [*workload.flags(), "--json", "--quiet", "-o", file]
        program("wideberth", "train", workload.algorithm, train, *flags)
        saved = json.loads(file.read_text())
        result = isolated(partial(recompute, workload, train, saved))
        assert result
        error = abs(result[0] / OBJECTIVES[workload.name] - 1)
        table.row(workload.name, f"{result[0]:.4f}", f"{error:.0e}", f"{result[1]:.5f}")


def calls(word: str) -> None:
    table = Table("Calls of a closure kernel", ["Workload", "Ours", "LIBSVM's kernel values"])
    compile_to = ["cc", "-O2", "-shared", "-fPIC", "-xc", "-", "-ldl", "-o"]
    for workload in (w for w in REAL[1:5] + REAL[-1:] if word in f"{w.name} calls"):
        counter = datasets.prepared(
            "counter.so",
            lambda file: subprocess.run([*compile_to, file], input=COUNTER, text=True, check=True),
        )
        train, test = datasets.files(workload.data)
        ours = program("svm", "closure", train, test, workload.c, workload.gamma)["calls"]
        flags = ["-q", "-m", "200", "-c", str(workload.c), "-g", str(workload.gamma)]
        environment = {**os.environ, "LD_PRELOAD": str(counter)}
        theirs = subprocess.check_output(["svm-train", *flags, train, os.devnull], env=environment)
        table.row(workload.name, f"{ours / 1e6:.1f} million", f"{int(theirs) / 1e6:.1f} million")


def memory(word: str) -> None:
    if word in "memory":
        megabytes, _ = peak_megabytes("wideberth", "train", "svc", datasets.files("tall")[0])
        Table("Memory", ["Workload", "Peak"]).row("200,000 × 20", f"{megabytes} MB")


def report(word: str) -> None:
    answers(word)
    calls(word)
    memory(word)
