"""The package's exceptions and warnings."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._results import Evaluation, TrainResult


class Error(Exception):
    """A runtime failure, such as a full disk, an unreachable hub or a diverged training run."""


class InputError(Error, ValueError):
    """An invalid file, model or option."""


class ModelRejectedError(Error):
    """`train` kept the existing model, because the new one is no better than chance."""

    result: TrainResult
    """The new model, which is in OUTPUT.rejected."""


class QualityGateError(Error):
    """A metric of `evaluate` is outside its `min` or `max` bound."""

    evaluation: Evaluation


class ComityWarning(UserWarning):
    """A warning that the command line would print."""
