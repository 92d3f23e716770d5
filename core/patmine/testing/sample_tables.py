"""The synthetic tables on which laws run when the author provides no data."""

from collections.abc import Iterator
from typing import Any

import numpy as np

_ROW_COUNT = 70  # More than one 64-bit word of a cover.


def iter_tables() -> Iterator[tuple[dict[str, list[Any]], dict[str, Any]]]:
    """Yield a table and its `target` section for each kind of target.

    All tables have the same features, with ties and missing values.
    """
    random = np.random.default_rng(0)
    x, y, z = random.integers(6, size=(3, _ROW_COUNT))
    colour = random.choice(["red", "green", "blue"], _ROW_COUNT)
    noise = random.normal(size=(4, _ROW_COUNT))
    features = {
        "x": x.tolist(),
        "y": (y / 2).tolist(),
        "z": [None if row % 9 == 4 else int(z[row] + x[row]) // 2 for row in range(_ROW_COUNT)],
        "colour": [None if row % 11 == 7 else str(colour[row]) for row in range(_ROW_COUNT)],
        "size": random.choice(["small", "large"], _ROW_COUNT).tolist(),
    }
    amount = x + 2 * (colour == "red") + noise[0]
    numbers = {"amount": amount.round(2), "cost": (amount * (y - 2) + noise[1]).round(2)}
    tags = {"tag_a": x + noise[2] > 3, "tag_b": y + noise[3] > 2, "tag_c": amount > 3}
    targets: list[dict[str, Any]] = [
        {"label": np.where(amount > 4, "yes", "no")},
        {"amount": numbers["amount"]},
        {"class": np.array(["low", "middle", "high"])[np.digitize(amount, [2, 4])]},
        numbers,
        tags,
    ]
    for columns in targets:
        first, *others = columns
        target_columns = {name: values.tolist() for name, values in columns.items()}
        yield features | target_columns, {"column": first, "columns": others}
