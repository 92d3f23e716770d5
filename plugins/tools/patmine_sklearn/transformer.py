"""A transformer that mines subgroups in `fit`, and tests their conditions in `transform`."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any, Literal, Self

import attrs
import narwhals as nw
import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

import patmine

_MAX_CLASS_COUNT = 10  # A target with more distinct integers is a regression target.


class SubgroupFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """One boolean feature for each subgroup that `recipe` finds.

    A data frame keeps its column types and missing values. Two classes take one search, for the
    later class; more classes take one search each. `seconds` is the budget of each search, and
    `overrides` are those of `patmine.run`. After `fit`, `results_` stores each search's result
    and `subgroups_` the pattern of each feature.
    """

    def __init__(
        self,
        recipe: str | Mapping[str, Any] = "discover",
        *,
        task: Literal["auto", "classification", "regression"] = "auto",
        only_significant: bool = False,
        seconds: float | None = None,
        overrides: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.recipe = recipe
        self.task = task
        self.only_significant = only_significant
        self.seconds = seconds
        self.overrides = overrides
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        if y is None:
            raise ValueError("SubgroupFeatures requires y to be passed, but the target y is None")
        columns = self._validate_columns(X, reset=True)
        y = check_array(column_or_1d(y), ensure_2d=False, dtype=None, ensure_min_samples=2)
        check_consistent_length(next(iter(columns.values())), y)
        target_name = "target"
        while target_name in map(str.casefold, columns):
            target_name += "_"
        seed = self.random_state
        if not isinstance(seed, int):
            seed = int(check_random_state(seed).randint(2**31 - 1))
        settings: dict[str, Any] = {"target.column": target_name, "seed": seed}
        settings |= {} if self.seconds is None else {"budget.seconds": self.seconds}
        settings |= self.overrides or {}
        results = [
            _run_uninterrupted(
                self.recipe, columns | {target_name: values}, target_overrides | settings
            )
            for values, target_overrides in self._iter_targets(y)
        ]
        # A deep copy keeps the row membership, but not the indexed training data.
        self.results_ = copy.deepcopy(results)
        if self.only_significant and not all(
            "test" in result.stats for result in results if result
        ):
            raise ValueError("only_significant needs a recipe with the filter 'significance'")
        by_description = {
            pattern.description: pattern
            for result in results
            for pattern in result
            if not self.only_significant or pattern.fields["significant"]
        }
        self.subgroups_ = list(by_description.values())
        if not self.subgroups_ and not self.only_significant:
            # Estimators reject a matrix without columns, so supply one constant feature.
            self.subgroups_ = [patmine.Pattern("all rows", len(y), None, {"conditions": []})]
        return self

    def transform(self, X: Any) -> NDArray[np.bool_]:
        check_is_fitted(self)
        selection = attrs.evolve(self.results_[0], patterns=self.subgroups_)
        return selection.apply(self._validate_columns(X, reset=False))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return the description of each subgroup."""
        check_is_fitted(self)
        if input_features is not None:
            if len(input_features) != self.n_features_in_:
                raise ValueError("input_features should have length equal to number of features")
            if list(input_features) != list(getattr(self, "feature_names_in_", input_features)):
                raise ValueError("input_features is not equal to feature_names_in_")
        return np.array([pattern.description for pattern in self.subgroups_], object)

    def _validate_columns(self, X: Any, *, reset: bool) -> dict[str, Any]:
        frame = nw.from_native(X, eager_only=True, pass_through=True)
        if isinstance(frame, nw.DataFrame) and all(frame.shape):
            validate_data(self, X, reset=reset, skip_check_array=True)
            columns = [column.to_native() for column in frame.iter_columns()]
        else:
            check_options = {"dtype": None, "ensure_all_finite": "allow-nan"}
            columns = list(validate_data(self, X, reset=reset, **check_options).T)
        names = getattr(self, "feature_names_in_", [f"x{index}" for index in range(len(columns))])
        return dict(zip(names, columns, strict=True))

    def _iter_targets(self, y: NDArray[Any]) -> Iterator[tuple[NDArray[Any], dict[str, Any]]]:
        """Yield the target column and the recipe overrides of each search."""
        if self.task not in ("auto", "classification", "regression"):
            raise ValueError(f"task must be auto, classification or regression, not {self.task!r}")
        classes = np.unique(y)
        if len(classes) < 2:
            raise ValueError("y has one class only, so no subgroup can differ")
        has_many_values = y.dtype.kind in "iuf" and len(classes) > _MAX_CLASS_COUNT
        if self.task == "regression" or (
            self.task == "auto" and (has_many_values or type_of_target(y) == "continuous")
        ):
            # A target of few whole numbers must not be taken for classes.
            is_default = self.recipe == "discover"
            measure = "mean-likelihood-ratio" if is_default else "mean-shift"
            yield y.astype(float), {"measure": measure}
        else:
            for label in classes[1:] if len(classes) == 2 else classes:
                yield y == label, {}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def _run_uninterrupted(recipe: Any, data: object, overrides: Mapping[str, Any]) -> patmine.Result:
    """Raise if the run is cancelled, so that scikit-learn never scores a truncated fit."""
    result = patmine.run(recipe, data, overrides=overrides)
    if "failure" in result.stats:
        raise patmine.InputError(result.stats["failure"])
    if result.stopped == "interrupt":
        raise KeyboardInterrupt
    return result
