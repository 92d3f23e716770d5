"""Bitsets, packed 64 bits to a word. Bits past the last element are always zero."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from patmine.jit.function import Intrinsic, native
from patmine.jit.random import mix64
from patmine.jit.types import Bitset, BitsetMatrix

popcount = Intrinsic("popcount")
trailing_zeros = Intrinsic("trailing_zeros")


def get_word_count(bit_count: int) -> int:
    return -(-bit_count // 64)


def pack_bits(selected: ArrayLike) -> Bitset:
    """Return a bitset in which bit `i` is set if `selected[i]` is true."""
    mask = np.asarray(selected, dtype=bool)
    bitset = np.zeros(get_word_count(len(mask)), np.uint64)
    packed = np.packbits(mask, bitorder="little")
    bitset.view(np.uint8)[: len(packed)] = packed
    return bitset


def unpack_bits(bitsets: Bitset | BitsetMatrix, bit_count: int) -> NDArray[np.bool_]:
    return np.unpackbits(bitsets.view(np.uint8), axis=-1, count=bit_count, bitorder="little").view(
        bool
    )


@native
def get_bit_mask(index: int) -> np.uint64:
    """Return the mask of bit `index` within its word, `index >> 6`."""
    return np.uint64(1) << np.uint64(index & 63)


@native
def is_bit_set(bitset: Bitset, index: int) -> bool:
    return bool(bitset[index >> 6] & get_bit_mask(index))


@native
def copy_bitset(source: Bitset, target: Bitset) -> None:
    for word_index in range(len(source)):
        target[word_index] = source[word_index]


@native
def count_bits(bitset: Bitset) -> int:
    total = 0
    for word_index in range(len(bitset)):
        total += popcount(bitset[word_index])
    return total


@native
def count_intersection(first: Bitset, second: Bitset) -> int:
    total = 0
    for word_index in range(len(first)):
        total += popcount(first[word_index] & second[word_index])
    return total


@native
def count_bits_split(bitset: Bitset, boundary: int) -> tuple[int, int]:
    """Return the number of set bits below index `boundary`, and the number from it on."""
    word_index = boundary >> 6
    low_count, high_count = count_bits(bitset[:word_index]), count_bits(bitset[word_index:])
    partial_count = (
        popcount(bitset[word_index] & (get_bit_mask(boundary) - np.uint64(1)))
        if boundary & 63
        else 0
    )
    return low_count + partial_count, high_count - partial_count


@native
def hash_bitset(bitset: Bitset) -> np.uint64:
    total = salt = np.uint64(0)
    for word_index in range(len(bitset)):
        salt += np.uint64(0x9E3779B97F4A7C15)
        total += mix64(bitset[word_index] ^ salt)
    return total


@native
def find_next_set_bit(bitset: Bitset, start_index: int) -> int:
    """Return the index of the first set bit at or after `start_index`, or -1.

    A loop with a very cheap body is faster with `trailing_zeros`, word by word.
    """
    skipped_bits = get_bit_mask(start_index) - np.uint64(1)
    for word_index in range(start_index >> 6, len(bitset)):
        bits = bitset[word_index] & ~skipped_bits
        if bits:
            return 64 * word_index + trailing_zeros(bits)
        skipped_bits = np.uint64(0)
    return -1
