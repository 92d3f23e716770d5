"""The subgroups that explain one response: forward selection, with refitting and pruning."""

import functools
from typing import NamedTuple

import attrs
import numpy as np

from patmine import Problem, Search
from patmine.jit import (
    Float64Array,
    Float64Matrix,
    Int32Array,
    Int64Array,
    count_bits,
    count_intersection,
)
from patmine.search import Steps
from patmine_residual.model import Model
from patmine_residual.regression import Fit, Link
from patmine_residual.responses import Response
from patmine_residual.round_search import (
    ResidualMeasure,
    Round,
    ScoredPattern,
    compute_jaccard,
    to_patterns,
)
from patmine_residual.scores import Scorer

_MIN_IMPROVEMENT = 1e-6
_MIN_UNCHANGED_JACCARD = 0.9
_MIN_LINK_GAIN = 8.0  # In nats. Below it, no intersection can be significant.
_MIN_NESTED_SHARE = 0.9
# Shares of a term's gain below which a generalisation, or a split, is not worth a fit.
_MIN_RETAINED_GAIN, _MIN_PART_GAIN = 0.4, 0.2
_MIN_REFIT_OVERLAP = 0.1  # A new subgroup refits those of which it covers this share.


class Term(NamedTuple):
    pattern: ScoredPattern
    sign: int


@attrs.define(eq=False, slots=False)
class SearchSetup:
    """What all sets of one run share."""

    problem: Problem  # Without row weights.
    search: Search
    refit_search: Search
    max_iterations: int
    price: float
    discount: float
    selection_length: float  # The code length of the choice of a response and a sign.
    min_gain: float = 2.5  # However short the description.
    _buffers: dict[int, Float64Matrix] = attrs.field(factory=dict, init=False)

    @functools.cached_property
    def has_code_lengths(self) -> bool:
        try:
            self.problem.space.get_code_length(np.zeros(1, np.int32))
        except NotImplementedError:
            return False
        return True

    def get_code_length(self, words: Int32Array) -> float:
        return self.problem.space.get_code_length(words) if self.has_code_lengths else 0.0

    def get_min_gain(self, pattern: ScoredPattern) -> float:
        """Return the gain that `pattern` needs in order to join a set."""
        full_price = self.price * (pattern.code_length + self.selection_length)
        return max(full_price - self.discount, self.min_gain)

    def get_buffer(self, statistic_count: int) -> Float64Matrix:
        """Return the scratch array, (row_count, statistic_count), that all rounds share."""
        if statistic_count not in self._buffers:
            self._buffers[statistic_count] = np.zeros((self.problem.task.rows, statistic_count))
        return self._buffers[statistic_count]


class SubgroupSet:
    def __init__(
        self, setup: SearchSetup, response: Response, weights: Float64Array | None
    ) -> None:
        self.setup, self.response = setup, response
        self.terms: list[Term] = []
        self._needs_refit, self._refitted_state = False, frozenset[bytes]()
        self.model = Model.from_response(response, weights)

    def _splice(self, index: int, term: Term | None) -> None:
        """Put `term` at `index`, or remove the term there."""
        self.terms = [*self.terms[:index], *([term] if term else []), *self.terms[index + 1 :]]
        self.model = self.model.splice(index, term and term.pattern.cover)
        self._needs_refit = True

    def start_round(self, fit: Fit, scorer: Scorer) -> Round:
        """Return a round on the residuals of `fit`. It invalidates earlier rounds."""
        setup, statistics = self.setup, self.setup.get_buffer(self.model.statistic_count)
        self.model.write_statistics(fit, statistics)
        measure = ResidualMeasure(statistics, scorer, setup.price)
        return Round(setup.problem, measure, setup.get_code_length)

    def find_shuffled_gain(self, order: Int64Array) -> Steps[float]:
        """Return the highest gain that the search finds with the response's rows in `order`."""
        gain = 0.0
        for scorer in self.model.scorers.values():
            search_round = self.start_round(self.model.full_fit, scorer)
            measure = attrs.evolve(search_round.measure, values=search_round.measure.values[order])
            shuffled_round = attrs.evolve(search_round, measure=measure)
            best = yield from shuffled_round.find_best(self.setup.search, self.setup.max_iterations)
            gain = max(gain, best.gain if best else 0.0)
        return gain

    def get_net_gain(self, term: Term) -> float:
        return term.pattern.gain - self.setup.get_min_gain(term.pattern)

    def propose_term(self, link: Link | None = None) -> Steps[Term | None]:
        """Return the subgroup that adds most to the model, if it pays its price."""
        fit, terms = self.model.table.fit(link=link) if link else self.model.full_fit, []
        for sign, scorer in self.model.scorers.items():
            search_round = self.start_round(fit, scorer)
            # A subgroup nested in a term shows little in the residuals of its single conditions.
            hints = [to_patterns(self.setup.problem, [term.pattern for term in self.terms])]
            best = yield from search_round.find_best(
                self.setup.search,
                self.setup.max_iterations,
                hints if "priced" in self.setup.search.offers else (),
            )
            if best is not None:
                terms.append(Term(best, sign))
        return max(
            (t for t in terms if self.get_net_gain(t) > 0), key=self.get_net_gain, default=None
        )

    def add_term(self, new_term: Term) -> Steps[bool]:
        """Add `new_term` and refit what it overlaps. Return False if that restores the set."""
        previous_state = self._get_state()
        overlapping = [
            term
            for term in self.terms
            if count_intersection(term.pattern.cover, new_term.pattern.cover)
            >= _MIN_REFIT_OVERLAP * count_bits(term.pattern.cover)
        ]
        self._splice(len(self.terms), new_term)
        if overlapping:
            yield from self.refit_terms([new_term, *overlapping])
        return self._get_state() != previous_state

    def _get_state(self) -> frozenset[bytes]:
        return frozenset(term.pattern.words.tobytes() for term in self.terms)

    def import_terms(self, source: "SubgroupSet") -> Steps[None]:
        """Add the clear terms of `source`, a set on a sample of the rows, and refit them."""
        space, source_space = self.setup.problem.space, source.setup.problem.space
        for pattern, sign in source.terms:
            if pattern.gain > pattern.code_length:
                candidate, words = space.candidate(), space.translate(pattern.words, source_space)
                candidate.words[: len(words)] = words
                space.cover(candidate.words, candidate.cover)
                length = self.setup.get_code_length(words)
                term = Term(ScoredPattern(words, candidate.cover, pattern.gain, length), sign)
                self._splice(len(self.terms), term)
        yield from self.refit_all_terms()

    def refit_all_terms(self) -> Steps[bool]:
        """Refit every term, unless that was the last step. Return True if the set is new."""
        if not self._needs_refit:
            return False
        self._needs_refit = yield from self.refit_terms(self.terms)
        # A term that is added and dropped again would otherwise repeat in every sweep.
        state = self._get_state()
        is_new, self._refitted_state = state != self._refitted_state, state
        return self._needs_refit and is_new

    def refit_terms(self, terms: list[Term]) -> Steps[bool]:
        """Refit, split or drop each of `terms`, given all others. Return True on a large change."""
        has_changed = False
        for term in terms:
            index = next(i for i, other in enumerate(self.terms) if other is term)
            patterns = yield from self._refit_term(index)
            if patterns is not None:
                replacements = [Term(pattern, term.sign) for pattern in patterns]
                self._splice(index, replacements[0] if replacements else None)
                for extra_term in replacements[1:]:
                    self._splice(len(self.terms), extra_term)
                has_changed |= len(patterns) != 1 or (
                    compute_jaccard(term.pattern, patterns[0]) < _MIN_UNCHANGED_JACCARD
                )
        return has_changed

    def _refit_term(self, index: int) -> Steps[list[ScoredPattern] | None]:
        """Return the patterns that replace term `index`, or None if it stays."""
        model, setup, term = self.model, self.setup, self.terms[index]
        fit = model.full_fit.remove_subgroup(index)
        search_round = self.start_round(fit, model.scorers[term.sign])
        current = search_round.score_pattern(term.pattern.words)
        hints = [to_patterns(setup.problem, [current])]
        best = yield from search_round.find_best(setup.refit_search, setup.max_iterations, hints)
        min_net_gain = current.get_net_gain(setup.price) + _MIN_IMPROVEMENT
        candidates = [best] if best and best.get_net_gain(setup.price) > min_net_gain else []
        if self.response.arms is None:
            # The score holds the link fixed, under which a condition may only cut out an overlap
            # with another term. The likelihood of the whole model decides.
            generalisations = (
                []
                if setup.problem.task.limits
                else list(search_round.iter_generalisations(current))
            )
            if self._is_split_better(index, current, generalisations):
                return generalisations
            candidates += [p for p in generalisations if p.gain > _MIN_RETAINED_GAIN * current.gain]
            gains = [self._compute_net_improvement(index, pattern) for pattern in candidates]
            candidates = [candidates[int(np.argmax(gains))]] if max(gains, default=0) > 0 else []
        if candidates:
            return candidates
        others = [other for other in range(len(self.terms)) if other != index]
        gain = current.gain / model.table.compute_variance_inflation(index, others)
        return None if gain > setup.get_min_gain(current) else []

    def _is_split_better(
        self, index: int, current: ScoredPattern, parts: list[ScoredPattern]
    ) -> bool:
        """Return True if the two conditions of term `index` explain more as separate terms."""
        if len(parts) != 2 or min(part.gain for part in parts) < _MIN_PART_GAIN * current.gain:
            return False
        model = self.model.splice(index, parts[0].cover).splice(len(self.terms), parts[1].cover)
        alone = max(model.table.fit([i]).log_likelihood for i in (index, len(self.terms)))
        if self.model.table.fit([index]).log_likelihood > alone:
            return False  # On its own, the conjunction is the better subgroup to show.
        extra_length = sum(part.code_length for part in parts) - current.code_length
        change = model.full_fit.log_likelihood - self.model.full_fit.log_likelihood
        return change > self.setup.price * extra_length + _MIN_IMPROVEMENT

    def _compute_net_improvement(self, index: int, pattern: ScoredPattern) -> float:
        extra_length = pattern.code_length - self.terms[index].pattern.code_length
        change = self.model.compute_likelihood_change(index, pattern.cover)
        return change - self.setup.price * extra_length - _MIN_IMPROVEMENT

    def find_intersection(self) -> Steps[Term | None]:
        """Return the part of a term in which another one multiplies its effect, if it is large.

        A logistic model needs no term for it, but it is where a reader sees the highest rate.
        """
        fit = self.model.full_fit
        linear_fit = self.model.table.fit(link=Link.LINEAR)
        if fit.link is not Link.LOGISTIC or (
            fit.log_likelihood < linear_fit.log_likelihood + _MIN_LINK_GAIN
        ):
            return None
        proposal = yield from self.propose_term(Link.LINEAR)
        if proposal is None:
            return None
        cover = proposal.pattern.cover
        parent_sizes = [
            count_bits(term.pattern.cover)
            for term in self.terms
            if term.sign == proposal.sign
            and count_intersection(term.pattern.cover, cover)
            >= _MIN_NESTED_SHARE * count_bits(cover)
        ]
        is_large = any(size / 3 <= count_bits(cover) < size for size in parent_sizes)
        return proposal if is_large else None
