import itertools
import math

import pytest

import patmine
from patmine.hooks.registry import Registry
from support.subgroup_oracle import MEASURES, TOY_TABLE, run_search

P, N = 5, 7
COUNTS = list(itertools.product(range(P + 1), range(N + 1)))


@pytest.fixture(params=MEASURES)
def measure(request):
    return Registry().find("measure", request.param)()


def test_score_matches_definition(measure):
    for p, n in COUNTS[1:]:
        assert measure.score(p, n, P, N) == pytest.approx(
            MEASURES[measure.name](p, n, P, N), abs=1e-12
        )


def test_range_equals_extreme_scores(measure):
    scores = [measure.score(p, n, P, N) for p, n in COUNTS]
    assert measure.range(P, N) == pytest.approx((min(scores), max(scores)))


def test_bound_equals_best_subset_score(measure):
    for p, n in COUNTS:
        expected = max(measure.score(q, m, P, N) for q, m in COUNTS if q <= p and m <= n)
        assert measure.bound(p, n, P, N) == pytest.approx(expected)


def test_score_of_large_counts_does_not_overflow(measure):
    counts = (900_000_000, 10_000_000, 1_000_000_000, 1_000_000_000)
    assert measure.score(*counts) == pytest.approx(float(MEASURES[measure.name](*counts)))


def test_measure_returning_nan_raises_arithmetic_error():
    class Undefined(patmine.Measure):
        name = "undefined"

        def score(self, positives, negatives, all_positives, all_negatives):
            return math.nan

    with pytest.raises(ArithmeticError, match="NaN"):
        run_search(TOY_TABLE, label="l1", measure=Undefined())
