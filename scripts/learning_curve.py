"""Compares `comity sample` with random sampling, by test macro-F1 at each number of labels.

The pool is a data set's training file, whose labels are revealed only for the selected rows. The
test file is used only to score. For each seed, both strategies start from the same random rows, and
each round trains a new model on all labels so far.
"""

import argparse
import csv
import json
import random
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

Row = tuple[str, bool]  # The text, and whether it is offensive.


@dataclass
class Metrics:
    macro_f1: float
    auc: float


Curve = dict[int, Metrics]  # By label count.


def read_cells(file: Path, separator: str = "\t") -> list[list[str]]:
    lines = file.read_text(encoding="utf-8").split("\n")
    return [line.rstrip("\r").split(separator) for line in lines if line.strip()]


def read_olid(directory: Path) -> tuple[list[Row], list[Row]]:
    labels = {cells[0]: cells[1] for cells in read_cells(directory / "en_test_a_labels.csv", ",")}
    pool = [(cells[1], cells[2] == "OFF") for cells in read_cells(directory / "en_train.tsv")[1:]]
    test_cells = read_cells(directory / "en_test_a.tsv")[1:]
    return pool, [(cells[1], labels[cells[0]] == "OFF") for cells in test_cells]


def read_germeval(directory: Path) -> tuple[list[Row], list[Row]]:
    pool, test = (
        [(cells[0], cells[1] == "OFFENSE") for cells in read_cells(directory / name)]
        for name in ("de_train.txt", "de_test.txt")
    )
    return pool, test


READERS = {"olid": read_olid, "germeval2018": read_germeval}


def write_labelled_rows(file: Path, rows: list[Row]) -> Path:
    records = ({"text": text, "label": "OFF" if offensive else "NOT"} for text, offensive in rows)
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    return file


@dataclass
class Experiment:
    """One data set. `directory` holds its files and the latest model."""

    program: str
    recipe: str
    directory: Path
    pool: list[Row]

    def run_command(self, *arguments: object) -> str:
        command = [self.program, *map(str, arguments), "--quiet"]
        result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        if result.returncode != 0:
            sys.exit(result.stderr)
        return result.stdout

    def train_and_score(self, indices: list[int], seed: int) -> Metrics:
        model = self.directory / "model"
        rows = [self.pool[index] for index in indices]
        file = write_labelled_rows(self.directory / "labelled.jsonl", rows)
        options = ("--recipe", self.recipe, "--seed", seed, "--force")
        self.run_command("train", file, "-o", model, *options)
        output = self.run_command("eval", model, self.directory / "test.jsonl", "--json")
        report = json.loads(output)
        return Metrics(report["tasks"]["label"]["macro_f1"], report["flagged"]["auc"])

    def select_indices(self, labelled_indices: list[int], count: int) -> list[int]:
        """Runs `sample` with the latest model on the rest of the pool."""
        remaining = sorted(set(range(len(self.pool))) - set(labelled_indices))
        posts, sheet = self.directory / "unlabelled.jsonl", self.directory / "sheet.csv"
        records = ({"id": index, "text": self.pool[index][0]} for index in remaining)
        posts.write_text("".join(json.dumps(record) + "\n" for record in records))
        options = ("--count", count, "--exclude", self.directory / "labelled.jsonl", "--force")
        self.run_command("sample", self.directory / "model", posts, "-o", sheet, *options)
        with sheet.open(newline="", encoding="utf-8-sig") as stream:
            return [int(row["id"]) for row in csv.DictReader(stream)]

    def measure_curves(self, sizes: list[int], seed: int) -> tuple[Curve, Curve]:
        """The curves of `sample` and of random sampling; the latter also at twice each size."""
        order = random.Random(seed).sample(range(len(self.pool)), len(self.pool))
        indices = order[: sizes[0]]
        sampled = {sizes[0]: self.train_and_score(indices, seed)}
        for size in sizes[1:]:
            indices += self.select_indices(indices, size - len(indices))
            sampled[size] = self.train_and_score(indices, seed)
        uniform = {sizes[0]: sampled[sizes[0]]}
        for size in sorted({*sizes[1:], *(2 * size for size in sizes)}):
            if size <= len(order):
                uniform[size] = self.train_and_score(order[:size], seed)
        return sampled, uniform


def compute_mean_f1(curves: list[Curve], size: int) -> float:
    return statistics.mean(curve[size].macro_f1 for curve in curves)


def format_metrics(curves: list[Curve], size: int) -> str:
    if size not in curves[0]:
        return " | "
    values = [curve[size].macro_f1 for curve in curves]
    deviation = f" ± {statistics.stdev(values):.3f}" if len(values) > 1 else ""
    auc = statistics.mean(curve[size].auc for curve in curves)
    return f"{compute_mean_f1(curves, size):.3f}{deviation} | {auc:.3f}"


def print_table(sampled: list[Curve], uniform: list[Curve]) -> None:
    print("| Labels | Random F1 | AUC | `sample` F1 | AUC | Labels for `sample` to match |")
    print("|---|---|---|---|---|---|")
    for size in sorted(uniform[0]):
        target = compute_mean_f1(uniform, size)
        matches = (other for other in sampled[0] if compute_mean_f1(sampled, other) >= target)
        match = next(matches, f"over {max(sampled[0])}")
        cells = (size, format_metrics(uniform, size), format_metrics(sampled, size), match)
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the parent of olid and germeval2018")
    parser.add_argument("--data-sets", nargs="+", choices=READERS, default=list(READERS))
    parser.add_argument("--program", default=str(ROOT / "build/comity"))
    parser.add_argument("--recipe", default="ngram")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--sizes", type=int, nargs="+", default=[250, 500, 750, 1000, 1500])
    arguments = parser.parse_args()
    for name in arguments.data_sets:
        pool, test = READERS[name](arguments.data / name)
        with tempfile.TemporaryDirectory() as directory:
            write_labelled_rows(Path(directory) / "test.jsonl", test)
            experiment = Experiment(arguments.program, arguments.recipe, Path(directory), pool)
            sizes = sorted(set(arguments.sizes))
            curves = [experiment.measure_curves(sizes, seed) for seed in arguments.seeds]
        print(f"\n{name}: a pool of {len(pool)} posts, and {len(test)} test posts\n")
        print_table([pair[0] for pair in curves], [pair[1] for pair in curves])


if __name__ == "__main__":
    main()
