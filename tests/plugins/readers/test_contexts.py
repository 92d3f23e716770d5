import gzip

import pytest

import patmine

CXT = "B\nPets\n3\n3\n\ncat\nbig owl\nfish\nsoft fur\nflies\nunused\nX..\nxX.\n...\n"
PETS = {"cat": ["soft fur"], "big owl": ["soft fur", "flies"], "fish": []}


@pytest.fixture
def read_items(tmp_path):
    def read_items(name, text=None, **reader):
        path = tmp_path / name
        if text is not None:
            path.write_bytes(
                gzip.compress(text.encode()) if name.endswith(".gz") else text.encode()
            )
        result = patmine.run("context", path, overrides={"data.reader": reader or None})
        read_items.reader = result.recipe["data"]["reader"]["use"]
        return {pattern.fields["name"]: pattern.fields["items"] for pattern in result}

    return read_items


@pytest.mark.parametrize(
    ("name", "text", "reader"),
    [
        ("a.cxt", CXT, {}),
        ("a.cxt.gz", CXT.replace("\n", "\r\n").replace("Pets", "2024"), {}),
        ("a.csv", ",soft fur,flies\ncat,x,\nbig owl,X,x\nfish,,\n", {}),
        ("a.csv", "pet;soft fur;flies\ncat;1;0\nbig owl;1;1\nfish;0;0\n", {"use": "cross-table"}),
    ],
)
def test_each_context_format_gives_the_same_items(read_items, name, text, reader):
    assert read_items(name, text, **reader) == PETS


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("10 2 2 \n\n7\n\n", [["2", "10"], ["7"]]),
        ("1 3\n2 4\n", [["1", "3"], ["2", "4"]]),
        ("a b\tc\nc\n", None),
        ("c\nc\ta b\nc\td\t3.40\n", [["c"], ["a b", "c"], ["3.40", "c", "d"]]),
    ],
)
def test_fimi_lines_give_their_items(read_items, text, items):
    actual = read_items("a.dat.gz" if items else "a.fimi", text)
    assert list(actual.values()) == (items or [["a b", "c"], ["c"]])
    assert read_items.reader == ("items" if items else "fimi")


@pytest.mark.parametrize(
    "text", ["id\tx\nr1\t1\nr2\t2\n", "1.5 2\n1.5 4\n", "a,1\nb,2\n", "5 1\n2 3\n"]
)
def test_table_in_dat_file_uses_csv_reader(read_items, text):
    read_items("a.dat", text)
    assert read_items.reader == "csv"


def test_order_lines_are_grouped_into_baskets(read_items):
    expected = {"1": ["tea"], "2": ["jam", "tea"], "3": []}
    assert read_items("a.csv", "order_id,item\n2,tea\n1,tea\n2,jam\n2,tea\n3,\n") == expected
    text = "what,n,who\ntea,1,2\ntea,1,1\njam,1,2\n,0,3\n"
    assert read_items("b.csv", text, use="baskets", basket="who", item="what") == expected
    frame = {"a": [2, 1, 2, 3], "b": ["tea", "tea", "jam", None]}
    result = patmine.run("context", frame, overrides={"data.reader": "baskets"})
    assert [pattern.fields["items"] for pattern in result] == list(expected.values())


@pytest.mark.parametrize(
    ("name", "text", "reader", "message"),
    [
        ("a.cxt", CXT.replace("xX.", "xX"), {}, "line 13: expected 3 marks"),
        ("a.cxt", CXT.replace("fish\n", ""), {}, "take 9 lines"),
        ("a.cxt", CXT.replace("unused", "flies"), {}, "line 11: the attribute 'flies'"),
        ("a.csv", "n,a\np,x\nq,maybe\n", {"use": "cross-table"}, "line 3: 'maybe'"),
        ("a.csv", "a,b,c\n1,2,3\n", {"use": "baskets"}, "set data.reader.basket"),
        ("a.csv", "order,item\n1,a\n,b\n", {}, "row 2 of the data has no 'order'"),
    ],
)
def test_invalid_context_raises_with_the_cause(read_items, name, text, reader, message):
    with pytest.raises(patmine.InputError, match=message):
        read_items(name, text, **reader)


def test_item_can_be_ignored_but_cannot_be_the_target(cli, tmp_path):
    (tmp_path / "a.cxt").write_text(CXT)
    assert "flies" not in cli("run", "context", "--data=a.cxt", "--set=data.ignore=[flies]").out
    assert "no target column" in cli("run", "mcts4dm", "--data=a.cxt", "--set=target=flies").err


@pytest.mark.parametrize(
    ("output_format", "name", "reader"),
    [
        ("cxt", "b.cxt.gz", {}),
        ("cross-table", "b.csv", {}),
        ("baskets", "b.csv.gz", {}),
        ("fimi", "b.fimi", {"use": "fimi", "keep_empty": True}),
    ],
)
def test_exported_context_round_trips(cli, read_items, tmp_path, output_format, name, reader):
    (tmp_path / "a.cxt").write_text(CXT)
    assert (
        cli("run", "context", "--data=a.cxt", "--format", output_format, "--output", name).status
        == 0
    )
    actual = read_items(name, **reader)
    expected = dict(zip("123", PETS.values(), strict=True)) if output_format == "fimi" else PETS
    assert {k: set(v) for k, v in actual.items()} == {k: set(v) for k, v in expected.items()}
