"""Timing our programs and the peers, and printing the results."""

import json
import multiprocessing
import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
PROGRAMS = TARGET / "release"
# A measurement is the best of this many runs, or of as many as start within this time.
RUNS = 5
SECONDS = 1.5

T = TypeVar("T")


def repeat(run: Callable[[], T], limit: float = SECONDS) -> list[tuple[float, T]]:
    """The seconds and the result of each run."""
    runs: list[tuple[float, T]] = []
    while len(runs) < RUNS and sum(seconds for seconds, _ in runs) < limit:
        start = time.perf_counter()
        result = run()
        runs.append((time.perf_counter() - start, result))
    return runs


def best(run: Callable[[], T], limit: float = SECONDS) -> tuple[float, T]:
    """The seconds and the result of the fastest run."""
    return min(repeat(run, limit), key=lambda timed: timed[0])


def program(name: str, *arguments: object, env: Mapping[str, str] | None = None) -> Any:
    """The JSON that one of our programs prints."""
    command = [str(PROGRAMS / name), *map(str, arguments)]
    environment = {**os.environ, **(env or {})}
    return json.loads(subprocess.check_output(command, env=environment))


def wideberth(
    *arguments: object, env: Mapping[str, str] | None = None, limit: float = SECONDS
) -> dict[str, Any]:
    """The command line's report, with the least of each time over several fresh processes."""
    runs = repeat(lambda: program("wideberth", *arguments, "--json", "--quiet", env=env), limit)
    reports: list[dict[str, Any]] = [report for _, report in runs]
    for parts in (reports, [report.get("test", {}) for report in reports]):
        for key in [key for key in parts[0] if key.endswith("_seconds")]:
            parts[0][key] = min(part[key] for part in parts)
    return reports[0]


def peak_megabytes(name: str, *arguments: object) -> tuple[int, str]:
    """The most memory that one of our programs holds, and what it prints."""
    command = ["time", "-f", "%M", *map(str, [PROGRAMS / name, *arguments])]
    run = subprocess.run(command, capture_output=True, check=True, text=True)
    return int(run.stderr.split()[-1]) // 1024, run.stdout


def in_r(
    stem: Path, call: str, value: str = "0", limit: float = SECONDS
) -> tuple[float, list[float]]:
    """The best time of `m <- call` on the raw files' `x` and `y`, and then `value`."""
    script = f"""
        read <- function(ending) {{
            file <- paste0("{stem}.", ending)
            readBin(file, "double", file.size(file) / 8, endian="little")
        }}
        y <- read("y"); x <- matrix(read("x"), nrow=length(y), byrow=TRUE)
        for (name in c("earth", "dbscan"))
            if (grepl(name, "{call.partition("(")[0]}")) loadNamespace(name)
        times <- c()
        while (length(times) < {RUNS} && sum(times) < {limit}) {{
            start <- Sys.time(); m <- {call}
            times <- c(times, as.numeric(Sys.time() - start, units="secs"))
        }}
        cat(sprintf("%.17g", c(min(times), {value})))"""
    time, *values = map(float, subprocess.check_output(["Rscript", "-e", script]).split())
    return time, values


def isolated(run: Callable[[], T], limit: float | None = None) -> T | None:
    """The result of `run` in a process of its own, or None if it takes over `limit` seconds.

    A peer's idle threads, or a program that it has started, would otherwise run on beside the next
    measurement.
    """
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def lead_a_group() -> None:
        os.setpgid(0, 0)
        sender.send(run())

    process = multiprocessing.get_context("fork").Process(target=lead_a_group)
    process.start()
    sender.close()
    result: T | None = receiver.recv() if receiver.poll(limit) else None
    assert process.pid
    os.killpg(process.pid, signal.SIGKILL)
    process.join()
    return result


def seconds(value: float) -> str:
    return f"{value:.3g} s" if value >= 0.9995 else f"{value * 1e3:.3g} ms"


def ratio(value: float) -> str:
    return f"{value:.1f}×" if value < 9.95 else f"{value:.0f}×"


class Table:
    """A Markdown table that is printed row by row. It prints nothing until it has a row."""

    def __init__(self, title: str, columns: Sequence[str]) -> None:
        self.head = f"\n{title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|\n"

    def row(self, *cells: object) -> None:
        print(f"{self.head}| {' | '.join(map(str, cells))} |", flush=True)
        self.head = ""
