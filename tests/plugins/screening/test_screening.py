import logging

import numpy as np
import pytest

from patmine import Column, Dataset, InputError, ReadRequest, Task
from patmine_readers import Csv, Frame
from patmine_screening import DropIdentifiers, FlagLeaks

ROW_COUNT = 2000
RNG = np.random.default_rng(0)
ROW_INDICES = np.arange(ROW_COUNT)
SCORE = RNG.normal(size=ROW_COUNT)
NOISE = RNG.normal(size=ROW_COUNT)
HIGH = SCORE > 0.8
GRADE = np.array(list("dbca"))[np.digitize(SCORE, [-1, 0, 1])]


def build_task(data, target=None, positive=None, **fields):
    data = data if isinstance(data, Dataset) else Frame().read(data, ReadRequest())
    order = np.arange(data.rows) if positive is None else np.argsort(~positive, kind="stable")
    data = data.take(order)
    features = Dataset(data.rows, tuple(c for c in data.columns if c.name != target))
    positives = 0 if positive is None else int(positive.sum())
    targets = (data[target],) if target else ()
    return Task(features, targets, positives, order, 1, None, **fields)


def get_exclusions(task, **options):
    screened_task, stats = DropIdentifiers(**options).apply(task)
    reasons = {entry["column"]: entry["reason"] for entry in stats["left_out"]}
    names = [column.name for column in task.data.columns if column.name not in reasons]
    assert [column.name for column in screened_task.data.columns] == names
    return reasons


def get_leaks(task):
    returned_task, stats = FlagLeaks().apply(task)
    assert returned_task is task
    return {entry["column"]: entry["reason"] for entry in stats["leaks"]}


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("column_1", ROW_INDICES, "row numbers"),
        ("n", 1001.0 + ROW_INDICES + ROW_INDICES // 50, "row numbers"),
        ("CustomerID", RNG.permutation(ROW_COUNT) * 37, "identifiers"),
        ("account no", RNG.choice(80_000, ROW_COUNT, replace=False) + 10_000, "identifiers"),
        ("order_id", [f"O{n // 3}" for n in ROW_INDICES], "identifiers"),
        ("who", [f"Person {n % 1900}" for n in ROW_INDICES], "names or codes that rarely repeat"),
        ("to", [f"p{n}@example.org" if n % 2 else None for n in ROW_INDICES], "e-mail addresses"),
        (
            "say",
            [f"it came {n} days too late" if n % 2 else "ok" for n in ROW_INDICES],
            "free text",
        ),
        ("on", np.datetime_as_string(ROW_INDICES.astype("M8[D]")), "dates stored as text"),
        ("same", ["a"] * ROW_COUNT, "constant"),
        ("none", [None] * ROW_COUNT, "empty"),
        ("weight", SCORE, None),
        ("income", RNG.choice(80_000, ROW_COUNT, replace=False) + 10_000, None),
        ("sorted income", np.cumsum(RNG.integers(1, 50, ROW_COUNT)), None),
        ("Reynolds number", RNG.choice(10**6, ROW_COUNT, replace=False), None),
        ("candidate", ROW_INDICES, "row numbers"),
        ("year", ROW_INDICES, None),
        ("day", ROW_INDICES.astype("M8[D]"), None),
        ("paid", RNG.permutation(ROW_COUNT) * 37, None),
        ("store_id", ROW_INDICES % 50, None),
        ("town", [f"T{n % 300}" for n in ROW_INDICES], None),
        ("word", [f"w{n}" for n in RNG.zipf(1.2, ROW_COUNT)], None),
        ("answer", [f"I agree with statement {n % 40} in full" for n in ROW_INDICES], None),
        ("ticked", ["x" if n % 3 else None for n in ROW_INDICES], None),
    ],
)
def test_column_is_excluded_with_expected_reason(name, values, reason):
    task = build_task({name: values, "x": NOISE, "y": HIGH}, "y", HIGH)
    assert get_exclusions(task).get(name) == reason


def test_named_columns_are_kept(caplog):
    data = {"a": ROW_INDICES, "b": ROW_INDICES, "c\x1b": ROW_INDICES, "x": NOISE}
    assert list(
        get_exclusions(build_task(data, requested_columns=frozenset("a")), keep=("B",))
    ) == ["c\x1b"]
    assert caplog.messages == [
        "left out 'c\\x1b' (row numbers); to mine one, give it a type in data.types"
    ]
    with pytest.raises(InputError, match="unknown column"):
        get_exclusions(build_task(data), keep=("z",))


def test_tiny_tables_and_item_columns_are_kept(caplog):
    assert not get_exclusions(build_task({"a": [1, 2, 3], "b": list("xyz")}))
    assert not get_exclusions(build_task({"speed": range(30, 90), "x": NOISE[:60]}))
    assert not get_exclusions(build_task({"a": [1], "b": ["x"]}))
    assert "all are kept" in caplog.text
    items = Column.from_items("items", ROW_COUNT, ROW_INDICES, ROW_INDICES * 0, ["a"])
    assert not get_exclusions(build_task(Dataset(ROW_COUNT, (items,))))


def build_missing_values(mask):
    return np.where(mask, np.nan, NOISE)


@pytest.mark.parametrize(
    ("target", "column", "reason"),
    [
        (HIGH, np.where(HIGH, "gone", "here"), "its values give"),
        (HIGH, HIGH ^ (ROW_INDICES % 500 == 0), "its values give"),
        (HIGH, HIGH * 30 + ROW_INDICES % 30, "a threshold"),
        (HIGH, [f"why {n % 30}" if high else "-" for n, high in enumerate(HIGH)], "its values"),
        (HIGH, (SCORE * 1000).astype(int).astype("M8[D]"), "a threshold"),
        (HIGH, build_missing_values(~HIGH), "missing"),
        (SCORE > 2.5, build_missing_values(SCORE > 2.5), "missing"),
        (GRADE, np.char.upper(GRADE), "its values give"),
        (GRADE, -SCORE, "a threshold"),
        (GRADE, np.isin(GRADE, ["a", "d"]), "groups the classes"),
        (SCORE, -np.exp(SCORE), "ranks the rows"),
        (SCORE, SCORE.round(1), "ranks the rows"),
        (SCORE, GRADE, "in bands"),
        (SCORE, build_missing_values(HIGH), "missing"),
        (HIGH, HIGH ^ (ROW_INDICES % 20 == 0), None),
        (HIGH, [f"code {n}" for n in ROW_INDICES], None),
        (ROW_INDICES < 2, [f"pair {n // 2}" for n in ROW_INDICES], None),
        (SCORE > 2.5, SCORE > 2, None),
        (HIGH, [None] * ROW_COUNT, None),
        (GRADE, SCORE + NOISE / 3, None),
        (SCORE, SCORE + NOISE / 5, None),
        (SCORE, build_missing_values(SCORE > 3), None),
    ],
)
def test_leaking_column_is_flagged_with_expected_reason(target, column, reason):
    positive = target if target.dtype == bool else None
    actual = get_leaks(build_task({"c": column, "noise": NOISE, "y": target}, "y", positive))
    assert list(actual) == (["c"] if reason else [])
    assert reason is None or reason in actual["c"]


@pytest.mark.parametrize("rows", [1, 2, 4, 6, 10, 16, 64])
def test_random_columns_are_not_flagged(rows):
    rng = np.random.default_rng(rows)
    data = {f"x{i}": rng.normal(size=rows) for i in range(100)}
    data |= {f"n{i}": rng.integers(2 + i % 8, size=rows) for i in range(100)}
    data |= {f"g{i}": np.where(rng.random(rows) < 0.5, np.nan, 1) for i in range(100)}
    for target in (np.arange(rows) % 2, np.arange(rows) % 3, rng.normal(size=rows)):
        assert not get_leaks(build_task(data | {"y": target}, "y"))


def test_target_copy_is_flagged_in_twenty_rows():
    assert list(
        get_leaks(build_task({"c": ROW_INDICES[:20] % 2, "y": ROW_INDICES[:20] % 2 == 0}, "y"))
    ) == ["c"]


@pytest.mark.parametrize(
    ("name", "target", "expected"),
    [
        ("titanic.tsv", "Survived", ["PassengerId", "Name", "Ticket"]),
        ("mushroom.csv", "class", ["veil-type"]),
        ("adult.csv", "income", []),
        ("autos.csv", "price", []),
        ("wdbc.csv", "diagnosis", []),
    ],
)
def test_reference_table_has_expected_exclusions_and_no_leak(
    reference_data, caplog, name, target, expected
):
    caplog.set_level(logging.ERROR, "patmine")
    task = build_task(Csv().read(reference_data / "tables" / name, ReadRequest()), target)
    assert list(get_exclusions(task)) == expected
    assert not get_leaks(task)
