"""Polygon metrics: size, density and class homogeneity."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np
from attrs import validators
from numpy.typing import NDArray

from patmine import (
    Column,
    Filter,
    InputError,
    Measure,
    Patterns,
    Recipe,
    Space,
    Summary,
    SumMeasure,
    Task,
    component,
    native,
    option,
)
from patmine.jit import Float64Array, Float64Matrix, unpack_bits
from patmine_polygons.space import PER_AREA, PolygonSpace

NEEDS_POLYGONS = {"polygons": "the polygon language"}
MAX_CLASSES = 200
MAX_DRAWN_POINTS = 2000


def require_polygon_space(space: Space) -> PolygonSpace:
    assert isinstance(space, PolygonSpace)
    return space


class Density(Measure):
    """Positive rows for each unit of a polygon's area; 0 for a point or a segment."""

    name = "density"
    needs = NEEDS_POLYGONS
    offers = frozenset({PER_AREA})

    @native
    def score(
        self, positives: int, negatives: int, all_positives: int, all_negatives: int
    ) -> float:
        return float(positives)


class Homogeneity(SumMeasure):
    """1 minus the Gini impurity over all classes of the target: 1 where only one is present."""

    name = "homogeneity"

    def statistics(self, task: Task) -> Float64Matrix:
        return _one_hot_encode(task.targets[0])

    @native
    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        row_count = sum_of_squares = 0.0
        for class_count in sums:
            row_count, sum_of_squares = (
                row_count + class_count,
                sum_of_squares + class_count * class_count,
            )
        return sum_of_squares / (row_count * row_count) if row_count else 0.0

    def range(self, all_positives: int, all_negatives: int) -> tuple[float, float]:
        return 0.0, 1.0


def _one_hot_encode(labels: Column) -> Float64Matrix:
    classes = np.unique(labels.values)
    if len(classes) > MAX_CLASSES:
        message = (
            f"the class count of {labels.name!r} ({len(classes):,}) exceeds {MAX_CLASSES}, "
            "the limit for homogeneity"
        )
        raise InputError(message, key="target.column")
    return np.asarray(labels.values[:, None] == classes, np.float64)


@component
class Geometry(Filter):
    """Add `corners`, `area`, `perimeter`, `density` and, under a target, `homogeneity`."""

    name = "geometry"
    added_columns = {"corners": int, "area": float, "perimeter": float, "density": float}
    needs = NEEDS_POLYGONS
    min_density: float = option(0.0, "The minimum density.", validators.ge(0), relax="lower")
    min_homogeneity: float = option(
        0.0, "The minimum homogeneity.", validators.ge(0), validators.le(1), relax="lower"
    )

    def apply(self, batches: Iterator[Patterns]) -> Iterator[Patterns]:
        classes = None
        for batch in filter(len, batches):
            space = require_polygon_space(batch.space)
            corners, area, perimeter = space.compute_sizes(batch.words, batch.starts)
            metrics = {"corners": corners.astype(np.int64), "area": area, "perimeter": perimeter}
            positive_counts = batch.metrics.get("positives") if space.task.positives else None
            metrics["density"] = _divide_or_zero(
                batch.support if positive_counts is None else positive_counts, area
            )
            is_kept = metrics["density"] >= self.min_density
            if (labels := space.task.first_target) is not None:
                classes = _one_hot_encode(labels) if classes is None else classes
                counts = unpack_bits(batch.covers(), space.rows) @ classes
                metrics["homogeneity"] = _divide_or_zero((counts**2).sum(axis=1), batch.support**2)
                is_kept &= metrics["homogeneity"] >= self.min_homogeneity
            elif self.min_homogeneity:
                raise InputError("min_homogeneity needs target.column", key="filters")
            yield attrs.evolve(batch, metrics={**batch.metrics, **metrics})[is_kept]


def _divide_or_zero(numerators: NDArray[Any], denominators: NDArray[Any]) -> Float64Array:
    return np.asarray(
        np.divide(numerators, denominators, out=np.zeros(len(denominators)), where=denominators > 0)
    )


@component
class Backdrop(Summary):
    """The plane's axes, and a sample of the points for a stored result's report to draw."""

    name = "backdrop"
    max_points: int = option(
        MAX_DRAWN_POINTS, "How many rows' positions to store.", validators.ge(0)
    )

    def summarise(self, batches: Sequence[Patterns], recipe: Recipe) -> dict[str, Any]:
        space = batches[0].space if batches else None
        if not isinstance(space, PolygonSpace):
            return {}
        return {"plane": describe_plane(space, self.max_points)}


def describe_plane(space: PolygonSpace, max_points: int) -> dict[str, Any]:
    """Return the axes, and the positions of up to `max_points` rows by class."""
    plane = space.plane
    description: dict[str, Any] = {"axes": plane.names, "degrees": plane.is_geographic}
    if max_points:
        rows = np.random.default_rng(0).permutation(plane.rows)[:max_points]
        is_positive = rows < space.task.positives
        for name, group in (("positives", rows[is_positive]), ("others", rows[~is_positive])):
            description[name] = list(map(plane.get_coordinates, plane.point_by_row[group]))
    return description
