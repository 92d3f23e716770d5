import numpy as np
import pytest

from patmine.jit import find_next_set_bit, pack_bits


@pytest.mark.parametrize("bit_count", [0, 1, 63, 64, 65, 200])
@pytest.mark.parametrize("density", [0, 0.02, 0.5, 1])
def test_find_next_set_bit_returns_first_set_index_from_start(bit_count, density):
    mask = np.random.default_rng(bit_count).random(bit_count) < density
    for start_index in range(bit_count + 1):
        expected = next((index for index in range(start_index, bit_count) if mask[index]), -1)
        assert find_next_set_bit(pack_bits(mask), start_index) == expected
