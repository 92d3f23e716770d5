import datetime
import io
import zipfile

import openpyxl
import pytest

from patmine import InputError
from patmine_readers import Excel

HEADER = ["name", "amount", "day", "paid"]
ROWS = [
    ['a, "b"', 1.234, datetime.date(2024, 2, 1), True],
    ["two\nlines", 1200, datetime.date(2024, 2, 2), False],
    ["None", None, None, True],
    ["é", 0.1 + 0.7, datetime.date(2024, 2, 13), None],
]
EXPECTED_COLUMNS = {name: [row[i] for row in ROWS] for i, name in enumerate(HEADER)}


def build_workbook(edit=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    edit(book)
    book.save(content := io.BytesIO())
    return content.getvalue()


@pytest.fixture
def read_sheet(read):
    def read_sheet(rows, **options):
        return read(build_workbook(data=rows), Excel(**options), "data.xlsx")

    return read_sheet


@pytest.mark.parametrize(
    "rows",
    [
        [HEADER, *ROWS],
        [["Sales"], ["Made on", datetime.date(2024, 3, 1)], [], HEADER, *ROWS],
        [[], [], *([None, None, *row] for row in [HEADER, *ROWS])],
        [["Sales"], [], *([None, *row[:2], None, *row[2:]] for row in [HEADER, *ROWS])],
        [HEADER, *ROWS[:2], [], *ROWS[2:], [], ["Total", 1202.034]],
    ],
    ids=["clean", "title", "offset", "margins", "totals"],
)
def test_sheet_layout_variant_gives_the_clean_table(read_sheet, rows, caplog):
    actual = read_sheet(rows)
    assert actual == EXPECTED_COLUMNS
    assert actual["paid"][0] is True
    assert "thousands" not in caplog.text


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([1.234, " 2.5 ", "1,000.5", "n/a", "#N/A"], [1.234, 2.5, 1000.5, None, None]),
        ([1.234, "2,5", "1.000,5", 1e-7], [1.234, 2.5, 1000.5, 1e-7]),
        ([1e20, 2.0], [1e20, 2.0]),
        ([datetime.timedelta(hours=30), datetime.timedelta(seconds=5)], [108_000, 5]),
        (
            [datetime.datetime(2024, 1, 2, 3, 4), datetime.date(2024, 1, 3), "31/01/2024"],
            [
                datetime.datetime(2024, 1, *day_and_time)
                for day_and_time in [(2, 3, 4), (3,), (31,)]
            ],
        ),
    ],
)
def test_text_and_stored_values_share_one_type(read_sheet, cells, expected):
    assert read_sheet([["k", "x"], *(["k", cell] for cell in cells)])["x"] == expected


def test_stored_decimals_are_not_parsed_as_thousands_separators(read_sheet):
    assert read_sheet([["a", "b"], [1.234, "2,5"], [5.678, "3,5"]]) == {
        "a": [1.234, 5.678],
        "b": [2.5, 3.5],
    }


def test_error_message_uses_the_sheet_row_number(read_sheet):
    rows = [[], [], [None, "k", "x"], *([None, "k", n] for n in range(20)), [None, "k", "oops"]]
    with pytest.raises(InputError, match="line 24: 'oops' in column 'x'"):
        read_sheet(rows)
    assert read_sheet(rows, skip_lines=(24,))["x"] == list(range(20))


def test_merged_cell_in_xlsx_is_repeated_in_each_row(read):
    rows = [[], [None, "shop", "x"], [None, "a", 1], [None, None, 5], [None, None, 2]]
    content = build_workbook(lambda book: book["data"].merge_cells("B3:B4"), data=rows)
    assert read(content, Excel(), "data.xlsx")["shop"] == ["a", "a", None]


def test_merged_cell_in_ods_is_repeated_in_each_row(read):
    def format_cell(text, attributes=""):
        start_tag = f'<table:table-cell office:value-type="string" {attributes}>'
        return f"{start_tag}<text:p>{text}</text:p></table:table-cell>"

    margin = '<table:table-cell table:number-columns-repeated="2"/>'
    rows = [
        format_cell("shop") + format_cell("item"),
        format_cell("a", 'table:number-rows-spanned="2"') + format_cell("x"),
        "<table:covered-table-cell/>" + format_cell("y"),
        "<table:table-cell/>" + format_cell("z"),
    ]
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    document = (
        f"<office:document-content {namespaces}><office:body><office:spreadsheet>"
        '<table:table table:name="data"><table:table-row table:number-rows-repeated="2">'
        f"{margin}</table:table-row>"
        + "".join(f"<table:table-row>{margin}{row}</table:table-row>" for row in rows)
        + "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", document)
    assert read(content.getvalue(), Excel(), "data.ods")["shop"] == ["a", "a", None]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([0.05, "2%", "3.3 %"], [0.05, 0.02, 0.033]),
        ([1.5, 1.1, "120%"], [1.5, 1.1, 1.2]),
        ([5, 7, "2%"], [5, 7, 2]),
        (["5%", "2%"], [5, 2]),
    ],
)
def test_percentages_in_one_column_have_one_scale(read_sheet, cells, expected):
    assert read_sheet([["k", "rate"], *(["a", cell] for cell in cells)])["rate"] == expected


def test_keep_empty_rows_keeps_an_empty_row_of_a_sheet(read):
    content = build_workbook(data=[[], ["age"], [25], [], [70]])
    assert read(content, Excel(), "data.xlsx", keep_empty_rows=True) == {"age": [25, None, 70]}


def test_largest_visible_sheet_is_read_unless_sheet_is_set(read, caplog):
    content = build_workbook(
        lambda book: setattr(book["Old"], "sheet_state", "hidden"),
        Notes=[["note"], ["hello"]],
        Old=[HEADER, *ROWS, *ROWS],
        Sales=[HEADER, *ROWS],
        Blank=[],
    )
    assert read(content, Excel(), "data.xlsx") == EXPECTED_COLUMNS
    assert "'Sales', and not 'Notes'" in caplog.text
    for name in ("notes", "1"):
        assert read(content, Excel(sheet=name), "data.xlsx") == {"note": ["hello"]}
    with pytest.raises(InputError, match="did you mean 'Sales'"):
        read(content, Excel(sheet="Sale"), "data.xlsx")
    with pytest.raises(InputError, match="'Blank' is empty"):
        read(content, Excel(sheet="Blank"), "data.xlsx")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a readable workbook"),
        (b"a,b\n1,2\n", "data.reader=csv"),
        (build_workbook(data=[HEADER, *ROWS])[:900], "not a readable workbook"),
        (build_workbook(lambda b: b["data"].cell(10**6, 9000, "x"), data=ROWS), "stray cell"),
        (build_workbook(data=[]), "no visible sheet"),
        (build_workbook(data=[HEADER]), "no rows of data"),
    ],
    ids=["empty", "text", "truncated", "stray-cell", "blank", "header"],
)
def test_invalid_workbook_raises_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, Excel(), "data.xlsx")
