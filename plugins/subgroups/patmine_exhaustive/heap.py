"""A binary max-heap of float keys, each optionally paired with a region."""

import numpy as np

from patmine import Struct, native
from patmine.jit import Float64Array, Int32Array, Int32Matrix
from patmine.runtime import MemoryGuard
from patmine_exhaustive.regions import copy_region


class MaxHeap(Struct):
    keys: Float64Array  # (capacity,)
    regions: Int32Matrix  # (capacity, region_width), or empty if the heap stores only keys
    size: int

    @classmethod
    def for_regions(cls, region_width: int) -> "MaxHeap":
        return cls(keys=np.empty(0), regions=np.empty((0, region_width), np.int32))

    @classmethod
    def from_constant(cls, size: int, key: float) -> "MaxHeap":
        """Return a heap without regions that contains `size` copies of `key`."""
        return cls(keys=np.full(size, key), regions=np.empty((0, 0), np.int32), size=size)

    def reserve(self, region_count: int, memory: MemoryGuard) -> None:
        self.regions = memory.grow(self.regions, self.size + region_count)
        self.keys = memory.grow(self.keys, len(self.regions))


@native
def push_region(heap: MaxHeap, region: Int32Array, key: float) -> None:
    keys, regions, index = heap.keys, heap.regions, heap.size
    heap.size += 1
    while index and keys[(index - 1) >> 1] < key:
        parent = (index - 1) >> 1
        copy_region(regions[parent], regions[index])
        keys[index], index = keys[parent], parent
    copy_region(region, regions[index])
    keys[index] = key


@native
def pop_region(heap: MaxHeap, out: Int32Array) -> float:
    """Remove the region with the maximum key, write it to `out`, and return the key."""
    max_key = heap.keys[0]
    copy_region(heap.regions[0], out)
    heap.size -= 1
    index = replace_max_key(heap, heap.keys[heap.size])
    copy_region(heap.regions[heap.size], heap.regions[index])
    return float(max_key)


@native
def replace_max_key(heap: MaxHeap, key: float) -> int:
    """Replace the maximum key with `key`, sift it down, and return its index."""
    keys, regions, size, index = heap.keys, heap.regions, heap.size, 0
    while 2 * index + 1 < size:
        child = 2 * index + 1
        child += child + 1 < size and keys[child + 1] > keys[child]
        if keys[child] <= key:
            break
        if len(regions):
            copy_region(regions[child], regions[index])
        keys[index], index = keys[child], child
    keys[index] = key
    return index
