from decimal import Decimal

import polars as pl
import pytest

from patmine import InputError, ReadRequest
from patmine_readers import Frame

LONG = 2**53 + 1


@pytest.mark.parametrize("text", [f"k,x\nk,1.5\nk,{LONG}\n", f"k;x\nk;1,5\nk;-{LONG}\n"])
def test_long_integer_among_decimals_raises_unless_type_is_set(read, text):
    with pytest.raises(InputError, match=f"line 3: '-?{LONG}' .* too long to stay exact"):
        read(text)
    assert abs(read(text, types={"x": "numeric"})["x"][1]) == 2**53
    assert read(text, types={"x": "nominal"})["x"][1].endswith(str(LONG))


def test_large_numbers_that_a_double_holds_are_read(read):
    assert read(f"x\n1.5\n{2**60}\n1e30\n{10**23}\n")["x"] == [1.5, 2.0**60, 1e30, 1e23]


def test_frames_keep_long_integers(to_lists):
    with pytest.raises(InputError, match=r"row 1: .* too long to stay exact"):
        Frame().read({"x": [1.5, LONG]}, ReadRequest())
    frame = pl.DataFrame({"x": [Decimal(1), Decimal(LONG)]})
    assert to_lists(Frame().read(frame, ReadRequest())) == {"x": [1, LONG]}


@pytest.mark.parametrize(
    ("last", "expected"),
    [("2.5", 2.5), (" 2.5 ", 2.5), ("", None), ("NA", None), ("NaN", None), ('"1,000.5"', 1000.5)],
)
def test_last_cell_beyond_type_sample_is_parsed(read, last, expected):
    assert read("k,x\n" + "k,1.5\n" * 1500 + f"k,{last}\n")["x"] == [1.5] * 1500 + [expected]


@pytest.mark.parametrize("last", ["inf", "oops", "1.5x", "1.5 2", str(LONG)])
def test_invalid_cell_beyond_type_sample_raises_with_its_line(read, last):
    with pytest.raises(InputError, match=f"line 1502: '{last}'"):
        read("k,x\n" + "k,1.5\n" * 1500 + f"k,{last}\n")
