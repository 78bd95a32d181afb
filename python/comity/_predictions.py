"""The results of scoring. Offsets count code points, so they index a Python string."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, overload

if TYPE_CHECKING:
    import pandas

    from . import _native


@dataclass(frozen=True, slots=True)
class Span:
    """`text` is `post[start:end]`."""

    text: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Word(Span):
    effect: float
    """The decrease in the log-odds of harm when the word is removed."""


@dataclass(frozen=True, slots=True)
class Window(Span):
    number: int
    """From 1 to `count`."""
    count: int


@dataclass(frozen=True, slots=True)
class Explanation:
    passage: Span
    words: list[Word]
    """Up to five, by descending `effect`."""


@dataclass(frozen=True, slots=True)
class Prediction:
    """A model's output for one post, with the keys of `comity predict`."""

    score: float
    """The probability that the post is harmful."""
    flagged: bool
    labels: dict[str, str]
    """Each task's predicted label."""
    scores: dict[str, dict[str, float]]
    """Each task's probability for each label."""
    empty: bool
    """The post is blank, so the model was not run."""
    window: Window | None
    """For a post that was scored in several windows, the one that determined `score`."""
    explanation: Explanation | None
    """Set by `explain`."""
    action: Literal["allow", "review", "remove"] | None
    """Set by a `Policy`."""
    reasons: list[str]
    """The policy's rules that require `action`."""


def make_prediction(row: _native.Row) -> Prediction:
    score, flagged, labels, scores, empty, window, explanation, decision = row
    return Prediction(
        score,
        flagged,
        labels,
        scores,
        empty,
        window and Window(*window[0], window[1], window[2]),
        explanation
        and Explanation(
            Span(*explanation[0]), [Word(*span, effect) for span, effect in explanation[1]]
        ),
        decision and decision[0],
        list(decision[1]) if decision else [],
    )


@dataclass(frozen=True)
class CopiedBatch:
    """The contents of a `_native.ScoredBatch`, which cannot be pickled itself."""

    rows: list[_native.Row]
    columns: dict[str, list[object]]

    def __len__(self) -> int:
        return len(self.rows)

    def get_row(self, index: int) -> _native.Row:
        return self.rows[index]

    def get_columns(self) -> dict[str, list[object]]:
        return self.columns


class Predictions(Sequence[Prediction]):
    """One `Prediction` per post, in order. Each is created when it is read."""

    def __init__(self, batch: _native.ScoredBatch | CopiedBatch, frame_index: Any = None) -> None:
        self._batch = batch
        self._frame_index = frame_index

    def __len__(self) -> int:
        return len(self._batch)

    @overload
    def __getitem__(self, index: int) -> Prediction: ...
    @overload
    def __getitem__(self, index: slice) -> list[Prediction]: ...
    def __getitem__(self, index: int | slice) -> Prediction | list[Prediction]:
        indices = range(len(self))
        if isinstance(index, slice):
            return [self[element] for element in indices[index]]
        return make_prediction(self._batch.get_row(indices[index]))

    def __iter__(self) -> Iterator[Prediction]:
        return map(make_prediction, map(self._batch.get_row, range(len(self))))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Predictions | list):
            return NotImplemented
        return list(self) == list(other)

    def __repr__(self) -> str:
        rest = f", and {len(self) - 3} more" if len(self) > 3 else ""
        return f"Predictions({self[:3]}{rest})"

    def __reduce__(self) -> tuple[object, ...]:
        rows = [self._batch.get_row(index) for index in range(len(self))]
        return Predictions, (CopiedBatch(rows, self._batch.get_columns()), self._frame_index)

    def to_pandas(self) -> pandas.DataFrame:
        """Returns the columns of `comity predict -o FILE.csv`.

        The index is that of the scored data frame or series, or the ids of the scored file.
        """
        import pandas

        return pandas.DataFrame(self._batch.get_columns(), index=self._frame_index)
