"""A scikit-learn estimator. Requires `comity[train]` and scikit-learn."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from ._classifier import Classifier
from ._commands import train
from ._errors import InputError
from ._posts import read_posts
from ._predictions import Predictions

TASK = "label"


def get_texts(posts: Any) -> list[Any]:
    if isinstance(posts, str):
        raise TypeError("X is one str; expected one text per sample.")
    if isinstance(posts, np.ndarray) and posts.shape[1:] == (1,):
        posts = posts[:, 0]
    return read_posts(posts, text_column=None).texts


class TextClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Trains a model on texts `X` and one label `y` per text.

    `settings` override the recipe's, as do `epochs`, `learning_rate`, `batch_size` and
    `random_state`. `benign` lists the benign classes if their names do not identify them. Of two
    numeric or boolean classes, the lower is benign by default.

    The model is in a temporary directory until `save` copies it. A pickle contains its files.
    """

    def __init__(
        self,
        recipe: str = "default",
        *,
        init: str | None = None,
        epochs: int | None = None,
        learning_rate: float | None = None,
        batch_size: int | None = None,
        settings: Mapping[str, object] | None = None,
        benign: Any = None,
        random_state: int | None = None,
        threads: int | None = None,
    ) -> None:
        self.recipe = recipe
        self.init = init
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.settings = settings
        self.benign = benign
        self.random_state = random_state
        self.threads = threads

    def fit(self, X: Any, y: Any) -> Self:
        texts, labels = get_texts(X), column_or_1d(y, warn=True)
        check_consistent_length(texts, labels)
        check_classification_targets(labels)
        classes, indices = np.unique(labels, return_inverse=True)
        is_binary_number = len(classes) == 2 and not isinstance(classes[0], str)
        names = ["0", "1"] if is_binary_number else [str(value) for value in classes]
        benign = [] if self.benign is None else np.atleast_1d(self.benign).tolist()
        if unknown := [value for value in benign if value not in classes.tolist()]:
            raise InputError(f"benign has {unknown}, and the classes are {classes.tolist()}.")

        overrides = {
            "epochs": self.epochs,
            "learning_rate": self.learning_rate,
            "batch_size": self.batch_size,
            "seed": self.random_state,
        }
        settings = {key: value for key, value in overrides.items() if value is not None}
        directory = tempfile.TemporaryDirectory(prefix="comity-")
        train(
            [{"text": text, TASK: names[i]} for text, i in zip(texts, indices, strict=True)],
            Path(directory.name, "model"),
            recipe=self.recipe,
            settings={**(self.settings or {}), **settings},
            progress=False,
            init=self.init,
            text_column="text",
            label_columns=TASK,
            benign=[name for name, value in zip(names, classes, strict=True) if value in benign],
            threads=self.threads,
        )
        self._load_model(directory)
        if sorted(self.classifier_.tasks.get(TASK, [])) != sorted(names):
            raise InputError(
                f"The classes {names} were read as {self.classifier_.tasks}. Rename them, or "
                "encode them as integers and pass benign."
            )
        self.classes_, self._label_names = classes, names
        return self

    def predict(self, X: Any) -> Any:
        """Applies the model's threshold, so the class is not always the most probable one."""
        indices = [self._label_names.index(result.labels[TASK]) for result in self._classify(X)]
        return self.classes_[indices]

    def predict_proba(self, X: Any) -> Any:
        """Returns one column per element of `classes_`."""
        scores = [result.scores[TASK] for result in self._classify(X)]
        rows = [[row[name] for name in self._label_names] for row in scores]
        return np.array(rows).reshape(-1, len(self.classes_))

    def save(self, output: str | os.PathLike[str]) -> None:
        """Copies the model to the new directory `output`."""
        check_is_fitted(self, "classes_")
        shutil.copytree(self.classifier_.name, output)

    def _classify(self, posts: Any) -> Predictions:
        check_is_fitted(self, "classes_")
        return self.classifier_.classify(get_texts(posts), progress=False)

    def _load_model(self, directory: tempfile.TemporaryDirectory[str]) -> None:
        self.classifier_ = Classifier.load(Path(directory.name, "model"), threads=self.threads)
        self._directory = directory

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if state.pop("classifier_", None) is not None:
            root = Path(state.pop("_directory").name)
            files = (file for file in root.rglob("*") if file.is_file())
            state["_files"] = {file.relative_to(root): file.read_bytes() for file in files}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        files = state.pop("_files", None)
        super().__setstate__(state)
        if files is None:
            return
        directory = tempfile.TemporaryDirectory(prefix="comity-")
        for name, contents in files.items():
            file = Path(directory.name, name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(contents)
        self._load_model(directory)
