"""Policies in `predict`, `eval`, `serve` and `calibrate`."""

import csv
import signal
import tomllib
from pathlib import Path
from typing import Any

import pytest
import synthetic
import tiny
from program import get_json_lines, get_usage_error, run_comity
from server import ANALYZE_PATH, make_analyze_request, run_server, wait_until
from sklearn.metrics import precision_score

POLICY = """\
ignore_quotes = true
allow_terms = ["vermin control"]
block_terms = ["examplebannedword"]

[thresholds]
score = { review = 0.3, remove = 0.7 }

[languages.de]
score = { review = 0.0 }

[communities.gaming]
score = {}
"""
ROWS = [
    row | {"language": ["en", "", "de-AT"][index % 3], "forum": ["news", "gaming"][index % 5 == 0]}
    for index, row in enumerate(synthetic.generate_rows(1500, seed=1))
]


@pytest.fixture(scope="module")
def model(tmp_path_factory: pytest.TempPathFactory) -> Path:
    directory = tmp_path_factory.mktemp("policy")
    posts = synthetic.write_csv(directory / "train.csv", synthetic.generate_rows(1500, seed=0))
    run_comity("train", posts, "-o", directory / "model", "--recipe=ngram")
    return directory / "model"


@pytest.fixture
def policy(tmp_path: Path) -> Path:
    (tmp_path / "policy.toml").write_text(POLICY)
    return tmp_path / "policy.toml"


@pytest.fixture
def posts(tmp_path: Path) -> Path:
    synthetic.write_csv(tmp_path / "posts.csv", ROWS, ["text", "label", "language", "forum"])
    return tmp_path / "posts.csv"


def get_expected_action(row: dict[str, Any], score: float) -> str:
    if row["forum"] == "gaming":
        return "allow"
    if row["language"] == "de-AT":
        return "review"
    return "remove" if score >= 0.7 else "review" if score >= 0.3 else "allow"


def test_predict_and_eval_apply_the_thresholds(model: Path, policy: Path, posts: Path) -> None:
    plain = get_json_lines("predict", model, posts)
    expected = [get_expected_action(r, p["score"]) for r, p in zip(ROWS, plain, strict=True)]
    assert set(expected) == {"allow", "review", "remove"}
    options = [model, posts, "--policy", policy, "--community-column=forum"]
    assert get_json_lines("predict", *options) == [
        result | {"action": action, "reasons": [] if action == "allow" else ["score"]}
        for result, action in zip(plain, expected, strict=True)
    ]
    run_comity("predict", *options, "-o", posts.with_name("out.csv"))
    table = list(csv.DictReader(posts.with_name("out.csv").read_text().splitlines()))
    assert [(row["action"], row["reasons"]) for row in table] == [
        (action, "" if action == "allow" else "score") for action in expected
    ]

    (report,) = get_json_lines("eval", *options, "--label-columns=label", "--json")
    for action, metrics in report["actions"].items():
        is_correct = [(row["label"] == "OFF") == (action != "allow") for row in ROWS]
        assert metrics["posts"] == expected.count(action)
        assert metrics["precision"] == pytest.approx(
            precision_score(is_correct, [other == action for other in expected])
        )
    assert "--community-column" in run_comity("predict", *options[:-1]).stderr


def test_threshold_sets_flags_labels_and_actions(model: Path, policy: Path, posts: Path) -> None:
    results = get_json_lines("predict", model, posts, "--threshold=0.2")
    for result in results:
        expected = (True, "OFF", "review") if result["score"] >= 0.2 else (False, "NOT", "allow")
        assert (result["flagged"], result["labels"]["label"], result["action"]) == expected
    (report,) = get_json_lines(
        "eval", model, posts, "--label-columns=label", "--threshold=0.2", "--json"
    )
    assert report["threshold"] == 0.2
    assert report["actions"]["review"]["posts"] == sum(result["flagged"] for result in results)
    message = get_usage_error("predict", model, posts, "--threshold=0.2", "--policy", policy)
    assert "cannot be combined" in message


def test_masked_text_is_not_scored(model: Path, policy: Path) -> None:
    text = "> moron examplebannedword\nVermin control, garden clown"
    (expected,) = get_json_lines("predict", model, "--text=, garden clown")
    (result,) = get_json_lines("predict", model, f"--text={text}", "--policy", policy, "--explain")
    assert result["score"] == expected["score"]
    assert "block_terms:examplebannedword" not in result["reasons"]
    word = result["explanation"]["words"][0]
    assert text[word["start"] : word["end"]] == word["text"] == "clown"


def test_serve_applies_and_reloads_the_policy(model: Path, policy: Path) -> None:
    with run_server(model, "--policy", policy) as server:
        results = server.classify(
            "garden", "garden", "ex4mpleb4nnedword", language=["en", "de", None]
        )
        assert [(result["action"], result["reasons"][:1]) for result in results] == [
            ("allow", []),
            ("review", ["score"]),
            ("remove", ["block_terms:examplebannedword"]),
        ]
        assert server.get_metric("actions_total", action="remove") == 1
        assert server.classify("vermin moron", community="Gaming")[0]["action"] == "allow"
        assert server.send_request("/v1/classify", {"texts": ["a"], "language": []}).status == 400
        moderation = server.request_json("/v1/moderations", {"input": "examplebannedword"})
        assert moderation["results"][0]["flagged"]
        request = make_analyze_request("garden", languages=["de"])
        assert server.request_json(ANALYZE_PATH, request)["action"] == "review"

        policy.write_text('block_terms = ["garden"]\n[thresholds]\nthret = { review = 0.5 }\n')
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: "policy.toml, line 3" in server.read_log())
        assert server.classify("garden")[0]["action"] == "allow"

        policy.write_text('block_terms = ["garden"]\n')
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: server.classify("garden")[0]["action"] == "remove")


def test_calibrate_writes_a_policy_that_meets_its_targets(
    model: Path, policy: Path, posts: Path
) -> None:
    arguments = ["calibrate", model, posts, "--label-columns=label", "--remove-precision=0.8"]
    arguments += ["--review-budget=1000", "--daily-posts=10000", "--write-policy"]
    assert "would be lost" in get_usage_error(*arguments, policy)
    assert policy.read_text() == POLICY

    output = policy.with_name("new.toml")
    run_comity(*arguments, output)
    (result,) = get_json_lines(*arguments, output, "--json")
    assert tomllib.loads(output.read_text()) == {
        "thresholds": {"score": {"review": result["review"], "remove": result["remove"]}}
    }
    actions = [row["action"] for row in get_json_lines("predict", model, posts, "--policy", output)]
    is_harmful = [row["label"] == "OFF" for row in ROWS]
    assert 0.8 <= precision_score(is_harmful, [action == "remove" for action in actions]) < 0.9
    assert 145 <= actions.count("review") <= 150


def test_each_attribute_gets_its_old_scale(tmp_path: Path) -> None:
    rows = [
        {"text": row["text"], "insult": int("moron" in row["text"]), "threat": int(index % 4 == 0)}
        for index, row in enumerate(ROWS[:300])
    ]
    file = tiny.write_csv(tmp_path / "posts.csv", rows)
    run_comity(
        "train", file, "-o", tmp_path / "a", "--recipe=ngram", "--label-columns=insult,threat"
    )
    rows = [
        {
            "text": row["text"],
            "toxicity": result["score"] / 2,
            "old": result["scores"]["insult"]["1"] / 4,
        }
        for row, result in zip(rows, get_json_lines("predict", tmp_path / "a", file), strict=True)
    ]
    tiny.write_csv(file, rows)
    arguments = ["calibrate", tmp_path / "a", file, "-o", tmp_path / "b", "--old-scores"]
    assert "ATTRIBUTE=COLUMN" in get_usage_error(*arguments, "toxicity,old")
    run_comity(*arguments, "toxicity,INSULT=old")
    with run_server(tmp_path / "b") as server:
        for row in rows[:20]:
            request = make_analyze_request(row["text"], "TOXICITY", "INSULT", "THREAT")
            scores = server.request_json(ANALYZE_PATH, request)["attributeScores"]
            threat = server.classify(row["text"])[0]["scores"]["threat"]["1"]
            assert {
                name: s["summaryScore"]["value"] for name, s in scores.items()
            } == pytest.approx(
                {"TOXICITY": row["toxicity"], "INSULT": row["old"], "THREAT": threat}, abs=0.01
            )
