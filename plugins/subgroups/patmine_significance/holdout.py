"""Tests the findings on rows that the search did not see."""

import math
from typing import Any

import attrs
import numpy as np

from patmine import InputError, Patterns, Problem, Task
from patmine.jit import Float64Array, Float64Matrix, count_bits_split
from patmine_significance.duplicates import find_original_rows
from patmine_significance.evidence import (
    compute_bonferroni_p_values,
    compute_permutation_p_values,
    compute_qualities,
)
from patmine_significance.hypotheses import Hypotheses

_DEFAULT_SHUFFLE_COUNT = 399
_MAX_SHUFFLED_ROWS = 5000


def select_search_rows(task: Task, held_out_fraction: float) -> Task:
    """Return `task` without `held_out_fraction` of each class. Copies of a row stay together."""
    random, originals = np.random.default_rng(task.seed), find_original_rows(task)
    distinct_rows = np.unique(originals)
    classes = np.split(distinct_rows, [np.searchsorted(distinct_rows, task.positives)])
    search_rows = [
        random.permutation(rows)[math.ceil(held_out_fraction * len(rows)) :] for rows in classes
    ]
    if any(
        len(rows) and not len(class_search_rows)
        for rows, class_search_rows in zip(classes, search_rows, strict=True)
    ):
        message = f"a class has too few rows to hold out {held_out_fraction:g} of them"
        raise InputError(message, key="filters")
    return task.take(np.flatnonzero(np.isin(originals, np.concatenate(search_rows))))


def translate_to_full_task(patterns: Patterns, problem: Problem, full_task: Task) -> Patterns:
    """Return the same descriptions, counted and ranked on all rows."""
    space = problem.with_task(full_task).space
    words = [
        space.translate(patterns.words[start:], patterns.space)
        for start in patterns.starts.tolist()
    ]
    starts = np.cumsum([0, *map(len, words[:-1])])
    translated = Patterns(space, np.concatenate(words), starts, patterns.support)
    counts = [count_bits_split(cover, full_task.positives) for cover in translated.covers()]
    positives, negatives = np.array(counts).T
    quality = compute_qualities(translated, full_task, problem.require_measure())
    translated = attrs.evolve(
        translated, support=positives + negatives, quality=quality, metrics={"positives": positives}
    )
    return translated[np.argsort(-quality, kind="stable")]


def compute_p_values(
    hypotheses: Hypotheses,
    seed: int,
    alpha: float,
    shuffle_count: int | None,
    stats: dict[str, Any],
) -> Float64Array:
    """Apply Westfall and Young's correction, or Bonferroni's if shuffling is too slow."""
    observed, evidence = hypotheses.compute_statistics(), hypotheses.evidence
    is_large = shuffle_count is None and len(hypotheses.rows) > _MAX_SHUFFLED_ROWS
    if evidence is None or (is_large and evidence.is_calibrated):
        return compute_bonferroni_p_values(observed, math.log(len(observed)))
    masks = np.array([mask for mask in hypotheses.iter_masks() if mask.any()], np.float64)
    masks, totals = masks.reshape(-1, len(hypotheses.rows)), evidence.values.sum(axis=0)

    def compute_maximum(values: Float64Matrix) -> float:
        return max((evidence.quality(sums, totals) for sums in masks @ values), default=-math.inf)

    random = np.random.default_rng([seed, 1])
    shuffle_count = shuffle_count or max(_DEFAULT_SHUFFLE_COUNT, math.ceil(1 / alpha))
    maxima = [compute_maximum(random.permutation(evidence.values)) for _ in range(shuffle_count)]
    stats["p_value_floor"] = 1 / (shuffle_count + 1)
    return compute_permutation_p_values(maxima, observed)
