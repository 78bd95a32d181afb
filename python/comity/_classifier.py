"""Scores posts in this process."""

from __future__ import annotations

import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, overload

from . import _native
from ._errors import InputError
from ._posts import read_posts
from ._predictions import Prediction, Predictions
from ._reporting import Listener, ProgressOption

if TYPE_CHECKING:
    from ._posts import Posts

MAX_THREADS = 1024
IMPORTING_PROCESS_ID = os.getpid()


@dataclass(frozen=True)
class LoadArguments:
    model: str
    benign: tuple[str, ...]
    multi_label: bool
    unmask: bool
    precision: str
    threads: int | None

    def get_thread_count(self) -> int:
        """Returns 0 for OpenMP's default."""
        if os.getpid() != IMPORTING_PROCESS_ID:
            return 1  # After a fork, OpenMP would wait for threads that only the parent has.
        return self.threads or 0


class Classifier:
    """A loaded model. Thread-safe; scoring releases the GIL and can be interrupted.

    It is pickled as the model's name and content hash, so each process loads the model itself.
    """

    def __init__(self, arguments: LoadArguments, progress: ProgressOption) -> None:
        """Use `Classifier.load`."""
        self._arguments = arguments
        with Listener(progress) as listener:
            self._handle = _native.Classifier.load(
                os.fsencode(arguments.model),
                list(arguments.benign),
                arguments.multi_label,
                arguments.unmask,
                _native.Precision[arguments.precision],
                arguments.get_thread_count(),
                listener,
            )

    @staticmethod
    def load(
        model: str | os.PathLike[str] = _native.MODERATION_MODEL,
        *,
        precision: Literal["auto", "fp32", "int8"] = "auto",
        threads: int | None = None,
        benign: str | Sequence[str] = (),
        multi_label: bool = False,
        unmask: bool = True,
        progress: ProgressOption = True,
    ) -> Classifier:
        """Loads `builtin:moderation`, a model directory or a hub name, to run on the CPU.

        `threads` defaults to `OMP_NUM_THREADS` or one per core. A forked process uses one thread.
        `benign`, `multi_label` and `unmask` apply only to a Hugging Face classifier.
        """
        if precision not in _native.Precision.__members__:
            raise InputError(f"precision={precision!r}: expected 'auto', 'fp32' or 'int8'.")
        if threads is not None and threads not in range(1, MAX_THREADS + 1):
            raise InputError(f"threads={threads!r}: expected an integer from 1 to {MAX_THREADS}.")
        name = os.path.expanduser(model)
        arguments = LoadArguments(
            model=os.path.abspath(name) if os.path.isdir(name) else name,
            benign=(benign,) if isinstance(benign, str) else tuple(map(str, benign)),
            multi_label=bool(multi_label),
            unmask=bool(unmask),
            precision=precision,
            threads=threads and int(threads),
        )
        return Classifier(arguments, progress)

    @property
    def name(self) -> str:
        """The built-in or hub name, or the directory's absolute path."""
        return self._arguments.model

    @property
    def tasks(self) -> dict[str, list[str]]:
        """Each task's labels."""
        return self._handle.list_tasks()

    @property
    def threshold(self) -> float:
        """The minimum `score` of a flagged post."""
        return self._handle.get_threshold()

    @property
    def task_thresholds(self) -> dict[str, float]:
        """The thresholds of independent tasks. Empty if every task uses `threshold`."""
        return dict(self._handle.get_task_thresholds())

    @property
    def content_hash(self) -> str:
        """The SHA-256 of the model's files, which is computed on first use."""
        return self._handle.get_content_hash()

    @overload
    def classify(self, posts: str) -> Prediction: ...  # type: ignore[overload-overlap]
    @overload
    def classify(
        self, posts: Posts, *, text_column: str | None = None, progress: ProgressOption = True
    ) -> Predictions: ...
    def classify(
        self, posts: str | Posts, *, text_column: str | None = None, progress: ProgressOption = True
    ) -> Prediction | Predictions:
        """Scores one post, or a list, a pandas series or data frame, or a `pathlib.Path` of posts.

        A `str` is always a post, never a path. None and NaN are blank posts.
        """
        return self._score_posts(posts, text_column, progress, explain=False)

    @overload
    def explain(self, posts: str) -> Prediction: ...  # type: ignore[overload-overlap]
    @overload
    def explain(
        self, posts: Posts, *, text_column: str | None = None, progress: ProgressOption = True
    ) -> Predictions: ...
    def explain(
        self, posts: str | Posts, *, text_column: str | None = None, progress: ProgressOption = True
    ) -> Prediction | Predictions:
        """As `classify`, and sets each `explanation`. Takes up to about 50 times as long."""
        return self._score_posts(posts, text_column, progress, explain=True)

    def _score_posts(
        self, posts: str | Posts, text_column: str | None, progress: ProgressOption, explain: bool
    ) -> Prediction | Predictions:
        columns = read_posts(posts, text_column)
        thread_count = self._arguments.get_thread_count()
        with Listener(progress) as listener:
            batch = self._handle.score_posts(columns.texts, explain, thread_count, listener)
        predictions = Predictions(batch, columns.frame_index)
        return predictions[0] if isinstance(posts, str) else predictions

    def __repr__(self) -> str:
        return f"Classifier({self.name!r})"

    def __reduce__(self) -> tuple[object, ...]:
        return restore_classifier, (self._arguments, self.content_hash)

    def __deepcopy__(self, memo: object) -> Classifier:
        return self


@functools.lru_cache(maxsize=2)
def restore_classifier(arguments: LoadArguments, content_hash: str) -> Classifier:
    """Cached, because a worker process unpickles the classifier again for every task."""
    classifier = Classifier(arguments, progress=False)
    if classifier.content_hash != content_hash:
        raise InputError(
            f"{arguments.model} is not the model that was pickled: expected the content hash "
            f"{content_hash}, got {classifier.content_hash}."
        )
    return classifier
