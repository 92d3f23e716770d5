"""Restricts a dataset to a subset of its rows and columns."""

import attrs
import numpy as np
from attrs import validators

from patmine import Dataset, InputError, ReadRequest, Recipe, option
from patmine_readers import find_row_id_column


@attrs.frozen(kw_only=True)
class Subsample:
    rows: int | None = option(None, "The number of rows to mine.", validators.ge(1))
    columns: int | None = option(
        None, "The number of non-target columns to mine.", validators.ge(1)
    )
    random: bool = option(False, "If true, sample with the run's seed; otherwise take the first.")

    def check(self, dataset: Dataset, recipe: Recipe) -> None:
        """Raise `InputError` if `dataset` has fewer rows or columns than requested."""
        if self.rows and self.rows > dataset.rows:
            raise InputError(f"take.rows is {self.rows:,}, but the data has {dataset.rows:,}")
        if self.columns and self.columns > (
            feature_count := len(_list_feature_names(dataset, recipe))
        ):
            raise InputError(
                f"take.columns is {self.columns:,}, but the data has {feature_count:,} to mine"
            )

    def apply(self, dataset: Dataset, recipe: Recipe) -> Dataset:
        self.check(dataset, recipe)
        if self.columns:
            names = _list_feature_names(dataset, recipe)
            dropped = {
                names[index] for index in self._get_order(len(names), recipe.seed)[self.columns :]
            }
            kept = tuple(column for column in dataset.columns if column.name not in dropped)
            dataset = attrs.evolve(dataset, columns=kept)
        if self.rows:
            dataset = dataset.take(np.sort(self._get_order(dataset.rows, recipe.seed)[: self.rows]))
        return dataset

    def _get_order(self, count: int, seed: int) -> "np.typing.NDArray[np.intp]":
        return np.random.default_rng(seed).permutation(count) if self.random else np.arange(count)


def _list_feature_names(dataset: Dataset, recipe: Recipe) -> list[str]:
    names = [column.name for column in dataset.columns]
    targets = filter(None, (*recipe.target.names, recipe.target.weights))
    excluded = {
        *ReadRequest((), extra_targets={n: n for n in targets}).plan(names),
        *dataset.labels,
    }
    if (id_column := find_row_id_column(dataset)) and id_column.name not in (
        recipe.data.columns or ()
    ):
        excluded.add(id_column.name)
    return [name for name in names if name not in excluded]
