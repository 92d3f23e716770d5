"""The searches that list every frequent sequence, with the metrics of thesis chapter 6."""

import itertools
from collections.abc import Callable, Iterator
from typing import Literal

import attrs
import numpy as np

from patmine import (
    Candidate,
    InputError,
    Judge,
    Patterns,
    Problem,
    Struct,
    Task,
    component,
    evaluate,
    native,
    option,
)
from patmine.jit import Cover, Float64Array, Int32Array, Int64Array, Int64Matrix
from patmine.patterns import score_counts
from patmine_concepts import Enumeration, TreeWalk
from patmine_measures import Precision
from patmine_sequences.growth import DualSelection, GrowthTree
from patmine_sequences.sequence_column import are_dual, get_action_name
from patmine_sequences.space import NEEDS_SEQUENCES, get_sequence_space


class Balance(Precision):
    """The share of the covered games that the target class wins (section 6.4)."""

    name = "balance"


class _CountingEnumeration(Enumeration):
    """An enumeration that derives each batch's metrics from the tree's support counts."""

    def __init__(
        self,
        problem: Problem,
        tree: GrowthTree,
        add_metrics: Callable[[Patterns, Int64Matrix], Patterns],
    ) -> None:
        super().__init__(problem, tree)
        self._tree, self._add_metrics = tree, add_metrics

    def drain(self) -> Iterator[Patterns]:
        return (self._add_metrics(batch, self._tree.take_counts()) for batch in super().drain())


@component
class PrefixSpan(TreeWalk):
    """Every frequent sequence; under a measure, each with its quality."""

    name = "prefixspan"
    takes_measure = True
    needs = NEEDS_SEQUENCES
    defaults = {"language": "sequence"}
    frequent_in: Literal["all", "target", "each"] = option(
        "all",
        "Where min_support must hold: in all rows, in the target class, or in it and the rest.",
    )

    def enumeration(self, problem: Problem) -> Enumeration:
        space, task = get_sequence_space(problem.space), problem.task
        min_supports = self._get_min_supports(task)
        if problem.measure is None:
            return Enumeration(
                problem, GrowthTree.from_database(space.database, space.max_length, min_supports)
            )
        sides = np.arange(task.rows) >= task.positives
        tree = GrowthTree.from_database(space.database, space.max_length, min_supports, sides=sides)
        judge = Judge.of(attrs.evolve(task, min_support=1), problem.measure)
        scorer = _Scorer(cover=space.cover, judge=judge, scratch=space.candidate())

        def add_qualities(batch: Patterns, counts: Int64Matrix) -> Patterns:
            quality = np.empty(len(batch))
            _score_patterns(scorer, batch.words, batch.starts, counts, quality)
            return attrs.evolve(batch, quality=quality, metrics={"positives": counts[0]})

        relaxed = attrs.evolve(problem, task=attrs.evolve(task, min_support=1))
        return _CountingEnumeration(relaxed, tree, add_qualities)

    def _get_min_supports(self, task: Task) -> tuple[int, int, int]:
        """Return the minimum supports overall, among the positives and among the negatives."""
        if self.frequent_in == "all":
            return max(task.min_support, 1), 0, 0
        if not task.positives:
            message = f"frequent_in: {self.frequent_in} needs a measure of classes, such as balance"
            raise InputError(message, key="search.frequent_in")
        positives, negatives = (
            max(1, task.resolve_min_support(row_count))
            for row_count in (task.positives, task.rows - task.positives)
        )
        if self.frequent_in != "each":
            negatives = 0
        return positives + negatives, positives, negatives


class _Scorer(Struct):
    cover: Callable[[Int32Array, Cover], None]
    judge: Judge
    scratch: Candidate


@native
def _score_patterns(
    scorer: _Scorer, words: Int32Array, starts: Int64Array, counts: Int64Matrix, out: Float64Array
) -> None:
    judge, scratch = scorer.judge, scorer.scratch
    for position, start in enumerate(starts):
        if len(judge.totals):  # With weights or a numeric target, counts do not suffice.
            scorer.cover(words[start:], scratch.cover)
            evaluate(judge, scratch)
            out[position] = scratch.quality
        else:
            out[position] = score_counts(judge, counts[0, position], counts[1, position])


@component
class BalanceSpan(TreeWalk):
    """The signed sequences that are frequent together with their dual, and their balance."""

    name = "balancespan"
    added_columns = {"balance": float, "dual_support": int, "common": int}
    needs = NEEDS_SEQUENCES
    defaults = {"language": "sequence"}
    list: DualSelection = option(
        "first", "Of each dual pair: the one that starts with the winner, the winning one, or both."
    )

    def enumeration(self, problem: Problem) -> Enumeration:
        space, min_support = get_sequence_space(problem.space), max(problem.task.min_support, 1)
        data = space.database
        levels, is_frequent = data.column.levels, data.is_frequent(min_support)
        if levels and all(
            isinstance(level, str) and get_action_name(level) == level for level in levels
        ):
            hint = "end their names with + and -, or set data.reader.signed=true for an event log"
            raise InputError(f"'balancespan' needs signed items; {hint}", key="data")
        pairs = [
            (item, item + 1)
            for item, pair in enumerate(itertools.pairwise(levels))
            if are_dual(*pair) and is_frequent[item] and is_frequent[item + 1]
        ]
        duals = np.array(pairs, np.int32).ravel(), self.list
        tree = GrowthTree.from_database(
            data, space.max_length, (2 * min_support, min_support, min_support), duals=duals
        )
        return _CountingEnumeration(problem, tree, _add_balance)


def _add_balance(batch: Patterns, counts: Int64Matrix) -> Patterns:
    """Add the balance of Equation 6.2. 0/0 is 1/2, so that a dual pair's balances sum to 1."""
    support, dual_support, common = counts
    decisive_count = support + dual_support - 2 * common
    balance = np.divide(
        support - common, decisive_count, np.full(len(batch), 0.5), where=decisive_count > 0
    )
    metrics = {"balance": balance, "dual_support": dual_support, "common": common}
    return attrs.evolve(batch, metrics=metrics)
