import json
import logging

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

import patmine

BASKETS = [
    ["tea", "rye bread", "jam"],
    ["rye bread", "jam"],
    ["coffee"],
    ["jam", "rye bread", "tea"],
    ["tea", "jam"],
    ["rye bread", "coffee", "jam"],
]
EXPECTED = [set(basket) for basket in BASKETS]
ITEMS = ["tea", "rye bread", "jam", "coffee"]
PADDED = [basket + [""] * (3 - len(basket)) for basket in BASKETS]
ORDER_LINES = [(number, item) for number, basket in enumerate(BASKETS, 1) for item in basket]


def format_rows(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def format_lists(format_basket, header="TID,Items\n"):
    cells = (format_basket(basket).replace('"', '""') for basket in BASKETS)
    return header + "".join(f'{number},"{cell}"\n' for number, cell in enumerate(cells, 1))


def format_matrix(present, absent, key=None):
    rows = [[present if item in basket else absent for item in ITEMS] for basket in BASKETS]
    if key is None:
        return format_rows([ITEMS, *rows])
    return format_rows([[key, *ITEMS], *([number, *row] for number, row in enumerate(rows, 1))])


def read_baskets(source, **overrides):
    result = patmine.run("context", source, overrides=overrides)
    return [set(pattern.fields["items"]) for pattern in result]


def run_rules(source, **overrides):
    result = patmine.run("rules", source, overrides={"constraints.min_support": 2, **overrides})
    return {rule.description: (rule.support, round(rule.fields["lift"], 2)) for rule in result}


@pytest.fixture
def write(tmp_path):
    def write_file(text, name="data.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write_file


TEXT_LAYOUTS = {
    "ragged": format_rows(BASKETS),
    "ragged-semicolons": format_rows(BASKETS, "; "),
    "ragged-tabs": format_rows(BASKETS, "\t"),
    "ragged-quoted": format_rows([f'"{item}"' for item in basket] for basket in BASKETS),
    "ragged-with-ids": format_rows([f"T{n}", *basket] for n, basket in enumerate(BASKETS)),
    "ragged-with-header": format_rows([["id", "items"], *([n, *b] for n, b in enumerate(BASKETS))]),
    "ragged-with-title": "Shop export\n\n" + format_rows(BASKETS),
    "padded": format_rows(PADDED),
    "padded-with-header": "Item1,Item2,Item3\n" + format_rows(PADDED),
    "padded-by-pandas": ",0,1,2\n" + format_rows([n, *row] for n, row in enumerate(PADDED)),
    "padded-with-gaps": format_rows(row[::-1] for row in PADDED),
    "padded-with-remarks": format_rows(
        [["Item1", "Item2", "Item3", "Remarks"], *([*row, "ok"] for row in PADDED)]
    ),
    "fenced": f"```csv\n{format_rows(BASKETS)}```\n",
    "no-break-space": format_rows(BASKETS).replace(" ", "\xa0", 1),
    "padded-by-r": format_rows([cell or "NA" for cell in row] for row in PADDED),
    "quoted-lines": "".join(f'"{",".join(basket)}"\n' for basket in BASKETS),
    "literal-lines": "".join(f"{basket}\n" for basket in BASKETS),
    "list-commas": format_lists(",".join),
    "list-bars": format_lists("|".join, "n,bought\n"),
    "list-without-header": format_lists(",".join, ""),
    "list-json": format_lists(json.dumps),
    "list-python": format_lists(str),
    "list-numpy": format_lists(lambda basket: str(np.array(basket))),
    "list-braces": format_lists(lambda basket: "{" + ",".join(basket) + "}"),
    "order-lines": format_rows([["order_id", "product"], *ORDER_LINES]),
    "order-lines-wide": format_rows(
        [["InvoiceNo", "Item Name", "Quantity"], *([*line, 2] for line in ORDER_LINES)]
    ),
    "member-and-date": format_rows(
        [
            ["Member_number", "Date", "itemDescription"],
            *([(n - 1) // 2, f"0{n}-01-2024", item] for n, item in ORDER_LINES),
        ]
    ),
    "one-hot": format_matrix(1, 0, "TID"),
    "flags-y-n": format_matrix("Y", "N"),
    "flags-weka": format_matrix("t", "?"),
    "counts": format_matrix(3, 0, "Transaction"),
    "counts-with-gaps": format_matrix("2.0", ""),
}


@pytest.mark.parametrize("layout", TEXT_LAYOUTS)
def test_text_layout_gives_the_baskets_and_one_log_line(write, caplog, layout):
    caplog.set_level(logging.INFO, "patmine")
    assert read_baskets(write(TEXT_LAYOUTS[layout])) == EXPECTED
    assert caplog.text.count("read 6 baskets") == 1


@pytest.mark.parametrize("layout", ["padded", "padded-with-header", "order-lines-wide", "one-hot"])
def test_workbook_gives_the_baskets(tmp_path, layout):
    book = openpyxl.Workbook()
    for line in TEXT_LAYOUTS[layout].splitlines():
        book.active.append([cell or None for cell in line.split(",")])
    book.save(tmp_path / "data.xlsx")
    assert read_baskets(tmp_path / "data.xlsx") == EXPECTED


PYTHON_LAYOUTS = {
    "lists": lambda: BASKETS,
    "sets": lambda: EXPECTED,
    "tuples": lambda: tuple(map(tuple, BASKETS)),
    "pandas-series": lambda: pd.Series(BASKETS),
    "polars-series": lambda: pl.Series(BASKETS),
    "array": lambda: np.array(PADDED),
    "dict": lambda: {"id": range(6), "bought": BASKETS},
    "pandas-lists": lambda: pd.DataFrame({"shop": "a", "bought": EXPECTED}),
    "pandas-padded": lambda: pd.DataFrame(BASKETS),
    "polars-lists": lambda: pl.LazyFrame({"bought": BASKETS}),
    "text-lists": lambda: pl.DataFrame({"items": [", ".join(basket) for basket in BASKETS]}),
    "order-lines": lambda: pd.DataFrame(ORDER_LINES, columns=["order", "item"]).assign(price=1.5),
}


@pytest.mark.parametrize("layout", PYTHON_LAYOUTS)
def test_python_layout_gives_the_baskets(layout):
    assert read_baskets(PYTHON_LAYOUTS[layout]()) == EXPECTED


def test_sparse_matrix_has_its_positive_columns_as_items():
    matrix = scipy.sparse.csr_array([[2, 0, 1], [0, 0, 0], [0, 1, 0]])
    assert read_baskets(matrix) == [{"0", "2"}, set(), {"1"}]


def test_list_column_in_a_file_gives_the_baskets(tmp_path, write):
    frame = pl.DataFrame({"id": range(6), "bought": BASKETS})
    frame.write_parquet(tmp_path / "data.parquet")
    assert read_baskets(tmp_path / "data.parquet") == EXPECTED
    assert read_baskets(write(frame.write_ndjson(), "objects.jsonl")) == EXPECTED
    assert read_baskets(write("\n".join(map(json.dumps, BASKETS)), "arrays.jsonl")) == EXPECTED


def test_numbers_in_a_txt_file_give_six_rules(write):
    assert len(run_rules(write("1 2 7\n2 7\n1 2 7 9\n4 9\n2 4 7\n", "data.txt"))) == 6


@pytest.mark.parametrize(
    ("layout", "overrides"),
    [
        ("padded", {}),
        ("padded-with-header", {}),
        (
            "padded-with-header",
            {"data.reader": {"use": "fimi", "separator": ","}, "data.header": True},
        ),
    ],
)
def test_header_is_not_counted_as_a_basket(write, layout, overrides):
    rules = run_rules(write(TEXT_LAYOUTS[layout]), **overrides)
    assert len(rules) == 4
    assert rules["{rye bread} -> {jam}"] == (4, 1.2)


def test_spmf_metadata_names_the_items(write):
    text = "@CONVERTED_FROM_TEXT\n@ITEM=1=pen\n@ITEM=2=ink\n@ITEM=3=pad\n1 2\n1 2 3\n3\n1 2\n"
    expected = {"{pen} -> {ink}": (3, 1.33), "{ink} -> {pen}": (3, 1.33)}
    assert run_rules(write(text, "data.dat")) == expected


@pytest.mark.parametrize("reader", [None, {"use": "fimi", "separator": ","}])
def test_quoted_separator_stays_in_the_item(write, reader):
    path = write('"tea","jam"\n"tea","nuts, salted","jam"\n"nuts, salted"\n"jam","tea"\n')
    assert read_baskets(path, **{"data.reader": reader})[2] == {"nuts, salted"}


@pytest.mark.parametrize("overrides", [{}, {"language.scale": "flag"}])
def test_count_above_zero_is_an_item(write, overrides):
    path = write("mug,plate,bowl\n2,1,0\n1,6,0\n1,2,1\n0,0,1\n")
    assert set(run_rules(path, **overrides)) == {"{mug} -> {plate}", "{plate} -> {mug}"}


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c\nx,o,x\no,o,x\nx,x,b\nb,o,o\n",
        "home,away\nlyon,nice\nnice,lens\nlens,lyon\n",
        "bruises,colour\nt,red\nf,tan\nt,tan\n",
        "item1,item2,item3\n1,2,2\n3,3,1\n2,1,3\n4,4,4\n",
        'name,sex\n"Doe, Jane",f\n"Doe, John",m\n"Roe, Jane",f\n',
        "order_id,product,size\n1,tea,s\n2,jam,l\n3,tea,l\n",
        "colour,size,note\nred,s,\nred,l,new\ntan,s,\ntan,l,old\n",
    ],
)
def test_ordinary_table_is_scaled_by_column(write, text):
    result = patmine.run("context", write(text))
    assert result.recipe["data"]["reader"]["use"] == "csv"
    assert len(result) == text.count("\n") - 1
    assert all(set(item) & set("=>") for row in result for item in row.fields["items"])


@pytest.mark.parametrize(
    ("text", "option", "overrides"),
    [
        ("first,second,third\n" + format_rows(PADDED), "data.header", {"data.header": True}),
        (
            format_rows(ORDER_LINES),
            "data.header=false and data.reader.layout=long",
            {"data.header": False, "data.reader.layout": "long"},
        ),
        (
            format_rows([["id", "item", "stars"], *([*line, 5] for line in ORDER_LINES)]),
            "data.reader.basket=id",
            {"data.reader.basket": "id"},
        ),
        (
            format_rows([["Bon", "Artikel"], *ORDER_LINES]),
            "data.reader.basket",
            {"data.reader": {"basket": "Bon", "item": "Artikel"}},
        ),
        (
            format_rows([["customer", "item", "stars"], *([*line, 5] for line in ORDER_LINES)]),
            "data.reader.basket=customer",
            {"data.reader.basket": "customer"},
        ),
    ],
)
def test_ambiguous_layout_is_refused_until_the_option_is_set(write, text, option, overrides):
    with pytest.raises(patmine.InputError, match=option):
        read_baskets(write(text))
    assert read_baskets(write(text), **overrides) == EXPECTED


def test_layout_table_mines_each_order_line(write):
    path = write(TEXT_LAYOUTS["order-lines"])
    assert len(read_baskets(path, **{"data.reader.layout": "table"})) == len(ORDER_LINES)


def test_ignore_names_columns_and_items(write):
    path = write(TEXT_LAYOUTS["order-lines-wide"])
    baskets = read_baskets(path, **{"data.ignore": ["quantity", "jam"]})
    assert baskets == [basket - {"jam"} for basket in EXPECTED]


@pytest.mark.parametrize("text", ["order,item\n1,\n2,\n", "TID,Items\n1,[]\n2,[]\n"])
def test_empty_item_column_is_refused_with_the_cause(write, text):
    with pytest.raises(patmine.InputError, match=r"no basket contains an item.*'[Ii]tems?'"):
        run_rules(write(text))


@pytest.mark.parametrize(
    ("name", "text", "key", "value"),
    [
        ("a.fimi", "1 2\n2\n", "data.types", {"items": "nominal"}),
        ("a.csv", format_rows(BASKETS), "data.reader.decimal", ","),
        ("a.csv", format_rows(BASKETS), "data.reader.sheet", "1"),
        ("a.csv", TEXT_LAYOUTS["order-lines"], "data.reader.keep_empty", True),
        ("a.csv", TEXT_LAYOUTS["order-lines"], "data.types", {"product": "numeric"}),
        ("a.jsonl", '{"a": "x"}\n', "data.header", False),
        ("a.jsonl", '{"a": "x"}\n', "data.reader.separator", ";"),
        ("a.cxt", "B\n\n1\n1\n\ncat\nfur\nX\n", "data.header", False),
    ],
)
def test_option_without_effect_is_refused(write, name, text, key, value):
    with pytest.raises(patmine.InputError, match=key):
        read_baskets(write(text, name), **{key: value})


def test_stored_header_default_keeps_the_first_fimi_line(write):
    overrides = {"data.reader": "fimi", "data.header": True}
    assert read_baskets(write("8 9\n1 2\n1\n", "a.dat"), **overrides)[0] == {"8", "9"}


def test_specific_reader_outranks_the_general_ones(write):
    class Fixed(patmine.Reader):
        """One fixed basket."""

        suffixes = (".fixed.csv",)

        def read(self, source, request):
            zero = np.zeros(1, np.int32)
            return patmine.Dataset(1, (patmine.Column.from_items("items", 1, zero, zero, ["fig"]),))

    class Plugin:
        @patmine.hookimpl
        def patmine_readers(self):
            return [Fixed]

    result = patmine.run("context", write("a,b\n1,2\n", "a.fixed.csv"), plugins=[Plugin()])
    assert result[0].fields["items"] == ["fig"]


@pytest.mark.parametrize(
    "text",
    [
        "Shop export\n" + format_rows(BASKETS),
        "Sales\nMade in March\n" + format_rows(BASKETS),
        "Shop export,,\n" + format_rows(PADDED),
        "Sales, March 2024\n" + format_rows(BASKETS),
        "Shop export\n" + format_rows([f"T{n}", *basket] for n, basket in enumerate(BASKETS)),
    ],
)
def test_title_directly_above_baskets_is_refused_until_header_is_set(write, text):
    with pytest.raises(patmine.InputError, match=r"line 1: .*title.*data\.header=true"):
        read_baskets(write(text))
    assert read_baskets(write(text), **{"data.header": True}) == EXPECTED


def test_title_above_numbered_items_is_refused(write):
    with pytest.raises(patmine.InputError, match=r"line 1: .*data\.header=true"):
        read_baskets(write("Shop export\n1 2 7\n2 7\n1 2 7 9\n4 9\n", "data.txt"))


def test_rare_item_on_the_first_line_is_a_basket(write):
    assert read_baskets(write("figs\n" + format_rows(BASKETS))) == [{"figs"}, *EXPECTED]


@pytest.mark.parametrize(
    "remarks", [["ok"] * 6, ["Remarks", "", "paid late", "", "", ""], range(6), ['"a, b"'] * 6]
)
def test_column_after_headerless_padded_baskets_is_not_mined(write, remarks):
    rows = ([*row, remark] for row, remark in zip(PADDED, remarks, strict=True))
    assert read_baskets(write(format_rows(rows))) == EXPECTED


@pytest.mark.parametrize(
    "rows",
    [
        [(1, "tea"), (1, "jam"), (2, "tea")],
        [(1, "tea"), (1, "jam"), (2, "tea"), (2, "jam")],
        [(1, "tea", 2.5), (1, "jam", 4.5), (2, "tea", 2.5)],
        [(1, 501), (1, 502), (2, 501), (3, 502), (3, 503)],
        [(number, 501 + ITEMS.index(item), 1.5) for number, item in ORDER_LINES],
    ],
)
def test_short_or_numeric_order_lines_are_refused_until_columns_are_named(write, rows):
    path = write(format_rows([["Bon", "Artikel", "Preis"][: len(rows[0])], *rows]))
    with pytest.raises(patmine.InputError, match=r"data\.reader\.basket"):
        read_baskets(path)
    baskets = read_baskets(path, **{"data.reader": {"basket": "Bon", "item": "Artikel"}})
    assert baskets[0] == {str(row[1]) for row in rows if row[0] == 1}


@pytest.mark.parametrize("layout", ["ragged", "padded-with-header", "list-commas", "order-lines"])
def test_composed_and_decomposed_accents_are_one_item(write, layout):
    text = TEXT_LAYOUTS[layout].replace("tea", "the\u0301", 1).replace("tea", "th\u00e9")
    expected = [{item.replace("tea", "th\u00e9") for item in basket} for basket in BASKETS]
    assert read_baskets(write(text)) == expected
