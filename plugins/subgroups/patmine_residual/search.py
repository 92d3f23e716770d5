"""The search for a set of subgroups, in which each explains something that the others do not."""

import functools
import math
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np
from attrs import validators

from patmine import Exploration, InputError, Patterns, Problem, Search, component, needing, option
from patmine.common import logger, suppress_logs
from patmine.hooks import Display, DisplayContext
from patmine.jit import BoolArray, Cover, get_word_count, unpack_bits
from patmine.search import SteppedExploration, Steps
from patmine_residual.display import declare_set_display
from patmine_residual.findings import Finding, iter_findings
from patmine_residual.measures import ResponseMeasure, get_responses
from patmine_residual.ranking import select_findings
from patmine_residual.round_search import ScoredPattern, to_patterns
from patmine_residual.subgroup_set import SearchSetup, SubgroupSet, Term
from patmine_significance import select_independent_rows

MAX_TERM_COUNT = 100
_EXTRA_TERM_COUNT = 4  # Beyond the limit of `top`, since some terms are dropped or not listed.
_MAX_SWEEP_COUNT = 3
_SHUFFLE_COUNT = 24
_SAMPLE_ROW_COUNT, _MIN_SAMPLE_MINORITY_COUNT, _MIN_SAMPLE_STRIDE = 30_000, 1000, 4


@component
class Residual(Search):
    """Add the subgroup that best explains the residuals, refit the others, and repeat."""

    name = "residual"
    offers = frozenset({"ranked", "tested"})
    needs = needing("steps") | {"likelihood": "a likelihood ratio as the measure"}
    defaults = {"language": "table", "measure": "likelihood-ratio"}
    search: Search = option("box-ascent", "What finds each subgroup.", optional=True)
    refit: Search = option({"use": "box-ascent", "starts": 0}, "What refits a box.", optional=True)
    fallback: Search = option(
        {"use": "beam", "width": 8}, "Replaces either if it does not suit the language."
    )
    iterations: int = option(20_000, "The maximum for each inner search.", validators.ge(1))
    price: float = option(
        1.0, "The gain that each nat of a description's length must bring.", validators.ge(0)
    )
    discount: float = option(
        3.0, "Nats by which a weak candidate may fall short of its price.", validators.ge(0)
    )

    def start(self, problem: Problem) -> Exploration:
        return _ResidualExploration(self, problem)

    @classmethod
    def declare_display(cls, context: DisplayContext) -> Display:
        return declare_set_display(context)


class _ResidualExploration(SteppedExploration):
    def __init__(self, options: Residual, problem: Problem) -> None:
        self._task, self._measure = task, measure = problem.task, problem.require_measure()
        self._options, self._problem = options, problem
        self._stats: dict[str, Any] = {}
        weights, rows = task.weights, select_independent_rows(task, self._stats)
        if len(rows) < task.rows:
            weights = np.zeros(task.rows)
            weights[rows] = 1 if task.weights is None else task.weights[rows]
        limits = [limit for step in problem.filters if (limit := step.limit()) is not None]
        self._max_count = min(limits, default=MAX_TERM_COUNT)
        problem = attrs.evolve(problem, task=attrs.evolve(task, weights=None), filters=())
        search, refit_search = (
            inner if inner.suits(problem) else options.fallback
            for inner in (options.search, options.refit)
        )
        responses = get_responses(task, measure)
        self._setup = SearchSetup(
            problem=problem,
            search=search,
            refit_search=refit_search if "priced" in search.offers else search,
            price=options.price,
            discount=options.discount,
            max_iterations=options.iterations,
            selection_length=math.log(sum(len(response.signs) for response in responses)),
        )
        self._sets = [SubgroupSet(self._setup, response, weights) for response in responses]
        self._has_one_metric = isinstance(measure, ResponseMeasure) and measure.has_one_metric
        self._null_gains: list[float] = []
        self._intersections: dict[SubgroupSet, Term | None] = {}
        self._steps = self._search()

    def _search(self) -> Steps[None]:
        if not self._setup.has_code_lengths:
            yield from self._calibrate_by_shuffling()
        sample_sets = yield from self._search_sample()
        groups = [[index] for index in range(len(self._sets))]
        for group in groups if self._has_one_metric else [range(len(self._sets))]:
            for index in group:
                if self._has_one_metric:
                    self._adjust_for_earlier_sets(index)
                for sample_set in sample_sets:
                    if sample_set.response.fields == self._sets[index].response.fields:
                        yield from self._sets[index].import_terms(sample_set)
            yield from self._fit_sets([self._sets[index] for index in group])

    def _search_sample(self) -> Steps[list[SubgroupSet]]:
        """Return the sets of a sample of a large table, which replace most rounds on all rows."""
        task, language = self._task, self._problem.language
        minority_count = min(task.positives, task.rows - task.positives) or task.rows
        stride = min(task.rows // _SAMPLE_ROW_COUNT, minority_count // _MIN_SAMPLE_MINORITY_COUNT)
        if (
            stride < _MIN_SAMPLE_STRIDE
            or task.limits
            or not (language and "editing" in language.offers)
        ):
            return []
        try:
            with suppress_logs(lambda _: True):
                problem = self._problem.with_task(task.take(np.arange(0, task.rows, stride)))
                problem = attrs.evolve(problem, filters=self._problem.filters)
                sample = _ResidualExploration(self._options, problem)
        except InputError:  # The sample lacks a class or an arm.
            return []
        yield from sample._steps
        return sample._sets

    def _adjust_for_earlier_sets(self, index: int) -> None:
        covers = [term.pattern.cover for earlier in self._sets[:index] for term in earlier.terms]
        subgroups = self._sets[index]
        response = subgroups.response.adjust_for(self._unpack(covers))
        self._sets[index] = SubgroupSet(self._setup, response, subgroups.model.weights)

    def _unpack(self, covers: list[Cover]) -> BoolArray:
        matrix = np.array(covers, np.uint64).reshape(len(covers), get_word_count(self._task.rows))
        return unpack_bits(matrix, self._task.rows)

    def _fit_sets(self, sets: list[SubgroupSet]) -> Steps[None]:
        max_term_count = min(self._max_count + _EXTRA_TERM_COUNT, MAX_TERM_COUNT)
        stale_sets = sets
        for _ in range(_MAX_SWEEP_COUNT):
            yield from _add_terms(sets, stale_sets, max_term_count)
            stale_sets = []
            for subgroups in sets:
                if (yield from subgroups.refit_all_terms()):
                    stale_sets.append(subgroups)
            if not stale_sets:
                break
        for subgroups in sets:
            self._intersections[subgroups] = yield from subgroups.find_intersection()

    def _calibrate_by_shuffling(self) -> Steps[None]:
        """Price every pattern at the median gain that the inner search finds on shuffled rows."""
        random = np.random.default_rng([self._setup.problem.seed, 1])
        for _ in range(_SHUFFLE_COUNT):
            order, gains = random.permutation(self._task.rows), []
            for subgroups in self._sets:
                gains.append((yield from subgroups.find_shuffled_gain(order)))
            self._null_gains.append(max(gains))
        self._setup.min_gain = max(float(np.median(self._null_gains)), self._setup.min_gain)
        self._stats["p_value_floor"] = 1 / (_SHUFFLE_COUNT + 1)

    def _compute_p_value(self, pattern: ScoredPattern) -> float:
        if not self._setup.has_code_lengths:
            exceedance_count = sum(gain >= pattern.gain for gain in self._null_gains)
            return (1 + exceedance_count) / (1 + len(self._null_gains))
        return math.exp(min(pattern.code_length + self._setup.selection_length - pattern.gain, 0))

    @functools.cached_property
    def _findings(self) -> list[Finding]:
        by_response = [
            list(iter_findings(s, self._intersections.get(s), self._compute_p_value))
            for s in self._sets
        ]
        return select_findings(
            by_response, self._task.rows, self._max_count, has_one_metric=self._has_one_metric
        )

    @functools.cached_property
    def _summary(self) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        """The fields of each finding, and the stats of the whole list."""
        fields = [finding.fields for finding in self._findings]
        if not isinstance(self._measure, ResponseMeasure):
            return fields, {}
        masks = self._unpack([finding.pattern.cover for finding in self._findings])
        return self._measure.summarise_findings(self._task, masks, fields)

    def stats(self) -> dict[str, Any]:
        if not self.complete:
            logger.warning("the search was cut short, so findings may be missing or less exact")
        return self._stats | self._summary[1]

    def found(self) -> Iterator[Patterns]:
        if not (findings := self._findings):
            return
        batch = to_patterns(self._setup.problem, [finding.pattern for finding in findings])
        fields = self._summary[0]
        metrics = {name: np.array([row[name] for row in fields]) for name in fields[0]}
        yield attrs.evolve(batch, metrics={**batch.metrics, **metrics})


def _add_terms(
    sets: list[SubgroupSet], open_sets: list[SubgroupSet], max_term_count: int
) -> Steps[None]:
    """Extend whichever of `open_sets` gains most, until none gains or `sets` are full."""
    proposals: dict[SubgroupSet, Term | None] = {}
    for _ in range(2 * max_term_count + len(sets)):
        is_full = sum(len(subgroups.terms) for subgroups in sets) >= max_term_count
        open_sets = [s for s in open_sets if not (is_full and s.terms)]
        for subgroups in open_sets:
            if subgroups not in proposals:
                proposals[subgroups] = yield from subgroups.propose_term()
        gains = {s: s.get_net_gain(term) for s in open_sets if (term := proposals[s])}
        if not gains:
            return
        subgroups = max(gains, key=gains.__getitem__)
        term = proposals.pop(subgroups)
        assert term is not None
        if not (yield from subgroups.add_term(term)):
            proposals[subgroups] = None  # The same term would be proposed again.
