"""Passes rows in memory to a command as JSON Lines, in which every string stays as it is."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from ._errors import InputError
from ._posts import is_pandas, to_list
from ._process import format_path

if TYPE_CHECKING:
    import pandas

    Source: TypeAlias = str | os.PathLike[str] | pandas.DataFrame | Sequence[Mapping[str, object]]
    Data: TypeAlias = Source | Sequence[Source]


def convert_cell(value: Any) -> object:
    if hasattr(value, "tolist"):  # NumPy's scalars and arrays.
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    # pandas stores an integer column that has missing values as floats.
    return int(value) if isinstance(value, float) and value.is_integer() else value


def iterate_frame_rows(frame: Any) -> Iterator[dict[str, object]]:
    names = [str(name) for name in frame.columns]
    if duplicates := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"The data frame has duplicate column names: {duplicates}.")
    for cells in zip(*(to_list(column) for _, column in frame.items()), strict=True):
        yield dict(zip(names, cells, strict=True))


def write_rows(rows: Iterable[Mapping[str, object]], file: Path) -> None:
    with file.open("w", encoding="ascii") as stream:
        for row in rows:
            cells = {name: convert_cell(value) for name, value in row.items()}
            stream.write(json.dumps(cells, default=str) + "\n")


def prepare_files(data: Data, name: str, directory: Path) -> list[str]:
    """Returns one path per source of `data`, and writes those in memory to `directory`."""
    sources: Sequence[Any] = [data]
    if isinstance(data, list | tuple) and not (data and isinstance(data[0], Mapping)):
        sources = data
    paths = []
    for number, source in enumerate(sources, start=1):
        if isinstance(source, str | os.PathLike):
            paths.append(format_path(source))
            continue
        is_frame = is_pandas(source, "DataFrame")
        if not is_frame and not (
            isinstance(source, list | tuple) and all(isinstance(row, Mapping) for row in source)
        ):
            raise TypeError(
                f"{name} has a source of the type {type(source).__name__}; expected a path, a "
                "pandas data frame or a list of dicts."
            )
        file = directory / f"{name}-{number}.jsonl"
        write_rows(iterate_frame_rows(source) if is_frame else source, file)
        paths.append(str(file))
    return paths
