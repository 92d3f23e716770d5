"""Number formats and text layout."""

import pytest

from patmine.common import NUMBER_FORMAT, POINTS_FORMAT, RATE_FORMAT, TextTable, truncate_text


@pytest.mark.parametrize(
    ("rate", "expected"),
    [
        (0, "0.0%"),
        (1, "100.0%"),
        (0.265, "26.5%"),
        (0.0035, "0.35%"),
        (0.000012, "0.0012%"),
        (0.9996, "99.96%"),
    ],
)
def test_rate_has_enough_digits_to_differ_from_0_and_1(rate, expected):
    assert RATE_FORMAT(rate) == expected


@pytest.mark.parametrize(
    ("number_format", "start", "end", "expected"),
    [
        (RATE_FORMAT, 0.0031, 0.0039, "0.31 to 0.39%"),
        (RATE_FORMAT, 0.0001, 0.25, "0.0 to 25.0%"),
        (RATE_FORMAT, 0.5001, 0.5003, "50.01 to 50.03%"),
        (RATE_FORMAT, 0.5, 0.5, "50.0 to 50.0%"),
        (POINTS_FORMAT, -0.011, 0.073, "-1.1 to +7.3 pts"),
        (NUMBER_FORMAT, 2019.1, 2019.3, "2,019.1 to 2,019.3"),
    ],
)
def test_interval_has_enough_digits_to_separate_its_ends(number_format, start, end, expected):
    assert number_format.format_interval(start, end) == expected


def test_truncated_text_does_not_exceed_max_length():
    assert [truncate_text("abcdefg", length) for length in (7, 6)] == ["abcdefg", "abc..."]


def test_table_aligns_rows_with_missing_cells():
    rows = [{"name": "a", "n": "100"}, {"name": "longer"}]
    table = TextTable.from_rows(rows, left_aligned=["name"])
    lines = [table.format_headings(), *map(table.format_row, rows)]
    assert lines == ["name      n", "a       100", "longer     "]
