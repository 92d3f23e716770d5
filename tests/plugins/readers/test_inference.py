"""Type inference for a column of text."""

from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from patmine import InputError
from patmine_readers import Csv

DAYS = [date(2024, 1, 31), date(2024, 2, 3)]


@pytest.fixture
def read_column(read):
    """Return a function that reads cells, separated by |, as the column x."""

    def read_column(cells, separator=",", type=None, **options):
        rows = "".join(f'"{cell}"{separator}k\n' for cell in cells.split("|"))
        types = {"x": type} if type else {}
        return read(f"x{separator}other\n{rows}", Csv(**options), types=types)["x"]

    return read_column


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1| 2 ||+3", [1, 2, None, 3]),
        ("1|NA|n/a|?|#N/A|NaN|#DIV/0!|-", [1] + [None] * 7),
        ("1.5|NaN|1e3", [1.5, None, 1000.0]),
        ("9007199254740993|?", [2**53 + 1, None]),
        ("12345678901234567890123|1", ["12345678901234567890123", "1"]),
        ("1,234.5|12|1,000,000", [1234.5, 12.0, 1e6]),
        ("1.234,5|12,25", [1234.5, 12.25]),
        ("1\u202f234,5|1 000", [1234.5, 1000.0]),
        ("1'234|12,34,567", [1234, 1234567]),
        ("1.234|5.678", [1.234, 5.678]),
        ("\u22127|(8)|9-", [-7, -8, -9]),
        ("$1,200.50|-$3|($4)", [1200.5, -3.0, -4.0]),
        ("5%|7.5 %", [5.0, 7.5]),
        ("12 kg|3kg", [12, 3]),
        ("007|12", [7, 12]),
        ("12A|13A", ["12A", "13A"]),
        ("1|2|3|more|1|more", ["1", "2", "3", "more", "1", "more"]),
        ("None|NA|?||red", ["None", "NA", "?", None, "red"]),
        ("Yes|yes|YES|yes|No|no|No", ["yes"] * 4 + ["No"] * 3),
        ("Y|y|Y|N", ["Y", "Y", "Y", "N"]),
        ("Aa|aa|AA", ["Aa", "aa", "AA"]),
        ("AaBb|aabb|AABB", ["AaBb", "aabb", "AABB"]),
        ("café|cafe\u0301|café", ["café"] * 3),
        ("1.2.10|1.3.11", ["1.2.10", "1.3.11"]),
        ("10.0.0.1|192.168.100.200|10.0.0.2", ["10.0.0.1", "192.168.100.200", "10.0.0.2"]),
        ("|", [None, None]),
        ("2024-01-31|2024/2/3", DAYS),
        ("31/01/2024|03/02/2024", DAYS),
        ("1/31/24|2/3/24", DAYS),
        ("01.02.2024|NA", [date(2024, 2, 1), None]),
        ("31 Jan 2024|February 3rd, 2024", DAYS),
        ("31-JAN-24|Sat, 3 Feb 2024", DAYS),
        ("Jan 31 2024|Feb 3, 2024", DAYS),
        (
            "2024-01-31T10:30:00+02:00|2024-01-31",
            [datetime(2024, 1, 31, 8, 30), datetime(2024, 1, 31)],
        ),
        ("1/31/2024 1:05 PM", [datetime(2024, 1, 31, 13, 5)]),
    ],
)
def test_cells_are_parsed_to_expected_values(read_column, cells, expected):
    assert repr(read_column(cells)) == repr(expected)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("1.5|2|abc|4", "line 4: 'abc' in column 'x' is not a number.*data.types.x=nominal"),
        ("|".join(f"{i}|unknown" for i in range(20)), "line 3: 'unknown'"),
        ("1.5|2.5|3,5|4,5|6.5", "line 4: '3,5'"),
        ("1|inf", "line 3: 'inf' in column 'x' is not finite"),
        ("1|1e999", "line 3: .* is not finite"),
        ("01/02/2024|03/04/2024", "line 2: '01/02/2024'.*date_order"),
        ("31/01/2024|01/31/2024|30/01/2024", "line 3: '01/31/2024' in column 'x' is not a date"),
        ("2024-01-31|2024-02-30|2024-03-01", "line 3: '2024-02-30' in column 'x' is not a date"),
    ],
)
def test_invalid_cell_raises_with_its_line(read_column, cells, message):
    with pytest.raises(InputError, match=message):
        read_column(cells)


@pytest.mark.parametrize(
    ("cells", "warning"),
    [
        ("1|2|At-Large|3", "'At-Large' in column 'x' is not a number, so the column is nominal"),
        ("1|2|more|more", "'more' in column 'x' is not a number, so the column is nominal"),
        ("1 kg|500 g|2 kg", "mixes the units 'kg', 'g'"),
        ("007|12", "leading zero"),
        ("1,234|56", "is read as thousands"),
        ("Yes|yes", "merged"),
        (">50K|>50K.", "stay distinct"),
    ],
)
def test_uncertain_inference_logs_a_warning(read_column, caplog, cells, warning):
    read_column(cells)
    assert warning in caplog.text


def test_ambiguous_decimal_mark_needs_option_or_other_column(read_column, read):
    with pytest.raises(InputError, match=r"line 2: '1\.234'.*data\.reader\.decimal"):
        read_column("1.234|56", ";")
    assert read_column("1.234|56", ";", decimal=",") == [1234, 56]
    assert read_column("1.234|56", ";", decimal=".") == [1.234, 56]
    assert read("a;b\n1.234;0,5\n")["a"] == [1234]
    assert read("a;b\n1.234;0.5\n")["a"] == [1.234]


def test_options_override_inference(read_column):
    assert read_column("01/02/2024", date_order="mdy") == [date(2024, 1, 2)]
    assert read_column("1|inf|-999", missing=("inf", "-999")) == [1, None, None]
    assert read_column("Yes|yes", merge_case=False) == ["Yes", "yes"]


def test_forced_type_overrides_inference(read_column):
    assert repr(read_column("10|2||2", type="nominal")) == "[10, 2, None, 2]"
    assert read_column("1.5|2", type="nominal") == [1.5, 2.0]
    assert read_column("01|1", type="nominal") == ["01", "1"]
    assert read_column("1|2|abc", type="nominal") == ["1", "2", "abc"]
    assert read_column("20240131|20240203", type="date") == DAYS
    assert read_column("NA|", type="numeric") == [None, None]
    with pytest.raises(InputError, match="line 2: 'a' in column 'x' is not a number"):
        read_column("a|b", type="numeric")
    with pytest.raises(InputError, match="line 2: 'a' in column 'x' is not a date"):
        read_column("a|b", type="date")


def test_padded_codes_stay_text(read):
    assert read("zip code\n01234\n75001\n") == {"zip code": ["01234", "75001"]}


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_floats_round_trip(read_column, numbers):
    cells = "|".join(map(repr, [0.5, *numbers]))
    assert read_column(cells)[1:] == numbers
    assert read_column(cells.replace(".", ","), ";")[1:] == numbers


@pytest.mark.parametrize("cells", ["True|False|", "TRUE|false|", "true|FALSE|"])
def test_true_and_false_are_booleans(read_column, cells):
    assert read_column(cells) == [True, False, None]
    assert read_column(cells, infer_types=False) == [*cells.split("|")[:2], None]


def test_true_stays_text_among_other_words(read_column):
    assert read_column("true|false|maybe") == ["true", "false", "maybe"]
    assert read_column("true|TRUE", merge_case=False) == ["true", "TRUE"]


@pytest.mark.parametrize("cells", ["2024-01-31|9999-12-31", "31/01/2024|31/12/9999"])
def test_sentinel_year_9999_is_parsed(read_column, cells):
    assert read_column(cells) == [DAYS[0], date(9999, 12, 31)]


@pytest.mark.parametrize("cells", ["250.1|250.10|401.9", "1.0|1.1", "1e3|1000", "-0|0", "1.|2"])
def test_nominal_codes_stay_as_written(read_column, cells):
    assert read_column(cells, type="nominal") == cells.split("|")


@pytest.mark.parametrize(
    ("short_years", "years"),
    [
        ("52 67 85 99", [1952, 1967, 1985, 1999]),
        ("68 99 04", [1968, 1999, 2004]),
        ("25 40 55 70 85", [1925, 1940, 1955, 1970, 1985]),
        ("19 24", [2019, 2024]),
    ],
)
def test_two_digit_years_form_the_shortest_span(read_column, caplog, short_years, years):
    cells = "|".join(f"3/14/{year}" for year in short_years.split())
    assert [day.year for day in read_column(cells)] == years
    assert (f"read as {years[0]} to {years[-1]}" in caplog.text) == (years[0] < 2000)


def test_two_digit_years_in_either_century_need_max_year(read_column):
    year = date.today().year + 20
    cells = f"3/14/{year % 100:02}"
    with pytest.raises(InputError, match=r"may mean .*data\.reader\.max_year"):
        read_column(cells)
    assert read_column(cells, max_year=year) == [date(year, 3, 14)]
    assert read_column(cells, max_year=year - 1) == [date(year - 100, 3, 14)]


@pytest.mark.parametrize(
    "cells", ["01/11/1979|01/12/1979|01/01/1980", "11/01/1979|12/01/1979|01/01/1980"]
)
def test_first_days_of_months_in_several_years_are_monthly_dates(read_column, cells):
    assert read_column(cells) == [date(1979, 11, 1), date(1979, 12, 1), date(1980, 1, 1)]


def test_first_days_of_months_in_one_year_are_ambiguous(read_column):
    with pytest.raises(InputError, match="date_order"):
        read_column("01/02/2024|01/03/2024|01/04/2024")


@pytest.mark.parametrize("numbers", [[1, 2, 3], [*range(1, 23)] * 2])
def test_word_among_numbered_levels_makes_column_nominal(read_column, caplog, numbers):
    cells = ["At-Large", *map(str, numbers)]
    assert read_column("|".join(cells)) == cells
    assert "so the column is nominal" in caplog.text
