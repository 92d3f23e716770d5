"""Logs the thresholds and records the columns of a run that finds no pattern."""

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from patmine.common.logs import logger
from patmine.patterns.batch import Patterns
from patmine.recipe.model import Recipe
from patmine.results.schema import RunStats
from patmine.search.problem import Problem
from patmine.search.search import Exploration


def report_empty_result(
    batches: Iterator[Patterns],
    recipe: Recipe,
    problem: Problem,
    exploration: Exploration,
    stats: RunStats,
) -> Iterator[Patterns]:
    """Yield `batches`. If they are empty, set `stats["columns"]` and log the thresholds."""
    pattern_count, is_trivial = 0, False
    for batch in filter(len, batches):
        pattern_count += len(batch)
        is_trivial = pattern_count == 1 and not batch.words[batch.starts[0]]
        yield batch
    if not pattern_count:
        stats["columns"] = _list_columns(recipe, problem, exploration)
    elif not is_trivial:
        return
    if "tested" in recipe.search.offers:  # No finding is then an answer, not a threshold's fault.
        return
    # After Ctrl-C or at an enumeration's budget, the thresholds may not be the cause.
    has_ended = exploration.complete or "ranked" in recipe.search.offers
    if not has_ended or problem.cancel_event.is_set():
        return
    if hint := ", or ".join(_iter_threshold_hints(recipe)):
        subject = "only the pattern of all rows" if pattern_count else "no pattern"
        logger.warning("%s was found; %s", subject, hint)


def _iter_threshold_hints(recipe: Recipe) -> Iterator[str]:
    sections: list[tuple[str, Any]] = [
        ("constraints", recipe.constraints),
        *recipe.iter_components(),
    ]
    for key, section in sections:
        for field in attrs.fields(type(section)):
            direction, value = field.metadata.get("relax"), getattr(section, field.name)
            if direction is None or value is None:
                continue
            is_lowest = not value or (value == 1 and isinstance(value, int))
            if direction == "raise" or not is_lowest:
                yield f"{direction} {key}.{field.name} (now {value})"


def _list_columns(recipe: Recipe, problem: Problem, exploration: Exploration) -> dict[str, str]:
    """Return the type name of each column that a pattern would have after `quality`."""
    types: dict[str, type] = {"positives": int} if problem.task.positives else {}
    for section in (recipe.search, *recipe.filters):
        types |= section.added_columns
    space = getattr(exploration, "space", problem.space)  # A search may have a separate space.
    if wording := space.wording(np.zeros(1, np.int32), np.zeros(0, np.int64)):
        types |= dict.fromkeys(wording.fields, str)
    elif space is problem.space:  # Only a language's space has a most general pattern.
        for name, value in space.describe(space.candidate().words).fields.items():
            types[name] = type(value) if type(value) in {bool, int, float} else str
    return {name: column_type.__name__ for name, column_type in types.items()}
