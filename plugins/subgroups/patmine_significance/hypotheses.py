"""The subgroups under test, restricted to the rows that the test may use."""

from collections.abc import Iterator

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine import Measure, Patterns, Task
from patmine.jit import BoolArray, Float64Array
from patmine_significance.evidence import Evidence, SelfTestingMeasure, build_evidence


@attrs.frozen(eq=False)
class Hypotheses:
    patterns: Patterns
    rows: NDArray[np.intp]  # (task.rows,): increasing indices into the rows of `patterns.space`.
    task: Task  # On `rows` only.
    measure: Measure
    evidence: Evidence | None
    """The statistic that a shuffle can permute, or None if `measure` tests itself."""

    @classmethod
    def from_rows(
        cls, patterns: Patterns, task: Task, measure: Measure, rows: NDArray[np.intp]
    ) -> "Hypotheses":
        task = task if len(rows) == task.rows else task.take(rows)
        is_self_testing = isinstance(measure, SelfTestingMeasure)
        evidence = None if is_self_testing else build_evidence(task, measure)
        return cls(patterns, rows, task, measure, evidence)

    @property
    def is_calibrated(self) -> bool:
        return self.evidence is None or self.evidence.is_calibrated

    def iter_masks(self) -> Iterator[BoolArray]:
        for chunk in self.patterns.iter_chunks():
            yield from chunk.space.members(chunk.covers())[:, self.rows]

    def compute_statistics(self) -> Float64Array:
        return np.array([self._compute_statistic(selected) for selected in self.iter_masks()])

    def _compute_statistic(self, selected: BoolArray) -> float:
        if self.evidence is not None:
            return self.evidence.score_rows(selected, self.task.weights)
        assert isinstance(self.measure, SelfTestingMeasure)
        return self.measure.compute_evidence(self.task, selected)
