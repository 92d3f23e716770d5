"""Samples patterns to test laws on, and formats them for counterexamples."""

import collections
import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from patmine.common.errors import InputError
from patmine.jit.bitset import get_word_count, unpack_bits
from patmine.jit.types import Cover, Int32Array, Int64Array
from patmine.patterns.batch import Patterns
from patmine.patterns.compiled_space import CompiledSpace
from patmine.patterns.evaluator import Judge
from patmine.patterns.space import Candidate, Space
from patmine.search.problem import Problem
from patmine.testing.errors import require
from patmine.testing.laws import report_exceptions, require_enough
from patmine.testing.trial import MAX_PATTERNS, Trial

Words = tuple[int, ...]
Rows = frozenset[int]

ROOT: Words = (0,)
WITNESS_COVERS = "witness-covers"
"""Offered by a language whose cover is one of many equally good sets of rows, such as a longest
chain. A specialisation's cover is then no larger, but need not lie inside."""

_MAX_LISTED_ROWS = 6
_MAX_SAMPLED_MOVES = 24
_PATH_COUNT, _PATH_DEPTH = 8, 12
_TINY_TASK_COUNT, _TINY_ROW_COUNT, _TINY_COLUMN_COUNT, _MAX_TINY_PATTERNS = 4, 7, 2, 2000


class Harness:
    """Wraps a problem, so that laws can call its space with tuples and sets instead of arrays."""

    def __init__(self, problem: Problem) -> None:
        assert problem.language is not None
        self.problem, self.space, self.task = problem, problem.space, problem.task
        self.offers = problem.language.offers
        self.counts_rows = self.task.support_unit == "rows" or _has_custom_rows(self.space)
        """True if a support equals the size of a cover."""
        self.get_covered_rows = functools.cache(self._compute_covered_rows)
        self.format_pattern = functools.cache(self._format_pattern)

    def create_candidate(self, words: Words) -> Candidate:
        candidate = self.space.candidate()
        candidate.words[: len(words)] = words
        self.space.cover(candidate.words, candidate.cover)
        return candidate

    def read_words(self, array: Int32Array) -> Words:
        require(
            0 <= array[0] < len(array),
            f"words[0] is {array[0]}, but the space's width is {len(array)}",
        )
        return tuple(array[: array[0] + 1].tolist())

    def read_rows(self, cover: Cover) -> Rows:
        return to_row_set(cover, self.space)

    def _compute_covered_rows(self, words: Words) -> Rows:
        return compute_covered_rows(words, self.space)

    def _format_pattern(self, words: Words) -> str:
        return repr(self.space.describe(np.array(words, np.int32)).text)

    def format_rows(self, rows: Iterable[int]) -> str:
        """Format `rows` as 1-based source row numbers, unless the space has custom rows."""
        has_custom_rows = _has_custom_rows(self.space) or self.space.rows != self.task.rows
        numbers = sorted(
            row if has_custom_rows else int(self.task.source_rows[row]) + 1 for row in rows
        )
        omitted_count = len(numbers) - _MAX_LISTED_ROWS
        listed = ", ".join(map(str, numbers[:_MAX_LISTED_ROWS]))
        if omitted_count > 0:
            listed += f" and {omitted_count} more"
        noun = "rows" if len(numbers) > 1 else "row"
        owner = "the space's " if has_custom_rows else ""
        return f"{owner}{noun} {listed}" if numbers else "no row"

    def compile_space(self) -> CompiledSpace:
        return CompiledSpace.from_space(
            self.space, Judge.of(self.task, self.problem.require_measure())
        )

    def require_cover_subset(self, parent: Words, child: Words, operation: str) -> None:
        outer, inner = self.get_covered_rows(parent), self.get_covered_rows(child)
        is_witness = WITNESS_COVERS in self.offers
        if len(inner) <= len(outer) if is_witness else inner <= outer:
            return
        counts = f"has {len(inner)} rows to its {len(outer)}"
        violation = counts if is_witness else f"gains {self.format_rows(inner - outer)}"
        raise AssertionError(
            f"{operation} takes {self.format_pattern(parent)} to {self.format_pattern(child)}, "
            f"which {violation}"
        )

    def require_correct_cover(self, words: Words, actual_rows: Rows, operation: str) -> None:
        expected_rows = self.get_covered_rows(words)
        require(
            expected_rows == actual_rows,
            lambda: (
                f"{operation} gives {self.format_pattern(words)} a cover of "
                f"{len(actual_rows)} rows, and cover() one of {len(expected_rows)}; "
                f"they differ in {self.format_rows(expected_rows ^ actual_rows)}"
            ),
        )


def _has_custom_rows(space: Space) -> bool:
    return type(space).members is not Space.members


class Step(NamedTuple):
    parent: Words
    move: int
    child: Words
    rows: Rows
    """The cover that `step` wrote."""


def to_row_set(cover: Cover, space: Space) -> Rows:
    return frozenset(np.flatnonzero(unpack_bits(cover, space.rows)).tolist())


def compute_covered_rows(words: Words, space: Space) -> Rows:
    out = np.zeros(get_word_count(space.rows), np.uint64)
    space.cover(np.array(words, np.int32), out)
    return to_row_set(out, space)


def create_harness(trial: Trial) -> Harness:
    return Harness(trial.problem())


def sample_indices(count: int, max_count: int = _MAX_SAMPLED_MOVES) -> list[int]:
    """Return at most `max_count` evenly spaced indices below `count`."""
    return sorted({*np.linspace(0, count - 1, min(count, max_count)).round().astype(int).tolist()})


def iter_steps(
    harness: Harness, words: Words, max_count: int = _MAX_SAMPLED_MOVES
) -> Iterator[Step]:
    parent, child = harness.create_candidate(words), harness.space.candidate()
    with report_exceptions(f"moves({harness.format_pattern(words)})"):
        moves = harness.space.moves(parent)
    for move in sample_indices(moves, max_count):
        child.cover[:] = 0
        with report_exceptions(f"move {move} from {harness.format_pattern(words)}"):
            has_child = harness.space.step(parent, move, 0, child)
        if has_child:
            yield Step(words, move, harness.read_words(child.words), harness.read_rows(child.cover))


def sample_steps(harness: Harness) -> list[Step]:
    """Return the steps from each pattern on random paths from the root, shallowest first."""
    random, steps_by_parent = np.random.default_rng(0), dict[Words, list[Step]]()
    path_ends = [ROOT] * _PATH_COUNT
    for _ in range(_PATH_DEPTH):
        steps_by_parent |= {
            words: list(iter_steps(harness, words))
            for words in path_ends
            if words not in steps_by_parent
        }
        choices = [[step for step in steps_by_parent[words] if step.rows] for words in path_ends]
        path_ends = [steps[random.integers(len(steps))].child for steps in choices if steps]
    return [step for steps in steps_by_parent.values() for step in steps]


def search_breadth_first(harness: Harness, max_count: int) -> tuple[list[Words], bool]:
    """Return the frequent patterns that steps reach, and True if the list is complete."""
    seen, queue = {ROOT: None}, collections.deque([ROOT])
    while queue and len(seen) < max_count:
        for step in iter_steps(harness, queue.popleft(), max_count):
            if step.child not in seen and len(step.rows) >= max(harness.task.min_support, 1):
                seen[step.child] = None
                queue.append(step.child)
    return list(seen), not queue


def create_corner_harness(problem: Problem, offset: int = 0) -> Harness:
    """Return a harness for a few rows and columns of `problem`, starting at index `offset`."""
    task = problem.task.take(
        np.array(sample_indices(problem.task.rows - offset, _TINY_ROW_COUNT)) + offset
    )
    columns = (
        task.data.columns[offset:][:_TINY_COLUMN_COUNT] or task.data.columns[:_TINY_COLUMN_COUNT]
    )
    try:
        return Harness(
            problem.with_task(attrs.evolve(task, data=attrs.evolve(task.data, columns=columns)))
        )
    except InputError:  # the language needs another column
        return Harness(problem.with_task(task))


def create_tiny_harnesses(trial: Trial) -> list[tuple[Harness, list[Words]]]:
    """Return harnesses for tiny subsets of the task, each with all its reachable patterns."""
    problem, harnesses = trial.problem(min_support=1, max_length=None), []
    for offset in range(min(_TINY_TASK_COUNT, problem.task.rows)):
        harness = create_corner_harness(problem, offset)
        if not problem.task.positives or 0 < harness.task.positives < harness.task.rows:
            patterns, is_complete = search_breadth_first(harness, _MAX_TINY_PATTERNS)
            if is_complete and len(patterns) > 1:
                harnesses.append((harness, patterns))
    return require_enough(
        harnesses, f"{_TINY_ROW_COUNT} rows on which a brute-force search terminates"
    )


def encode_patterns(patterns: Sequence[Words]) -> tuple[Int32Array, Int64Array]:
    starts = np.cumsum([0, *map(len, patterns)], dtype=np.int64)[:-1]
    return np.array([word for words in patterns for word in words], np.int32), starts


def decode_patterns(words: Int32Array, starts: Int64Array) -> list[Words]:
    return [tuple(words[start : start + words[start] + 1].tolist()) for start in starts.tolist()]


class PatternRecord(NamedTuple):
    """One pattern of a batch."""

    space: Space
    words: Words
    text: str
    fields: Any
    support: int
    quality: float | None
    metrics: dict[str, Any]

    def __str__(self) -> str:
        quality = "" if self.quality is None else f", quality {self.quality:.12g}"
        return f"{self.text!r} (support {self.support}{quality})"

    @property
    def identity(self) -> str:
        """A key that is equal in every copy of the space."""
        return repr((self.text, self.fields))


def to_records(
    batches: Iterable[Patterns], max_count: int | None = MAX_PATTERNS
) -> list[PatternRecord]:
    def iter_records(batch: Patterns) -> Iterator[PatternRecord]:
        pairs = zip(decode_patterns(batch.words, batch.starts), batch.descriptions(), strict=True)
        for index, (words, description) in enumerate(pairs):
            quality = None if batch.quality is None else float(batch.quality[index])
            metrics = {name: values[index] for name, values in batch.metrics.items()}
            support = int(batch.support[index])
            yield PatternRecord(
                batch.space, words, description.text, description.fields, support, quality, metrics
            )

    return list(
        itertools.islice(
            (record for batch in batches for record in iter_records(batch[:max_count])), max_count
        )
    )


def format_batches(batches: Iterable[Patterns]) -> list[str]:
    """Return each pattern with its metrics as a string, for comparing two runs."""
    return [
        str(record) + "".join(f" {name}={value}" for name, value in record.metrics.items())
        for record in to_records(batches, None)
    ]
