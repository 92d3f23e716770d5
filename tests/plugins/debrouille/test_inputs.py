"""Input formats of matrices, traces and event logs."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import patmine
from patmine_debrouille import EventLog, Traces

AVATAR = patmine.ReadRequest(target="avatar")


@pytest.fixture
def write_data(tmp_path):
    def save(text):
        (tmp_path / "data.csv").write_text(text.replace("/", "\n"), encoding="utf-8")
        return tmp_path / "data.csv"

    return save


def mine_pair_scores(source, **overrides):
    result = patmine.run("debrouille", source, overrides=overrides)
    return {"".join(sorted(pattern.fields["pair"])): pattern.quality for pattern in result}


def get_event_counts(data):
    return {c.name.removeprefix("count of "): c.values.tolist() for c in data.columns[1:]}


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c/a,6,4,0/b,4,5,1/c,0,0,3",
        "truth,a,b,c/c,0,0,3/a,6,4,0/b,4,5,1",
        ";a;b;c/a;0,6;0,4;0/b;0,4;0,5;0,1/c;0,0;0;1",
        '"","a","b","c"/"a","6","4",/"b",4,5,1/"c",,,3',
        ",a,b,c/a,60%,40%,0%/b,40%,50%,10%/c,0%,0%,100%",
        ",a,b,c,All/a,6,4,0,10/b,4,5,1,10/c,0,0,3,3/All,10,9,4,23",
        ",a,b,c,Total/a,6,4,0,10/b,4,5,1,10/c,0,0,3,3/Total,10,9,4,23",
        ",a,b,c,z/a,6,4,0,0/b,4,5,1,0/c,0,0,3,0/z,0,0,0,0",
        ",a,b,c,z/a,6,4,-,0/b,4,5,1,0/c,0,0,3,0/z,nan,nan,nan,nan",
        "Actual,Predicted,Count/a,a,6/a,b,1/a,b,3/b,a,4/b,b,5/b,c,1/c,c,3",
        "predicted,actual/" + "a,a/" * 6 + "b,a/a,b/" * 4 + "b,b/" * 5 + "c,b/c,c",
    ],
)
def test_each_form_of_a_matrix_gives_the_same_pairs(write_data, text):
    assert mine_pair_scores(write_data(text)) == {"ab": 0.8, "bc": 0.1}


@pytest.mark.parametrize("names", [("0", "1"), ("01", "1"), ("Bob", "bob"), ("NA", "null")])
def test_labels_are_read_verbatim_without_a_warning(write_data, names, caplog):
    result = patmine.run("debrouille", write_data(",{0},{1}/{0},6,4/{1},4,6".format(*names)))
    assert [pattern.fields["pair"] for pattern in result] == [list(names)]
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_composed_and_decomposed_accents_give_one_label(write_data):
    assert mine_pair_scores(write_data(",\u00e9,b/e\u0301,6,4/b,4,6")) == {"b\u00e9": 0.8}


def test_in_memory_and_unnamed_matrices_give_the_same_scores(write_data, tmp_path):
    cells, names = np.array([[6, 4, 0], [4, 5, 1], [0, 0, 3]]), list("abc")
    frame = pl.DataFrame({"truth": names} | dict(zip(names, cells.T, strict=True)))
    frame.write_parquet(tmp_path / "matrix.parquet")
    for named in (pd.DataFrame(cells, names, names), frame, tmp_path / "matrix.parquet"):
        assert mine_pair_scores(named) == {"ab": 0.8, "bc": 0.1}
    numbered = {"01": 0.8, "12": 0.1}
    assert mine_pair_scores(cells) == mine_pair_scores(pd.DataFrame(cells)) == numbered
    assert mine_pair_scores(cells.T, language={"actual": "columns"}) == numbered
    assert mine_pair_scores(write_data("6,4,0/4,5,1/0,0,3"), data={"header": False}) == numbered


def test_an_ignored_label_loses_its_row_and_its_column(write_data):
    assert mine_pair_scores(
        write_data(",a,b,c/a,1,1,8/b,1,1,0/c,0,0,3"), data={"ignore": ["c"]}
    ) == {"ab": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",a,b,c/a,1,2,3/b,1,2,3", "not square.*no row for 'c'"),
        (",a,b/a,1,2/x,1,2", "names .* differ.*no column for 'x'; no row for 'b'"),
        (",a,b/a,1,-2/b,1,2", "negative cell: -2 in row 'a', column 'b'"),
        ("actual,predicted,count/a,b,-1/b,b,1", "negative cell: -1 in row 'a', column 'b'"),
        (",a,b/a,1,2/a,1,2/b,1,1", "more than one row is named 'a'"),
        (",a,b/a,1,2/b,1,two", "line 3: 'two' in column 'b' is not a number"),
        (",a,b/a,1,2/b,1,inf", "line 3: 'inf' in column 'b' is not finite"),
        (",a,b/a,1,2/,1,2", "line 3: this row of the matrix has no name"),
        (",a,b/a,0.9,0.5/b,0.1,0.5", "columns of the matrix are normalised"),
        ("speed,race,avatar/1,Zerg,x/2,Zerg,y/3,Zerg,y", "features needs target.column"),
        (",a,b/a,1,#REF!/b,1,2", "line 2: '#REF!' in column 'b' is not a count"),
        ("actual,predicted,count/a,b,1/b,b,", "row 2 has no count"),
        ("actual,predicted,n/a,b,1/b,b,2", "no column 'n'; name the column of counts"),
        (",a,b", "no rows"),
    ],
)
def test_invalid_matrix_raises_input_error_naming_the_cause(write_data, text, message):
    with pytest.raises(patmine.InputError, match=message):
        mine_pair_scores(write_data(text))


@pytest.mark.parametrize("text", [",a/a,3", ",a,b/a,0,0/b,0,0", ",a,b/a,1,0/b,0,1"])
def test_a_matrix_without_confusion_has_no_pair(write_data, text):
    assert mine_pair_scores(write_data(text)) == {}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"x": [2, 0, 0], "y": [2, 1, 0], "actions": [4, 1, 0]}),
        ({"seconds": 10}, {"x": [1, 0, 0], "y": [1, 0, 0], "actions": [2, 0, 0]}),
        ({"actions": 3}, {"x": [2, 0, 0], "y": [1, 1, 0], "actions": [3, 1, 0]}),
    ],
)
def test_traces_are_counted_up_to_tau(write_data, options, expected):
    data = Traces(**options).read(write_data("ann,x,y,t10,x,t20,y/bob,t10,y,,//bob"), AVATAR)
    assert get_event_counts(data) == expected
    assert data["avatar"].levels == ("ann", "bob")


def test_an_event_log_is_counted_in_order_of_time(write_data):
    log = write_data(
        "trace,avatar,time,event/1,ann,130,y/1,ann,100,x/1,bob,5,y/1,ann,105,x/2,ann,0,y"
    )
    all_counts = {"x": [2, 0, 0], "y": [1, 1, 1], "actions": [3, 1, 1]}
    early = {"x": [2, 0, 0], "y": [0, 1, 1], "actions": [2, 1, 1]}
    assert get_event_counts(EventLog().read(log, AVATAR)) == all_counts
    assert get_event_counts(EventLog(seconds=30).read(log, AVATAR)) == early
    assert get_event_counts(EventLog(actions=2).read(log, AVATAR)) == early


def test_seconds_option_without_time_marks_raises_input_error(write_data):
    with pytest.raises(patmine.InputError, match="no time mark such as t10"):
        Traces(seconds=10).read(write_data("ann,x,y/bob,y"), AVATAR)


def test_reference_traces_give_reference_feature_counts(reference_data):
    traces = Traces(seconds=20, attributes=1).read(reference_data / "players/traces.txt", AVATAR)
    features = pl.read_csv(reference_data / "players/features.csv").drop("race", "avatar")
    counts = get_event_counts(traces)
    for column in features:
        assert counts.get(column.name, [0] * traces.rows) == column.to_list()
