"""Runs the commands of docs/guides verbatim, with tiny models on a fake hub."""

import csv
import json
import os
import re
import shutil
import subprocess
import tomllib

import openpyxl
import pytest
import tiny
from fake_hub import REPO_ID, FakeHub
from program import PROGRAM, ROOT, get_json_lines

pytestmark = pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")

# Runs a guide's `serve` command in the background, on an ephemeral port.
PRELUDE = r"""
set -euo pipefail
./comity() {
  [[ $1 == serve ]] || { "$COMITY_PROGRAM" "$@"; return; }
  coproc { exec "$COMITY_PROGRAM" "$@" --port 0; }
  trap "kill $COPROC_PID; wait" EXIT
  read -r _ _ url <&"${COPROC[0]}"
}
curl() { command curl --silent --show-error --fail "${@/localhost:8080/$url}"; }
"""
JIGSAW_LABELS = ("toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate")
PRETRAINED_CLASSIFIERS = {
    "unitary/toxic-bert": {"labels": JIGSAW_LABELS, "problem_type": "multi_label_classification"},
    "unitary/multilingual-toxic-xlm-roberta": {"architecture": "xlm-roberta", "labels": ["toxic"]},
    "textdetox/xlmr-large-toxicity-classifier": {
        "architecture": "xlm-roberta",
        "labels": ["neutral", "toxic"],
    },
}
INSULT = "You are a worthless idiot."


class MultiModelHub(FakeHub):
    """Serves several models by switching `files` to the most recently requested one."""

    def __init__(self, directories):
        super().__init__({})
        self.directories = directories

    def handle_request(self, request):
        name, separator, rest = request.path[1:].partition("/resolve/")
        if separator:
            self.files = {file.name: file.read_bytes() for file in self.directories[name].iterdir()}
            request = request._replace(path=f"/{REPO_ID}/resolve/{rest}")
        return super().handle_request(request)


@pytest.fixture
def hub(encoder, tiny_moderation_model, monkeypatch):
    monkeypatch.setenv("COMITY_MODERATION_MODEL", str(tiny_moderation_model))
    hub = MultiModelHub(
        {tomllib.loads((ROOT / "recipes/plain.toml").read_text())["encoder"]: encoder}
    )
    yield hub
    hub.stop()


def read_guide(name):
    return (ROOT / f"docs/guides/{name}.md").read_text()


def run_guide(name, directory, hub):
    """Runs the guide's commands in `directory`, and returns their stdout lines."""
    commands = "".join(re.findall(r"^```sh\n(.*?)^```", read_guide(name), re.DOTALL | re.MULTILINE))
    env = {
        "PATH": os.environ["PATH"],
        "HOME": directory,
        "HF_ENDPOINT": hub.url,
        "COMITY_PROGRAM": PROGRAM,
        "COMITY_MODERATION_MODEL": os.environ["COMITY_MODERATION_MODEL"],
        "OMP_NUM_THREADS": "1",
    }
    result = subprocess.run(
        ["bash", "-c", PRELUDE + commands], cwd=directory, env=env, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def read_rows(file):
    with file.open(newline="", encoding="utf-8") as stream:
        return list(csv.reader(stream, delimiter="\t" if file.suffix == ".tsv" else ","))


def write_tsv(file, rows, columns):
    lines = [["text_id", *columns], *([row["id"], *map(row.get, columns)] for row in rows)]
    file.write_text("".join("\t".join(line) + "\n" for line in lines), encoding="utf-8")


def write_decisions(file, rows):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Post ID", "Forum", "Post", "Decision", "Reason"])
    reasons = {"HATE": "Hate speech", "OFFN": "Insult", "PRFN": "Spam"}
    for index, row in enumerate(rows):
        reason = reasons.get(row["task_2"])
        decision = ["Removed" if reason else "Approved", reason] if index % 20 else ["Pending"]
        workbook.active.append([row["id"], ["Sport", "News"][index % 2], row["text"], *decision])
    workbook.save(file)


def test_perspective_guide_serves_scores_on_the_old_scale(tmp_path, hub):
    for name, settings in PRETRAINED_CLASSIFIERS.items():
        hub.directories[name] = tmp_path / "hub" / name
        tiny.save_classifier(hub.directories[name], **settings)
    texts = [INSULT, *tiny.load_example_texts(99)]
    history = [{"text": text, "toxicity": 0.1 + n / 1000} for n, text in enumerate(texts)]
    tiny.write_csv(tmp_path / "history.csv", history)

    response = json.loads(run_guide("perspective", tmp_path, hub)[-1])
    scores = [float(row[3]) for row in read_rows(tmp_path / "scores.csv")[1:]]
    expected_old_score = history[sorted(scores).index(scores[0])]["toxicity"]
    toxicity = response["attributeScores"]["TOXICITY"]["summaryScore"]["value"]
    assert toxicity == pytest.approx(expected_old_score, abs=0.005)


def test_moderators_guide_trains_and_serves_from_a_spreadsheet(tmp_path, hub):
    write_decisions(tmp_path / "decisions.xlsx", tiny.load_example_rows()[:300])
    write_decisions(tmp_path / "latest.xlsx", tiny.load_example_rows()[300:500])

    (served,) = json.loads(run_guide("moderators", tmp_path, hub)[-1])["results"]
    (scored,) = get_json_lines("predict", tmp_path / "model", "--text", INSULT)
    assert served["score"] == pytest.approx(scored["score"], abs=1e-5)
    assert {task: set(labels) for task, labels in served["scores"].items()} == {
        "Decision": {"Approved", "Removed"},
        "Reason": {"NONE", "Hate speech", "Insult"},
    }
    assert "Sport" in (tmp_path / "report.html").read_text()


def test_shared_task_guide_writes_submissions(tmp_path, hub):
    rows, labelled_columns = tiny.load_example_rows(), ["text", "task_1", "task_2", "task_3"]
    write_tsv(tmp_path / "train.tsv", rows[:120], labelled_columns)
    write_tsv(tmp_path / "dev.tsv", rows[120:180], labelled_columns)
    write_tsv(tmp_path / "test.tsv", test_rows := rows[180:240], ["text"])
    (tmp_path / "gold.csv").write_text("".join(f"{r['id']},{r['task_1']}\n" for r in test_rows))

    output_lines = run_guide("shared-task", tmp_path, hub)
    first, second, third = (read_rows(file) for file in sorted(tmp_path.glob("task_*")))
    assert [first.pop(0), second.pop(0)] == [["id", "label"], ["text_id", "result"]]
    for submission in first, second, third:
        assert [id for id, _ in submission] == [row["id"] for row in test_rows]
    assert {label for _, label in third} <= {"TIN", "UNT"}
    correct_count = sum(
        label == row["task_1"] for (_, label), row in zip(first, test_rows, strict=True)
    )
    *_, last = (line for line in output_lines if line.startswith("task_1: macro-F1"))
    assert f"accuracy {correct_count / len(test_rows):.3f}" in last
