"""The throughput of `count_intersection`, the AND and popcount of two covers, against its limits.

The load limit is a loop that reads the same words and counts nothing. The popcount limit is a loop
over registers, at two words read per count. A cycle is the latency of one dependent addition.
"""

import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import print_table
from patmine import native
from patmine.jit import Cover, Int64Array, count_intersection, popcount

_STEP_COUNT = 1 << 22
_CHAIN_COUNT = 8
_BYTES_PER_POPCOUNT = 16


@native
def _count_intersections(first: Cover, second: Cover, repeats: int, out: Int64Array) -> None:
    for _ in range(repeats):
        out[0] += count_intersection(first, second)  # the store keeps the call in the loop


@native
def _load_words(first: Cover, second: Cover, repeats: int, out: Int64Array) -> None:
    for _ in range(repeats):
        total = np.uint64(0)
        for word in range(len(first)):
            total ^= first[word] & second[word]
        out[0] += np.int64(total)


@native
def _run_dependent_chain(state: int, added: int, flipped: int) -> int:
    """Run dependent operations that take two cycles per step."""
    for _ in range(_STEP_COUNT):
        state = (state + added) ^ flipped
    return state


@native
def _count_registers(seeds: Cover) -> int:
    """Run eight independent popcount chains. The XOR replaces the kernel's AND."""
    a, b, c, d, e, f, g, h = seeds
    key = a + h
    for _ in range(_STEP_COUNT):
        a, b = np.uint64(popcount(a ^ key)), np.uint64(popcount(b ^ key))
        c, d = np.uint64(popcount(c ^ key)), np.uint64(popcount(d ^ key))
        e, f = np.uint64(popcount(e ^ key)), np.uint64(popcount(f ^ key))
        g, h = np.uint64(popcount(g ^ key)), np.uint64(popcount(h ^ key))
    return int(a + b + c + d + e + f + g + h)


def _time_call(job: Callable[[], object]) -> float:
    return min(timeit.repeat(job, timer=time.thread_time, number=1, repeat=9))


def _get_working_set_sizes() -> dict[str, int]:
    """Return a size in bytes that fits in each data cache, and one that fits in none."""
    sizes = {}
    for cache in sorted(Path("/sys/devices/system/cpu/cpu0/cache").glob("index*")):
        level, kind, size = ((cache / n).read_text().strip() for n in ("level", "type", "size"))
        if kind != "Instruction":
            sizes[f"L{level}"] = int(size.removesuffix("K")) * 1024
    working_sets = {name: size // (2 if name < "L3" else 8) for name, size in sizes.items()}
    return working_sets | {"memory": 16 * max(sizes.values())}


def _measure_rates(cycle_seconds: float) -> Iterator[list[object]]:
    random, out = np.random.default_rng(0), np.zeros(1, np.int64)
    seeds = random.integers(0, 1 << 63, _CHAIN_COUNT, np.uint64)
    counts = (
        _CHAIN_COUNT * _STEP_COUNT * cycle_seconds / _time_call(partial(_count_registers, seeds))
    )
    for cache_level, size in _get_working_set_sizes().items():
        words = size // _BYTES_PER_POPCOUNT
        block = random.integers(0, 1 << 63, 2 * words + 8, np.uint64)
        covers = block[-block.ctypes.data % 64 // 8 :][: 2 * words].reshape(2, words)
        repeats = max(1, 4 * _STEP_COUNT // words)
        kernel, loads = (
            size
            * repeats
            * cycle_seconds
            / _time_call(partial(loop, covers[0], covers[1], repeats, out))
            for loop in (_count_intersections, _load_words)
        )
        limits = loads, _BYTES_PER_POPCOUNT * counts
        rates = (f"{rate:.1f}" for rate in (kernel, *limits))
        yield [cache_level, f"{64 * words:,}", *rates, f"{kernel / min(limits):.0%}"]


def main() -> None:
    cycle_seconds = _time_call(partial(_run_dependent_chain, 1, 3, 5)) / (2 * _STEP_COUNT)
    print_table(
        f"Bytes a cycle, at {1e-9 / cycle_seconds:.2f} GHz",
        ["covers in", "rows", "kernel", "loads alone", "popcounts alone", "share of the limit"],
        _measure_rates(cycle_seconds),
    )
