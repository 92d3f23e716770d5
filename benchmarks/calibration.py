"""The share of `discover` runs on noise that call something significant. The promise is 5%."""

import functools
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

import patmine
from benchmarks.harness import get_reference_path, options, print_table

Columns = dict[str, Any]
Sampler = Callable[[np.random.Generator, int], NDArray[Any]]


class Regime(NamedTuple):
    """A kind of table whose target is independent of the mined columns."""

    generate: Callable[[np.random.Generator], Columns]
    run_count: int
    arguments: dict[str, Any] = {"target": "y"}


def toss_coins(random: np.random.Generator, row_count: int, rate: float = 0.5) -> NDArray[Any]:
    return (random.random(row_count) < rate).astype(int)


def draw_normal(random: np.random.Generator, row_count: int) -> NDArray[Any]:
    return random.normal(size=row_count)


def build_generator(
    row_count: int, draw_target: Sampler, level_count: int = 5
) -> Callable[[np.random.Generator], Columns]:
    """Return a generator of four normal columns, two nominal ones and the target `y`."""

    def generate(random: np.random.Generator) -> Columns:
        columns: Columns = {f"x{index}": random.normal(size=row_count) for index in range(4)}
        levels = pl.Series([f"level {index}" for index in range(level_count)])
        for name in ("a", "b"):
            columns[name] = levels.gather(random.integers(0, level_count, row_count))
        return columns | {"y": draw_target(random, row_count)}

    return generate


def extend(
    generate: Callable[[np.random.Generator], Columns],
    **derive: Callable[[np.random.Generator, Columns], NDArray[Any]],
) -> Callable[[np.random.Generator], Columns]:
    def generate_extended(random: np.random.Generator) -> Columns:
        columns = generate(random)
        for name, derive_column in derive.items():
            columns[name] = derive_column(random, columns)
        return columns

    return generate_extended


def duplicate_rows(random: np.random.Generator, share: float) -> Columns:
    frame = pl.DataFrame(build_generator(1000, toss_coins)(random))
    return pl.concat([frame, frame.head(int(share * len(frame)))]).to_dict()


def toss_ames_coins(random: np.random.Generator) -> Columns:
    frame = pl.read_csv(get_reference_path("analysis/ames_aa.csv.gz"), infer_schema_length=None)
    columns: Columns = frame.rename({"Sale_Price": "y"}).to_dict()
    return columns | {"treated": toss_coins(random, len(frame))}


def build_regimes() -> Iterator[tuple[str, Regime]]:
    for row_count, run_count in ((100, 200), (1000, 200), (5001, 100), (10**5, 40), (10**6, 20)):
        for name, draw in (("coin toss", toss_coins), ("normal", draw_normal)):
            yield f"{row_count:,} rows, {name}", Regime(build_generator(row_count, draw), run_count)
    yield "3,000 rows, 50 levels", Regime(build_generator(3000, toss_coins, 50), 100)
    yield "100,000 rows, 2,000 levels", Regime(build_generator(10**5, toss_coins, 2000), 40)
    targets: dict[str, tuple[int, Sampler]] = {
        "10 positives": (1000, lambda random, count: random.permutation(count) < 10),
        "20 positives": (10**5, lambda random, count: random.permutation(count) < 20),
        "log-normal": (6000, lambda random, count: random.lognormal(0, 2, count)),
        "Cauchy": (1000, lambda random, count: random.standard_cauchy(count)),
        "99% zeros": (
            20_000,
            lambda random, count: random.lognormal(size=count) * toss_coins(random, count, 0.01),
        ),
        "five classes": (
            6000,
            lambda random, count: random.choice(
                list("vwxyz"), count, p=[0.6, 0.3, 0.07, 0.02, 0.01]
            ),
        ),
    }
    for name, (row_count, draw_target) in targets.items():
        regime = Regime(build_generator(row_count, draw_target), 100 if row_count < 10**5 else 40)
        yield f"{row_count:,} rows, {name}", regime
    binary, numeric = (build_generator(2000, draw) for draw in (toss_coins, draw_normal))
    labels = extend(binary, z=lambda random, _: toss_coins(random, 2000, 0.05))
    yield "2,000 rows, two labels", Regime(labels, 100, {"target": ["y", "z"]})
    weighted = {"target": "y", "weights": "w"}
    for name, generate in (("coin toss", binary), ("normal", numeric)):
        by_column = extend(generate, w=lambda _, columns: np.exp(1.5 * columns["x0"]))
        yield f"weights that follow a column, {name}", Regime(by_column, 100, weighted)
    by_target = extend(binary, w=lambda _, columns: 1.0 + 20 * columns["y"])
    yield "weights that follow the target", Regime(by_target, 100, weighted)
    for name, share in (("every row twice", 1), ("a third of the rows twice", 1 / 3)):
        yield name, Regime(functools.partial(duplicate_rows, share=share), 100)
    heteroscedastic = extend(
        numeric,
        y=lambda _, columns: columns["y"] * np.exp(columns["x0"]) + 3 * columns["x1"],
        treated=lambda random, _: toss_coins(random, 2000),
    )
    for measure in ("slope", "correlation"):
        arguments = {"target": ["y", "treated"], "overrides": {"measure": measure}}
        yield f"{measure}, unequal variances", Regime(heteroscedastic, 100, arguments)
    for method in ("permutation", "holdout"):
        overrides = {"measure": "slope", "filters.significance.method": method}
        arguments = {"target": ["y", "treated"], "overrides": overrides}
        yield f"slope of Ames house prices, {method}", Regime(toss_ames_coins, 40, arguments)


def count_false_positives(regime: Regime, run_count: int) -> int:
    results = (
        patmine.discover(
            regime.generate(np.random.default_rng(seed)), seed=seed, **regime.arguments
        )
        for seed in range(run_count)
    )
    return sum(any(pattern.fields["significant"] for pattern in result) for result in results)


def iter_rows() -> Iterator[list[object]]:
    for name, regime in build_regimes():
        if options.regimes and not any(word in name for word in options.regimes):
            continue
        run_count, start = options.run_count or regime.run_count, time.process_time()
        false_positive_count = count_false_positives(regime, run_count)
        seconds = (time.process_time() - start) / run_count
        yield [name, f"{false_positive_count} of {run_count}", f"{seconds:.2f}"]


def main() -> None:
    header = ["noise", "runs with a significant finding", "CPU seconds per run"]
    print_table("False alarms", header, iter_rows())
