"""Header detection, declaration rows, notes and empty rows of delimited files."""

import pytest

from patmine import InputError, ReadRequest
from patmine_readers import Csv

HEADERLESS = {
    "mixed": "2,?,red,88.6\n1,164,blue,94.5\n0,158,red,99.8\n",
    "repeated numbers": "1001,5,1,1,2\n1002,5,4,4,2\n1003,3,1,1,4\n",
    "decimals and a class": "5.1,3.5,1.4,setosa\n4.9,3.0,1.4,setosa\n6.3,3.3,6.0,virginica\n",
    "only words": "low,small,bad\nlow,big,good\nhigh,small,good\nhigh,big,bad\n",
    "unique names": "ann,31,170\nbob,45,182\ncy,28,165\n",
    "dates": "2024-01-31,north\n2024-02-01,south\n2024-02-05,north\n",
    "years as values": "ann,1990\nbob,1995\ncy,1984\n",
    "identical rows": "3,7,a\n3,7,a\n",
    "one column": "25\n70\n30\n",
    "blanks": "1.5 2 7\n2.5 4 3\n0.5 3 9\n",
    "empty first cell": ",4,red\n1,5,red\n2,7,blue\n",
}


@pytest.mark.parametrize("content", HEADERLESS.values(), ids=HEADERLESS)
def test_headerless_file_keeps_every_row(read, caplog, content):
    table = read(content)
    assert "set data.header" in caplog.text
    assert table == read(content, header=False)
    assert len(table["column_1"]) == content.count("\n")


@pytest.mark.parametrize(
    "content",
    [
        "country,2023,2024\nfr,1,2\nde,3,4\n",
        "country,1/22/20,1/23/20\nfr,1,2\nde,3,4\n",
        "country,2024,2023\nfr,900,800\nde,70000,65000\n",
        "id,7,3\n1,6,2\n2,8,5\n",
        "0,1,2\n1,0,1\n0,2,2\n",
        "colour,size\nred,big\nblue,big\n",
        "colour,size\nred,big\ncolour,size\nblue,big\n",
        "jam,tea,rye\njam,tea,\n,tea,rye\njam,,rye\n",
    ],
)
def test_header_of_numbers_or_recurring_names_is_detected(read, content):
    assert list(read(content)) == content.split("\n")[0].split(",")


@pytest.mark.parametrize(
    "content",
    [
        "city,10,25,50\npau,12,20,61\nnice,8,31,40\n",
        "400.5,402.1\n" + "".join(f"0.{index},0.5\n" for index in range(12)),
    ],
)
def test_ambiguous_first_row_is_refused_until_header_is_set(read, content):
    with pytest.raises(InputError, match=r"line 1: .*set data\.header to true or false"):
        read(content)
    assert list(read(content, header=True)) == content.split("\n")[0].split(",")
    assert len(read(content, header=False)["column_1"]) == content.count("\n")


def test_requested_names_decide_the_header_of_a_small_batch(read):
    assert read("red,big\n", columns=("column_2",)) == {"column_2": ["big"]}
    assert read("7,3\n6,2\n", columns=("7",)) == {"7": [6]}


def test_missing_first_value_of_a_headerless_column_is_not_a_title(read):
    assert read("?\n25\n", columns=("column_1",)) == {"column_1": [None, 25]}


def test_headerless_file_below_a_comment_keeps_every_row(read):
    assert read("|test set\n3,1,8\n4,2,6\n")["column_1"] == [3, 4]


@pytest.mark.parametrize(
    ("content", "last_column"),
    [
        ('18.0   8   1\t"blue saloon"\n15.0   6   1\t"red van"\n', ["blue saloon", "red van"]),
        ("18.0\t8\t1\t4\n15.0\t\t6\t1\t2\n", [4, 2]),
        ('18.0 8 1 "van, red"\n15.0 6 1 "car"\n', ["van, red", "car"]),
    ],
)
def test_mixed_blanks_are_one_separator(read, content, last_column):
    table = read(content)
    assert (table["column_1"], table["column_4"]) == ([18, 15], last_column)


def test_commas_in_every_row_do_not_outweigh_tabs(read):
    table = read("1\tDoe, Jane\t5\tx\n" * 20 + "2\tRoe, Jim\t4\n")
    assert table["column_2"][-2:] == ["Doe, Jane", "Roe, Jim"]


def test_spaces_within_tab_separated_cells_do_not_split_them(read):
    assert read("1 234\t7\n2 500\t7\n", header=False)["column_1"] == [1234, 2500]


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_write_table_output_has_a_column_of_row_names(read, separator):
    content = '"kind"|"size"\n"1"|"a b"|4\n"2"|"c"|NA\n'.replace("|", separator)
    assert read(content) == {"column_1": [1, 2], "kind": ["a b", "c"], "size": [4, None]}


@pytest.mark.parametrize(
    ("declarations", "names"),
    [
        ("d\tc\td\n\t\tclass\n", ["grade", "age", "alive"]),
        ("1 2\tcontinuous\tdiscrete\n\t\t\n", ["grade", "age", "alive"]),
        ("d\tc\td\n\tignore\n", ["grade", "alive"]),
    ],
)
def test_orange_declarations_are_obeyed(tmp_path, declarations, names):
    path = tmp_path / "data.tab"
    path.write_text(f"grade\tage\talive\n{declarations}1\t30\tyes\n2\t41\tno\n1\t9\tno\n")
    dataset = Csv().read(path, ReadRequest())
    assert [column.name for column in dataset.columns] == names
    assert (dataset.rows, dataset["grade"].type) == (3, "nominal")


def test_letters_below_a_header_are_not_orange_declarations(read):
    assert read("x\ty\nd\tc\nc\tm\nd\td\n", name="data.tsv")["x"] == ["d", "c", "d"]


EVENTS = "event,division,price\nA v B,north,120\nC v D,south,95\nE v F,north,143\n"


@pytest.mark.parametrize(
    "notes",
    [
        ",,\n*One game was moved because of snow,,\n",
        "Source: the league\n",
        "Source: the league, 2024\nLast updated: May\n",
        "\nSpecial value\n:,not available\n",
        '\nFootnotes:\n1,"Prices are in euros, with tax"\n',
        "__________\n\u00a9 Statistics Office, 2024\n",
        ",,\nData from database: Games,,\nLast Updated: 01/02/2024,,\n",
        "All of the prices were rounded to whole euros,,\n",
        "Total,,358\nBefore tax,,\n",
        "(3 rows)\n",
        "```\n",
    ],
)
@pytest.mark.parametrize("keep_empty_rows", [False, True])
def test_notes_below_the_table_are_skipped(read, caplog, notes, keep_empty_rows):
    assert read(EVENTS + notes, keep_empty_rows=keep_empty_rows) == read(EVENTS)
    assert "skipped the notes" in caplog.text


@pytest.mark.parametrize("row", ["G v H,,\n", "#12,,\n", "\nG v H,east,7\n", "G v H,east,\n"])
def test_incomplete_last_row_is_data(read, row):
    assert len(read(EVENTS + row)["event"]) == 4


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("age\n25\n\n70\n30\n", [25, None, 70, 30]),
        ('age\n25\n""\n70\n30\n', [25, None, 70, 30]),
        ("\nage\n\n25\n\n", [None, 25, None]),
        ("age\n\n", [None]),
        ("age,x,y\n,,\n25,a,b\n\n,,\n70,c,d\n,,\n\n", [None, 25, None, 70, None]),
        ('age,x\n25,"a\n\n,\nb"\n,\n', [25, None]),
        ("age\n1\n2\n4\n\n7\n", [1, 2, 4, None, 7]),
    ],
)
def test_keep_empty_rows_gives_one_row_per_input_row(read, content, expected):
    assert read(content, columns=("age",), keep_empty_rows=True) == {"age": expected}


def test_first_row_of_words_without_evidence_logs_a_warning(read, caplog):
    assert list(read("ann,pau\nbob,nice\ncy,lens\n")) == ["ann", "pau"]
    assert "data.header=false" in caplog.text


def test_header_above_recurring_words_logs_no_warning(read, caplog):
    assert list(read("name,city\nann,pau\nbob,pau\ncy,lens\n")) == ["name", "city"]
    assert not caplog.text


def test_first_row_of_codes_like_those_below_is_data(read):
    assert read("AB-101,XY-77\nAB-207,XY-12\n")["column_1"] == ["AB-101", "AB-207"]
