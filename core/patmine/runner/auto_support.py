"""Chooses an enumeration's `min_support` by trial runs.

A trial is limited by pattern and iteration counts, so the choice does not depend on the machine
or on `workers`. Only an explicit `budget.seconds` can end the trials early.
"""

import math
from fractions import Fraction
from typing import Any, cast

import attrs

from patmine.common.errors import InputError
from patmine.common.logs import logger, suppress_logs
from patmine.data.constraints import AutoSupport, Constraints, Support, get_support_fraction
from patmine.data.task import Task
from patmine.recipe.budget import Budget
from patmine.recipe.model import Recipe
from patmine.runner.loop import run_search_loop
from patmine.runtime.context import RunContext
from patmine.search.problem import Problem

_MAX_TARGET_PATTERNS = 10_000  # A raised support yields at most this many patterns.
_TARGET_RANGE_RATIO = 10  # Bisection ends within this factor of the target.
_MIN_USEFUL_PATTERNS = 20
_MIN_LOWERED_SUPPORT = 10  # Patterns on fewer rows are mostly spurious.
_MAX_TRIAL_LENGTH = 10
_ITERATIONS_PER_PATTERN = 20  # Limits a trial that yields few patterns per iteration.


def resolve_support(recipe: Recipe, task: Task, context: RunContext) -> tuple[Recipe, Task]:
    """Return the recipe and the task with a numeric `min_support`, and log any adjustment."""
    auto_support, population = recipe.constraints.min_support, _count_population(recipe, task)
    if isinstance(auto_support, AutoSupport):
        recipe = attrs.evolve(
            recipe, constraints=attrs.evolve(recipe.constraints, min_support=auto_support.start)
        )
        if not _is_bounded(recipe, auto_support.max_patterns):
            deadline = attrs.evolve(context.deadline, seconds=context.deadline.seconds / 2)
            trial_context = RunContext(deadline=deadline, memory=context.memory)
            trials = _Trials(
                recipe, attrs.evolve(task, deadline=deadline), population, trial_context
            )
            recipe = _adjust_recipe(trials, auto_support.max_patterns)
            task = _constrain_task(task, recipe.constraints, population)
    if task.min_support_fraction and task.min_support == 1 and population > 1:
        logger.warning(
            "constraints.min_support = %s rounds to 1 of the %s %s, so every pattern that occurs "
            "is frequent; set it to 2 or more to require repetition",
            recipe.constraints.min_support,
            population,
            task.support_unit,
        )
    return recipe, task


def _is_bounded(recipe: Recipe, max_patterns: int) -> bool:
    """Return True if the search ranks, or if the budget is tighter than the limits of a trial."""
    budget = recipe.budget
    return (
        "ranked" in recipe.search.offers
        or min(budget.patterns or math.inf, budget.output or math.inf) <= max_patterns
        or (budget.iterations or math.inf) <= _get_max_iterations(max_patterns)
    )


def _get_max_iterations(max_patterns: int) -> int:
    return _ITERATIONS_PER_PATTERN * max(max_patterns, _MAX_TARGET_PATTERNS)


def _count_population(recipe: Recipe, task: Task) -> int:
    return recipe.language.population(task, recipe.search)[0]


def _constrain_task(task: Task, constraints: Constraints, population: int) -> Task:
    support = constraints.get_initial_support()
    return attrs.evolve(
        task,
        min_support=int(support),
        min_support_fraction=get_support_fraction(support),
        max_length=constraints.max_length,
    ).with_population(population, task.support_unit)


@attrs.frozen(eq=False)
class _Trials:
    """Runs the recipe's search, without its filters, under other constraints."""

    recipe: Recipe
    task: Task
    population: int
    context: RunContext

    def build_constraints(self, support_count: int) -> Constraints:
        """Return the constraints with `support_count`, as a fraction if the recipe uses one."""
        constraints = self.recipe.constraints
        if support_count == self.task.min_support:
            return constraints
        if not self.task.min_support_fraction:
            return attrs.evolve(constraints, min_support=Support(support_count))
        scale = 1
        while True:  # Find the shortest decimal that rounds up to `support_count`.
            fraction = Fraction(support_count * scale // self.population, scale)
            if math.ceil(fraction * self.population) == support_count:
                return attrs.evolve(constraints, min_support=Support(float(fraction)))
            scale *= 10

    def count_patterns(self, constraints: Constraints, max_patterns: int) -> int | None:
        """Return the pattern count, or None if the search exceeds the limits of a trial."""
        if not self.context.deadline.get_remaining_seconds():
            return None
        try:
            with suppress_logs(lambda _: True):  # The real run repeats these messages.
                return self._run_search(constraints, max_patterns)
        except InputError as error:
            if error.key != "constraints.min_support":
                raise
            return None  # The search rejects a problem of this size.

    def _run_search(self, constraints: Constraints, max_patterns: int) -> int | None:
        recipe, task = self.recipe, _constrain_task(self.task, constraints, self.population)
        space = recipe.language.bind(task)
        problem = Problem(
            task, space, recipe.measure, recipe.seed, self.context, language=recipe.language
        )
        exploration = recipe.search.start(problem)
        budget = Budget(iterations=_get_max_iterations(max_patterns), patterns=max_patterns + 1)
        batches = run_search_loop(exploration, budget, self.context, lambda _: None)
        pattern_count = sum(map(len, batches))
        if not exploration.complete:
            return None
        pattern_count += sum(map(len, exploration.found()))
        return pattern_count if pattern_count <= max_patterns else None


def _adjust_recipe(trials: _Trials, max_patterns: int) -> Recipe:
    """Return the recipe with constraints that yield 1 to `max_patterns` patterns."""
    recipe, start_count = trials.recipe, trials.task.min_support
    pattern_count = trials.count_patterns(recipe.constraints, max_patterns)
    if pattern_count or (pattern_count == 0 and start_count <= _MIN_LOWERED_SUPPORT):
        return recipe
    target_count = min(max_patterns, _MAX_TARGET_PATTERNS)
    if pattern_count == 0:
        reason = "no pattern"
        support_count, is_usable = _lower_support(trials, target_count)
    else:
        reason = "too many patterns or too long a search"
        support_count, is_usable = _raise_support(trials, target_count)
    constraints, budget = trials.build_constraints(support_count), recipe.budget
    if not trials.task.deadline.get_remaining_seconds() and not is_usable:
        return recipe
    if not is_usable:
        if max_length := _find_max_length(trials, constraints, target_count):
            constraints = attrs.evolve(constraints, max_length=max_length)
        else:
            budget = _limit_budget(budget, constraints, max_patterns)
    adjustments = []
    if support_count != start_count:
        rows = f"{support_count:,} of {trials.population:,} {trials.task.support_unit}"
        adjustments.append(f"constraints.min_support = {constraints.min_support} ({rows})")
    if constraints.max_length != recipe.constraints.max_length:
        adjustments.append(f"constraints.max_length = {constraints.max_length}")
    if budget.output != recipe.budget.output:
        adjustments.append(f"budget.output = {budget.output}")
    if budget.iterations != recipe.budget.iterations:
        adjustments.append(f"budget.iterations = {budget.iterations}")
    if adjustments:
        logger.warning(
            "chose %s, because a min_support of %s gives %s; an explicit "
            "constraints.min_support turns this off",
            " and ".join(adjustments),
            recipe.constraints.min_support,
            reason,
        )
    return attrs.evolve(recipe, constraints=constraints, budget=budget)


def _limit_budget(budget: Budget, constraints: Constraints, max_patterns: int) -> Budget:
    """Return `budget` with the limits of a trial, except where the user has set a limit."""
    if budget.output == Budget().output:
        budget = attrs.evolve(cast(Any, budget), output=max_patterns)
    # A search that lists few patterns would never reach the output limit.
    if budget.iterations is None and budget.seconds is None and constraints.max_length is None:
        budget = attrs.evolve(cast(Any, budget), iterations=_get_max_iterations(max_patterns))
    return budget


def _lower_support(trials: _Trials, target_count: int) -> tuple[int, bool]:
    """Halve the support until it yields enough patterns. Return (support, is_usable)."""
    support_count, pattern_count = trials.task.min_support, 0
    while support_count > _MIN_LOWERED_SUPPORT and pattern_count < _MIN_USEFUL_PATTERNS:
        lower_count = max(support_count // 2, _MIN_LOWERED_SUPPORT)
        found_count = trials.count_patterns(trials.build_constraints(lower_count), target_count)
        if found_count is None:
            return _bisect_support(trials, lower_count, support_count, pattern_count, target_count)
        support_count, pattern_count = lower_count, found_count
    return support_count, True


def _raise_support(trials: _Trials, target_count: int) -> tuple[int, bool]:
    """Bisect between the initial support and the population. Return (support, is_usable)."""
    start_count, population = trials.task.min_support, trials.population
    pattern_count = trials.count_patterns(trials.build_constraints(population), target_count)
    if pattern_count is None:
        return start_count, False
    return _bisect_support(trials, start_count, population, pattern_count, target_count)


def _bisect_support(
    trials: _Trials, low: int, high: int, pattern_count: int, target_count: int
) -> tuple[int, bool]:
    """Return a support, and True if it is usable without a further limit.

    Support `low` exceeds the limits of a trial, and `high` yields `pattern_count` patterns. The
    result should have at most `target_count` patterns.
    """
    while high - low > 1 and pattern_count * _TARGET_RANGE_RATIO < target_count:
        middle = (low + high) // 2
        found_count = trials.count_patterns(trials.build_constraints(middle), target_count)
        if found_count is None:
            low = middle
        else:
            high, pattern_count = middle, found_count
    # A single pattern is usually the one that covers every row.
    return (high, True) if pattern_count > 1 else (low, False)


def _find_max_length(trials: _Trials, constraints: Constraints, target_count: int) -> int | None:
    """Return the maximum length that yields 2 to `target_count` patterns, or None.

    Also return None if `constraints` already has a `max_length`.
    """
    if constraints.max_length is not None:
        return None
    best_length = None
    for length in range(1, _MAX_TRIAL_LENGTH + 1):
        pattern_count = trials.count_patterns(
            attrs.evolve(constraints, max_length=length), target_count
        )
        if pattern_count is None:
            break
        if pattern_count > 1:
            best_length = length
    return best_length
