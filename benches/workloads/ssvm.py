"""Structural SVMs beside CRFsuite and LIBLINEAR."""

import gzip
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import pycrfsuite
from harness import Table, best, isolated, peak_megabytes, ratio, seconds, wideberth
from sklearn.svm import LinearSVC

Sentence = list[list[str]]

WORDS = [(-2,), (-1,), (0,), (1,), (2,), (-1, 0), (0, 1)]
TAGS = [tuple(range(first, first + n)) for n in (1, 2, 3) for first in range(-2, 4 - n)]
PASSIVE_AGGRESSIVE: tuple[str, dict[str, Any]] = ("pa", {"max_iterations": 10})
LBFGS: tuple[str, dict[str, Any]] = ("lbfgs", {"c2": 0.1})


def sentences(text: str, separator: str) -> list[Sentence]:
    blocks = text.strip().split("\n\n")
    return [[line.split(separator) for line in block.split("\n")] for block in blocks]


def windows(sentence: Sentence, t: int, column: int, spans: list[Any]) -> list[str]:
    return [
        f"{column}{span}=" + "|".join(sentence[t + k][column] for k in span)
        for span in spans
        if t + span[0] >= 0 and t + span[-1] < len(sentence)
    ]


def conll_line(task: str, sentence: Sentence, t: int) -> list[str]:
    """A label and its attributes: chunks from words and tags, or tags from words alone."""
    word, tag, chunk = sentence[t]
    line = windows(sentence, t, 0, WORDS) + ["BOS"] * (t == 0) + ["EOS"] * (t == len(sentence) - 1)
    if task == "chunks":
        return [chunk, *line, *windows(sentence, t, 1, TAGS)]
    if task == "affixes":
        line += [f"{n}<{word[:n]}" for n in (1, 2, 3)] + [f"{n}>{word[-n:]}" for n in (1, 2, 3)]
    return [tag, *line]


def write_attributes(task: str, part: str, file: Path) -> None:
    if task == "ocr":
        words: dict[str, Sentence] = {}
        packed = datasets.path(f"sequences/ocr.{part}.gz").read_bytes()
        for line in gzip.decompress(packed).decode().splitlines(keepends=True):
            letter, word, *pixels = line.replace(":1 ", " ").removesuffix(":1\n").split()
            words.setdefault(word, []).append([letter, *pixels])
        lines = list(words.values())
    else:
        text = datasets.path(f"sequences/conll2000.{part}").read_text()
        lines = [[conll_line(task, s, t) for t in range(len(s))] for s in sentences(text, " ")]
    text = "\n\n".join("\n".join("\t".join(line) for line in sentence) for sentence in lines)
    file.write_text(text.replace("\\", "\\\\").replace(":", "\\:") + "\n")


def attribute_files(task: str) -> list[Path]:
    return [
        datasets.prepared(f"{task}.{part}.crfsuite", partial(write_attributes, task, part))
        for part in ("train", "test")
    ]


def chunks(labels: list[str]) -> set[tuple[int, int, str]]:
    found, start = set(), None
    for t, label in enumerate([*labels, "O"]):
        if start is not None and label != "I" + labels[start][1:]:
            found.add((start, t, labels[start][2:]))
            start = None
        if start is None and label[:2] in ("B-", "I-"):
            start = t
    return found


def crfsuite(files: list[Path], algorithm: str, parameters: dict[str, Any]) -> dict[str, float]:
    train, test = (sentences(file.read_text(), "\t") for file in files)
    trainer = pycrfsuite.Trainer(algorithm, parameters, verbose=False)
    for sentence in train:
        trainer.append([line[1:] for line in sentence], [line[0] for line in sentence])
    with tempfile.NamedTemporaryFile() as model:
        fit, _ = best(lambda: trainer.train(model.name))
        tagger = pycrfsuite.Tagger()
        tagger.open(model.name)
    # Converting Python's strings is not CRFsuite's work.
    items = [pycrfsuite.ItemSequence([line[1:] for line in sentence]) for sentence in test]
    tagging, found = best(lambda: [tagger.tag(sequence) for sequence in items])
    truth = [[line[0] for line in sentence] for sentence in test]
    spans = [(chunks(a), chunks(b)) for a, b in zip(truth, found, strict=True)]
    return {
        "fit_seconds": fit,
        "predict_seconds": tagging,
        "accuracy": float(np.mean(np.concatenate(truth) == np.concatenate(found))),
        "span_f1": 2 * sum(len(a & b) for a, b in spans) / sum([1e-9, *map(len, sum(spans, ()))]),
    }


def liblinear() -> tuple[float, float]:
    data = datasets.split("news20")
    x = data.x.copy()
    x.indices, x.indptr = x.indices.astype("i4"), x.indptr.astype("i4")
    # 0.1 is LIBLINEAR's own default tolerance.
    svm = LinearSVC(multi_class="crammer_singer", fit_intercept=False, tol=0.1, random_state=0)
    return best(lambda: svm.fit(x, data.y))[0], svm.score(data.test_x, data.test_y)


def report_peers(word: str) -> None:
    table = Table("Structural SVMs", ["Workload", "Peer", "Ours", "Ratio", "Ours / peer's"])

    def row(name: str, theirs: float, ours: float, our_score: float, their_score: float) -> None:
        quality = f"{our_score:.2%} / {their_score:.2%}"
        table.row(name, seconds(theirs), seconds(ours), ratio(theirs / ours), quality)

    for name, task, peer, score in [
        ("CoNLL-2000 chunks, passive-aggressive", "chunks", PASSIVE_AGGRESSIVE, "span_f1"),
        ("CoNLL-2000 chunks, L-BFGS", "chunks", LBFGS, "span_f1"),
        ("parts of speech from words, passive-aggressive", "words", PASSIVE_AGGRESSIVE, "accuracy"),
        ("the same with affixes, passive-aggressive", "affixes", PASSIVE_AGGRESSIVE, "accuracy"),
        ("OCR letters, passive-aggressive", "ocr", PASSIVE_AGGRESSIVE, "accuracy"),
    ]:
        if word in name:
            train, test = files = attribute_files(task)
            theirs = isolated(partial(crfsuite, files, *peer))
            assert theirs
            ours = wideberth("train", "sequence", train, "--test", test)
            scores = ours["test"][score], theirs[score]
            row(name, theirs["fit_seconds"], ours["fit_seconds"], *scores)
            if peer is PASSIVE_AGGRESSIVE:
                row(
                    "… tagging", theirs["predict_seconds"], ours["test"]["predict_seconds"], *scores
                )
    if word in (name := "news20, LIBLINEAR's Crammer-Singer"):
        train, test = datasets.files("news20")
        fit = isolated(liblinear)
        assert fit
        ours = wideberth("train", "multiclass-ssvm", train, "--test", test)
        row(name, fit[0], ours["fit_seconds"], ours["test"]["accuracy"], fit[1])


def report_solvers(word: str) -> None:
    table = Table("Solvers", ["Workload", "Iterations", "Fit", "Gap", "Score", "Peak memory"])
    columns = [datasets.path(f"sequences/conll2000.{part}") for part in ("train", "test")]
    rows: list[tuple[str, Callable[[], Sequence[Path]], list[str]]] = [
        ("defaults, chunks", partial(attribute_files, "chunks"), []),
        ("defaults, chunks from the standard template", lambda: columns, []),
        *(
            (f"1% gap, {task}, {solver}", partial(attribute_files, task), flags)
            for task in ("chunks", "ocr")
            for solver in ("block-coordinate", "cutting-plane")
            for flags in [["--tol=0.01", f"--solver={solver}"]]
        ),
    ]
    for name, files, flags in rows:
        if word in name:
            train, test = files()
            command = ["train", "sequence", train, "--test", test, *flags]
            ours = wideberth(*command)
            score = ours["test"].get("span_f1", ours["test"]["accuracy"])
            cells = seconds(ours["fit_seconds"]), f"{ours['model']['gap']:.1%}", f"{score:.2%}"
            memory = peak_megabytes("wideberth", *command)[0]
            table.row(name, ours["iterations"], *cells, f"{memory} MB")


def report_rounds(word: str) -> None:
    table = Table("Cutting planes to a 1% gap on OCR, C·n = 100", ["Words", "Rounds", "Fit"])
    if word in "rounds":
        words = attribute_files("ocr")[0].read_text().strip().split("\n\n")
        for step in (8, 4, 2, 1):
            with tempfile.NamedTemporaryFile("w", suffix=".crfsuite") as file:
                print(*words[::step], sep="\n\n", file=file, flush=True)
                flags = [f"--c={100 / len(words[::step])}", "--tol=0.01", "--solver=cutting-plane"]
                ours = wideberth("train", "sequence", file.name, "--no-validation", *flags)
            table.row(ours["rows"], ours["iterations"], seconds(ours["fit_seconds"]))


def report(word: str) -> None:
    report_peers(word)
    report_solvers(word)
    report_rounds(word)
