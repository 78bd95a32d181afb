"""`comity sample`, against a reference selection, and the sheet that `train` reads back."""

import csv
import math
from pathlib import Path

import numpy as np
import pytest
import synthetic
import tiny
from program import EXAMPLES, get_json_lines, get_usage_error, run_comity
from sklearn.feature_extraction.text import TfidfVectorizer

Rows = list[dict[str, str]]


def read_sheet(file: Path) -> Rows:
    with file.open(newline="", encoding="utf-8-sig") as stream:
        return list(csv.DictReader(stream))


def sample_texts(model: Path, directory: Path, texts: list[str], *options: object) -> Rows:
    posts = tiny.write_csv(directory / "posts.csv", [{"text": text} for text in texts])
    run_comity("sample", model, posts, "-o", directory / "sheet.csv", "--force", *options)
    return read_sheet(directory / "sheet.csv")


def compute_uncertainties(model: Path, file: Path) -> np.ndarray:
    (report,) = get_json_lines("eval", model, model.parent / "train.csv", "--json")
    scores = np.array([row["score"] for row in get_json_lines("predict", model, file)])
    threshold_logit = math.log(report["threshold"] / (1 - report["threshold"]))
    return 2 / (1 + np.exp(np.abs(np.log(scores / (1 - scores)) - threshold_logit)))


def generate_texts(count: int, seed: int) -> list[str]:
    return list(dict.fromkeys(row["text"] for row in synthetic.generate_rows(count, seed)))


@pytest.fixture(scope="module")
def model(tmp_path_factory: pytest.TempPathFactory) -> Path:
    directory = tmp_path_factory.mktemp("sample")
    posts = synthetic.write_csv(directory / "train.csv", synthetic.generate_rows(600, seed=1))
    run_comity("train", posts, "-o", directory / "model", "--recipe=ngram")
    return directory / "model"


def test_each_post_has_the_highest_gain_by_scikit_learn(model: Path, tmp_path: Path) -> None:
    texts = generate_texts(300, seed=2)
    sheet = sample_texts(model, tmp_path, texts, "--count", 30)
    assert [row["sample_index"] for row in sheet] == [str(number) for number in range(1, 31)]
    assert list(sheet[0]) == ["sample_index", "id", "text", "label"]
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(4, 4), binary=True, use_idf=False)
    vectors = vectorizer.fit_transform([f" {text} " for text in texts])
    similarities = (vectors @ vectors.T).toarray()
    gains = uncertainties = compute_uncertainties(model, tmp_path / "posts.csv")
    for row in sheet:
        index = int(row["id"]) - 1
        assert (row["text"], row["label"]) == (texts[index], "")
        # The tolerance covers collisions of the hashed n-grams.
        assert gains[index] == pytest.approx(gains.max(), abs=0.03)
        gains = np.minimum(gains, uncertainties * (1 - similarities[index]) ** 2)


def test_variants_of_one_post_do_not_displace_the_others(model: Path, tmp_path: Path) -> None:
    texts = generate_texts(300, seed=3)
    (first,) = sample_texts(model, tmp_path, texts, "--count", 1)
    # Each variant has the same words, so a score near the threshold, and a distinct suffix.
    variants = [f"{first['text']} {number * 7919:08d}" for number in range(5000)]
    sheet = sample_texts(model, tmp_path, texts + variants, "--count", 10)
    assert len(sheet) == 10
    assert sum(row["text"].startswith(first["text"]) for row in sheet) <= 3


def test_a_long_stream_gives_uncertain_posts_repeatably(model: Path, tmp_path: Path) -> None:
    texts = generate_texts(12_000, seed=4)
    sheet = sample_texts(model, tmp_path, texts, "--count", 20)
    uncertainties = compute_uncertainties(model, tmp_path / "posts.csv")
    selected = uncertainties[[int(row["id"]) - 1 for row in sheet]]
    assert selected[0] == pytest.approx(uncertainties.max(), abs=1e-4)
    assert selected.mean() > np.quantile(uncertainties, 0.6)
    piped = run_comity(
        *("sample", model, "--count", 20, "--threads", 1, "--format=jsonl"),
        input="".join(f'{{"text": "{text}"}}\n' for text in texts),
    )
    assert list(csv.DictReader(piped.stdout.splitlines())) == sheet


def test_blank_duplicate_and_excluded_posts_are_skipped(model: Path, tmp_path: Path) -> None:
    texts = ["you clown", "YOU  clown", "@sam you clown", " ", "a garden", "old news"]
    earlier = tiny.write_csv(tmp_path / "earlier.csv", [{"text": "Old News", "label": "NOT"}])
    sheet = sample_texts(model, tmp_path, texts, "--count", 10, "--exclude", earlier)
    assert sorted(row["text"] for row in sheet) == ["a garden", "you clown"]


def test_formulas_are_escaped_and_read_back_unchanged(model: Path, tmp_path: Path) -> None:
    texts = ["=SUM(A1) clown", "@sam a dolt", "'=quoted one", '-"two";\nlines', "plain é"]
    sheet = sample_texts(model, tmp_path, texts, "--count", 5)
    assert sorted(row["text"] for row in sheet) == sorted(
        [*("'" + text for text in texts[:4]), texts[4]]
    )
    rows = get_json_lines("predict", model, tmp_path / "sheet.csv", "--keep", "text")
    assert {row["id"]: row["text"] for row in rows} == {
        str(number): text for number, text in enumerate(texts, 1)
    }


def test_train_reads_a_partly_filled_sheet(ngram_model: Path, tmp_path: Path) -> None:
    file = tmp_path / "sheet.csv"
    run_comity("sample", ngram_model, EXAMPLES, "--count", 150, "--keep", "language", "-o", file)
    examples = {row["id"]: row for row in tiny.load_example_rows()}
    sheet = read_sheet(file)
    assert all(row["language"] == examples[row["id"]]["language"] for row in sheet)
    for row in sheet[:100]:
        row["task_1"] = examples[row["id"]]["task_1"]
    tiny.write_csv(file, sheet)
    for name, option, expected_tasks in [
        ("new", "--recipe=ngram", ["task_1"]),
        ("updated", f"--init={ngram_model}", ["task_1", "task_2", "task_3"]),
    ]:
        result = run_comity("train", file, option, "-o", tmp_path / name)
        assert "Skipped 50 rows without a label" in result.stderr
        (prediction,) = get_json_lines("predict", tmp_path / name, "--text", "a post")
        assert list(prediction["labels"]) == expected_tasks


@pytest.mark.parametrize("extension", ["tsv", "jsonl", "parquet"])
def test_each_format_holds_the_same_posts(model: Path, tmp_path: Path, extension: str) -> None:
    texts = generate_texts(50, seed=5)
    expected_ids = [row["id"] for row in sample_texts(model, tmp_path, texts, "--count", 5)]
    file = tmp_path / f"sheet.{extension}"
    run_comity("sample", model, tmp_path / "posts.csv", "--count", 5, "-o", file)
    assert [row["id"] for row in get_json_lines("predict", model, file)] == expected_ids


def test_invalid_options_lose_nothing(model: Path, tmp_path: Path) -> None:
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("text,label\na post,OFF\n")
    assert "--force" in get_usage_error("sample", model, EXAMPLES, "-o", sheet)
    get_usage_error("sample", model, EXAMPLES, "-o", sheet, "--force", "--exclude", sheet)
    get_usage_error("sample", model, sheet, "-o", sheet, "--force")
    assert sheet.read_text() == "text,label\na post,OFF\n"
    assert "from 1 to 10000" in get_usage_error("sample", model, EXAMPLES, "--count", 0)
    assert "--keep label" in get_usage_error("sample", model, sheet, "--keep", "label")
