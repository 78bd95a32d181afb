"""int8 inference."""

import json
import re
from collections import Counter

import numpy as np
import pytest
import synthetic
import tiny
from model_directory import read_manifest
from program import EXAMPLES, get_json_lines, run_comity


def predict_scores(*arguments):
    return np.array([row["score"] for row in get_json_lines("predict", *arguments)])


@pytest.mark.parametrize("architecture", ["bert", "distilbert", "albert", "modernbert"])
def test_int8_scores_are_close_to_fp32_and_batch_invariant(tmp_path, architecture):
    tiny.save_classifier(tmp_path, architecture)
    int8_outputs = predict_scores(tmp_path, EXAMPLES, "--precision=int8")
    assert (
        0 < abs(int8_outputs - predict_scores(tmp_path, EXAMPLES, "--precision=fp32")).mean() < 0.01
    )
    for threads in (1, 3):
        shard_scores = predict_scores(
            tmp_path, EXAMPLES, "--precision=int8", "--shard=1/3", "--threads", threads
        )
        assert shard_scores == pytest.approx(int8_outputs[1::3], abs=1e-5)
    single_scores = predict_scores(
        tmp_path, "--precision=int8", "--text", tiny.load_example_texts()[9]
    )
    assert single_scores[0] == pytest.approx(int8_outputs[9], abs=1e-5)


def test_auto_precision_uses_int8_only_if_the_check_passed(make_train_args, tmp_path):
    run_comity(*make_train_args("--set", "learning_rate=3e-3", "--set", "int8=true"))
    model = tmp_path / "model"
    manifest = read_manifest(model)
    check = manifest["scorer"]["int8_check"]
    assert check["posts"] == 500
    assert check["passed"] == (
        check["changed_flags"] <= 0.01 * check["flags"] and check["mean_difference"] <= 0.01
    )
    for check["passed"], precision in (True, "int8"), (False, "fp32"):
        (model / "comity.json").write_text(json.dumps(manifest))
        assert (
            predict_scores(model, EXAMPLES)
            == predict_scores(model, EXAMPLES, "--precision", precision)
        ).all()


def test_int8_check_compares_flags_of_the_calibrated_blend(make_train_args, tmp_path):
    dev = synthetic.write_csv(tmp_path / "dev.csv", synthetic.generate_rows(500, 2))
    posts = synthetic.write_csv(tmp_path / "posts.csv", synthetic.generate_rows(500, 1))
    run_comity(*make_train_args("--recipe=default", "--max-steps=2", "--dev", dev, posts=posts))
    fp32_outputs, int8_outputs = (
        np.array(
            [row["flagged"] for row in get_json_lines("predict", tmp_path / "model", dev, option)]
        )
        for option in ("--precision=fp32", "--precision=int8")
    )
    check = read_manifest(tmp_path / "model/member-1")["scorer"]["int8_check"]
    assert check["flags"] == fp32_outputs.sum() > 0
    assert check["changed_flags"] == (fp32_outputs != int8_outputs).sum()


def test_int8_check_counts_changed_posts_per_label(make_train_args, tmp_path):
    """The bias is shifted so that the median score is 0.5, and the learning rate is 0."""
    texts = tiny.load_example_texts(500)
    rows = [{"text": text, "label": ("NOT", "OFF")[i % 2]} for i, text in enumerate(texts)]
    posts = tiny.write_csv(tmp_path / "posts.csv", rows)
    model = tiny.save_classifier(initial_model := tmp_path / "start")
    median_score = np.median(predict_scores(initial_model, posts))
    model.classifier.bias.data[1] -= np.log(median_score / (1 - median_score))
    model.save_pretrained(initial_model)
    settings = ["--set=int8=true", "--dev=none", "--max-steps=1", "--set=learning_rate=0"]
    stderr = run_comity(
        *make_train_args(*settings, posts=posts, initial_model=initial_model)
    ).stderr
    fp32_outputs, int8_outputs = (
        [
            row["labels"]["label"]
            for row in get_json_lines("predict", tmp_path / "model", posts, option)
        ]
        for option in ("--precision=fp32", "--precision=int8")
    )
    lost = Counter(a for a, b in zip(fp32_outputs, int8_outputs, strict=True) if a != b)
    printed = re.findall(r"(\d+) posts? lost the label label:(\w+)", stderr)
    assert lost
    assert {label: int(count) for count, label in printed} == lost


@pytest.fixture
def model_with_passed_check(make_train_args, tmp_path):
    """A transformer whose recorded int8 check passed on 7 posts."""
    run_comity(*make_train_args("--set=learning_rate=3e-3", "--set=int8=true"))
    manifest = read_manifest(model := tmp_path / "model")
    manifest["scorer"]["int8_check"].update(passed=True, posts=7)
    (model / "comity.json").write_text(json.dumps(manifest))
    return model


@pytest.mark.parametrize("goal", [[], ["--flag-share=0.2"]])
def test_calibrate_repeats_the_int8_check(model_with_passed_check, tmp_path, goal):
    posts = tiny.write_csv(tmp_path / "sample.csv", tiny.load_example_rows()[:400])
    run_comity("calibrate", model_with_passed_check, posts, "-o", output := tmp_path / "out", *goal)
    fp32_flags, int8_flags = (
        np.array([row["flagged"] for row in get_json_lines("predict", output, posts, option)])
        for option in ("--precision=fp32", "--precision=int8")
    )
    check = read_manifest(output)["scorer"]["int8_check"]
    assert check["posts"] == 400
    assert check["flags"] == fp32_flags.sum()
    assert check["changed_flags"] == (fp32_flags != int8_flags).sum()


def test_a_blend_uses_fp32_until_calibrate_checks_it(model_with_passed_check, tmp_path):
    blend = tmp_path / "blend"
    result = run_comity("ensemble", model_with_passed_check, model_with_passed_check, "-o", blend)
    assert "fp32" in result.stderr
    fp32_scores = predict_scores(blend, EXAMPLES, "--precision=fp32")
    assert (predict_scores(blend, EXAMPLES) == fp32_scores).all()
    run_comity("calibrate", blend, EXAMPLES, "--flag-share=0.2", "-o", blend)
    assert read_manifest(blend / "member-2")["scorer"]["int8_check"]["posts"] == 500
