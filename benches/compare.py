"""Runs Wideberth and its peers side by side, and prints the tables of docs/performance.md.

    WIDEBERTH_DATA=FOLDER python benches/compare.py [FAMILY[:WORD] ...]

A family is a module of `workloads`. With a word, only the rows whose names contain it are run.
docs/performance.md lists the data sets and the peers to install.
"""

import argparse
import importlib
import pkgutil
import subprocess

import harness
import workloads


def main() -> None:
    families = [module.name for module in pkgutil.iter_modules(workloads.__path__)]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("choices", nargs="*", metavar="FAMILY[:WORD]", help=", ".join(families))
    parser.add_argument("--no-build", action="store_true", help="use the programs as they are")
    arguments = parser.parse_args()
    choices = [choice.partition(":") for choice in arguments.choices or families]
    if unknown := [family for family, _, _ in choices if family not in families]:
        parser.error(f"there is no family {unknown[0]}")

    if not arguments.no_build:
        packages = ["-p", "wideberth-cli", "-p", "wideberth-benches"]
        peers = ["--manifest-path", "benches/peers/Cargo.toml", "--target-dir", str(harness.TARGET)]
        for what in (packages, peers):
            subprocess.run(["cargo", "build", "--release", *what], cwd=harness.ROOT, check=True)
    for family, _, word in choices:
        importlib.import_module(f"workloads.{family}").report(word)


if __name__ == "__main__":
    main()
