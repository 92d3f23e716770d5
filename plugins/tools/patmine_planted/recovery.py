"""Measures how well a result recovers the planted patterns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from patmine import InputError, Patterns, Recipe, Summary, component
from patmine.jit import pack_bits
from patmine_planted.generator import CLASS_COLUMN, Planted


@component
class Recovery(Summary):
    """The mean, over the planted patterns, of the best Jaccard similarity to a found pattern."""

    name = "recovery"
    needs = {"planted": "the reader 'planted'"}

    def summarise(self, batches: Sequence[Patterns], recipe: Recipe) -> dict[str, Any]:
        reader, target = recipe.data.reader, recipe.target
        assert isinstance(reader, Planted)
        table = reader.generate()
        has_all_rows = all(batch.space.rows == reader.rows for batch in batches)
        if not has_all_rows or target.names not in {(), (CLASS_COLUMN,)} or target.weights:
            message = f"'recovery' needs every row, with {CLASS_COLUMN!r} as the only target"
            raise InputError(message, key="summaries")
        cells = table.cells
        if recipe.measure is not None:  # The task then has its positive rows first.
            if not recipe.measure.uses_class_counts:
                raise InputError("'recovery' needs a measure of two classes", key="measure")
            cells = cells[np.argsort(table.labels != (target.value == "1"), kind="stable")]
        extents = np.zeros((len(table.boxes), reader.rows), bool)
        for extent, box in zip(extents, table.boxes, strict=True):
            extent[box.find_rows(cells)] = True
        planted_covers, similarities = (
            [pack_bits(extent) for extent in extents],
            np.zeros(len(extents)),
        )
        for batch in batches:
            covers = batch.covers()
            for index, planted_cover in enumerate(planted_covers):
                intersection_sizes, union_sizes = (
                    np.bitwise_count(bits).sum(1)
                    for bits in (covers & planted_cover, covers | planted_cover)
                )
                similarities[index] = np.max(
                    intersection_sizes / np.maximum(union_sizes, 1), initial=similarities[index]
                )
        return {
            "recovery": float(similarities.mean()) if len(similarities) else None,
            "recovered": int((similarities == 1).sum()),
            "recovery_by_pattern": similarities.tolist(),
        }
