import logging

import pandas as pd
import polars as pl
import pytest

import patmine

VISITS = [["home", "search", "cart"], ["home", "cart"], ["search", "home", "cart"]]
TIMES = ["2024-01-01 11:00", "2024-01-01 10:00", "2024-01-02 11:00", "2024-01-02 10:00"]


def get_supports(source, recipe="prefixspan", **overrides):
    result = patmine.run(recipe, source, overrides={"constraints.min_support": 2, **overrides})
    return {pattern.description: pattern.support for pattern in result}


@pytest.fixture
def write_data(tmp_path):
    def write_file(text, name="data.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write_file


def assert_visits(supports):
    assert supports["<{home} {cart}>"] == 3
    assert supports["<{search} {cart}>"] == 2
    assert len(supports) == 5


@pytest.mark.parametrize(
    "text",
    [
        *("\n".join(map(separator.join, VISITS)) for separator in (",", " ", "\t", " > ", " -> ")),
        "step1,step2,step3\nhome,search,cart\nhome,cart,\nsearch,home,cart\n",
        "user,path\n" + "\n".join(f"u{n},{' > '.join(visit)}" for n, visit in enumerate(VISITS)),
        "session,events\n" + "\n".join(f'{n},"{visit}"' for n, visit in enumerate(VISITS)),
    ],
)
def test_text_with_one_sequence_in_each_row_is_read_by_word(write_data, caplog, text):
    caplog.set_level(logging.INFO, "patmine")
    assert_visits(get_supports(write_data(text)))
    assert caplog.text.count("read 3 sequences") == 1


@pytest.mark.parametrize(
    "convert", [list, pd.Series, pd.DataFrame, lambda rows: pl.DataFrame({"pages": rows})]
)
def test_python_lists_are_sequences(convert):
    assert_visits(get_supports(convert(VISITS)))


def test_language_alone_selects_the_reader(write_data):
    recipe = {"language": "sequence", "search": "prefixspan"}
    assert_visits(get_supports(write_data("\n".join(map(",".join, VISITS))), recipe))


def test_inner_collection_is_one_itemset():
    assert get_supports([[{"a", "b"}, "c"], [["b", "a"], ["c"]]])["<{a, b} {c}>"] == 2


def test_set_as_sequence_raises_input_error():
    with pytest.raises(patmine.InputError, match="row 1 is a set"):
        get_supports([{"a", "b"}, {"a"}])


def test_event_id_is_never_the_event(write_data):
    rows = "s1,1,view,10:00\ns1,2,buy,10:05\ns2,3,view,9:00\ns2,4,buy,9:30\n"
    assert (
        get_supports(write_data("session_id,event_id,activity,timestamp\n" + rows))[
            "<{view} {buy}>"
        ]
        == 2
    )
    with pytest.raises(patmine.InputError, match=r"set data\.reader\.action"):
        get_supports(write_data("session_id,event_id,what,timestamp\n" + rows))


@pytest.mark.parametrize(
    "header",
    [
        "Case ID,Activity,Complete Timestamp",
        "case:concept:name,concept:name,time:timestamp",
        "user_id,event_type,created_at",
        "case,activity,Zeitpunkt",
    ],
)
def test_log_is_ordered_by_its_time_column(write_data, header):
    rows = map("{},{},{}".format, "1122", ["close", "open"] * 2, TIMES)
    supports = get_supports(write_data("\n".join([header, *rows])))
    assert supports == {"<{open}>": 2, "<{close}>": 2, "<{open} {close}>": 2}


def test_log_with_two_plausible_times_raises_input_error(write_data):
    path = write_data(f"case,activity,sent,received\n1,a,{TIMES[0]},{TIMES[1]}\n")
    with pytest.raises(
        patmine.InputError, match=r"data\.reader\.time to one of 'sent', 'received'"
    ):
        get_supports(path)


def test_words_ambiguous_with_letters_raise_input_error(write_data):
    path = write_data("view,buy\nsearch,buy\nview,buy\n")
    with pytest.raises(patmine.InputError, match="format=lines, letters"):
        get_supports(path)
    assert get_supports(path, **{"data.reader.format": "lines"})["<{view} {buy}>"] == 2


def test_label_first_makes_the_first_cell_the_class(write_data):
    path = write_data("won,a,b\nwon,a,c,b\nlost,b,a\nlost,c\n")
    overrides = {"data.reader.label": "first", "target.value": "won"}
    supports = get_supports(path, "emerging-sequences", **overrides)
    assert supports["<{a} {b}>"] == 2
    assert not any("won" in description for description in supports)


@pytest.mark.parametrize(
    ("text", "key", "value"),
    [
        ("1 -1 -2\n2 -1 -2\n", "data.reader.window", 5),
        ("1 -1 -2\n2 -1 -2\n", "data.reader.separator", ";"),
        ("a,b\nb\nb,a,a\n", "data.reader.horizon", 5),
        ("case,activity\n1,a\n2,a\n", "data.reader.label", "first"),
        ("case,activity,cost\n1,a,2\n2,a,3\n", "data.types", {"cost": "numeric"}),
    ],
)
def test_option_without_effect_raises_input_error(write_data, text, key, value):
    with pytest.raises(patmine.InputError, match=key):
        get_supports(write_data(text), **{key: value})
