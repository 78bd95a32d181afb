"""`Classifier` and `Policy`, compared with the command line."""

import pickle
import re
import shutil

import comity
import pandas as pd
import pyarrow as pa
import pytest

POLICY = """
block_terms = ["examplebannedword"]
[thresholds]
score = { review = 0.0 }
[languages.de]
score = { remove = 0.0 }
"""


def test_predictions_equal_those_of_predict(
    classifier, frame, run_program, model_directory, posts_file
):
    expected_rows = run_program("predict", model_directory, posts_file)
    for prediction, row in zip(classifier.classify(list(frame.text)), expected_rows, strict=True):
        assert prediction.score == pytest.approx(row["score"], abs=1e-5)
        assert (prediction.flagged, prediction.labels) == (row["flagged"], row["labels"])
        for task, scores in row["scores"].items():
            assert prediction.scores[task] == pytest.approx(scores, abs=1e-5)


def test_to_pandas_equals_the_table_of_predict(classifier, frame, tmp_path):
    frame = frame.head(40)
    (tmp_path / "policy.toml").write_text(POLICY)
    output = tmp_path / "scores.parquet"
    comity.predict(classifier, frame, output, explain=True, policy=tmp_path / "policy.toml")
    policy = comity.Policy.load(classifier, tmp_path / "policy.toml")
    actual = policy.explain(frame.set_index("id")).to_pandas()
    expected = pd.read_parquet(output).set_index("id")
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False, atol=1e-5)


def test_every_kind_of_input_gives_the_same_scores(classifier, frame, posts_file):
    texts = list(frame.text)
    expected = pytest.approx([prediction.score for prediction in classifier.classify(texts)])
    for posts in frame, frame.text, frame.text.to_numpy(), iter(texts), pa.array(texts), posts_file:
        assert [prediction.score for prediction in classifier.classify(posts)] == expected
    assert list(classifier.classify(posts_file).to_pandas().index) == list(frame.id)
    assert classifier.classify(texts[0]) == classifier.classify(texts[:1])[-1]
    assert classifier.classify([]).to_pandas().empty


def test_missing_posts_are_blank(classifier):
    for posts in (
        [None, float("nan"), " ", "hi"],
        pd.Series([pd.NA, None, "", "hi"], dtype="string"),
    ):
        assert [prediction.empty for prediction in classifier.classify(posts)] == [1, 1, 1, 0]


def test_offsets_index_the_python_string(classifier):
    posts = ["😀 Grüße, du blöder Idiot", "\ud800 you idiot", "Schöner Tag 😀. " * 300 + "Idiot."]
    predictions = classifier.explain(posts)
    assert predictions[-1].window.count > 1
    for post, prediction in zip(posts, predictions, strict=True):
        explanation = prediction.explanation
        for span in filter(None, [explanation.passage, *explanation.words, prediction.window]):
            assert span.text == post[span.start : span.end].replace("\ud800", "?")


def test_a_policy_uses_each_posts_language(classifier, frame):
    policy = comity.Policy.parse(classifier, POLICY)
    expected = ["remove" if language == "de" else "review" for language in frame.language]
    assert [prediction.action for prediction in policy.classify(frame)] == expected
    assert list(policy.classify(frame.text, language=frame.language).to_pandas().action) == expected
    assert policy.classify("Hallo", language="de").action == "remove"
    assert policy.classify("examplebannedword").reasons == ["block_terms:examplebannedword"]
    assert comity.Policy.from_threshold(classifier, 0).classify("Hello").flagged


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda c: c.load("./absent"), comity.InputError, "absent"),
        (lambda c: c.load(c.name, precision="fp8"), comity.InputError, "precision='fp8'"),
        (lambda c: c.load(c.name, threads=0), comity.InputError, "threads=0"),
        (lambda c: c.classify(["a", 7]), TypeError, "posts[1] has the type int"),
        (lambda c: c.classify(b"a"), TypeError, "posts has the type bytes"),
        (lambda c: c.classify(pd.DataFrame(columns=["a", "b"])), comity.InputError, "text_column"),
        (lambda c: comity.Policy.parse(c, "bogus = 1"), comity.InputError, "bogus"),
        (lambda c: comity.Policy.load(c, "absent.toml"), comity.InputError, "absent.toml"),
        (
            lambda c: comity.Policy.parse(c, POLICY).classify(["a"], language=["de", "en"]),
            comity.InputError,
            "language has 2 values",
        ),
    ],
)
def test_invalid_input_raises_a_typed_error(classifier, call, error, message):
    with pytest.raises(error, match=re.escape(message)):
        call(classifier)


def test_pickles_keep_their_results(classifier, frame):
    policy = comity.Policy.parse(classifier, POLICY)
    predictions = policy.explain(frame.tail(5))
    assert pickle.loads(pickle.dumps(policy)).explain(frame.tail(5)) == predictions
    restored = pickle.loads(pickle.dumps(predictions))
    assert restored == predictions
    assert restored.to_pandas().equals(predictions.to_pandas())


def test_unpickling_rejects_a_changed_model(model_directory, tmp_path):
    directory = shutil.copytree(model_directory, tmp_path / "model")
    pickled = pickle.dumps(comity.Classifier.load(directory))
    with (directory / "comity.json").open("a") as manifest:
        manifest.write("\n")
    with pytest.raises(comity.InputError, match="not the model that was pickled"):
        pickle.loads(pickled)
