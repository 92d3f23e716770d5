"""Selects the next beam."""

import heapq
from collections.abc import Iterator

import numpy as np

from patmine import Patterns, native
from patmine.jit import Cover, Float64Array, trailing_zeros


@native
def _sum_and_discount(cover: Cover, weights: Float64Array, discount: float) -> float:
    """Return the sum of `weights` over `cover`, and multiply those weights by `discount`."""
    total = 0.0
    for word in range(len(cover)):
        bits = cover[word]
        while bits:
            row = 64 * word + trailing_zeros(bits)
            bits &= bits - np.uint64(1)
            total += weights[row]
            weights[row] *= discount
    return total


def select_cover_diverse(
    ranked: Patterns, width: int, discount: float
) -> Iterator[Patterns | None]:
    """Select `width` patterns by quality times mean row weight, discounting covered rows.

    Weights only decrease, so a candidate is rescored only when it reaches the head of the queue.
    Selecting a wide beam is slow, so None is yielded after each candidate, and the beam last.
    """
    weights, selected = np.ones(ranked.space.rows), list[int]()
    queue = [(-quality, index, 0) for index, quality in enumerate(ranked.scores.tolist())]
    while queue and len(selected) < width:
        negated_score, index, selected_count = heapq.heappop(queue)
        candidate = ranked[index : index + 1]
        (cover,) = candidate.covers()
        if selected_count == len(selected) or negated_score >= 0:
            selected.append(index)
            _sum_and_discount(cover, weights, discount)
        else:
            mean_weight = _sum_and_discount(cover, weights, 1.0) / candidate.support[0]
            negated_score = -candidate.scores[0] * mean_weight if mean_weight else 0.0
            heapq.heappush(queue, (negated_score, index, len(selected)))
        yield None
    yield ranked[np.array(selected, np.intp)]
