"""The progress of a search: the status line's fields, and the result's history."""

from patmine.results.schema import HistoryPoint
from patmine.runtime.context import RunContext
from patmine.search.search import Exploration

_MIN_HISTORY_TIME_RATIO = 1.05  # Between consecutive points.


class ProgressTracker:
    """Updates the status line, and records changes of the best quality and its bound."""

    def __init__(self, exploration: Exploration, context: RunContext) -> None:
        self._exploration = exploration
        self._clock, self._status_line = context.deadline.clock, context.status_line
        self._history: list[HistoryPoint] = []

    def update(self, pattern_count: int) -> None:
        """Record one slice. `pattern_count` is the number of patterns enumerated so far."""
        seconds = self._clock.seconds
        if not self._history or seconds >= _MIN_HISTORY_TIME_RATIO * self._history[-1]["seconds"]:
            self._record_point(seconds, is_final=False)
        if self._status_line.is_due(seconds):
            self._status_line.show(seconds, self._format_fields(seconds, pattern_count))

    def finish(self) -> list[HistoryPoint]:
        """Record the last point, and return the history."""
        self._record_point(self._clock.seconds, is_final=True)
        return self._history

    def _record_point(self, seconds: float, *, is_final: bool) -> None:
        if best := self._exploration.best():
            point = HistoryPoint(seconds=seconds, quality=float(best.scores[0]))
            if (bound := self._exploration.guarantees().get("quality_bound")) is not None:
                point["quality_bound"] = bound
            if is_final or not self._history or _has_changed(self._history[-1], point):
                self._history.append(point)

    def _format_fields(self, seconds: float, pattern_count: int) -> list[str]:
        exploration = self._exploration
        fields = [f"{seconds:.1f} s"]
        if pattern_count:
            fields.append(f"{pattern_count:,} patterns")
        else:
            fields.append(f"{exploration.iterations:,} iterations")
        fields += [f"{name} {bound:.4g}" for name, bound in exploration.guarantees().items()]
        if best := exploration.best():
            fields.append(f"best {best.scores[0]:.5g}: {next(best.descriptions()).text}")
        return fields


def _has_changed(previous: HistoryPoint, point: HistoryPoint) -> bool:
    return any(previous.get(key) != value for key, value in point.items() if key != "seconds")
