from datetime import date, datetime

import pytest

from patmine import InputError
from patmine_readers import Arff

HEADER = """% It's a comment
@RELATION demo
@attribute 'unit price' REAL
@attribute colour{red, 'light, blue', "50%"}  % levels
@attribute grade {1,2}
@attribute note string
@attribute day date "dd/MM/yyyy"
@data
"""


def test_dense_and_sparse_rows_give_their_values(read):
    rows = r"""1.5, 'light, blue', 2, 'it\'s', 01/02/2024 % that's one
?,"50%",?,'?',?

{0 3, 3 "a b", 4 '03/02/2024'}
{}
2,RED,1,x,?
"""
    assert read(HEADER + rows, Arff()) == {
        "unit price": [1.5, None, 3, 0, 2],
        "colour": ["light, blue", "50%", "red", "red", "red"],
        "grade": [2, None, 1, 1, 1],
        "note": ["it's", "?", "a b", None, "x"],
        "day": [date(2024, 2, 1), None, date(2024, 2, 3), None, None],
    }


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,red,1,x", "must have 5 values"),
        ("1,red,1,'x,?", "is malformed"),
        ("1,,1,x,?", "is malformed"),
        ("1,red,1,x,?,{2}", "has a weight"),
        ("{5 1}", "from 0 to 4"),
        ("{0 1, 0 2}", "each index once"),
        ("1,green,1,x,?", "'green' in column 'colour' is not among the declared"),
        ("one,red,1,x,?", "'one' in column 'unit price' is not a number"),
    ],
)
def test_invalid_row_raises_with_its_line_number(read, row, message):
    with pytest.raises(InputError, match=f"line 10: .*{message}"):
        read(f"{HEADER}1,red,1,x,?\n{row}\n", Arff())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n", "no @data line"),
        (HEADER, "no rows"),
        ("@attribute bag relational\n@data\n1\n", "line 1: cannot read"),
        ("@attribute home real estate\n@data\n1\n", "line 1: cannot read"),
    ],
)
def test_invalid_header_raises_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, Arff())


@pytest.mark.parametrize(
    ("date_format", "cell", "expected"),
    [
        ("yyyy-dd-MM", "2024-01-02", date(2024, 2, 1)),
        ("yyyy-MM", "2020-02", date(2020, 2, 1)),
        ("yyyy", "2020", date(2020, 1, 1)),
        ("yyyyMMddHHmm", "202402010930", datetime(2024, 2, 1, 9, 30)),
        ("d/M/yy", "1/2/99", date(1999, 2, 1)),
        ("yyyy.DDD", "2024.032", date(2024, 2, 1)),
        ("EEE, d MMM yyyy", "Thu, 1 Feb 2024", date(2024, 2, 1)),
        ("MMMM yyyy", "February 2024", date(2024, 2, 1)),
        ("h:mm a", "12:05 AM", datetime(1970, 1, 1, 0, 5)),
        ("h 'o''clock' a", "3 o'clock PM", datetime(1970, 1, 1, 15)),
        (
            "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
            "2024-02-01T10:00:00.250+05:30",
            datetime(2024, 2, 1, 4, 30, 0, 250_000),
        ),
    ],
)
def test_declared_date_format_is_used_to_parse_cells(read, date_format, cell, expected):
    content = f'@attribute d date "{date_format}"\n@data\n"{cell}"\n?\n'
    assert read(content, Arff()) == {"d": [expected, None]}


@pytest.mark.parametrize(
    ("date_format", "message"),
    [
        ("yyyy-dd-MM", "line 3: '2024-01-31' in column 'd' does not fit"),
        ("yyyy-mm-dd", "has minutes"),
        ("yyyy-ww", "unsupported letter 'w'"),
    ],
)
def test_unusable_date_format_is_rejected_unless_overridden(read, date_format, message):
    content = f"@attribute d date {date_format}\n@data\n2024-01-31\n"
    with pytest.raises(InputError, match=message):
        read(content, Arff())
    assert read(content, Arff(date_order="ymd")) == {"d": [date(2024, 1, 31)]}


@pytest.mark.parametrize(
    "row", ["0.5 2 'b c'", "0.5, 2 'b c'", "0.5\t2  'b c'", "{0 0.5 1 2 2 'b c'}", "0.5,2,b c"]
)
def test_whitespace_separates_values_and_levels(read, row):
    header = "@attribute x real\n@attribute y real\n@attribute c {a 'b c'}\n@data\n"
    assert read(f"{header}{row}\n", Arff()) == {"x": [0.5], "y": [2], "c": ["b c"]}


def test_omitted_level_keeps_its_quotes(read):
    header = r"@attribute c {'\'(-inf-5]\'','\'(5-inf)\''}"
    rows = "{}\n" + r"{0 '\'(5-inf)\''}"
    assert read(f"{header}\n@data\n{rows}\n", Arff()) == {"c": ["'(-inf-5]'", "'(5-inf)'"]}


def test_declared_levels_are_preserved_verbatim(read):
    content = "@attribute v {1.1,1.10,2}\n@data\n1.1\n1.10\n2\n"
    assert read(content, Arff()) == {"v": ["1.1", "1.10", "2"]}


def test_ignored_attribute_causes_no_error(read):
    assert read(HEADER + "one,green,1,x,y\n", Arff(), columns=("grade",)) == {"grade": [1]}
