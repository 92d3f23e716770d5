import datetime
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from patmine import InputError
from patmine_readers import JsonLines, json_lines


@pytest.fixture
def read_jsonl(read):
    return lambda text, **request: read(text, JsonLines(), "data.jsonl", **request)


def test_nested_and_missing_fields_are_typed(read_jsonl):
    actual = read_jsonl(
        '{"n": 9007199254740993, "x": 1.234, "on": true, "day": "2024-01-31", "at": {"city": "A"}}'
        '\r\n\r\n{"x": NaN, "n": "NA", "on": false, "at": null, "late": "None"}\n'
        '{"n": "7", "x": 2, "at": {"city": "{B}"}}'
    )
    assert actual == {
        "n": [2**53 + 1, None, 7],
        "x": [1.234, None, 2],
        "on": [True, False, None],
        "day": [datetime.date(2024, 1, 31), None, None],
        "at.city": ["A", None, "{B}"],
        "late": [None, "None", None],
    }
    assert actual["on"][0] is True


FIELDS = {
    "n": st.integers(-(2**63), 2**63 - 1) | st.none(),
    "x": st.floats(allow_nan=False, allow_infinity=False),
    "w": st.sampled_from(["red", "é\u2028", 'a"b']),
}


@given(st.lists(st.fixed_dictionaries({"k": st.booleans()}, optional=FIELDS), min_size=1))
def test_records_round_trip(read_jsonl, monkeypatch, records):
    monkeypatch.setattr(json_lines, "_ROWS_PER_BLOCK", 3)
    actual = read_jsonl("\n".join(json.dumps(record, ensure_ascii=False) for record in records))
    names = {name for record in records for name in record}
    assert actual == {name: [record.get(name) for record in records] for name in names}


@pytest.mark.parametrize(
    ("last_line", "message"),
    [
        ('{"a": 2', "line 3: .* is not JSON"),
        ('{"a": 2} {"a": 3}', "line 3: .* is not JSON"),
        ("[1]", "line 3: .* is not an object"),
        ('{"a": [1]}', "line 3: column 'a' contains a list"),
        ('{"a": Infinity}', "line 3: .* not finite"),
        ('{"b.c": 1, "b": {"c": 2}}', "line 3: .* 'b.c' twice"),
        ('{"a": "\\ud83d"}', "line 3: .* half of a"),
        pytest.param('{"a":' * 100_000, "line 3: .* nested too deeply", id="deep"),
    ],
)
def test_invalid_record_raises_with_its_line(read_jsonl, last_line, message):
    with pytest.raises(InputError, match=message):
        read_jsonl('{"a": 1}\n\n' + last_line)


def test_ignored_list_column_causes_no_error(read_jsonl):
    assert read_jsonl('{"a": 1, "tags": ["x"]}', ignore=("tags",)) == {"a": [1]}


def test_mostly_absent_keys_raise(read_jsonl, monkeypatch):
    monkeypatch.setattr(json_lines, "MAX_EMPTY_CELLS", 1000)
    with pytest.raises(InputError, match="100 keys are nearly always absent"):
        read_jsonl("\n".join(f'{{"user{n}": 1}}' for n in range(100)))
