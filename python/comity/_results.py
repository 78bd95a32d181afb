"""The results of `train` and `evaluate`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathlib import Path

    import pandas


class Evaluation(dict[str, Any]):
    """The report of `comity eval --json`, as in `evaluation["tasks"]["toxic"]["macro_f1"]`."""

    def to_pandas(self) -> pandas.DataFrame:
        """Returns one row per task, and one column per scalar metric."""
        import pandas

        rows = {
            task: {key: value for key, value in metrics.items() if not isinstance(value, dict)}
            for task, metrics in self["tasks"].items()
        }
        return pandas.DataFrame.from_dict(rows, orient="index").rename_axis("task")


@dataclass(frozen=True)
class TrainResult:
    """A saved model. It is a path-like object, so `Classifier.load` and `evaluate` accept it."""

    directory: Path
    report: dict[str, Any] = field(repr=False)
    """The output of `comity train --json`. Empty on a distributed run's ranks above 0."""

    @property
    def validation(self) -> Evaluation | None:
        metrics = self.report.get("validation")
        return None if metrics is None else Evaluation(metrics)

    def __fspath__(self) -> str:
        return str(self.directory)
