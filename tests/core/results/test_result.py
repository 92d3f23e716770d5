import json
import math
import pickle
from pathlib import Path

import pandas as pd
import pytest

import patmine
from support.subgroup_oracle import TOY_TABLE, run_search

STORED = Path(__file__).parent / "stored"


def test_membership_is_in_input_row_order():
    frame = pd.DataFrame({"x": [1, 5, 2, 6, 7], "y": ["no", "yes", "no", None, "yes"]})
    result = run_search(frame, label="yes")
    assert result.membership()[:, 0].tolist() == [False, True, False, False, True]


def test_the_target_is_never_mined():
    result = run_search(TOY_TABLE, label="l1", data={"columns": ["a", "y"]})
    assert {
        condition["column"] for pattern in result for condition in pattern.fields["conditions"]
    } == {"a"}


@pytest.mark.parametrize("backend", ["polars", "pandas"])
def test_a_frame_has_one_row_for_each_pattern(backend):
    result = run_search(TOY_TABLE, label="l1")
    frame = result.to_frame(backend)
    assert list(frame["support"]) == [pattern.support for pattern in result]
    assert json.loads(frame["conditions"][0]) == result[0].fields["conditions"]


def test_saved_result_round_trips_and_its_recipe_reproduces_it(tmp_path):
    result = run_search(TOY_TABLE, label="l1", measure="growth-rate")
    result.save(tmp_path / "r.json")
    loaded = patmine.load(tmp_path / "r.json")
    assert loaded == result
    assert (loaded.membership() == result.membership()).all()
    assert patmine.run(loaded.recipe, TOY_TABLE).patterns == result.patterns


class ReversedList(patmine.Reader):
    """Reads a list as the column `x`, in reverse order."""

    def read(self, source, request):
        return patmine.Registry().find("reader", "frame")().read({"x": source[::-1]}, request)


class ReaderPlugin:
    @patmine.hookimpl
    def patmine_readers(self):
        return [ReversedList]


def test_live_result_keeps_plugins_of_its_run_and_can_be_pickled():
    table = {"x": [1, 2, 3, 4] * 5, "y": [0, 0, 1, 1] * 5}
    result = patmine.run("beam", table, overrides={"target": "y"}, plugins=[ReaderPlugin()])
    assert result.apply([4, 1], use="reversed-list")[:, 0].tolist() == [False, True]
    assert str(pickle.loads(pickle.dumps(result))) == str(result)


def test_rendering_loads_plugins_at_most_once_per_result(monkeypatch):
    result, registries = run_search(TOY_TABLE, label="l1"), []
    initialise = patmine.Registry.__init__
    monkeypatch.setattr(
        patmine.Registry, "__init__", lambda self: registries.append(initialise(self))
    )
    for rendered, expected_count in ((result, 0), (pickle.loads(pickle.dumps(result)), 1)):
        assert str(rendered) != rendered.to_csv()
        rendered.apply(TOY_TABLE)
        assert len(registries) == expected_count


def test_an_infinite_quality_is_valid_json():
    text = run_search({"x": ["Infinity", "b"], "y": [1, 0]}, measure="growth-rate").to_json()
    best = json.loads(text, parse_constant=pytest.fail)["patterns"][0]
    assert (best["description"], best["quality"]) == ("x = Infinity", math.inf)


def test_stored_format_1_result_loads():
    result = patmine.load(STORED / "result-format-1.json")
    assert result[0].quality == pytest.approx(2 / 9)
    assert result.membership()[:, 0].nonzero()[0].tolist() == [0, 5]
    assert result[0].description in str(result)
    assert patmine.run(result.recipe, TOY_TABLE)[0].quality == result[0].quality


@pytest.mark.parametrize(
    ("text", "message"),
    [("{", "not a patmine result"), ("[]", "not a patmine result"), ('{"format": 9}', "format 9")],
)
def test_file_that_is_not_a_result_is_rejected(tmp_path, text, message):
    (tmp_path / "r.json").write_text(text)
    with pytest.raises(patmine.InputError, match=message):
        patmine.load(tmp_path / "r.json")


def test_gzipped_result_loads_unless_truncated(cli, tmp_path):
    assert cli("run", "concepts", "--output", "found.json.gz").status == 0
    path = tmp_path / "found.json.gz"
    assert list(patmine.load(path)) == list(patmine.run("concepts"))
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(patmine.InputError, match="is not a patmine result"):
        patmine.load(path)
