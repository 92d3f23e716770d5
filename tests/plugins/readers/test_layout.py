"""Layout variants of delimited files."""

import gzip

import pytest

from patmine import InputError, ReadRequest
from patmine_readers import Csv, delimited, text

CLEAN = "city,size,price\nOrléans,3,1.5\nNîmes,4,20.25\nPau,5,3\n"
TABLE = {"city": ["Orléans", "Nîmes", "Pau"], "size": [3, 4, 5], "price": [1.5, 20.25, 3.0]}
VARIANTS = {
    "clean": CLEAN,
    **{f"separator {s!r}": CLEAN.replace(",", s) for s in [";", "\t", "|", " , ", "   "]},
    **{e: CLEAN.encode(e) for e in ["utf-8-sig", "utf-16", "utf-32", "cp1252"]},
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n,,\n"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator on one row": CLEAN.replace("25\n", '25,,""\n'),
    "trailing separator in the header": CLEAN.replace("price", "price,"),
    "padded quotes": CLEAN.replace("Pau,5", ' "Pau" , "5"'),
    "title": "Prices\n" + CLEAN,
    "padded title": "Prices,,\n,,\n" + CLEAN,
    "export details": "Exported by,Ann\nOn,2024-01-01\n\n" + CLEAN,
    "group names": "Place,Measures,\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "dashes for units": CLEAN.replace("price\n", "price\n,-,-\n"),
    "totals": CLEAN + "Total,12,24.75\n",
}


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_file_variant_gives_the_clean_table(read, content):
    assert read(content) == TABLE


def test_gzip_file_is_read_and_truncated_file_raises(read):
    compressed = gzip.compress(CLEAN.encode())
    assert read(compressed, name="data.csv.gz") == TABLE
    with pytest.raises(InputError, match="cannot be read"):
        read(compressed[:-12], name="data.csv.gz")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
@pytest.mark.parametrize("word", ["é", "£", "°C", "“q”", "#€", "São João"])
def test_short_file_is_decoded_correctly(read, word, encoding):
    assert read(f"{word}\n{word}\n".encode(encoding)) == {word: [word]}


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16-le"])
def test_encoding_option_decodes_the_file(read, encoding):
    assert read("\n".join(["a", "жизнь"]).encode(encoding), Csv(encoding=encoding)) == {
        "a": ["жизнь"]
    }


def test_quoted_cells_keep_separators_quotes_and_newlines(read):
    content = '"a,""b""",n\n"x, y",1\n5" nail,2\n"two\n\nlines",3\n6" nail,4\n'
    assert read(content) == {
        'a,"b"': ["x, y", '5" nail', "two\n\nlines", '6" nail'],
        "n": [1, 2, 3, 4],
    }


def test_header_false_generates_column_names(read):
    assert read("1,a\n2,b\n", header=False) == {"column_1": [1, 2], "column_2": ["a", "b"]}


def test_single_column_keeps_its_spaces(read):
    assert read("home town\nNew York\nLe Mans\n") == {"home town": ["New York", "Le Mans"]}


@pytest.mark.parametrize(
    ("content", "names", "warning"),
    [
        (",a,b\nx,1,2\ny,3,4\n", ["column_1", "a", "b"], "without a name"),
        ("a,,c\nx,1,2\ny,3,4\n", ["a", "column_2", "c"], "without a name"),
        ("a,b,\nx,1,2\ny,3,4\n", ["a", "b", "column_3"], "without a name"),
        ("0,1,2\n3,4,1\n", ["0", "1", "2"], "data.header=false"),
        ("Title\nx,2023,2024\na,1,2\nb,3,4\n", ["x", "2023", "2024"], "skipped the title"),
        ("a\tb\tc\n1\t2\t3\n4\t5\n", ["a", "b", "c"], "line 3: the row ends early"),
    ],
)
def test_irregular_layout_logs_a_warning(read, caplog, content, names, warning):
    assert list(read(content)) == names
    assert warning in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        (",,\n", "no rows"),
        ("a,b\n", "no rows"),
        ("a,b,a\n1,2,3\n", "columns 1 and 3 are both named 'a'"),
        ("a,b\n1,2\n\n3\n4,5\n", "line 4: '3' has 1 cell"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3: '3,4,5' has 3 cell"),
        ("a,b\nr,x,y\ns,z,w\n", "line 2: 'r,x,y' has 3 cell"),
        ('a,b\n1,"x\n2,y\n', "line 2: a quote is not closed"),
        ('a,b\n1,"x\n2,"y"\n3,z\n', "line 2: a quote is not closed"),
        ('a,b\n"x\ny",1\nz,2\nz,3.5\nz,oops\n', "line 6: 'oops' in column 'b'"),
        ("a,b\nkg,m\n1,2\n3,4\n", r"line 2: 'kg'.*skip_lines=\[2\]"),
        ("a,b\n1,5\n2,6\n4,7\n7,18\n", "line 5: this row contains the totals"),
        (b"PK\x03\x04\x14\x00\x00\x00\x08\x00", "is binary"),
        (bytes(range(256)), "is binary"),
    ],
)
def test_invalid_file_raises_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=rf"data\.csv.*{message}"):
        read(content)


def test_missing_file_raises_with_its_path(tmp_path):
    with pytest.raises(InputError, match=r"nope\.csv: No such file"):
        Csv().read(tmp_path / "nope.csv", ReadRequest())


def test_options_override_detection(read):
    assert read("a,b\nkg,m\n1,2\n", Csv(skip_lines=(2,))) == {"a": [1], "b": [2]}
    assert read("x,y\na,b\n1,2\n", Csv(header_line=2)) == {"a": [1], "b": [2]}
    assert read("a:b\n1:2\n", Csv(separator=":")) == {"a": [1], "b": [2]}
    assert read(VARIANTS["totals"], Csv(keep_totals=True))["size"] == [3, 4, 5, 12]
    with pytest.raises(ValueError, match="one punctuation mark"):
        Csv(separator="ab")


def test_ignored_columns_cause_no_error(read):
    content = "a,x,x,b\n1,p,q,1\n2,p,q,inf\n"
    assert read(content, ignore=("x", "B")) == {"a": [1, 2]}
    assert read(content, columns=("a",)) == {"a": [1, 2]}


def test_multi_pass_parsing_gives_the_same_table(read, monkeypatch):
    monkeypatch.setattr(delimited, "_CELLS_PER_PASS", 1)
    monkeypatch.setattr(delimited, "_CELLS_PER_BLOCK", 1)
    assert read(CLEAN) == TABLE


def test_line_over_max_line_bytes_raises(read, monkeypatch):
    monkeypatch.setattr(text, "MAX_LINE_BYTES", 100)
    with pytest.raises(InputError, match="line 2: the line is over"):
        read("a\n" + "x" * 300)


def test_decomposed_column_name_is_matched_and_keeps_its_spelling(read):
    assert read("cafe\u0301,b\n1,2\n", columns=("caf\u00e9",)) == {"cafe\u0301": [1]}
