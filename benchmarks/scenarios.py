"""Tables with planted rules, whose true mean is known for every row."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchmarks.harness import get_reference_path

Array = NDArray[Any]
Random = np.random.Generator
ROW_COUNT = 10_000


class Case(NamedTuple):
    frame: pl.DataFrame
    """The mined columns and the target `y`."""
    rules: Sequence[str]
    """The planted rules, as SQL conditions."""
    true_mean: Array
    """Each row's expectation of the mined quantity: the target, effect or loss."""


def evaluate_rules(frame: pl.DataFrame, rules: Sequence[str]) -> Array:
    """Return the [rows, rules] cover matrix of the SQL conditions `rules`."""
    covers = (pl.sql_expr(rule).alias(str(index)) for index, rule in enumerate(rules))
    return frame.select(covers).to_numpy()


def read_table(name: str) -> pl.DataFrame:
    return pl.read_csv(get_reference_path(name), infer_schema_length=None)


def draw_columns(random: Random, row_count: int = ROW_COUNT) -> pl.DataFrame:
    """Return 14 numeric columns of four distributions, and 6 nominal ones with unequal levels."""
    samplers: list[Callable[[], Array]] = [
        lambda: random.normal(50, 15, row_count).round(2),
        lambda: random.lognormal(3, 1, row_count).round(2),
        lambda: random.random(row_count).round(4),
        lambda: random.integers(18, 80, row_count),
    ]
    columns: dict[str, Any] = {f"x{index}": samplers[index % 4]() for index in range(14)}
    for index, level_count in enumerate((2, 3, 4, 5, 6, 12)):
        shares = random.dirichlet(np.full(level_count, 8.0))
        codes = random.choice(level_count, row_count, p=shares)
        columns[f"c{index}"] = pl.Series(list("abcdefghijkl")).gather(codes)
    return pl.DataFrame(columns)


def draw_condition(random: Random, column: pl.Series, share: float) -> str:
    """Return a threshold, interval, level or pair of levels that covers about `share` of rows."""
    if column.dtype == pl.String:
        levels = column.sample(2, seed=int(random.integers(2**31))).unique().sort()
        levels = levels.head(2 if column.n_unique() > 4 else 1)
        return f'"{column.name}" IN ({", ".join(f"{level!r}" for level in levels)})'
    kind = random.choice([">=", "<=", "BETWEEN"], p=[0.4, 0.4, 0.2])
    start = random.uniform(0.15, 0.85) * (1 - share)
    quantiles = {">=": [1 - share], "<=": [share], "BETWEEN": [start, start + share]}[kind]
    return f'"{column.name}" {kind} ' + " AND ".join(str(column.quantile(q)) for q in quantiles)


def draw_rules(
    random: Random, frame: pl.DataFrame, rule_count: int, shared: Sequence[str] = ()
) -> list[str]:
    """Return rules of 2 or 3 conditions, `shared` included, that each cover 3% to 12% of rows.

    No two rules have a Jaccard index of 0.4 or more.
    """
    names = [name for name in frame.columns if not any(f'"{name}"' in part for part in shared)]
    rules: list[str] = []
    while len(rules) < rule_count:
        length = int(random.integers(2, 4))
        share = random.uniform(0.04, 0.1) ** (1 / length)
        selected = random.choice(names, length - len(shared), replace=False)
        conditions = [draw_condition(random, frame[str(name)], share) for name in selected]
        rule = " AND ".join([*shared, *conditions])
        cover, *others = evaluate_rules(frame, [rule, *rules]).T
        is_distinct = all((cover & other).sum() < 0.4 * (cover | other).sum() for other in others)
        if 0.03 <= cover.mean() <= 0.12 and is_distinct:
            rules.append(rule)
    return rules


def build_binary_case(
    random: Random, frame: pl.DataFrame, rules: Sequence[str], rate: Array
) -> Case:
    rate = rate.clip(0, 0.98)
    return Case(frame.with_columns(y=(random.random(len(frame)) < rate).astype(int)), rules, rate)


def plant_rules(
    random: Random,
    frame: pl.DataFrame,
    rules: Sequence[str],
    combine: Callable[[Array], Array] = lambda effects: 0.1 + effects.sum(axis=1),
) -> Case:
    """Give each rule an effect of 0.2 to 0.35. `combine` maps [rows, rules] effects to rates."""
    effects = evaluate_rules(frame, rules) * random.uniform(0.2, 0.35, len(rules))
    return build_binary_case(random, frame, rules, combine(effects))


def make_additive(random: Random, row_count: int = ROW_COUNT) -> Case:
    frame = draw_columns(random, row_count)
    return plant_rules(random, frame, draw_rules(random, frame, 5))


def make_nonadditive(random: Random, combine: Callable[[Array], Array]) -> Case:
    frame = draw_columns(random)
    return plant_rules(random, frame, draw_rules(random, frame, 5), combine)


def make_correlated(random: Random, name: str, target: str, rule_count: int) -> Case:
    frame = read_table(f"tables/{name}.csv").drop(target).head(ROW_COUNT)
    return plant_rules(random, frame, draw_rules(random, frame, rule_count))


def make_nested(random: Random) -> Case:
    """Return a chain of three rules, each with one more condition than its parent."""
    frame = draw_columns(random)
    names = random.choice([f"x{index}" for index in range(14)], 3, replace=False)
    conditions = [draw_condition(random, frame[str(name)], 0.35) for name in names]
    return plant_rules(random, frame, [" AND ".join(conditions[:end]) for end in (1, 2, 3)])


def make_overlapping(random: Random) -> Case:
    """Return four rules that share one condition."""
    frame = draw_columns(random)
    shared = draw_condition(random, frame["x0"], 0.2)
    return plant_rules(random, frame, draw_rules(random, frame, 4, [shared]))


def make_rare(random: Random) -> Case:
    frame = draw_columns(random, 3 * ROW_COUNT)
    rules = draw_rules(random, frame, 3)
    return plant_rules(random, frame, rules, lambda effects: 0.003 + 0.1 * effects.sum(axis=1))


def make_skewed(random: Random) -> Case:
    """Return a log-normal target whose mean each rule multiplies by 1.6 to 2.2."""
    frame = draw_columns(random)
    rules = draw_rules(random, frame, 4)
    mean = 100 * np.exp(evaluate_rules(frame, rules) @ random.uniform(0.5, 0.8, 4))
    noise = random.lognormal(-(1.2**2) / 2, 1.2, len(frame))
    return Case(frame.with_columns(y=mean * noise), rules, mean)


def make_smooth(random: Random, has_interaction: bool) -> Case:
    frame = draw_columns(random)
    first, second, third = ((frame[name].to_numpy() - 50) / 15 for name in ("x0", "x4", "x8"))
    logit = first * second if has_interaction else 0.8 * first - 0.6 * second
    return build_binary_case(random, frame, [], 1 / (1 + np.exp(1 - logit + 0.3 * third**2)))


PLANTED: dict[str, Callable[[Random], Case]] = {
    "additive": make_additive,
    "maximum": functools.partial(
        make_nonadditive, combine=lambda effects: 0.1 + effects.max(axis=1)
    ),
    "multiplicative": functools.partial(
        make_nonadditive, combine=lambda effects: 0.08 * (1 + 7 * effects).prod(axis=1)
    ),
    "adult columns": functools.partial(
        make_correlated, name="adult", target="income", rule_count=4
    ),
    "abalone columns": functools.partial(
        make_correlated, name="abalone", target="rings", rule_count=3
    ),
    "nested": make_nested,
    "overlapping": make_overlapping,
    "rare target": make_rare,
    "skewed target": make_skewed,
}
SMOOTH: dict[str, Callable[[Random], Case]] = {
    "main effects": functools.partial(make_smooth, has_interaction=False),
    "interaction": functools.partial(make_smooth, has_interaction=True),
}
