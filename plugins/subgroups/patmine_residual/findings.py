"""Tests each subgroup of a set against the others, and estimates its effect."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from patmine.jit import BoolArray, count_bits, unpack_bits
from patmine_residual.regression import Link
from patmine_residual.round_search import Round, ScoredPattern
from patmine_residual.selection_bias import compute_true_shares, estimate_optimism, to_z_score
from patmine_residual.subgroup_set import SubgroupSet, Term

_MIN_MARGINAL_GAIN = 2.0  # A z-score of 2 against the table's mean, or the subgroup is not listed.
_MAX_VARIANCE_INFLATION = 10.0
_MAX_SHORT_CODE_LENGTH = 12.0  # About one condition.
_SAFE_GAIN = 200.0
_PRIOR_ROW_COUNT = 2
ALPHA = 0.05  # For the order of the list. The filter `significance` has the user's level.


PValue = Callable[[ScoredPattern], float]


class Finding(NamedTuple):
    pattern: ScoredPattern  # Its gain is that over the table's mean.
    fields: dict[str, Any]
    is_plausible: bool
    """True if it is nearly significant, or is short and differs significantly from the table."""


class _Test(NamedTuple):
    """A term's test against some other terms. `search_round` is valid until the next test."""

    search_round: Round
    pattern: ScoredPattern  # Its gain is that with the others' coefficients held fixed.
    gain: float  # That with them refitted.

    @property
    def adjusted(self) -> ScoredPattern:
        return self.pattern._replace(gain=self.gain)


def _run_test(subgroups: SubgroupSet, term: Term, others: list[int]) -> _Test:
    """Test `term` against the terms `others`; on the linear scale if it is not in the model."""
    model = subgroups.model
    index = next((i for i, other in enumerate(subgroups.terms) if other is term), None)
    fit = model.table.fit(others, Link.LINEAR if index is None else None)
    search_round = subgroups.start_round(fit, model.build_scorers(fit)[term.sign])
    pattern = search_round.score_pattern(term.pattern.words)
    inflation = 1.0 if index is None else model.table.compute_variance_inflation(index, others)
    return _Test(search_round, pattern, pattern.gain * min(inflation, _MAX_VARIANCE_INFLATION))


def _choose_conditioning_sets(subgroups: SubgroupSet, compute_p_value: PValue) -> list[list[int]]:
    """Return, for each term, the terms to test it against, by backward elimination.

    Two terms that share one effect would otherwise both fail, each being explained by the other.
    """
    terms = subgroups.terms
    kept = list(range(len(terms)))
    unsettled = [i for i in kept if _may_fail(subgroups, i)]
    conditioning_sets: dict[int, list[int]] = {}
    while unsettled:
        others = {i: [other for other in kept if other != i] for i in unsettled}
        tested = {i: _run_test(subgroups, terms[i], others[i]).adjusted for i in unsettled}
        unsettled = [i for i in unsettled if compute_p_value(tested[i]) > ALPHA]
        if unsettled:
            weakest = min(unsettled, key=lambda i: tested[i].get_net_gain(1.0))
            conditioning_sets[weakest] = others[weakest]
            unsettled.remove(weakest)
            kept.remove(weakest)
    return [conditioning_sets.get(i, [j for j in kept if j != i]) for i in range(len(terms))]


def _may_fail(subgroups: SubgroupSet, index: int) -> bool:
    """Return False if the cells' likelihood shows that term `index` passes by a wide margin."""
    model = subgroups.model
    fit = model.table.fit([other for other in range(len(subgroups.terms)) if other != index])
    gain = model.full_fit.log_likelihood - fit.log_likelihood
    return model.response.arms is not None or gain < _SAFE_GAIN


def _score_marginals(subgroups: SubgroupSet, terms: list[Term]) -> dict[int, ScoredPattern]:
    """Return each of `terms` with its gain over the table's mean, by index."""
    baseline, marginals = subgroups.model.table.fit([]), dict[int, ScoredPattern]()
    for sign, scorer in subgroups.model.build_scorers(baseline).items() if terms else ():
        search_round = subgroups.start_round(baseline, scorer)
        for index, term in enumerate(terms):
            if term.sign == sign:
                marginals[index] = search_round.score_pattern(term.pattern.words)
    return marginals


def iter_findings(
    subgroups: SubgroupSet, intersection: Term | None, compute_p_value: PValue
) -> Iterator[Finding]:
    """Yield the terms, and `intersection`, that differ from the whole table in their direction."""
    response = subgroups.response
    terms = [*subgroups.terms, *filter(None, [intersection])]
    conditioning_sets = _choose_conditioning_sets(subgroups, compute_p_value)
    conditioning_sets.append(list(range(len(subgroups.terms))))
    marginals = _score_marginals(subgroups, terms)
    overall = response.compute_interval(slice(None), response.weights).value
    for index, term in enumerate(terms):
        selected, marginal = unpack_bits(term.pattern.cover, len(response.values)), marginals[index]
        fields, relevance = response.describe(selected), response.get_relevance(selected)
        deviation = term.sign * (fields[response.estimate_name] - overall)
        if not (min(marginal.gain, relevance) >= _MIN_MARGINAL_GAIN and deviation > 0):
            continue
        test = _run_test(subgroups, term, conditioning_sets[index])
        marginal_p_value = max(compute_p_value(marginal), math.exp(-relevance))
        fields["p_value"] = max(compute_p_value(test.adjusted), marginal_p_value)
        if term is intersection and fields["p_value"] > ALPHA:
            continue
        # The part of the deviation that the other subgroups do not explain.
        excess = deviation * min(1.0, to_z_score(test.pattern.gain) / to_z_score(marginal.gain))
        fields |= _correct_estimate(subgroups, term, selected, fields, test, deviation, excess)
        is_short = marginal.code_length <= _MAX_SHORT_CODE_LENGTH
        is_plausible = test.gain >= marginal.code_length or (is_short and marginal_p_value <= ALPHA)
        yield Finding(marginal, fields, is_plausible)


def _correct_estimate(
    subgroups: SubgroupSet,
    term: Term,
    selected: BoolArray,
    fields: Mapping[str, Any],
    test: _Test,
    deviation: float,
    excess: float,
) -> dict[str, float]:
    """Return the interval and the expected value of a finding, allowing for its selection."""
    response, setup = subgroups.response, subgroups.setup
    name, (min_value, max_value) = response.estimate_name, response.value_range
    value, low, high = fields[name], fields[f"{name}_low"], fields[f"{name}_high"]
    if subgroups.model.weights is not response.weights:  # Duplicates count once.
        _, low, high = response.compute_interval(selected, subgroups.model.weights)
    code_length = max(test.pattern.code_length + setup.selection_length, setup.min_gain)
    optimism = _estimate_optimism(test.search_round, test.pattern)
    shares = compute_true_shares(test.gain, optimism, code_length, ALPHA)
    bias, max_bias = (excess * (1 - share) for share in shares)
    if fields["p_value"] <= ALPHA:  # The test itself excludes what the others expect.
        max_bias = min(max_bias, max(excess - (value - low if term.sign > 0 else high - value), 0))
    low, high = (low - max_bias, high) if term.sign > 0 else (low, high + max_bias)
    low, high = max(low, min_value), min(high, max_value)
    # Pseudo-rows at the table's mean keep a pure subgroup from promising 100%.
    bias += deviation * _PRIOR_ROW_COUNT / (count_bits(term.pattern.cover) + _PRIOR_ROW_COUNT)
    expected = min(max(value - term.sign * bias, low), high)
    return {f"{name}_low": low, f"{name}_high": high, f"{name}_expected": expected}


def _estimate_optimism(test_round: Round, pattern: ScoredPattern) -> float:
    price = test_round.measure.price
    parts = [
        (pattern.gain - general.gain, price * (pattern.code_length - general.code_length))
        for general in test_round.iter_generalisations(pattern)
    ]
    return estimate_optimism(parts or [(math.inf, price * pattern.code_length)])
