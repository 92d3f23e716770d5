"""Chooses a measure by the kind of target."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from patmine import Column, InputError, Measure, component, option

_MAX_CLASS_CODES = 10  # A column of this few whole numbers contains classes.


@component
class Auto(Measure):
    """One of its options, chosen by the kind of target."""

    name = "auto"
    binary: Measure = option("wracc", "For two classes, or one against the rest.")
    numeric: Measure = option("mean-shift", "For numbers.")
    classes: Measure | None = option(None, "For all of several classes.")
    labels: Measure | None = option(None, "For several 0/1 target columns.")
    direction: Literal["higher", "lower", "both"] | None = option(
        None, "Replaces the direction of the chosen measure."
    )

    @property
    def withholds(self) -> frozenset[str]:  # type: ignore[override]
        measures = filter(None, (self.binary, self.numeric, self.classes, self.labels))
        is_uniform = all("likelihood" in measure.offers for measure in measures)
        return frozenset() if is_uniform else frozenset({"likelihood"})

    def resolve(self, targets: Sequence[Column], value: str | None) -> Measure:
        measure = self._choose_measure(targets, value)
        if measure is None:
            raise InputError("choose a measure for this target, or set target.value", key="target")
        if self.direction is not None:
            if hasattr(measure, "direction"):
                measure = measure.with_options(direction=self.direction)
            elif self.direction != "higher":
                message = f"{measure.name!r} has no direction {self.direction!r}"
                raise InputError(message, key="measure.direction")
        return measure.resolve(targets, value)

    def _choose_measure(self, targets: Sequence[Column], value: str | None) -> Measure | None:
        column, *other_columns = targets
        if other_columns:
            return self.labels
        values = np.unique(column.values[~column.missing])
        if value is not None or len(values) <= 2:
            return self.binary
        if column.type == "date":
            raise InputError(f"the target {column.name!r} contains dates", key="target.column")
        if column.type == "numeric" and (len(values) > _MAX_CLASS_CODES or (values % 1).any()):
            return self.numeric
        return self.classes

    def score(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        raise TypeError("resolve this measure on a target first")
