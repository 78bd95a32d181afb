"""Scores a moderation model on public test sets, and prints a Markdown table with 95% intervals.

`predict` gives the scores and decisions, and scikit-learn the metrics. Intervals are percentiles of
bootstrap resamples of the rows. For the rows that use `score`, MODEL may be any classifier.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from defensibility import Model
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

RESAMPLE_COUNT = 200
SAMPLE_ROW_COUNT = 1500  # For the large sets of natural posts.

HATECHECK_LANGUAGES = {
    "ar": "arabic",
    "es": "spanish",
    "fr": "french",
    "pt": "portuguese",
    "zh": "mandarin",
}
JIGSAW_COLUMNS = {
    "toxicity": "toxic",
    "insult": "insult",
    "profanity": "obscene",
    "threat": "threat",
    "identity_attack": "identity_hate",
}


@dataclass(frozen=True)
class TestSet:
    name: str
    language: str
    texts: pd.Series
    labels: dict[str, pd.Series]  # Booleans, by task or `score`.
    metrics: tuple[str, ...] = ("AUC", "macro-F1")


def read_tsv(file: Path, **options: Any) -> pd.DataFrame:
    return pd.read_csv(file, sep="\t", quoting=3, **options)


def sample_rows(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sample(SAMPLE_ROW_COUNT, random_state=0)


def read_hatecheck(data: Path) -> Iterator[TestSet]:
    files = {"en": data / "hatecheck/en_cases.csv"} | {
        code: data / f"open/test/multilingual_hatecheck/hatecheck_cases_final_{name}.csv.gz"
        for code, name in HATECHECK_LANGUAGES.items()
    }
    for language, file in files.items():
        rows = pd.read_csv(file)
        labels = {"identity_attack": rows.label_gold == "hateful"}
        yield TestSet(
            "HateCheck", language, rows.test_case, labels, ("AUC", "macro-F1", "accuracy")
        )


def read_shared_tasks(data: Path) -> Iterator[TestSet]:
    answers = pd.read_csv(data / "olid/en_test_a_labels.csv", names=["id", "label"])
    rows = read_tsv(data / "olid/en_test_a.tsv").merge(answers)
    yield TestSet("OLID A", "en", rows.tweet, {"score": rows.label == "OFF"})
    for language in ("en", "de", "hi"):
        rows = pd.read_csv(data / f"hasoc2020/{language}_test.csv")
        yield TestSet("HASOC 2020 A", language, rows.text, {"score": rows.task1 == "HOF"})
    directory = data / "open/test/offenseval_tr"
    answers = pd.read_csv(directory / "offenseval-tr-labela-v1.tsv.gz", names=["id", "label"])
    rows = read_tsv(directory / "offenseval-tr-testset-v1.tsv.gz", names=["id", "tweet"])
    rows = sample_rows(rows.merge(answers))
    yield TestSet("OffensEval 2020 A", "tr", rows.tweet, {"score": rows.label == "OFF"})


def read_other_sets(data: Path) -> Iterator[TestSet]:
    rows = pd.read_csv(data / "open/test/toxigen/perspective_toxigen_aggregate.csv.gz")
    yield TestSet("ToxiGen", "en", rows.text, {"score": rows.true_label == 1})
    rows = pd.read_csv(data / "open/test/toxifrench/perspective-api-tf-fr.csv.gz")
    yield TestSet("ToxiFrench", "fr", rows.content, {"score": rows.label == 1})
    rows = pd.read_csv(data / "jigsaw_sample/en_dev.csv")
    labels = {task: rows[column] == 1 for task, column in JIGSAW_COLUMNS.items()}
    yield TestSet("Jigsaw", "en", rows.comment_text, labels)
    rows = sample_rows(pd.read_csv(data / "open/share_alike/told_br/ToLD-BR.csv.gz"))
    has_vote = rows.drop(columns="text").max(axis=1) > 0
    yield TestSet("ToLD-Br", "pt", rows.text, {"score": has_vote})
    rows = read_tsv(data / "open/share_alike/beep/dev.tsv.gz")
    yield TestSet("BEEP", "ko", rows.comments, {"score": rows.hate != "none"})


def compute_metric(metric: str, rows: np.ndarray) -> float:
    """`rows` has the columns label, score and decision."""
    labels, scores, decisions = rows.T
    if metric == "AUC":
        return float(roc_auc_score(labels, scores)) if 0 < labels.mean() < 1 else np.nan
    if metric == "macro-F1":
        return float(f1_score(labels, decisions, average="macro"))
    return float(accuracy_score(labels, decisions))


def format_metric(metric: str, rows: np.ndarray) -> str:
    generator = np.random.default_rng(0)
    resamples = [
        compute_metric(metric, generator.choice(rows, len(rows))) for _ in range(RESAMPLE_COUNT)
    ]
    low, high = (float(np.nanpercentile(resamples, rank)) for rank in (2.5, 97.5))
    return f"{compute_metric(metric, rows):.3f} ({low:.2f}, {high:.2f})".replace("0.", ".")


def get_output(prediction: dict[str, Any], task: str) -> tuple[float, bool]:
    """The probability and the decision of a task, or of `score`."""
    if task == "score":
        return prediction["score"], prediction["flagged"]
    return prediction["scores"][task]["1"], prediction["labels"][task] == "1"


def print_rows(model: Model, test_set: TestSet) -> None:
    predictions = model.predict(test_set.texts.tolist())
    for task, labels in test_set.labels.items():
        rows = np.column_stack([labels, [get_output(row, task) for row in predictions]])
        cells = [test_set.name, test_set.language, f"`{task}`", f"{labels.sum():,}/{len(rows):,}"]
        cells += [
            format_metric(metric, rows) if metric in test_set.metrics else ""
            for metric in ("AUC", "macro-F1", "accuracy")
        ]
        print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path, help="the directory of the public data sets")
    parser.add_argument("--only", nargs="+", help="prefixes of 'TEST SET LANGUAGE', such as OLID")
    parser.add_argument("--program", default=str(Path(__file__).parent.parent / "comity"))
    arguments = parser.parse_args()
    model = Model(arguments.program, arguments.model)
    print("| Test set | Language | Output | Positives/rows | AUC | Macro-F1 | Accuracy |")
    print("|---|---|---|---|---|---|---|")
    for read in (read_hatecheck, read_shared_tasks, read_other_sets):
        for test_set in read(arguments.data):
            if f"{test_set.name} {test_set.language}".startswith(tuple(arguments.only or [""])):
                print_rows(model, test_set)


if __name__ == "__main__":
    main()
