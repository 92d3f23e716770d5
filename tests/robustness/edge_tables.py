"""Edge-case tables, and writers for each file format that a recipe reads.

A table is a dict of columns, with None for a missing value. `EdgeCase.targets` is never mined.
"""

import csv
import math
from typing import NamedTuple

import numpy as np

MAX_FLOAT, MIN_FLOAT = 1.7976931348623157e308, 5e-324


class EdgeCase(NamedTuple):
    table: dict
    targets: dict
    must_succeed: bool = False
    """If true, a recipe may reject the table only for a documented limit."""
    header: tuple | None = None

    @property
    def row_count(self):
        return len(self.targets["y"])


def _make_case(
    row_count=12,
    values=(0, 1, 2, 3),
    columns="abc",
    amounts=None,
    *,
    must_succeed=False,
    **extra_columns,
):
    random = np.random.default_rng(row_count + len(columns))

    def shuffle_values(choices):
        return [choices[index % len(choices)] for index in random.permutation(row_count)]

    table = {name: shuffle_values(values) for name in columns}
    table |= {
        name: [cells[index % len(cells)] for index in range(row_count)]
        for name, cells in extra_columns.items()
    }
    amounts = amounts or (0.5, 1.5, 2.25, 4.0, 7.5)
    targets = {
        "y": shuffle_values((1, 0)),
        "z": shuffle_values((0, 1)),
        "u": shuffle_values(amounts),
        "v": shuffle_values(amounts),
    }
    return EdgeCase(table, targets, must_succeed)


def _duplicate_rows(case):
    table, targets = ({name: cells * 2 for name, cells in part.items()} for part in case[:2])
    return EdgeCase(table, targets, must_succeed=True)


def _fill_targets(case, cell):
    return case._replace(targets={name: [cell] * case.row_count for name in case.targets})


HUGE, TINY = (-MAX_FLOAT, -1e308, 1e308, MAX_FLOAT), (-MIN_FLOAT, 0.0, MIN_FLOAT, 2 * MIN_FLOAT)
LARGE_INTEGERS = tuple(2**53 + step for step in range(4))
EXTREME_INTEGERS = (-(2**63), -1, 2**63 - 2, 2**63 - 1)

EDGE_CASES = {
    "no rows": _make_case(0),
    "one row": _make_case(1),
    "two rows": _make_case(2),
    "one column": _make_case(columns="a"),
    "a constant column": _make_case(d=[7], must_succeed=True),
    "only constants": _make_case(values=[7]),
    "an empty column": _make_case(d=[None]),
    "only empty columns": _make_case(values=[None]),
    "missing values": _make_case(24, values=(0, 1, 2, 3, 4, None), must_succeed=True),
    "text": _make_case(d=["red", "blue", None, "red", "green"]),
    "duplicate rows": _duplicate_rows(_make_case()),
    "duplicate names": _make_case()._replace(header=("a", "a", "c")),
    "infinities": _make_case(values=(-math.inf, 0.5, 1.5, math.inf)),
    "huge numbers": _make_case(values=HUGE),
    "tiny numbers": _make_case(values=TINY),
    "huge and tiny numbers": _make_case(values=(MIN_FLOAT, 1e-300, 1.0, 1e308)),
    "integers past 2**53": _make_case(values=LARGE_INTEGERS),
    "the widest integers": _make_case(values=EXTREME_INTEGERS),
    **{f"{count} rows": _make_case(count, must_succeed=True) for count in (63, 64, 65)},
    **{
        f"{count} columns": _make_case(
            10, (0, 1), [*"abc", *(f"m{index}" for index in range(3, count))], must_succeed=True
        )
        for count in (63, 64, 65)
    },
}
TARGET_EDGE_CASES = {
    "a constant target": _fill_targets(_make_case(), 1),
    "an empty target": _fill_targets(_make_case(), None),
    "a target with missing values": _make_case(24, amounts=(0.5, 1.5, None, 2.5)),
    "an infinite target": _make_case(amounts=(-math.inf, 0.5, 1.5, math.inf)),
    "a huge target": _make_case(24, amounts=[MAX_FLOAT / 12 * step for step in range(-11, 12, 2)]),
    "a large target": _make_case(
        24, amounts=[1e288 * step for step in range(1, 13)], must_succeed=True
    ),
    "a huge positive target": _make_case(24, amounts=[1e307 * step for step in range(1, 13)]),
    "a small target": _make_case(
        24, amounts=[1e-288 * step for step in range(1, 13)], must_succeed=True
    ),
    "a tiny target": _make_case(24, amounts=[MIN_FLOAT * step for step in range(1, 13)]),
    "a target over 500 orders of magnitude": _make_case(
        24, amounts=(MIN_FLOAT, 1e-200, 0.5, 1e200), must_succeed=True
    ),
    "a target over 98 orders of magnitude": _make_case(
        24, amounts=(1e-49, 1e-20, 0.5, 1e49), must_succeed=True
    ),
    "a target past 2**53": _make_case(24, amounts=range(2**62, 2**62 + 12), must_succeed=True),
}


def write_csv(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([*filter(None, [header]), *rows])
    return path


def _list_present_cells(case):
    """Return the (column name, value) pairs of each row, without missing values."""
    names = case.header or case.table
    rows = zip(*case.table.values(), strict=True)
    return [[(n, v) for n, v in zip(names, row, strict=True) if v is not None] for row in rows]


def write_table(path, case, targets=()):
    columns = [*case.table.values(), *(case.targets[name] for name in targets)]
    return write_csv(path, [*(case.header or case.table), *targets], zip(*columns, strict=True))


def write_array(path, case):
    cells = (
        (f"r{row}", *cell)
        for row, row_cells in enumerate(_list_present_cells(case))
        for cell in row_cells
    )
    return write_csv(path, ["gene", "probe", "level"], cells)


def write_traces(path, case):
    rows = zip(case.targets["y"], _list_present_cells(case), strict=True)
    return write_csv(
        path, None, ([y, *(f"{n}={v}" for n, v in row_cells)] for y, row_cells in rows)
    )


def build_matrix(case):
    """Return a square matrix of counts, in which each row repeats that row's cells."""
    rows = list(zip(*case.table.values(), strict=True))
    cells = [[row[index % len(row)] for index in range(len(rows))] for row in rows]
    return [[abs(c) if isinstance(c, int | float) else c for c in row] for row in cells]


def write_matrix(path, case):
    names = [f"n{max(row, 1) if case.header else row}" for row in range(case.row_count)]
    rows = zip(names, build_matrix(case), strict=True)
    return write_csv(path, ["", *names], ([name, *row] for name, row in rows))


def build_games(case):
    """Return one game per row. A cell is the time of an action named after its column."""
    rows = zip(_list_present_cells(case), case.targets["y"], strict=True)
    return [
        (y, [(v, f"p{index % 2}", n) for index, (n, v) in enumerate(row_cells)])
        for row_cells, y in rows
    ]


def write_events(path, case):
    events = (
        (game, *event, None if y is None else f"p{y}")
        for game, (y, row_cells) in enumerate(build_games(case))
        for event in row_cells
    )
    return write_csv(path, ["game", "time", "player", "action", "winner"], events)
