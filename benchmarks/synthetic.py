"""Seeded data generators. Each returns a frame, or the lines of a file, with `row_count` rows."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray


def _get_zipf_weights(items: int) -> NDArray[np.float64]:
    weights = np.arange(1.0, items + 1) ** -0.9
    return weights / float(weights.sum())


def _make_names(prefix: str, numbers: NDArray[np.integer]) -> pl.Series:
    return prefix + pl.Series(numbers).cast(pl.String)


def make_planted(
    row_count: int, seed: int = 0, inside: float = 0.8, outside: float = 0.1
) -> pl.DataFrame:
    """Return ten numeric and ten nominal columns, and a class `y` that depends on three."""
    random = np.random.default_rng(seed)
    numbers = {f"x{i}": random.random(row_count) for i in range(10)}
    letters = {
        f"c{i}": pl.Series(list("abcde")).gather(random.integers(0, 5, row_count))
        for i in range(10)
    }
    rule = (pl.col("x0") > 0.35) & (pl.col("x1") < 0.55) & (pl.col("c0") == "a")
    probability = pl.when(rule).then(inside).otherwise(outside)
    return pl.DataFrame(numbers | letters).with_columns(
        y=pl.Series(random.random(row_count)) < probability
    )


def make_campaign(row_count: int) -> pl.DataFrame:
    """Return the table of `make_planted` with an `arm`, a `period` and a model's `score`.

    The planted rule holds only for the treated rows of the later period, and `score` ignores it.
    """
    arm, period, noise, score = np.random.default_rng(1).random((4, row_count))
    is_active = pl.Series((arm < 0.5) & (period < 0.5))
    return make_planted(row_count).with_columns(
        y=pl.when(is_active).then("y").otherwise(pl.Series(noise < 0.1)),
        arm=pl.Series(np.where(arm < 0.5, "treated", "control")),
        period=pl.Series(np.where(period < 0.5, "after", "before")),
        score=pl.Series(0.05 + 0.1 * score),
    )


def make_labelled(row_count: int) -> pl.DataFrame:
    """Return the table of `make_planted` with four labels instead of its class."""
    noise = np.random.default_rng(1).random((4, row_count))
    labels = {f"l{i}": pl.col("y") ^ pl.Series(noise[i] < 0.1 * (i + 1)) for i in range(4)}
    return make_planted(row_count).with_columns(**labels).drop("y")


def make_correlated(row_count: int, columns: int = 10) -> pl.DataFrame:
    """Return normal columns, the first five with a common factor that determines the class."""
    random = np.random.default_rng(0)
    values, factor = random.normal(size=(row_count, columns)), random.normal(size=(row_count, 1))
    frame = pl.DataFrame(values + factor * (np.arange(columns) < 5))
    return frame.with_columns(y=pl.Series(np.where(factor[:, 0] > 0.5, "high", "low")))


def make_measurements(row_count: int) -> pl.DataFrame:
    return make_correlated(row_count, 7).drop("y")


def make_grades(row_count: int, columns: int = 3, levels: int = 10) -> pl.DataFrame:
    """Return columns with few distinct values, which bounds the number of patterns."""
    return pl.DataFrame(np.random.default_rng(0).integers(0, levels, (row_count, columns)))


def make_points(row_count: int) -> pl.DataFrame:
    """Return points whose class is more frequent inside a rotated ellipse."""
    x, y, noise = np.random.default_rng(0).random((3, row_count)).round(4)
    is_inside = (x + y - 1) ** 2 + 9 * (x - y) ** 2 < 0.4
    return pl.DataFrame({"east": x, "north": y, "y": noise < np.where(is_inside, 0.7, 0.1)})


def make_orders(row_count: int) -> pl.DataFrame:
    """Return 15 columns with the dependencies of a denormalized sales table."""
    random = np.random.default_rng(0)
    customer, product = random.integers(0, 50_000, row_count), random.integers(0, 2000, row_count)
    day, quantity = random.integers(0, 1000, row_count), random.integers(1, 10, row_count)
    price = random.integers(100, 9999, 2000)[product]
    columns = {"order": np.arange(row_count), "customer": customer, "city": customer % 900}
    columns |= {"region": customer % 90, "country": customer % 9, "product": product}
    columns |= {"aisle": product % 40, "price": price, "quantity": quantity}
    columns |= {"total": price * quantity, "day": day, "month": day // 30, "weekday": day % 7}
    columns |= {
        "channel": random.integers(0, 4, row_count),
        "clerk": random.integers(0, 200, row_count),
    }
    return pl.DataFrame(columns)


def make_cube(row_count: int) -> pl.DataFrame:
    """Return one row per cell of an array of genes by 5 conditions by 4 hours."""
    gene, condition, hour = np.unravel_index(np.arange(row_count), (row_count // 20, 5, 4))
    names = {"gene": _make_names("g", gene), "condition": _make_names("c", condition), "hour": hour}
    return pl.DataFrame(names | {"level": np.random.default_rng(0).integers(0, 20, row_count)})


def make_triples(row_count: int) -> pl.DataFrame:
    return make_cube(4 * row_count).filter(pl.col("level") < 10).drop("level").head(row_count)


def make_players(row_count: int) -> pl.DataFrame:
    """Return 12 counts per game. Avatars 2k and 2k + 1 have the same rates if k < 5."""
    random = np.random.default_rng(0)
    event_rates, avatar = random.uniform(1, 9, (20, 12)), random.integers(0, 20, row_count)
    counts = random.poisson(event_rates[np.where(avatar < 10, avatar & ~1, avatar)])
    return pl.DataFrame(counts).with_columns(avatar=_make_names("p", avatar))


def make_traces(row_count: int) -> Iterator[str]:
    for *counts, avatar in make_players(row_count).iter_rows():
        yield ",".join([avatar, *(f"key{key}" for key, n in enumerate(counts) for _ in range(n))])


def make_duels(row_count: int) -> pl.DataFrame:
    """Return an event log of `row_count` actions, 20 per game of ten minutes."""
    random = np.random.default_rng(0)
    game, names = np.arange(row_count) // 20, np.array(["ann", "bob"])
    log = {
        "game": game,
        "time": np.sort(random.integers(0, 600, (row_count // 20, 20))).ravel(),
        "player": random.choice(names, row_count),
        "action": _make_names("build", random.choice(15, row_count, p=_get_zipf_weights(15))),
        "winner": random.choice(names, row_count // 20)[game],
    }
    return pl.DataFrame(log)


def make_baskets(row_count: int, items: int = 1000) -> Iterator[str]:
    """Yield baskets of ten items on average, with Zipf-distributed frequencies."""
    random = np.random.default_rng(0)
    for sizes in np.array_split(1 + random.poisson(9, row_count), 100):
        cells = random.choice(items, sizes.sum(), p=_get_zipf_weights(items))
        for basket in np.split(cells, np.cumsum(sizes))[:-1]:
            yield " ".join(map(str, basket.tolist()))


def make_taxonomy(row_count: int) -> Iterator[str]:
    """Yield baskets that also contain the group of each item, as in `TAXONOMY`."""
    for basket in make_baskets(row_count):
        yield " ".join([basket, *(f"group{int(item) % 50}" for item in basket.split())])


TAXONOMY = "".join(f"{item} -> group{item % 50}\n" for item in range(200))


def make_context(row_count: int, attributes: int = 18) -> Iterator[str]:
    crosses = np.random.default_rng(0).random((row_count, attributes)) < 0.25
    yield from ("B", "", str(row_count), str(attributes), "")
    yield from (f"g{row}" for row in range(row_count))
    yield from (f"m{attribute}" for attribute in range(attributes))
    yield from map("".join, np.where(crosses, "X", "."))


def make_visits(row_count: int) -> Iterator[str]:
    """Yield SPMF sequences of about 12 itemsets over 200 items; `yes` often has 7, 11 and 13."""
    random, weights = np.random.default_rng(0), _get_zipf_weights(200)
    for size in 3 + random.poisson(9, row_count):
        items, label = random.choice(200, (size, 2), p=weights), random.choice(["yes", "no"])
        if label == "yes" and random.random() < 0.5:
            items[np.sort(random.choice(size, 3, replace=False)), 0] = 7, 11, 13
        itemsets = (sorted({*itemset[: 1 + (random.random() < 0.3)]}) for itemset in items.tolist())
        yield f"{label} {''.join(' '.join(map(str, itemset)) + ' -1 ' for itemset in itemsets)}-2"
