"""The extension module, which python/binding defines."""

import enum
from typing import Literal, TypeAlias

from ._reporting import Listener

VERSION: str
MODERATION_MODEL: str

SpanFields: TypeAlias = tuple[str, int, int]
Row: TypeAlias = tuple[
    float,  # score
    bool,  # flagged
    dict[str, str],  # labels
    dict[str, dict[str, float]],  # scores
    bool,  # empty
    tuple[SpanFields, int, int] | None,  # window, its number, window count
    tuple[SpanFields, list[tuple[SpanFields, float]]] | None,  # passage, words with effects
    tuple[Literal["allow", "review", "remove"], list[str]] | None,  # action, reasons
]

class Precision(enum.Enum):
    auto = 0
    fp32 = 1
    int8 = 2

class ScoredBatch:
    def __len__(self) -> int: ...
    def get_row(self, index: int, /) -> Row: ...
    def get_columns(self) -> dict[str, list[object]]: ...

class Classifier:
    @staticmethod
    def load(
        name: bytes,
        benign: list[str],
        multi_label: bool,
        unmask: bool,
        precision: Precision,
        thread_count: int,
        listener: Listener,
        /,
    ) -> Classifier: ...
    def get_content_hash(self) -> str: ...
    def get_threshold(self) -> float: ...
    def get_task_thresholds(self) -> list[tuple[str, float]]: ...
    def list_tasks(self) -> dict[str, list[str]]: ...
    def score_posts(
        self, posts: list[object], explain: bool, thread_count: int, listener: Listener, /
    ) -> ScoredBatch: ...

class Policy:
    @staticmethod
    def parse(classifier: Classifier, toml: bytes, source_name: str, /) -> Policy: ...
    @staticmethod
    def from_threshold(classifier: Classifier, threshold: float, /) -> Policy: ...
    def score_posts(
        self,
        posts: list[object],
        languages: list[object],
        communities: list[object],
        explain: bool,
        thread_count: int,
        listener: Listener,
        /,
    ) -> ScoredBatch: ...
