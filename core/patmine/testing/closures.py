"""Laws for a language with a meet. The closure of some rows is the cover of their meet."""

from collections.abc import Iterator, Sequence

import numpy as np

from patmine.jit.bitset import pack_bits
from patmine.patterns.language import Language
from patmine.testing.errors import NotClaimed, require
from patmine.testing.laws import law, report_exceptions, require_enough
from patmine.testing.sample_patterns import Harness, Words, sample_indices
from patmine.testing.trial import Trial

_SETS_PER_SIZE = 20
_SET_SIZES = (2, 3, 5, 9)


def sample_row_sets(harness: Harness) -> list[tuple[int, ...]]:
    """Return random sets of rows, by increasing size."""
    random, rows = np.random.default_rng(0), harness.space.rows
    drawn = (random.permutation(rows)[:size] for size in _SET_SIZES for _ in range(_SETS_PER_SIZE))
    singles = [(row,) for row in sample_indices(rows, _SETS_PER_SIZE)]
    return list(dict.fromkeys([*singles, *(tuple(row_set.tolist()) for row_set in drawn)]))


def compute_meet(harness: Harness, rows: Sequence[int]) -> Words | None:
    """Return the meet of `rows`, folded in that order, or None if it is pruned."""
    words, out = np.zeros((2, harness.space.width), np.int32)
    with report_exceptions(f"the meet of {harness.format_rows(rows)}"):
        if not harness.space.row_words(rows[0], words):
            return None
        for row in rows[1:]:
            if not harness.space.meet(words, row, out):
                return None
            words, out = out, words
    return harness.read_words(words)


def _compute_closures(trial: Trial, **changes: int) -> tuple[Harness, dict[tuple[int, ...], Words]]:
    harness = Harness(trial.problem(**changes))
    closed = {
        rows: words
        for rows in sample_row_sets(harness)
        if (words := compute_meet(harness, rows)) is not None
    }
    require_enough([rows for rows in closed if len(rows) > 1], "two rows whose meet is not pruned")
    return harness, closed


def _iter_subsets(rows: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    return (rows[:index] + rows[index + 1 :] for index in range(len(rows)) if len(rows) > 1)


def _format_meet(harness: Harness, rows: Sequence[int], words: Words | None) -> str:
    return (
        f"the meet of {harness.format_rows(rows)} is "
        f"{'pruned' if words is None else harness.format_pattern(words)}"
    )


@law(Language, offers="closure")
def closure_is_extensive(trial: Trial) -> None:
    """The meet of some rows covers them."""
    harness, closed = trial.get_cached(_compute_closures)
    for rows, words in closed.items():
        if missing_rows := set(rows) - harness.get_covered_rows(words):
            raise AssertionError(
                f"{_format_meet(harness, rows, words)}, "
                f"which leaves out {harness.format_rows(missing_rows)}"
            )


@law(Language, offers="closure")
def closure_is_monotone(trial: Trial) -> None:
    """The meet of more rows covers all that the meet of fewer does."""
    harness, closed = trial.get_cached(_compute_closures)
    for rows, words in closed.items():
        for subset in _iter_subsets(rows):
            if (subset_meet := compute_meet(harness, subset)) and (
                missing_rows := harness.get_covered_rows(subset_meet)
                - harness.get_covered_rows(words)
            ):
                meets_text = (
                    f"{_format_meet(harness, subset, subset_meet)}, "
                    f"and {_format_meet(harness, rows, words)}"
                )
                raise AssertionError(
                    f"{meets_text}, which loses {harness.format_rows(missing_rows)}"
                )


@law(Language, offers="closure")
def closure_is_idempotent(trial: Trial) -> None:
    """The meet of all the rows that a meet covers is the same pattern."""
    harness, closed = trial.get_cached(_compute_closures)
    for rows, words in closed.items():
        covered = sorted(harness.get_covered_rows(words) | set(rows))
        if (second_meet := compute_meet(harness, covered)) != words:
            raise AssertionError(
                f"{_format_meet(harness, rows, words)}, "
                f"but {_format_meet(harness, covered, second_meet)}"
            )


@law(Language, offers="closure")
def meets_ignore_order(trial: Trial) -> None:
    """The same rows in any order give the same words."""
    harness, closed = trial.get_cached(_compute_closures)
    for rows, words in closed.items():
        if (
            reversed_meet := compute_meet(harness, rows[::-1])
        ) is not None and reversed_meet != words:
            raise AssertionError(
                f"{_format_meet(harness, rows, words)}, "
                f"but {harness.format_pattern(reversed_meet)} in reverse order"
            )


@law(Language, offers="closure")
def pruning_is_anti_monotone(trial: Trial) -> None:
    """If a meet is pruned, so is the meet of any more rows."""
    harness, closed = trial.get_cached(_compute_closures)
    for rows, words in closed.items():
        for subset in _iter_subsets(rows):
            if compute_meet(harness, subset) is None:
                raise AssertionError(
                    f"{_format_meet(harness, subset, None)}, "
                    f"but {_format_meet(harness, rows, words)}"
                )


@law(Language, offers="closure")
def partners_lose_no_meet(trial: Trial) -> None:
    """`partners` clears only rows whose meet with the pattern is pruned."""
    harness, closed = trial.get_cached(_compute_closures)
    for rows, words in closed.items():
        remaining_rows = pack_bits(np.ones(harness.space.rows, bool))
        harness.space.partners(harness.create_candidate(words).words, remaining_rows)
        for row in sorted(
            set(range(harness.space.rows))
            - harness.read_rows(remaining_rows)
            - harness.get_covered_rows(words)
        ):
            if (meet := compute_meet(harness, (*rows, row))) is not None:
                cleared = (
                    f"for {harness.format_pattern(words)} it clears {harness.format_rows([row])}"
                )
                raise AssertionError(f"{cleared}, but their meet is {harness.format_pattern(meet)}")


@law(Language, offers="closure")
def bottom_is_the_most_specific(trial: Trial) -> None:
    """Every meet covers the rows of `bottom`."""
    harness, closed = _compute_closures(trial, min_support=0)  # Searches use `bottom` only then.
    out = np.zeros(harness.space.width, np.int32)
    if not harness.space.bottom(out):
        raise NotClaimed("the space has no bottom")
    bottom = harness.read_words(out)
    for words in closed.values():
        extra_rows = harness.get_covered_rows(bottom) - harness.get_covered_rows(words)
        require(
            not extra_rows,
            f"{harness.format_pattern(bottom)} covers {harness.format_rows(extra_rows)}, "
            f"unlike {harness.format_pattern(words)}",
        )
