"""Totals rows are never mined, and data rows are never dropped."""

import pytest

from patmine import InputError
from patmine_readers import Csv

HEADER, BODY = "shop,sales,won\n", "a,10,1\nb,20,0\nc,30,1\nd,41,1\n"
TOTAL, AVERAGE = "Total,101,3\n", "Average,25.25,0.75\n"
TABLE = {"shop": list("abcd"), "sales": [10, 20, 30, 41], "won": [1, 0, 1, 1]}


@pytest.mark.parametrize(
    "rows",
    [
        BODY + TOTAL + "Source: me,,\n",
        BODY + TOTAL + "* Total is before tax,,\nNotes,,\n",
        TOTAL + BODY,
        TOTAL + AVERAGE + BODY,
        BODY + AVERAGE + TOTAL,
        BODY + TOTAL + AVERAGE + "Source: me,,\n",
        BODY.replace("c,", TOTAL + "c,"),
        BODY + '"Total","$101.00",75%\n',
    ],
)
def test_totals_give_the_clean_table(read, caplog, rows):
    assert read(HEADER + rows) == TABLE
    assert "skipped the totals row" in caplog.text


@pytest.mark.parametrize(
    ("rows", "shops"),
    [
        (BODY + "Average,25,1\nTotal,126,4\n", [*"abcd", "Average"]),
        (BODY + TOTAL + "Zed,,\n", [*"abcd", "Zed"]),
        (BODY.replace("c,", "Total,"), ["a", "b", "Total", "d"]),
        ("Total,5,1\n" + BODY + "Total,7,0\n", ["Total", *"abcd", "Total"]),
    ],
)
def test_data_row_with_summary_label_is_kept(read, rows, shops):
    assert read(HEADER + rows)["shop"] == shops


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (BODY + "Total,7,1\n", r"line 6: 'Total,7,1' .* not the sum.*skip_lines=\[6\]"),
        ("Total,7,1\n" + BODY, "line 2: 'Total,7,1' .* not the sum"),
        (BODY + "Mean,,0.75\nTotal,101,\n", r"line 7.*skip_lines=\[6,7\]"),
        (BODY + ",101,3\nSource: me,,\n", "line 6: this row contains the totals"),
    ],
)
def test_ambiguous_totals_row_raises_with_its_line(read, rows, message):
    with pytest.raises(InputError, match=message):
        read(HEADER + rows)
    assert len(read(HEADER + rows, Csv(keep_totals=True))["shop"]) == rows.count("\n")


def test_totals_with_decimal_commas_are_dropped(read):
    assert read("k;x\na;1.000,5\nb;2,25\nSumme;1.002,75\n")["x"] == [1000.5, 2.25]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("k,x\na,1\nb,2\nc,6\nAverage,3\n", "[5]"),
        ("k,x\na,1\nb,2\nSubtotal,3\nc,6\nd,1\nSubtotal,7\nTotal,10\n", "[4,7,8]"),
    ],
)
def test_subtotals_and_averages_raise_with_their_lines(read, text, lines):
    with pytest.raises(InputError, match="summarises other rows") as caught:
        read(text)
    assert f"skip_lines={lines}" in str(caught.value)


def test_level_named_average_is_data(read):
    assert read("k,x\nPoor,1\nGood,2\nGreat,6\nAverage,9\n")["x"] == [1, 2, 6, 9]
