"""What is detected from the first lines of a file: its row type and its column names."""

import pytest

import patmine
from patmine_readers import Csv, text


@pytest.mark.parametrize(
    ("name", "content", "expected_types"),
    [
        ("a.dat", "1 2 7\n2 7\n4 9\n", ["items"]),
        ("a.dat", "1 3\n2 4\n1 4\n", ["items"]),
        ("a.txt", "tea jam\njam\nrye tea jam\n", ["items"]),
        ("a.txt", "1 2 -1 3 -1 -2\n2 -1 -2\n3 -1 -2\n", ["sequences"]),
        ("a.txt", "x y\n1.5 2\n2.5 4\n3.5 2\n", ["numeric", "numeric"]),
    ],
)
def test_describe_detects_the_row_type_without_a_recipe(
    tmp_path, cli, name, content, expected_types
):
    (tmp_path / name).write_text(content)
    overview = patmine.describe(tmp_path / name)
    assert (overview.rows, [column["type"] for column in overview.columns]) == (3, expected_types)
    assert expected_types[0] in cli("describe", name).out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_names_only_request_reads_the_first_lines(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(text, "_HEAD_BYTES", 1000)
    (path := tmp_path / "a.csv").write_text("\u00e9=1,b\n" + "\u00e9\u00e9,1\n" * 1000, encoding)
    dataset = Csv().read(path, patmine.ReadRequest(names_only=True))
    assert [column.name for column in dataset.columns] == ["\u00e9=1", "b"]
    assert 10 < dataset.rows < 300


def test_target_is_split_although_the_first_lines_end_inside_a_quote(tmp_path, monkeypatch, cli):
    monkeypatch.setattr(text, "_HEAD_BYTES", 100)
    (tmp_path / "a.csv").write_text('a=b,note\nx,"' + "y\n" * 100 + '"\nz,w\n')
    assert cli("describe", "a.csv", "--target", "a=b=x").status == 0
