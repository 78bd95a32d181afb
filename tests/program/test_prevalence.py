"""`calibrate --prevalence`, against scikit-learn's metrics with sample weights."""

import numpy as np
import pytest
import synthetic
import tiny
from program import get_json_lines, get_usage_error, run_comity
from sklearn.metrics import precision_score, recall_score

PREVALENCE = 0.05


def make_rows(seed):
    """Each `threat` is also `toxicity`."""
    rows = []
    for row in synthetic.generate_rows(3000, seed):
        is_toxic = row["label"] == "OFF"
        is_threat = is_toxic and "vermin" in row["text"]
        rows.append({"text": row["text"], "toxicity": int(is_toxic), "threat": int(is_threat)})
    return rows


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    directory = tmp_path_factory.mktemp("prevalence")
    posts = tiny.write_csv(directory / "train.csv", make_rows(1))
    run_comity("train", posts, "-o", directory / "model", "--recipe=ngram")
    return directory / "model"


@pytest.mark.parametrize("target_precision", [None, 0.5])
def test_probabilities_and_metrics_are_those_of_the_reweighted_rows(
    model, tmp_path, target_precision
):
    rows = make_rows(2)
    file = tiny.write_csv(tmp_path / "dev.csv", rows)
    options = ["-o", tmp_path / "tuned", f"--prevalence={PREVALENCE}", "--json"]
    if target_precision:
        options.append(f"--target-precision={target_precision}")
    (result,) = get_json_lines("calibrate", model, file, *options)
    predictions = get_json_lines("predict", tmp_path / "tuned", file)

    harmful = np.array([row["toxicity"] for row in rows])
    weights = np.where(
        harmful, PREVALENCE / harmful.mean(), (1 - PREVALENCE) / (1 - harmful.mean())
    )
    flagged = [int(row["flagged"]) for row in predictions]
    assert result["flagged_share"] == pytest.approx(np.average(flagged, weights=weights), abs=2e-3)
    precision = precision_score(harmful, flagged, sample_weight=weights)
    assert result["precision"] == pytest.approx(precision, abs=0.01)
    assert precision >= (target_precision or 0)
    for task in "toxicity", "threat":
        expected = [row[task] for row in rows]
        probabilities = [row["scores"][task]["1"] for row in predictions]
        # At the maximum of the likelihood, the mean probability is the positive rate.
        assert np.average(probabilities, weights=weights) == pytest.approx(
            np.average(expected, weights=weights), abs=2e-3
        )
        predicted = [int(row["labels"][task]) for row in predictions]
        for name, metric in ("precision", precision_score), ("recall", recall_score):
            assert result["tasks"][task][name] == pytest.approx(
                metric(expected, predicted, sample_weight=weights), abs=0.01
            )


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        (["--prevalence=5"], "--prevalence is 5, but must be a fraction"),
        (["--prevalence=0"], "--prevalence is 0, but must be a fraction"),
        (["--prevalence=0.1", "--flag-share=0.1"], "--prevalence reweights labels"),
    ],
)
def test_invalid_prevalence_is_an_error(model, tmp_path, options, expected_message):
    command = ["calibrate", model, model.parent / "train.csv", "-o", tmp_path / "tuned"]
    assert expected_message in get_usage_error(*command, *options)
