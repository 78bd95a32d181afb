"""Turns scores into actions."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias, TypedDict, Unpack, overload

from . import _native
from ._classifier import Classifier
from ._errors import InputError
from ._posts import PostColumns, read_posts, to_list
from ._predictions import Prediction, Predictions
from ._reporting import Listener, ProgressOption

if TYPE_CHECKING:
    from ._posts import Posts

Context: TypeAlias = str | Iterable[str | None] | None


class PolicyOptions(TypedDict, total=False):
    language: Context
    community: Context
    text_column: str | None
    progress: ProgressOption


def expand_context(name: str, value: Context, columns: PostColumns) -> list[object]:
    """Returns one value per post: from `value`, or else from the input's column `name`."""
    post_count = len(columns.texts)
    if value is None and name in columns.contexts:
        values = columns.contexts[name]
    elif value is None or isinstance(value, str):
        return [value] * post_count
    else:
        values = to_list(value)
    if len(values) != post_count:
        raise InputError(f"{name} has {len(values)} values, and there are {post_count} posts.")
    return [str(element) if isinstance(element, int) else element for element in values]


class Policy:
    """A classifier with the rules that set `action` and `reasons`. Thread-safe and picklable."""

    def __init__(self, classifier: Classifier, rules: bytes | float, source_name: str = "") -> None:
        """Use `load`, `parse` or `from_threshold`."""
        self.classifier = classifier
        self._rules = rules
        if isinstance(rules, bytes):
            self._handle = _native.Policy.parse(classifier._handle, rules, source_name)
        else:
            self._handle = _native.Policy.from_threshold(classifier._handle, rules)

    @staticmethod
    def load(classifier: Classifier, file: str | os.PathLike[str]) -> Policy:
        """Reads a TOML file."""
        try:
            with open(file, "rb") as stream:
                return Policy(classifier, stream.read(), os.fspath(file))
        except OSError as error:
            raise InputError(f"Cannot read {os.fspath(file)}: {error.strerror}.") from error

    @staticmethod
    def parse(classifier: Classifier, toml: str) -> Policy:
        """As `load`, from the contents of a file."""
        return Policy(classifier, toml.encode(), "policy")

    @staticmethod
    def from_threshold(classifier: Classifier, threshold: float) -> Policy:
        """Flags and reviews the posts whose `score` is at least `threshold`."""
        return Policy(classifier, float(threshold))

    @overload
    def classify(  # type: ignore[overload-overlap]
        self, posts: str, **options: Unpack[PolicyOptions]
    ) -> Prediction: ...
    @overload
    def classify(self, posts: Posts, **options: Unpack[PolicyOptions]) -> Predictions: ...
    def classify(
        self, posts: str | Posts, **options: Unpack[PolicyOptions]
    ) -> Prediction | Predictions:
        """As `Classifier.classify`, and sets each `action` and `reasons`.

        `language` and `community` select thresholds. Each is one value, or one per post, and
        defaults to the column of that name in a data frame or a file.
        """
        return self._score_posts(posts, explain=False, **options)

    @overload
    def explain(  # type: ignore[overload-overlap]
        self, posts: str, **options: Unpack[PolicyOptions]
    ) -> Prediction: ...
    @overload
    def explain(self, posts: Posts, **options: Unpack[PolicyOptions]) -> Predictions: ...
    def explain(
        self, posts: str | Posts, **options: Unpack[PolicyOptions]
    ) -> Prediction | Predictions:
        """As `classify`, and sets each `explanation`."""
        return self._score_posts(posts, explain=True, **options)

    def _score_posts(
        self,
        posts: str | Posts,
        *,
        explain: bool,
        language: Context = None,
        community: Context = None,
        text_column: str | None = None,
        progress: ProgressOption = True,
    ) -> Prediction | Predictions:
        columns = read_posts(posts, text_column)
        with Listener(progress) as listener:
            batch = self._handle.score_posts(
                columns.texts,
                expand_context("language", language, columns),
                expand_context("community", community, columns),
                explain,
                self.classifier._arguments.get_thread_count(),
                listener,
            )
        predictions = Predictions(batch, columns.frame_index)
        return predictions[0] if isinstance(posts, str) else predictions

    def __reduce__(self) -> tuple[object, ...]:
        return Policy, (self.classifier, self._rules)
