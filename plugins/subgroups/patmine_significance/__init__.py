"""Filters that add effect sizes and p-values to patterns."""

import patmine
from patmine_significance.display import (
    declare_estimate_display,
    declare_test_display,
    format_flag,
    list_estimate_fields,
    list_expectation_facts,
)
from patmine_significance.duplicates import select_independent_rows
from patmine_significance.effect import Effect, compute_rate_metrics
from patmine_significance.significance import Significance

__all__ = [
    "compute_rate_metrics",
    "declare_estimate_display",
    "declare_test_display",
    "format_flag",
    "list_estimate_fields",
    "list_expectation_facts",
    "select_independent_rows",
]


@patmine.hookimpl
def patmine_filters() -> list[type[patmine.Filter]]:
    return [Effect, Significance]
