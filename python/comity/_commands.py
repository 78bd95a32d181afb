"""The commands that run as a child process.

Each option of a command is a keyword, with underscores for hyphens. True passes a flag, a list
repeats the option, and a dict passes `KEY=VALUE` for each item.
"""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from ._classifier import Classifier
from ._errors import ModelRejectedError, QualityGateError
from ._process import CommandResult, format_options, format_path, run_command
from ._reporting import ProgressOption
from ._results import Evaluation, TrainResult
from ._tables import prepare_files

if TYPE_CHECKING:
    from ._tables import Data, Source

Model: TypeAlias = Classifier | str | os.PathLike[str]


def run_on_data(
    arguments: list[str],
    data: Data,
    options: Mapping[str, object],
    progress: ProgressOption,
    dev: Data | None = None,
) -> CommandResult:
    with tempfile.TemporaryDirectory(prefix="comity-") as directory:
        files = prepare_files(data, "data", Path(directory))
        if len(files) == 1 and files[0].lower().endswith(".toml"):
            files = [f"--data={files[0]}"]
        dev_files = [] if dev is None else prepare_files(dev, "dev", Path(directory))
        result = run_command(
            [*arguments, *files, *format_options({"dev": dev_files, **options})], progress
        )
    return replace(result, error_message=result.error_message.replace(directory + os.sep, ""))


def describe_model(model: Model) -> tuple[str, dict[str, object]]:
    """Returns the argument MODEL, and the options with which a `Classifier` was loaded."""
    if not isinstance(model, Classifier):
        return format_path(model), {}
    arguments = model._arguments
    return model.name, {
        "benign": arguments.benign,
        "multi_label": arguments.multi_label,
        "no_unmask": not arguments.unmask,
        "precision": arguments.precision,
        "threads": arguments.threads,
    }


def train(
    data: Data,
    output: str | os.PathLike[str],
    *,
    recipe: str | os.PathLike[str] = "default",
    dev: Data | None = None,
    settings: Mapping[str, object] | None = None,
    progress: ProgressOption = True,
    **options: object,
) -> TrainResult:
    """Trains a model as `comity train` does, and saves it in `output`. Requires `comity[train]`.

    `data` and `dev` are a path, a pandas data frame or a list of dicts, or a list of those. `data`
    may also be a mixture's TOML file. `settings` override the recipe's. `options` are those of the
    command, as in `epochs=3` or `label_columns=["toxic"]`.
    """
    options = {"output": output, "recipe": recipe, "set": settings, **options, "json": True}
    result = run_on_data(["train"], data, options, progress, dev)
    report = json.loads(result.output or "{}")
    trained = TrainResult(Path(report.get("model", output)).absolute(), report)
    if result.status == 1 and report:
        error = ModelRejectedError(result.error_message)
        error.result = trained
        raise error
    result.raise_if_failed()
    return trained


def evaluate(
    model: Model, data: Data, *, progress: ProgressOption = True, **options: object
) -> Evaluation:
    """Evaluates a model on labelled posts, as `comity eval` does.

    `data` is as in `train`. `options` are those of the command, as in `by="language"` or
    `min={"macro_f1": 0.75}`; a metric outside its bound raises `QualityGateError`.
    """
    name, load_options = describe_model(model)
    result = run_on_data(["eval", name], data, load_options | options | {"json": True}, progress)
    if result.status == 1 and result.output:
        error = QualityGateError(result.error_message)
        error.evaluation = Evaluation(json.loads(result.output))
        raise error
    result.raise_if_failed()
    return Evaluation(json.loads(result.output))


def predict(
    model: Model,
    data: Source,
    output: str | os.PathLike[str],
    *,
    progress: ProgressOption = True,
    **options: object,
) -> None:
    """Scores a file of any size into a .jsonl, .csv, .tsv or .parquet file, as `comity predict`.

    `options` are those of the command, as in `keep=["text"]` or `resume=True`.
    """
    name, load_options = describe_model(model)
    options = load_options | options | {"output": output}
    run_on_data(["predict", name], data, options, progress).raise_if_failed()
