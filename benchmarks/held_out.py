"""How well a logistic model on the listed findings predicts the other half of a real table."""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.tree import DecisionTreeClassifier

import patmine
from benchmarks.harness import use_cpu_clock
from benchmarks.recovery import get_seeds
from benchmarks.scenarios import Array, read_table

TABLES = [
    ("adult", "income", ">50K", 1),
    ("credit-g", "class", "bad", 4),
    ("cmc", "class", "2", 4),
    ("abalone", "sex", "F", 2),
    ("mushroom", "class", "p", 2),
    ("wdbc", "diagnosis", "malignant", 4),
]
"""The name, target column, positive value and default number of splits."""


class Features(NamedTuple):
    covers: Array
    """[rows, findings], for the rows of both halves."""
    condition_count: int


def fit_recipe(recipe: str, frame: pl.DataFrame, is_training: Array) -> Features:
    with use_cpu_clock():
        overrides = {"target": {"column": "y"}}
        result = patmine.run(recipe, frame.filter(is_training), overrides=overrides)
    covers = np.asarray(result.apply(frame), bool) if len(result) else np.empty((len(frame), 0))
    return Features(covers, sum(len(pattern.fields["conditions"]) for pattern in result))


def fit_tree(frame: pl.DataFrame, is_training: Array) -> Features:
    """Return the leaves of an 11-leaf tree. A leaf has one condition per split on its path."""
    columns = frame.drop("y").to_dummies(pl.selectors.string()).to_numpy()
    tree = DecisionTreeClassifier(
        criterion="entropy", max_leaf_nodes=11, min_samples_leaf=5, random_state=0
    ).fit(columns[is_training], frame["y"].to_numpy()[is_training])
    is_leaf = tree.tree_.children_left < 0
    depths = tree.tree_.compute_node_depths()[is_leaf] - 1
    return Features(tree.decision_path(columns).toarray()[:, is_leaf], int(depths.sum()))


METHODS: dict[str, Callable[[pl.DataFrame, Array], Features]] = {
    "`discover`": functools.partial(fit_recipe, "discover"),
    "`top-subgroups`": functools.partial(fit_recipe, "top-subgroups"),
    "11-leaf tree": fit_tree,
}


def compute_mcfadden(covers: Array, target: Array, is_training: Array) -> float:
    if not covers.size:
        return 0
    model = LogisticRegression(max_iter=1000).fit(covers[is_training], target[is_training])
    expected = target[~is_training]
    null_loss = log_loss(expected, np.full(len(expected), target[is_training].mean()))
    return float(1 - log_loss(expected, model.predict_proba(covers[~is_training])) / null_loss)


def format_cells(scores: Array) -> list[str]:
    """Return one cell per method from `scores`, of shape [runs, methods, 3]."""
    return ["{:.3f} ({:.1f}, {:.1f})".format(*means) for means in scores.mean(axis=0)]


def score_split(frame: pl.DataFrame, seed: int) -> Iterator[tuple[float, int, int]]:
    is_training = np.random.default_rng(seed).permutation(len(frame)) < len(frame) // 2
    for fit in METHODS.values():
        covers, condition_count = fit(frame, is_training)
        r_squared = compute_mcfadden(covers, frame["y"].to_numpy(), is_training)
        yield r_squared, covers.shape[1], condition_count


def iter_rows() -> Iterator[list[object]]:
    table_means = []
    for name, column, value, split_count in TABLES:
        target = (pl.col(column).cast(pl.String) == value).cast(pl.Int8)
        frame = read_table(f"tables/{name}.csv").with_columns(y=target).drop(column)
        scores = np.array([list(score_split(frame, seed)) for seed in get_seeds(split_count)])
        table_means.append(scores.mean(axis=0))
        yield [name, len(scores), *format_cells(scores)]
    yield ["mean", "", *format_cells(np.array(table_means))]
