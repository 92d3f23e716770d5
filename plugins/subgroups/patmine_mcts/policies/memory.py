"""Memory policies (definition 40)."""

import math

from attrs import validators

from patmine import Memory, component, native, option
from patmine.jit import BoolArray, Float64Array


@native
def keep_top_k(k: int, quality: Float64Array, chosen: BoolArray) -> None:
    """Clear all but the `k` best entries of `chosen` by `quality`. Ties favour the earliest."""
    kth_quality, allowed_ties = math.inf, 0
    while k > 0:
        ceiling, kth_quality = kth_quality, -math.inf
        for index in range(len(quality)):
            is_remaining = chosen[index] & ((quality[index] < ceiling) | (allowed_ties == 0))
            kth_quality = max(kth_quality, quality[index] if is_remaining else -math.inf)
        allowed_ties = k
        for index in range(len(quality)):
            k -= chosen[index] & (quality[index] == kth_quality)
        if kth_quality == -math.inf:
            break
    for index in range(len(quality)):
        if chosen[index] & (quality[index] == kth_quality):
            allowed_ties -= 1
            chosen[index] = allowed_ties >= 0
        chosen[index] &= quality[index] >= kth_quality


class KeepNone(Memory):
    """Discard the path: only the tree's nodes are results."""

    name = "none"

    @native
    def keep(self, quality: Float64Array, chosen: BoolArray) -> None:
        chosen[:] = False


class KeepAll(Memory):
    """Keep every pattern that the reward used."""

    name = "all"

    @native
    def keep(self, quality: Float64Array, chosen: BoolArray) -> None:
        pass


@component
class TopK(Memory):
    """Keep the best of the patterns that the reward used."""

    name = "top-k"
    k: int = option(1, "The number of patterns kept per path.", validators.ge(1))

    @native
    def keep(self, quality: Float64Array, chosen: BoolArray) -> None:
        keep_top_k(self.k, quality, chosen)
