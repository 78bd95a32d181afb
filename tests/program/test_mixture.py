"""`train`, `inspect`, `eval` and `calibrate` on a mixture of sources."""

import hashlib
import json
import subprocess
import sys

import pytest
import tiny
from program import ROOT, get_json_lines, get_usage_error, run_comity
from sklearn.metrics import f1_score, roc_auc_score

MIXTURE = """
tasks = ["toxicity", "threat"]
implies = { threat = "toxicity" }

[[source]]
name = "forum"
attribution = "The forum's moderators"
path = "forum.csv"
language_column = "language"
split_column = "part"
weight = 2
labels.toxicity = { column = "verdict", values = { OFF = 1, NOT = 0 } }

[[source]]
name = "chat"
path = "chat.csv"
text_column = "message"
language = "fr"
labels.threat = { column = "votes", total = 4 }

[[exclude]]
path = "benchmark.csv"
"""

# Ten consecutive rows share a split, and five a language, so each has both verdicts.
FORUM_ROWS = [
    {
        "text": f"you {'stupid idiot' if index % 2 else 'kind friend'} number {index}",
        # One label in seven contradicts the text, so that the metrics are not all 1.
        "verdict": "OFF" if (index % 2 == 1) != (index % 7 == 0) else "NOT",
        "language": ["en", "de"][index // 5 % 2],
        "part": ["train", "train", "train", "dev", "test"][index // 10 % 5],
    }
    for index in range(300)
]
CHAT_ROWS = [
    {"message": f"je vais te {'frapper' if index % 2 else 'aider'} {index}", "votes": index % 2 * 3}
    for index in range(200)
]


@pytest.fixture(scope="module")
def mixture_args(tmp_path_factory):
    """The options for a mixture file whose sources are in another directory."""
    data_directory = tmp_path_factory.mktemp("sources")
    tiny.write_csv(data_directory / "forum.csv", FORUM_ROWS)
    tiny.write_csv(data_directory / "chat.csv", CHAT_ROWS)
    benchmark_rows = [{"id": 1, "text": row["text"].upper()} for row in FORUM_ROWS[:4]]
    tiny.write_csv(data_directory / "benchmark.csv", benchmark_rows)
    mixture = tmp_path_factory.mktemp("mixture") / "mixture.toml"
    mixture.write_text(MIXTURE)
    return ["--data", mixture, "--data-directory", data_directory]


@pytest.fixture(scope="module")
def mixture_model(mixture_args, tmp_path_factory):
    directory = tmp_path_factory.mktemp("mixture_model") / "model"
    run_comity("train", *mixture_args, "--recipe=ngram", "-o", directory)
    return directory


def read_origin(model):
    return json.loads((model / "comity.json").read_text())["origin"]


def test_inspect_counts_the_rows_and_labels_of_each_source(mixture_args):
    (report,) = get_json_lines("inspect", *mixture_args, "--json")
    keys = ["read", "excluded", "train", "dev", "test", "per_epoch"]
    assert [report["sources"]["forum"][key] for key in keys] == [300, 4, 176, 60, 60, 352]
    assert [report["sources"]["chat"][key] for key in keys] == [200, 0, 180, 20, 0, 180]
    benign_count = sum(row["part"] == "train" and row["verdict"] == "NOT" for row in FORUM_ROWS[4:])
    assert report["sources"]["forum"]["labels"]["threat"] == {"0": 2 * benign_count, "1": 0}
    assert {name: counts["per_epoch"] for name, counts in report["languages"].items()} == {
        "de": 180,
        "en": 172,
        "fr": 180,
    }
    assert f" 0/{2 * benign_count}\n" in run_comity("inspect", *mixture_args).stdout


def test_provenance_records_the_mixture_and_its_sources(mixture_args, mixture_model):
    origin = read_origin(mixture_model)
    assert origin["training_rows"] == 532
    assert origin["mixture"]["file"]["sha256"] == hashlib.sha256(MIXTURE.encode()).hexdigest()
    forum = origin["mixture"]["sources"][0]
    assert (forum["training_rows"], forum["languages"]) == (176, ["en", "de"])
    forum_bytes = (mixture_args[3] / "forum.csv").read_bytes()
    assert forum["files"] == [
        {"name": "forum.csv", "sha256": hashlib.sha256(forum_bytes).hexdigest()}
    ]
    assert str(mixture_args[3]) not in json.dumps(origin)
    assert "The forum's moderators" in (mixture_model / "README.md").read_text()


def test_eval_on_the_dev_rows_reproduces_validation(mixture_args, mixture_model):
    expected = read_origin(mixture_model)["validation"]["by"]
    assert {name: metrics["rows"] for name, metrics in expected["source"].items()} == {
        "forum": 60,
        "chat": 20,
    }
    result = run_comity("eval", mixture_model, *mixture_args, "--split=dev", "--json")
    assert "was trained on" not in result.stderr
    actual = json.loads(result.stdout)["by"]
    for language in ("en", "de", "fr"):
        for task, metrics in expected["language"][language]["tasks"].items():
            assert actual["language"][language]["tasks"][task] == pytest.approx(metrics)


def test_eval_scores_the_test_rows_by_language(mixture_args, mixture_model, tmp_path):
    (report,) = get_json_lines("eval", mixture_model, *mixture_args, "--json")
    assert report["rows"] == 60
    rows = [row for row in FORUM_ROWS if (row["part"], row["language"]) == ("test", "de")]
    posts = tiny.write_csv(tmp_path / "posts.csv", rows)
    predictions = get_json_lines("predict", mixture_model, posts)
    expected = [int(row["verdict"] == "OFF") for row in rows]
    labels = [int(prediction["labels"]["toxicity"]) for prediction in predictions]
    scores = [prediction["scores"]["toxicity"]["1"] for prediction in predictions]
    actual = report["by"]["language"]["de"]["tasks"]["toxicity"]
    assert actual["macro_f1"] == pytest.approx(f1_score(expected, labels, average="macro"))
    assert actual["auc"] == pytest.approx(roc_auc_score(expected, scores), abs=0.02)


def test_eval_warns_of_rows_that_were_trained_on(mixture_args, mixture_model, tmp_path):
    result = run_comity("eval", mixture_model, *mixture_args, "--split=train")
    assert "was trained on the files of forum, chat" in result.stderr
    run_comity("train", *mixture_args, "--recipe=ngram", "--dev=none", "-o", tmp_path / "model")
    assert read_origin(tmp_path / "model")["training_rows"] == 2 * 236 + 200
    result = run_comity("eval", tmp_path / "model", *mixture_args, "--split=dev")
    assert "was trained on" in result.stderr


def test_leakage_warning_follows_the_initial_model(mixture_args, mixture_model, tmp_path):
    rows = [{"text": f"new post {index}", "toxicity": index % 2} for index in range(40)]
    feedback = tiny.write_csv(tmp_path / "feedback.csv", rows)
    updated, leaked = tmp_path / "updated", tmp_path / "leaked"
    run_comity("train", feedback, "--init", mixture_model, "-o", updated)
    assert "was trained on" not in run_comity("eval", updated, *mixture_args, "--split=dev").stderr

    run_comity("train", *mixture_args, "--recipe=ngram", "--dev=none", "-o", leaked)
    run_comity("train", *mixture_args, "--init", leaked, "-o", leaked)
    assert "was trained on" in run_comity("eval", leaked, *mixture_args, "--split=dev").stderr


def test_eval_matches_tasks_by_alias_as_init_does(mixture_args, tmp_path):
    classifier, model = tmp_path / "classifier", tmp_path / "model"
    labels = ("toxic", "threat", "ordinary")
    tiny.save_classifier(classifier, labels=labels, problem_type="multi_label_classification")
    options = ["--init", classifier, "--benign=ordinary", "--max-steps=1", "-o", model]
    run_comity("train", *mixture_args, *options)
    (report,) = get_json_lines("eval", model, *mixture_args, "--split=dev", "--json")
    assert set(report["tasks"]) == {"toxic", "threat"}


def test_a_model_without_the_tasks_is_scored_against_flagged(mixture_args, ngram_model):
    (report,) = get_json_lines("eval", ngram_model, *mixture_args, "--json")
    assert report["tasks"]["any task"]["rows"] == 60


def test_a_transformer_is_validated_by_source_and_language(mixture_args, encoder, tmp_path):
    options = ["--recipe=plain", "--encoder", encoder, "--max-steps=2", "-o", tmp_path / "model"]
    output = run_comity("train", *mixture_args, *options).stdout
    assert "Macro-F1 (AUC) by source" in output
    assert "Macro-F1 (AUC) by language" in output


def test_folds_validate_a_weighted_row_once(mixture_args, tmp_path):
    model = tmp_path / "model"
    run_comity("train", *mixture_args, "--recipe=ngram", "--set=folds=2", "-o", model)
    lines = (model / "out_of_fold.jsonl").read_text().splitlines()
    row_ids = [json.loads(line)["id"] for line in lines]
    assert len(row_ids) == len(set(row_ids))
    # The source of weight 2 has 180 train rows, of which 4 are excluded.
    assert sum(row_id.startswith("forum:") for row_id in row_ids) == 176


def test_calibrate_uses_the_dev_rows(mixture_args, mixture_model, tmp_path):
    options = ["-o", tmp_path / "calibrated", "--json"]
    (result,) = get_json_lines("calibrate", mixture_model, *mixture_args, *options)
    assert result["rows"] == 80


def test_a_wrong_mapping_stops_train_before_it_writes_a_model(mixture_args, tmp_path):
    (mixture := tmp_path / "wrong.toml").write_text(MIXTURE.replace("NOT = 0", "not = 0"))
    options = ["--data", mixture, *mixture_args[2:], "--recipe=ngram", "-o", tmp_path / "model"]
    message = get_usage_error("train", *options)
    assert "source 'forum'" in message
    assert "the value 'NOT' in column 'verdict'" in message
    assert not (tmp_path / "model").exists()


def test_options_that_a_mixture_would_ignore_are_errors(mixture_args):
    assert "pass --data-directory" in get_usage_error("inspect", *mixture_args[:2])
    assert "cannot be combined" in get_usage_error("inspect", "posts.csv", *mixture_args)
    assert "do not apply" in get_usage_error("inspect", *mixture_args, "--text-column=text")


def test_the_moderation_mixture_matches_the_public_data(real_data_directory, tmp_path):
    directory = ROOT / "models/moderation"
    subprocess.run(
        [sys.executable, directory / "convert.py", real_data_directory, tmp_path], check=True
    )
    options = ["--data-directory", real_data_directory, "--data-directory", tmp_path, "--json"]
    (report,) = get_json_lines("inspect", "--data", directory / "mixture.toml", *options)
    assert report["sources"]["dynahate"]["excluded"] >= 19  # Its copies of English HateCheck cases.
    assert all(counts["1"] >= 1000 for counts in report["total"]["labels"].values())
