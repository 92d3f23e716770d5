"""Builds the `Task` of a recipe from a dataset."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from patmine.common.errors import InputError, format_name_list
from patmine.data.cleaning import TableCleaning
from patmine.data.constraints import Constraints, get_support_fraction
from patmine.data.dataset import Column, Dataset, match_column, match_columns
from patmine.data.pattern_limits import PatternLimits
from patmine.data.target import Target, find_positive_rows
from patmine.data.task import Task
from patmine.data.weights import normalise_weights, select_usable_rows
from patmine.patterns.measure import Measure
from patmine.recipe.model import Recipe


def select_target_columns(data: Dataset, target: Target, *, is_scored: bool) -> tuple[Column, ...]:
    """Return the columns that `target` names, or else those that the format marks."""
    names = target.names or (data.labels if is_scored else ())
    if is_scored and not names:
        scalar_names = [column.name for column in data.columns if column.offsets is None]
        choice = (
            f"one of {format_name_list(scalar_names)}"
            if scalar_names
            else "the column that contains each row's class"
        )
        raise InputError(f"set target.column to {choice}", key="target")
    weights = None if target.weights is None else data[target.weights].name
    by_name = {column.name: column for column in data.columns}
    known_names, chosen_names = list(by_name), list[str]()
    for text in names:
        matches = match_columns(text, known_names)
        chosen_names += [name for name in matches if name != weights or len(matches) == 1]
    return tuple(by_name[name] for name in dict.fromkeys(chosen_names))


def create_task(
    data: Dataset,
    target: Target,
    constraints: Constraints,
    measure: Measure | None,
) -> tuple[Task, Target]:
    """Return the task, and `target` with its names and its value as written in `data`."""
    targets = select_target_columns(data, target, is_scored=measure is not None)
    weights = None if target.weights is None else data[target.weights]
    unmined = [*targets, *filter(None, [weights])]
    features = tuple(c for c in data.columns if c not in unmined and c.name not in data.labels)
    if not features:
        suffix = " beside the target" if targets else ""
        raise InputError(f"there is no column to mine{suffix}", key="data")
    data, order, positives = attrs.evolve(data, columns=features), np.arange(data.rows), 0
    if unmined:
        order = order[select_usable_rows(unmined, weights)]
    if targets:
        value, first = target.value, targets[0].take(order)
        if measure is not None and measure.uses_class_counts:
            if len(targets) > 1:
                names = format_name_list(column.name for column in targets)
                raise InputError(f"{measure.name!r} takes one target, not {names}", key="target")
            value, positive = find_positive_rows(first, value)
            order, positives = np.concatenate([order[positive], order[~positive]]), positive.sum()
        elif measure is not None and first.type == "numeric":
            order = order[np.argsort(first.values, kind="stable")[::-1]]
        name, *others = (column.name for column in targets)
        target = attrs.evolve(target, column=name, columns=tuple(others), value=value)
    task = Task(
        cleaning=_collect_cleaning(features, unmined, weights),
        data=data.take(order) if unmined else data,
        targets=tuple(column.take(order) for column in targets),
        positives=int(positives),
        source_rows=order,
        min_support=int(constraints.get_initial_support()),
        min_support_fraction=get_support_fraction(constraints.get_initial_support()),
        max_length=constraints.max_length,
        target_value=target.value,
        weights=None if weights is None else normalise_weights(weights.values[order]),
    )
    return attrs.evolve(task, min_support=task.resolve_min_support(task.rows)), target


def _collect_cleaning(
    features: Sequence[Column], unmined: Sequence[Column], weights: Column | None
) -> TableCleaning:
    """Return the columns' cleaning, with conditions that exclude the rows that are left out."""
    mined_rows: list[dict[str, Any]] = []
    for column in unmined:
        if column is weights and not column.values[~column.missing].all():
            mined_rows.append({"column": column.name, "op": ">", "value": 0})
        elif column.missing.any():
            mined_rows.append({"column": column.name, "op": "is_present", "value": None})
    cleanings = {
        c.name: attrs.evolve(c.cleaning, type=c.type, has_missing=bool(c.missing.any()))
        for c in (*features, *unmined)
        if c.offsets is None
    }
    return TableCleaning(cleanings, tuple(mined_rows))


def build_task(recipe: Recipe, dataset: Dataset) -> tuple[Recipe, Task]:
    """Return `recipe` with its measure and target resolved on `dataset`, and the task."""
    if recipe.measure is not None:
        targets = select_target_columns(dataset, recipe.target, is_scored=True)
        recipe = attrs.evolve(recipe, measure=recipe.measure.resolve(targets, recipe.target.value))
        recipe.check_abilities()
    if recipe.language.compares_decimals:
        dataset = attrs.evolve(
            dataset, columns=tuple(c.to_shortest_decimals() for c in dataset.columns)
        )
    task, target = create_task(dataset, recipe.target, recipe.constraints, recipe.measure)
    named = (*(recipe.data.columns or ()), *recipe.data.types)
    requested = frozenset(name.casefold() for name in named)
    columns = frozenset(c.name for c in task.data.columns if c.name.casefold() in requested)
    task = attrs.evolve(task, seed=recipe.seed, requested_columns=columns)
    if recipe.measure is not None:
        task = recipe.measure.restrict_task(task)
    task = attrs.evolve(task, limits=_resolve_limits(recipe, task))
    return attrs.evolve(recipe, target=target), apply_population(task, recipe)


def _resolve_limits(recipe: Recipe, task: Task) -> PatternLimits:
    constraints, names = recipe.constraints, [column.name for column in task.data.columns]
    if (constraints.require or constraints.one_sided) and "boxes" not in recipe.language.offers:
        key = "constraints.require" if constraints.require else "constraints.one_sided"
        raise InputError(f"the language {recipe.language.name!r} has no column conditions", key=key)
    required = {match_column(name, names, "constraints.require") for name in constraints.require}
    if len(required) > (constraints.max_length or len(names)):
        message = (
            f"{len(required)} columns are required, but max_length is {constraints.max_length}"
        )
        raise InputError(message, key="constraints.require")
    max_support: int | None = None
    if constraints.max_support is not None:
        fraction = get_support_fraction(constraints.max_support)
        max_support = int(constraints.max_support if fraction is None else fraction * task.rows)
        if max_support < max(task.min_support, 1):
            message = f"max_support ({max_support} rows) is below min_support ({task.min_support})"
            raise InputError(message, key="constraints.max_support")
    return PatternLimits(
        max_support, frozenset(required), constraints.one_sided, constraints.custom
    )


def apply_population(task: Task, recipe: Recipe) -> Task:
    return task.with_population(*recipe.language.population(task, recipe.search))
