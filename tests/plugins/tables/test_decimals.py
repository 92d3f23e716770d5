from fractions import Fraction

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from patmine_tables import find_last_within_tolerance

FLOATS = st.one_of(
    st.integers(-30, 30).map(lambda tenths: tenths / 10),
    st.floats(allow_nan=False, allow_infinity=False),
)
NUMBERS = st.lists(FLOATS, max_size=8) | st.lists(st.integers(2**62, 2**62 + 9), max_size=8)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(NUMBERS, FLOATS.map(abs))
def test_tolerance_compares_shortest_decimals(numbers, tolerance):
    values = np.unique(numbers)
    exact_values = [Fraction(repr(value)) for value in values.tolist()]
    exact_tolerance = Fraction(repr(tolerance))
    expected = [
        sum(other <= value + exact_tolerance for other in exact_values) - 1
        for value in exact_values
    ]
    assert find_last_within_tolerance(values, tolerance).tolist() == expected


def test_date_tolerance_is_in_days():
    timestamps = np.array(
        ["2020-01-01", "2020-01-01T12", "2020-01-01T12:00:00.000000001"], "M8[ns]"
    )
    assert find_last_within_tolerance(timestamps, 0.5).tolist() == [1, 2, 2]
