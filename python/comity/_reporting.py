"""Delivers the library's notes, warnings and progress."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

from ._errors import ComityWarning


@dataclass(frozen=True, slots=True)
class Progress:
    """The progress of an activity, such as "Training". `total` is 0 if it is unknown."""

    activity: str
    unit: str
    completed: int
    total: int
    detail: str


ProgressOption: TypeAlias = bool | Callable[[Progress], object]
"""True for a progress bar in a terminal or a notebook, False for none, or a callback."""


def is_interactive() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Listener:
    """Receives the events of one call. As a context manager, it closes its progress bar."""

    def __init__(self, progress: ProgressOption) -> None:
        self._progress = progress
        self._bar: Any = None
        self._activity = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._close_bar()

    def note(self, message: str) -> None:
        import logging  # Slow to import.

        logging.getLogger("comity").info(message)

    def warn(self, message: str) -> None:
        warnings.warn(message, ComityWarning, stacklevel=2)

    def report_progress(
        self, activity: str, unit: str, completed: int, total: int, detail: str
    ) -> None:
        event = Progress(activity, unit, completed, total, detail)
        if callable(self._progress):
            self._progress(event)
        elif self._progress and is_interactive():
            self._update_bar(event)

    def _update_bar(self, event: Progress) -> None:
        if self._bar is None or event.activity != self._activity or event.completed < self._bar.n:
            with warnings.catch_warnings(action="ignore"):  # Without ipywidgets, it draws text.
                from tqdm.auto import tqdm

            self._close_bar()
            self._activity = event.activity
            self._bar = tqdm(
                desc=event.activity,
                initial=event.completed,
                total=event.total or None,
                unit="B" if event.unit == "bytes" else f" {event.unit}",
                unit_scale=event.unit == "bytes",
                delay=1,
            )
        self._bar.set_postfix_str(event.detail, refresh=False)
        self._bar.update(event.completed - self._bar.n)

    def _close_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None
