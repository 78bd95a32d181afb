"""Trains and runs hate and offensive speech classifiers.

>>> classifier = comity.Classifier.load()
>>> classifier.classify(["You are an idiot."])[0].flagged
"""

from typing import TYPE_CHECKING

from . import _native
from ._classifier import Classifier
from ._errors import ComityWarning, Error, InputError, ModelRejectedError, QualityGateError
from ._policy import Policy
from ._predictions import Explanation, Prediction, Predictions, Span, Window, Word
from ._reporting import Progress
from ._results import Evaluation, TrainResult

if TYPE_CHECKING:
    from ._commands import evaluate, predict, train
else:

    def __getattr__(name):
        """The commands' imports would double the time of importing the package."""
        if name not in __all__:
            raise AttributeError(f"module 'comity' has no attribute {name!r}")
        from . import _commands

        return getattr(_commands, name)

    def __dir__():
        return __all__


__version__: str = _native.VERSION

__all__ = [
    "Classifier",
    "ComityWarning",
    "Error",
    "Evaluation",
    "Explanation",
    "InputError",
    "ModelRejectedError",
    "Policy",
    "Prediction",
    "Predictions",
    "Progress",
    "QualityGateError",
    "Span",
    "TrainResult",
    "Window",
    "Word",
    "evaluate",
    "predict",
    "train",
]
