"""A pickled or copied result contains everything that a saved one does."""

import copy
import pickle

import joblib
import pytest

import patmine
from support.paths import REPOSITORY_ROOT

RECIPES = sorted(path.stem for path in (REPOSITORY_ROOT / "recipes").glob("*.yaml"))


def assert_same_when_saved(result, restored, directory):
    result.save(directory / "original.json")
    restored.save(directory / "restored.json")
    assert (directory / "restored.json").read_text() == (directory / "original.json").read_text()
    assert restored == result
    assert restored.row_names == result.row_names


@pytest.mark.parametrize("recipe", RECIPES)
def test_pickled_result_of_each_recipe_saves_identically(recipe, tmp_path):
    result = patmine.run(recipe, overrides={"budget.output": 1100})
    assert_same_when_saved(result, pickle.loads(pickle.dumps(result)), tmp_path)


def test_deep_copy_and_joblib_keep_membership_and_cleaning(tmp_path):
    (path := tmp_path / "t.csv").write_text("x,y\n" + "yes,1\nyes,1\nYes,1\nno,0\n" * 3)
    result = patmine.run(
        "beam", path, overrides={"target.column": "y", "constraints.min_support": 1}
    )
    result.save(tmp_path / "result.json")
    joblib.dump(result, tmp_path / "result.joblib")
    loaded = pickle.loads(pickle.dumps(patmine.load(tmp_path / "result.json")))
    for restored in (copy.deepcopy(result), joblib.load(tmp_path / "result.joblib"), loaded):
        assert_same_when_saved(result, restored, tmp_path)
        assert (restored.membership() == result.membership()).all()
        assert restored.apply({"x": ["Yes", "no"]})[:, 0].tolist() == [True, False]
    assert pickle.loads(pickle.dumps(result[0])).to_sql() == "\"x\" IN ('yes', 'Yes')"
