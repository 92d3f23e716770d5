"""The enumeration engine: a depth-first traversal, in slices and with fixed-size buffers."""

from collections.abc import Callable, Iterator

import numpy as np

from patmine import Branching, Exploration, Patterns, Problem, Struct, native
from patmine.jit import Int32Array, Int64Array, Int64Matrix
from patmine.patterns import BUFFER_FULL, NO_MORE_CHILDREN

TreePath = tuple[int, ...]
"""The position of a traversal: the attempt count of each node, from the root down."""
UNLIMITED_ATTEMPTS = 1 << 62

_PATTERN_BATCH_SIZE = 1 << 14
_WORD_BUFFER_SIZE = 1 << 18


class _TraversalState(Struct):
    descend: Callable[[int], int]
    write: Callable[[int, Int32Array], bool]
    min_support: int
    width: int
    depth: int
    attempt_counts: Int64Array  # [depth]: the attempts that the node at each depth has made
    # The traversal ends when the node at `root_depth` has made `max_root_attempts` attempts.
    root_depth: int
    max_root_attempts: int
    iterations: int
    is_buffer_full: bool
    # A field, because each slice of an array argument would update an atomic reference count.
    words: Int32Array  # [word]: the encoded patterns of the current batch
    records: Int64Matrix  # [3, pattern]: start in `words`, support and iteration index


@native
def _traverse(state: _TraversalState, iterations: int) -> int:
    """Make up to `iterations` attempts, and return the number of patterns written to `state`."""
    depth, width, min_support = state.depth, state.width, state.min_support
    attempt_counts = state.attempt_counts
    root_depth = state.root_depth
    max_root_attempts = state.max_root_attempts
    words, records = state.words, state.records
    starts, supports, iteration_indices = records[0], records[1], records[2]
    pattern_count, used_words, iteration = 0, 0, state.iterations
    end_iteration = iteration + iterations
    while (
        iteration < end_iteration
        and pattern_count < len(starts)
        and used_words + width <= len(words)
    ):
        is_range_exhausted = depth == root_depth and attempt_counts[depth] >= max_root_attempts
        support = NO_MORE_CHILDREN if is_range_exhausted else state.descend(depth)
        if support == BUFFER_FULL:
            state.is_buffer_full = True
            break
        if support == NO_MORE_CHILDREN:
            depth -= 1
            if depth < root_depth:
                break
            continue
        attempt_counts[depth] += 1
        iteration += 1
        if support >= 0:
            depth += 1
            attempt_counts[depth] = 0
            if support >= min_support and state.write(
                depth, words[used_words : used_words + width]
            ):
                starts[pattern_count] = used_words
                supports[pattern_count] = support
                iteration_indices[pattern_count] = iteration - 1
                used_words += words[used_words] + 1
                pattern_count += 1
            if depth + 1 == len(attempt_counts):
                break
    state.depth, state.iterations = depth, iteration
    return pattern_count


@native
def _skip_children(state: _TraversalState, attempt_count: int) -> int:
    """Advance the current node to `attempt_count` attempts without entering any child.

    Return the result of the last call to `descend`.
    """
    status = 0
    while state.attempt_counts[state.depth] < attempt_count:
        status = state.descend(state.depth)
        if status in (BUFFER_FULL, NO_MORE_CHILDREN):
            break
        state.attempt_counts[state.depth] += 1
    return status


class Enumeration(Exploration):
    """Streams the patterns of a `Branching`. An iteration is one attempt to reach a child."""

    def __init__(self, problem: Problem, branching: Branching) -> None:
        self._problem, self.branching, self.space = problem, branching, problem.space
        self._state = _TraversalState(
            descend=branching.descend,
            write=branching.write,
            min_support=problem.task.min_support,
            width=problem.space.width,
            attempt_counts=np.zeros(64, np.int64),
            max_root_attempts=UNLIMITED_ATTEMPTS,
            words=np.empty(_WORD_BUFFER_SIZE + problem.space.width, np.int32),
            records=np.empty((3, _PATTERN_BATCH_SIZE), np.int64),
        )
        self._pending_count = self._drained_count = 0

    def advance(self, iterations: int) -> None:
        state = self._state
        self._reserve_capacity()
        self._pending_count = _traverse(state, iterations)
        self.iterations, self.complete = state.iterations, state.depth < state.root_depth

    def drain(self) -> Iterator[Patterns]:
        pattern_count, self._pending_count = self._pending_count, 0
        if not pattern_count:
            return
        self._drained_count = pattern_count
        (starts, supports) = self._state.records[:2, :pattern_count].copy()
        words = self._state.words[: starts[-1] + self._state.words[starts[-1]] + 1].copy()
        yield Patterns(self.space, words, starts, supports, self.space.qualities(words, starts))

    def get_iteration_indices(self, batch: Patterns) -> Int64Array:
        """Return the zero-based iteration of each pattern in `batch`, the last one drained."""
        starts, _, iteration_indices = self._state.records[:, : self._drained_count]
        is_unfiltered = len(batch) == len(starts)
        return np.array(
            iteration_indices
            if is_unfiltered
            else iteration_indices[np.searchsorted(starts, batch.starts)]
        )

    @property
    def path(self) -> TreePath:
        return tuple(self._state.attempt_counts[: self._state.depth + 1].tolist())

    def seek_range(self, path: TreePath, root_depth: int, max_root_attempts: int) -> None:
        """Seek forward to `path`, and restrict the rest of the traversal.

        It ends when the node at `root_depth` has made `max_root_attempts` attempts.
        """
        state = self._state
        state.root_depth = root_depth
        state.max_root_attempts = max_root_attempts
        self.complete = False
        pairs = enumerate(zip(self.path, path, strict=False))
        differing = (depth for depth, (current, target) in pairs if current != target)
        fork_depth = next(differing, len(path) - 1)
        for depth in range(fork_depth, len(path)):
            state.depth = depth
            self._reserve_capacity()
            if depth > fork_depth:
                state.attempt_counts[depth] = 0
            while (status := _skip_children(state, path[depth])) == BUFFER_FULL:
                self.branching.grow(self._problem.memory)
            if status == NO_MORE_CHILDREN:  # The node has fewer children than `path` assumes.
                state.depth, self.complete = depth - 1, True
                return

    def _reserve_capacity(self) -> None:
        state, memory = self._state, self._problem.memory
        if state.depth + 2 > len(state.attempt_counts):
            state.attempt_counts = memory.grow(state.attempt_counts, state.depth + 2)
        if state.is_buffer_full:
            self.branching.grow(memory)
            state.is_buffer_full = False
