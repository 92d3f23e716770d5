import pandas as pd
import pytest

import patmine


def test_float32_values_compare_by_their_decimal_text():
    frame = pd.DataFrame({"a": [0.1, 0.4]}, dtype="float32")
    assert [p.support for p in patmine.run("trimax", frame, overrides={"search.theta": 0.3})] == [2]
    collinear = pd.DataFrame({"x": [0.1, 0.2, 0.3], "y": [0.3, 0.6, 0.9]}, dtype="float32")
    assert len(patmine.run("polygons", collinear)) == 6


def test_row_ids_make_no_gradual_pattern():
    result = patmine.run("gradual", {"id": [1, 2, 3, 4], "a": [5, 6, 4, 9], "b": [3, 1, 2, 9]})
    assert len(result) == 2
    assert not any("id" in pattern.description for pattern in result)


@pytest.mark.parametrize("cells", [[1e308, -1e308, 0], [0, 5e-324, 1e-323]])
def test_a_report_draws_extreme_values(cells):
    assert "<svg" in patmine.run("gradual", {"a": cells, "b": [1, 2, 3]}).to_html()
