"""`train`, `evaluate` and the scikit-learn estimator, on the torch wheel's LibTorch."""

import os
import pickle
import subprocess

import comity
import numpy as np
import pandas as pd
import pytest
from comity.sklearn import TextClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV

pytestmark = pytest.mark.filterwarnings("ignore::comity.ComityWarning")


def test_a_data_frame_trains_the_same_model_as_its_file(frame, posts_file, tmp_path):
    from_frame = comity.train(frame, output=tmp_path / "frame", recipe="ngram")
    from_file = comity.train([posts_file], output=tmp_path / "file", recipe="ngram")
    assert from_frame.validation == from_file.validation
    assert from_frame.validation["tasks"]["task_1"]["macro_f1"] > 0.7
    classifier = comity.Classifier.load(from_frame)
    assert classifier.classify(frame) == comity.Classifier.load(from_file).classify(frame)
    with pytest.warns(comity.ComityWarning, match="was trained on"):
        comity.evaluate(from_file, posts_file)

    shuffled = frame[["text"]].assign(label=np.random.default_rng(0).permutation(frame.task_1))
    with pytest.raises(comity.ModelRejectedError) as error:
        comity.train(shuffled, from_frame, recipe="ngram")
    assert error.value.result.directory == tmp_path / "frame.rejected"


def test_a_transformer_trains_and_reports_progress(frame, model_directory, tmp_path):
    events = []
    result = comity.train(
        frame[100:],
        tmp_path / "model",
        dev=frame[:100],
        recipe="plain",
        encoder=model_directory / "member-1/member-1",
        max_steps=5,
        settings={"learning_rate": np.float32(1e-3)},
        progress=events.append,
    )
    assert result.validation["rows"] == 100
    assert [event.total for event in events if event.activity == "Training"]
    assert comity.Classifier.load(result).tasks["task_1"] == ["HOF", "NOT"]


def test_evaluate_agrees_with_scikit_learn(classifier, frame):
    predicted = classifier.classify(frame).to_pandas().task_1
    expected = f1_score(frame.task_1, predicted, average="macro")
    evaluation = comity.evaluate(classifier, frame, label_columns=["task_1", "task_2"])
    assert evaluation.to_pandas().macro_f1["task_1"] == pytest.approx(expected)
    with pytest.raises(comity.QualityGateError) as error:
        comity.evaluate(classifier, frame, label_columns="task_1", min={"macro_f1": 1})
    assert error.value.evaluation["rows"] == len(frame)


def test_a_data_frames_cells_arrive_unchanged(classifier, tmp_path):
    texts = ["null", "NA", "007", 'a,"b"\tc', "line\r\nbreak", "=1+1", "😀 \x00", " padded "]
    frame = pd.DataFrame({"id": np.arange(8) + 2**62, "text": texts, "vote": [1, np.nan] * 4})
    comity.predict(classifier, frame, tmp_path / "out.parquet", keep=["text", "vote"])
    output = pd.read_parquet(tmp_path / "out.parquet")
    assert list(output.text) == texts
    assert list(output.id) == [str(number) for number in frame.id]
    assert list(output.vote) == ["1", ""] * 4


def test_errors_of_commands_are_typed(classifier, frame, tmp_path):
    with pytest.raises(comity.InputError, match="Unknown option --bogus-name"):
        comity.evaluate(classifier, frame, bogus_name=1)
    with pytest.raises(comity.InputError, match="absent"):
        comity.train(frame, tmp_path / "model", recipe="ngram", text_column="absent")
    with pytest.raises(TypeError, match="data has a source of the type int"):
        comity.train(3, tmp_path / "model")


def test_an_interrupted_call_ends_its_child_process(frame, model_directory, tmp_path):
    def interrupt(event):
        raise KeyboardInterrupt

    options = {"recipe": "plain", "encoder": model_directory / "member-1/member-1", "epochs": 1000}
    with pytest.raises(KeyboardInterrupt):
        comity.train(frame, tmp_path / "model", progress=interrupt, **options)
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)


def test_another_version_of_torch_is_reported(program, posts_file, tmp_path):
    metadata = tmp_path / "torch-1.0.dist-info/METADATA"
    metadata.parent.mkdir()
    metadata.write_text("Name: torch\nVersion: 1.0\n")
    result = subprocess.run(
        [program, "train", posts_file, "-o", tmp_path / "model"],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert "torch 1.0 is installed. Run pip install 'comity[train]'." in result.stderr


def test_the_estimator_works_in_a_grid_search(frame):
    frame = frame.head(400)
    is_harmful = (frame.task_1 == "HOF").to_numpy()
    grid = {"random_state": [1, 2]}
    search = GridSearchCV(
        TextClassifier("ngram"), grid, cv=2, scoring="roc_auc", error_score="raise"
    )
    assert search.fit(frame.text, is_harmful).best_score_ > 0.6
    restored = pickle.loads(pickle.dumps(search.best_estimator_))
    probabilities = search.predict_proba(frame.text)
    del search
    assert np.array_equal(restored.predict_proba(frame.text), probabilities)
    predictions = restored.classifier_.classify(frame).to_pandas()
    assert list(restored.predict(frame.text)) == list(predictions.flagged)
    assert probabilities[:, 1] == pytest.approx(predictions.score, abs=1e-6)


def test_the_estimator_keeps_the_users_classes(frame, tmp_path):
    classes = frame.task_2.map({"HATE": 10, "OFFN": 9, "PRFN": 2, "NONE": -1})
    estimator = TextClassifier("ngram", benign=-1).fit(frame[["text"]], classes)
    assert list(estimator.classes_) == [-1, 2, 9, 10]
    assert estimator.score(frame.text, classes) > 0.9
    estimator.save(tmp_path / "model")
    assert comity.Classifier.load(tmp_path / "model").classify("You worthless idiot.").flagged
