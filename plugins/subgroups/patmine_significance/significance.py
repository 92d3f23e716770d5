"""Tests patterns for significance, with a correction for the search that selected them."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

import attrs
import numpy as np
from attrs import validators

from patmine import (
    InputError,
    Patterns,
    Problem,
    ProblemFilter,
    Search,
    Task,
    component,
    needing,
    option,
)
from patmine.hooks import Display, DisplayContext
from patmine.patterns import concatenate_patterns
from patmine_significance import holdout, permutation
from patmine_significance.display import declare_test_display
from patmine_significance.duplicates import select_independent_rows
from patmine_significance.hypotheses import Hypotheses

MAX_PATTERNS = 10_000


@component
class Significance(ProblemFilter):
    """Add `p_value` and `significant`, corrected for the search. It drops nothing."""

    name = "significance"
    offers = frozenset({"timed"})
    uses_workers = True
    method: Literal["permutation", "holdout", "conditional"] = option(
        "permutation",
        "Search shuffled targets too; test on rows that the search did not see; or take the "
        "p-values of a search that tests each finding against the others.",
    )
    alpha: float = option(
        0.05, "The family-wise error rate.", validators.ge(1e-4), validators.lt(1)
    )
    shuffles: int | None = option(
        None, "By default 24 to 199, by the table's size.", validators.ge(1)
    )
    search: Search = option({"use": "beam", "width": 2}, "The search to run on each shuffle.")
    held_out: float = option(
        1 / 3, "The fraction of rows that holdout tests on.", validators.gt(0), validators.lt(1)
    )

    @property
    def needs(self) -> Mapping[str, str]:  # type: ignore[override]
        if self.method == "conditional":
            return {"tested": "a search that tests its findings, such as residual"}
        return needing("editing", "measure")

    def __attrs_post_init__(self) -> None:
        if "ranked" not in self.search.offers or self.search.needs.keys() - {"steps", "measure"}:
            raise ValueError(f"{self.search.name!r} cannot search a shuffle; use beam or mcts")

    def hold_out(self, task: Task) -> Task:
        return holdout.select_search_rows(task, self.held_out) if self.method == "holdout" else task

    def narrow(
        self, batches: Iterator[Patterns], problem: Problem, stats: dict[str, Any]
    ) -> Iterator[Patterns]:
        stats |= {"test": self.method, "alpha": self.alpha}
        if (patterns := _concatenate_batches(batches)) is None:
            return
        task = problem.full_task or problem.task
        if self.method == "conditional":
            p_values = patterns.metrics["p_value"]
        elif problem.full_task is None:
            rows = select_independent_rows(task, stats)
            hypotheses = Hypotheses.from_rows(patterns, task, problem.require_measure(), rows)
            p_values = permutation.compute_p_values(
                hypotheses, problem, self.search, self.alpha, self.shuffles, stats
            )
        else:
            patterns = holdout.translate_to_full_task(patterns, problem, task)
            rows = select_independent_rows(task, stats)
            rows = rows[~np.isin(task.source_rows[rows], problem.task.source_rows)]
            hypotheses = Hypotheses.from_rows(patterns, task, problem.require_measure(), rows)
            p_values = holdout.compute_p_values(
                hypotheses, problem.seed, self.alpha, self.shuffles, stats
            )
            # The bound and the history describe the searched rows, not the table.
            stats |= {
                "rows_held_out": task.rows - problem.task.rows,
                "quality_bound": None,
                "history": None,
            }
        metrics = {"p_value": p_values, "significant": p_values <= self.alpha * (1 + 1e-12)}
        if (is_untested := np.isnan(p_values)).any():
            stats["untested"] = int(is_untested.sum())
            metrics = {
                name: np.where(is_untested, np.array(None), values)
                for name, values in metrics.items()
            }
        yield from attrs.evolve(patterns, metrics={**patterns.metrics, **metrics}).iter_chunks()

    @classmethod
    def declare_display(cls, context: DisplayContext) -> Display:
        return declare_test_display(context.stats)


def _concatenate_batches(batches: Iterator[Patterns]) -> Patterns | None:
    nonempty_batches, pattern_count = [], 0
    for batch in filter(len, batches):
        nonempty_batches.append(batch)
        if (pattern_count := pattern_count + len(batch)) > MAX_PATTERNS:
            message = f"significance tests at most {MAX_PATTERNS:,} patterns; put top before it"
            raise InputError(message, key="filters")
    return concatenate_patterns(nonempty_batches) if nonempty_batches else None
