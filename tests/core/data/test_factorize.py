import numpy as np
import pytest

from patmine import Column

RANDOM = np.random.default_rng(0)
ROW_COUNT = 5000
ARRAYS = {
    "empty": np.empty(0),
    "short": np.array([2.5, -1.0, 2.5]),
    "narrow integers": RANDOM.integers(-40, 40, ROW_COUNT) * 3,
    "extreme integers": RANDOM.choice([-(2**63), 0, 2**63 - 1], ROW_COUNT),
    "repeated floats": RANDOM.normal(size=ROW_COUNT).round(2),
    "signed zeros": RANDOM.choice([-1.0, -0.0, 0.0, 1.0], ROW_COUNT),
    "distinct floats": RANDOM.normal(size=ROW_COUNT),
    "strided": RANDOM.normal(size=2 * ROW_COUNT).round(1)[::2],
    "dates": RANDOM.integers(0, 900, ROW_COUNT).astype("M8[D]").astype("M8[us]"),
}


@pytest.mark.parametrize("missing_share", [0.0, 0.2, 1.0])
@pytest.mark.parametrize("name", ARRAYS)
def test_factorize_matches_unique_and_ranks_missing_values_last(name, missing_share):
    array = ARRAYS[name]
    missing = np.random.default_rng(1).random(len(array)) < missing_share
    values, ranks = Column(
        "x", "date" if name == "dates" else "numeric", array, missing
    ).factorize()
    expected_values, expected_ranks = np.unique(array[~missing], return_inverse=True)
    np.testing.assert_array_equal(values, expected_values, strict=True)
    np.testing.assert_array_equal(ranks[~missing], expected_ranks.astype(np.int32), strict=True)
    assert (ranks[missing] == len(values)).all()


def test_factorize_nominal_column_keeps_unused_levels():
    missing = np.array([False, True, False])
    values, ranks = Column(
        "x", "nominal", np.array([2, 0, 0]), missing, ("a", "b", "c")
    ).factorize()
    assert (values.tolist(), ranks.tolist()) == (["a", "b", "c"], [2, 3, 0])
