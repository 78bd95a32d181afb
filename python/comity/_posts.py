"""Converts the inputs of `classify` and `explain` to lists."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

from ._errors import InputError

if TYPE_CHECKING:
    import pandas

    Posts: TypeAlias = Iterable[str | None] | pandas.DataFrame | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class PostColumns:
    texts: list[object]
    frame_index: Any = None
    contexts: dict[str, list[object]] = field(default_factory=dict)
    """The columns `language` and `community`, if the input has them."""


def is_pandas(value: object, class_name: str) -> bool:
    """Does not import pandas, which takes longer than importing this package."""
    return isinstance(value, getattr(sys.modules.get("pandas"), class_name, ()))


def to_list(values: Any) -> list[object]:
    """Missing values of pandas and Arrow become None."""
    if is_pandas(values, "Series"):
        return list(values.to_numpy(dtype=object, na_value=None))
    return list(values.to_pylist() if hasattr(values, "to_pylist") else values)


def read_frame(frame: Any, text_column: str | None) -> PostColumns:
    columns = list(frame.columns)
    name = text_column or (columns[0] if len(columns) == 1 else "text")
    if columns.count(name) != 1:
        raise InputError(
            f"Expected one column named {name!r} among {columns}. Pass text_column, or a series."
        )
    contexts = {key: to_list(frame[key]) for key in ("language", "community") if key in columns}
    return PostColumns(to_list(frame[name]), frame.index, contexts)


def read_file(path: os.PathLike[str], text_column: str | None) -> PostColumns:
    from ._process import read_post_rows  # Slow to import.

    rows = read_post_rows(path, text_column)
    ids, texts, languages, communities = ([row[index] for row in rows] for index in range(4))
    return PostColumns(texts, ids, {"language": languages, "community": communities})


def read_posts(posts: str | Posts, text_column: str | None) -> PostColumns:
    if isinstance(posts, os.PathLike):
        return read_file(posts, text_column)
    if is_pandas(posts, "DataFrame"):
        return read_frame(posts, text_column)
    if text_column is not None:
        raise InputError(f"text_column={text_column!r} requires a data frame or a pathlib.Path.")
    if isinstance(posts, str):
        return PostColumns([posts])
    if isinstance(posts, bytes | Mapping) or not isinstance(posts, Iterable):
        raise TypeError(
            f"posts has the type {type(posts).__name__}; expected a str, a list of them, a pandas "
            "series or data frame, or a pathlib.Path."
        )
    frame_index = getattr(posts, "index", None) if is_pandas(posts, "Series") else None
    return PostColumns(to_list(posts), frame_index)
