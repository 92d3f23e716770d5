"""Assigns consecutive IDs to distinct 64-bit keys in order of first appearance."""

import numpy as np

from patmine.jit.function import native
from patmine.jit.struct import Struct
from patmine.jit.types import UInt64Array
from patmine.runtime.memory import MemoryGuard

_LOW_BITS_MASK = 0xFFFFFFFF


class Interner(Struct):
    """An open-addressing hash table. A slot stores a key's high 32 bits, and its ID plus one."""

    slots: UInt64Array  # (2 * capacity,); 0 marks an empty slot
    keys: UInt64Array  # (capacity,), indexed by ID
    size: int

    @classmethod
    def empty(cls) -> "Interner":
        return cls(slots=np.zeros(2, np.uint64), keys=np.empty(1, np.uint64))

    def reserve(self, key_count: int, memory: MemoryGuard) -> None:
        if self.size + key_count <= len(self.keys):
            return
        capacity = 1 << (self.size + key_count - 1).bit_length()
        memory.require(16 * capacity + self.keys.nbytes)
        keys, slots = memory.grow(self.keys, capacity), np.zeros(2 * capacity, np.uint64)
        self.keys, self.slots = keys, slots
        _rehash_keys(self)


@native
def intern_key(interner: Interner, key: np.uint64) -> int:
    """Return the ID of `key`, which must be a well-mixed hash. A new key gets the former `size`."""
    slots, low_bits = interner.slots, np.uint64(_LOW_BITS_MASK)
    mask = len(slots) - 1
    slot_index = np.int64(key) & mask
    while slots[slot_index]:
        key_id = np.int64(slots[slot_index] & low_bits) - 1
        if slots[slot_index] ^ key <= low_bits and interner.keys[key_id] == key:
            return int(key_id)
        slot_index = (slot_index + 1) & mask
    interner.keys[interner.size] = key
    interner.size += 1
    slots[slot_index] = key & ~low_bits | np.uint64(interner.size)
    return interner.size - 1


@native
def _rehash_keys(interner: Interner) -> None:
    size, interner.size = interner.size, 0
    for key_id in range(size):
        intern_key(interner, interner.keys[key_id])
