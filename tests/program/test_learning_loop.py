"""Feedback, updates on one class, agreement on unlabelled posts, and the guide that joins them."""

import csv
import datetime
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import synthetic
import tiny
from program import EXAMPLES, PROGRAM, ROOT, get_json_lines, get_usage_error, run_comity
from server import run_server, wait_until
from sklearn.metrics import cohen_kappa_score

DECISION = {"text": "You clown.", "labels": {"task_1": "HOF"}}


def get_true_label(text: str) -> str:
    return "OFF" if "moron" in text or "vermin" in text else "NOT"


def predict_scores(model: Path, file: Path) -> list[float]:
    return [row["score"] for row in get_json_lines("predict", model, file)]


def write_traffic(directory: Path) -> Path:
    return synthetic.write_csv(
        directory / "traffic.csv", tiny.load_example_rows(), ["id", "text", "language"]
    )


def test_feedback_keeps_metadata_and_trains(ngram_model: Path, tmp_path: Path) -> None:
    file = tmp_path / "feedback.jsonl"
    metadata = {"language": "de", "time": "2026-05-01T10:00:00Z", "model_hash": "an-older-model"}
    with run_server(ngram_model, "--feedback", file) as server:
        labels = {"task_1": "hof", "Task_2": "OFFN"}
        body = {"text": "Du\nIdiot", "id": 2**62 + 1, "labels": labels, **metadata}
        server.request_json("/v1/feedback", body)
        server.request_json("/v1/feedback", DECISION)
        for invalid_fields, message in [
            ({"labels": {"task_1": "maybe"}}, "'maybe', but must be one of HOF, NOT"),
            ({"labels": {"task_2": None}}, "must be one of"),
            ({"labels": {"spam": 1}}, "unknown task 'spam'"),
            ({"labels": {}}, "The tasks are task_1, task_2, task_3"),
            ({"text": ""}, "`text` must not be empty"),
            ({"id": "x" * 257}, "at most 256 bytes"),
        ]:
            response = server.send_request("/v1/feedback", DECISION | invalid_fields)
            assert response.status == 400
            assert message in response.json["error"]["message"]
        assert server.send_request("/v1/feedback", DECISION, {"Origin": server.url}).status == 403
    first, second = map(json.loads, file.read_text().splitlines())
    expected_labels = {"task_1": "HOF", "task_2": "OFFN"}
    assert first == {"text": "Du\nIdiot", "id": str(2**62 + 1), **expected_labels, **metadata}
    assert re.fullmatch("[0-9a-f]{64}", second["model_hash"])
    assert datetime.datetime.fromisoformat(second["time"]).tzinfo == datetime.UTC

    run_comity("train", file, "--init", ngram_model, "-o", tmp_path / "next")
    before, after = (predict_scores(model, file) for model in (ngram_model, tmp_path / "next"))
    assert sum(after) > sum(before)


def test_feedback_is_disabled_by_default(ngram_model: Path) -> None:
    with run_server(ngram_model) as server:
        response = server.send_request("/v1/feedback", DECISION)
    assert response.status == 403
    assert "--feedback" in response.json["error"]["message"]


@pytest.mark.parametrize(
    ("column", "label", "direction"),
    [("task_1", "HOF", 1), ("label", "NOT", -1), ("toxicity", "1", 1), ("toxicity", "0", -1)],
)
def test_corrections_of_one_class_update_a_model(
    ngram_model: Path, tmp_path: Path, column: str, label: str, direction: int
) -> None:
    wrong_label = "NOT" if direction > 0 else "HOF"
    rows = [row for row in tiny.load_example_rows() if row["task_1"] == wrong_label][:8]
    file = tiny.write_csv(tmp_path / "a.csv", [{"text": r["text"], column: label} for r in rows])
    result = run_comity("train", file, "--init", ngram_model, "-o", tmp_path / "next")
    assert f"has only {'harmful' if direction > 0 else 'benign'} labels" in result.stderr
    before, after = (predict_scores(model, file) for model in (ngram_model, tmp_path / "next"))
    assert all(direction * (new - old) > 0 for old, new in zip(before, after, strict=True))
    (prediction,) = get_json_lines("predict", tmp_path / "next", "--text", "a post")
    assert list(prediction["labels"]) == ["task_1", "task_2", "task_3"]


def test_one_class_cannot_train_a_new_task(ngram_model: Path, tmp_path: Path) -> None:
    rows = [{"text": text, "spam": 1} for text in tiny.load_example_texts(8)]
    file = tiny.write_csv(tmp_path / "spam.csv", rows)
    options = ("--label-columns", "spam", "--init", ngram_model, "-o", tmp_path / "next")
    assert "both harmful and benign" in get_usage_error("train", file, *options)


def test_agreement_matches_scikit_learn_and_gates(ngram_model: Path, tmp_path: Path) -> None:
    posts = tiny.write_csv(tmp_path / "few.csv", tiny.load_example_rows()[:120])
    run_comity("train", posts, "--recipe=ngram", "-o", candidate := tmp_path / "candidate")
    traffic = write_traffic(tmp_path)
    new, old = (get_json_lines("predict", model, traffic) for model in (candidate, ngram_model))
    new_flags, old_flags = ([row["flagged"] for row in rows] for rows in (new, old))
    pairs = list(zip(new_flags, old_flags, strict=True))
    agreement = sum(a == b for a, b in pairs) / len(pairs)
    assert agreement < 1

    command = ("eval", candidate, traffic, "--against", ngram_model)
    (report,) = get_json_lines(*command, "--json", "--by", "language")
    (entry,) = report["against"].values()
    assert entry["agreement"] == pytest.approx(agreement)
    assert entry["kappa"] == pytest.approx(cohen_kappa_score(new_flags, old_flags))
    assert entry["flags_kept"] == pytest.approx(pairs.count((True, True)) / sum(old_flags))
    assert entry["newly_flagged"] == pairs.count((True, False))
    assert entry["flag_rate_change"] == pytest.approx((sum(new_flags) - sum(old_flags)) / len(new))
    assert entry["tasks"]["task_1"]["agreement"] == pytest.approx(agreement)
    assert sum(group["rows"] for group in entry["by"]["language"].values()) == len(pairs)
    (ignored,) = get_json_lines(*command[:2], EXAMPLES, *command[3:], "--json", "--unlabelled")
    assert ignored["against"][str(ngram_model)]["kappa"] == entry["kappa"]

    assert "Agreement with" in run_comity(*command, "--min", f"agreement={agreement - 0.01}").stdout
    run_comity(*command, "--min", f"agreement={agreement + 0.01}", status=1)
    assert "matches no numeric metric" in get_usage_error(*command, "--min", "macro_f1=0.1")
    assert "--html requires labels" in get_usage_error(*command, "--html", tmp_path / "a.html")


def test_compress_selects_by_agreement_without_labels(trained_model: Path, tmp_path: Path) -> None:
    traffic, small = write_traffic(tmp_path), tmp_path / "small"
    options = ("--max-loss", 0.3, "--flags-only", "--set", "epochs=1", "--json")
    (result,) = get_json_lines("compress", trained_model, traffic, "-o", small, *options)
    assert result["teacher_labels"]
    assert 100 < result["rows"] <= len(tiny.load_example_rows()) // 5
    assert result["candidates"][0]["flag_f1"] == pytest.approx(1, abs=0.02)
    assert result["candidates"][result["chosen"]]["flag_f1"] >= 0.68
    run_comity("eval", small, traffic, "--against", trained_model, "--min", "agreement=0.65")


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_guide_serves_samples_trains_gates_and_reloads(tmp_path: Path) -> None:
    guide = (ROOT / "docs/guides/learning-from-moderators.md").read_text()
    serve, feedback, sample, train, release = re.findall(r"^```sh\n(.*?)^```", guide, re.S | re.M)
    rows = [row | {"label": get_true_label(row["text"])} for row in synthetic.generate_rows(200, 1)]
    posts = synthetic.write_csv(tmp_path / "posts.csv", rows)
    run_comity("train", posts, "--recipe=ngram", "-o", tmp_path / "model")
    synthetic.write_csv(tmp_path / "traffic.csv", synthetic.generate_rows(3000, 2), ["text"])
    (tmp_path / "comity").symlink_to(PROGRAM.resolve())

    # The server gets an ephemeral port; every other command runs verbatim.
    serve_arguments = serve.partition(" &")[0].split()[2:]
    with run_server(*serve_arguments, cwd=tmp_path) as server:

        def run_commands(commands: str) -> None:
            script = commands.replace("localhost:8080", server.url)
            env = os.environ | {"server_pid": str(server.process.pid)}
            result = subprocess.run(
                ["bash", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True
            )
            assert result.returncode == 0, result.stderr

        run_commands(feedback + sample)
        assert json.loads((tmp_path / "feedback.jsonl").read_text())["id"] == "8841"
        with (tmp_path / "sheet.csv").open(newline="", encoding="utf-8-sig") as stream:
            sheet = list(csv.DictReader(stream))
        assert len(sheet) == 200
        for row in sheet[:150]:
            row["label"] = get_true_label(row["text"])
        tiny.write_csv(tmp_path / "sheet.csv", sheet)

        def get_served_scores() -> list[float]:
            return [result["score"] for result in server.classify(*(r["text"] for r in sheet))]

        def compute_error(scores: list[float]) -> float:
            labels = (get_true_label(row["text"]) == "OFF" for row in sheet)
            return sum(abs(score - label) for score, label in zip(scores, labels, strict=True))

        old_scores = get_served_scores()
        run_commands(train + release)
        wait_until(lambda: get_served_scores() != old_scores)
        new_scores = get_served_scores()
    expected_scores = predict_scores(tmp_path / "model", tmp_path / "sheet.csv")
    assert new_scores == pytest.approx(expected_scores, abs=1e-5)
    assert compute_error(new_scores) < compute_error(old_scores)
