import math

import numpy as np
import pytest

import patmine


@pytest.mark.parametrize(
    ("rows", "boundary_choice_count"), [([["a", "b", "c"]], 1), ([[{"a", "b"}, "c"]], 2)]
)
def test_code_length_grows_with_item_count(rows, boundary_choice_count):
    space = patmine.run("prefixspan", rows, overrides={"constraints.min_support": 1}).space
    patterns = [[0], [1, 1], [2, 1, 5]]  # <>, <{a}> and <{a} {c}>
    lengths = [space.get_code_length(np.array(words, np.int32)) for words in patterns]
    assert lengths == pytest.approx([0, math.log(2 * 3), math.log(4 * 9 * boundary_choice_count)])
