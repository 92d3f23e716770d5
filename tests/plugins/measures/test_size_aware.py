import functools
import itertools

import pytest
from scipy import stats

from patmine.hooks.registry import Registry
from support.size_aware_oracle import SIZE_AWARE_MEASURES, compute_size_aware_score

TOTALS = (5, 7)
COUNTS = list(itertools.product(range(TOTALS[0] + 1), range(TOTALS[1] + 1)))


def create_measure(use, **options):
    return Registry().find("measure", use)(**options)


@pytest.fixture(params=SIZE_AWARE_MEASURES, ids=lambda options: "-".join(options.values()))
def options(request):
    return request.param


def test_score_matches_definition(options):
    measure = create_measure(**options)
    compute_expected = functools.partial(compute_size_aware_score, options)
    assert measure.score(0, 0, *TOTALS) == 0
    for counts in COUNTS[1:]:
        expected = compute_expected(*counts, *TOTALS)
        assert measure.score(*counts, *TOTALS) == pytest.approx(expected, abs=1e-12)


def test_range_equals_extreme_scores(options):
    measure = create_measure(**options)
    scores = [measure.score(*counts, *TOTALS) for counts in COUNTS]
    assert measure.range(*TOTALS) == pytest.approx((min(scores), max(scores)))


def test_bound_equals_best_subset_score(options):
    measure = create_measure(**options)
    for positives, negatives in COUNTS:
        subsets = itertools.product(range(positives + 1), range(negatives + 1))
        expected = max(measure.score(*counts, *TOTALS) for counts in subsets)
        assert measure.bound(positives, negatives, *TOTALS) == pytest.approx(expected)


@pytest.mark.parametrize("counts", [(900_000_000, 10_000_000), (10_000_000, 900_000_000)])
def test_score_of_large_counts_does_not_overflow(options, counts):
    expected = compute_size_aware_score(options, *counts, 10**9, 10**9)
    assert create_measure(**options).score(*counts, 10**9, 10**9) == pytest.approx(expected)


def test_likelihood_ratio_is_half_of_scipy_g_statistic():
    g_test = stats.chi2_contingency([[4, 1], [1, 6]], correction=False, lambda_="log-likelihood")
    score = create_measure("likelihood-ratio").score(4, 1, *TOTALS)
    assert score == pytest.approx(g_test.statistic / 2)
