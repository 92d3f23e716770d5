"""Seeded random numbers and hashing for native code."""

import numpy as np

from patmine.jit.function import native
from patmine.jit.struct import Struct


class Random(Struct):
    """A SplitMix64 generator. Its stream depends on the seed alone, on every platform."""

    state: np.uint64

    @classmethod
    def from_seed(cls, seed: int) -> "Random":
        return cls(state=np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])


@native
def mix64(word: np.uint64) -> np.uint64:
    """Return the SplitMix64 finalizer of `word`, a bijection with good avalanche behaviour."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@native
def random_below(random: Random, limit: int) -> int:
    """Return an integer from 0 to `limit` - 1. `limit` must be below 2**32."""
    random.state += np.uint64(0x9E3779B97F4A7C15)
    high_bits = mix64(random.state) >> np.uint64(32)
    return int((high_bits * np.uint64(limit)) >> np.uint64(32))
