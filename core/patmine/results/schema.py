"""The keys of JSON format 1 that the kernel writes and reads. docs/results.md describes them.

Plugins add further keys to a `PatternRecord` and to `RunStats`.
"""

from typing import Any, Literal, NotRequired, TypedDict

from patmine.recipe.budget import BudgetLimit

FORMAT_VERSION = 1

RunStatus = Literal["complete", "budget", "interrupt"]


class Condition(TypedDict):
    """A comparison on one column. `value` is a list for "in", and None for a null test."""

    column: str
    op: str
    value: Any


class PatternRecord(TypedDict):
    description: str
    support: int
    quality: float | None
    positives: NotRequired[int]
    conditions: NotRequired[list[Condition]]


class Provenance(TypedDict):
    versions: dict[str, str]
    data_sha256: str


class HistoryPoint(TypedDict):
    seconds: float
    quality: float
    quality_bound: NotRequired[float]


class RunStats(TypedDict, total=False):
    search_seconds: float
    rows: int
    rows_mined: int
    positives: int
    support_unit: str
    iterations: int
    history: list[HistoryPoint]
    limit: BudgetLimit
    count: int
    failure: str
    columns: dict[str, str]
    """Only in an empty result: the type name of each column that a pattern would have."""


class ResultDocument(TypedDict):
    format: int
    recipe: dict[str, Any]
    provenance: Provenance
    cleaning: NotRequired[dict[str, Any]]
    patterns: list[PatternRecord]
    stopped: RunStatus
    stats: RunStats
    membership: NotRequired[list[str] | None]
