"""The diversity and redundancy of a pattern set (definitions 29 and 30)."""

from collections.abc import Sequence
from typing import Any

from attrs import validators

from patmine import Patterns, Recipe, Summary, component, needing, option
from patmine.hooks import Display, DisplayContext
from patmine_filters.overlap import Diverse, LocalOptima

MAX_PATTERNS = 10_000  # the work is quadratic


@component
class Diversity(Summary):
    """The total quality of the patterns that `diverse` keeps, and the fraction that it drops."""

    name = "diversity"
    needs = needing("ranked")
    threshold: float | None = option(
        None,
        "The Jaccard threshold; by default that of the recipe's filter, or 0.5.",
        validators.ge(0),
        validators.le(1),
    )

    def summarise(self, batches: Sequence[Patterns], recipe: Recipe) -> dict[str, Any]:
        pattern_count = sum(map(len, batches))
        if pattern_count > MAX_PATTERNS:
            return {}
        thresholds = [
            pattern_filter.threshold
            for pattern_filter in recipe.filters
            if isinstance(pattern_filter, Diverse | LocalOptima)
        ]
        threshold = min(thresholds, default=0.5) if self.threshold is None else self.threshold
        conclusion = recipe.measure.conclusion if recipe.measure else None
        selected_batches = list(Diverse(threshold=threshold).select(iter(batches), conclusion))
        return {
            "diversity": float(sum(batch.scores.sum() for batch in selected_batches)),
            "redundancy": 1 - sum(map(len, selected_batches)) / pattern_count
            if pattern_count
            else 0.0,
        }

    @classmethod
    def declare_display(cls, context: DisplayContext) -> Display:
        stats = context.stats
        if "diversity" not in stats:
            return Display()
        text = f"Diversity {stats['diversity']:.4g}, redundancy {stats['redundancy']:.2g}."
        return Display(search_notes=(text,))
