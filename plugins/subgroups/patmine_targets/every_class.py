"""Adds a subgroup for each class that has none among the best patterns."""

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np
from attrs import validators

from patmine import Patterns, Problem, ProblemFilter, Search, component, needing, option
from patmine.patterns import concatenate_patterns
from patmine_targets.classes import BestClass

_ITERATIONS_PER_SLICE = 16


@component
class EveryClass(ProblemFilter):
    """Under best-class, search for one subgroup of each class that has none. Put it after top."""

    name = "every-class"
    needs = needing("ranked")
    offers = frozenset({"timed"})
    search: Search = option(
        {"use": "beam", "width": 4}, "The search for each class; it must terminate."
    )
    share: float = option(
        0.5, "The maximum added time, as a fraction of the budget.", validators.gt(0)
    )
    most: int = option(20, "The maximum number of classes to add, largest first.", validators.ge(1))

    def narrow(
        self, batches: Iterator[Patterns], problem: Problem, stats: dict[str, Any]
    ) -> Iterator[Patterns]:
        measure = problem.measure
        if not isinstance(measure, BestClass):
            yield from batches
            return
        results = [problem.add_conclusions(batch) for batch in batches if len(batch)]
        covered_classes = {name for batch in results for name in batch.metrics["class"]}
        base_rates = measure.overview(problem.task)["base_rates"]
        missing_classes = [
            name
            for name in sorted(base_rates, key=base_rates.get, reverse=True)
            if name not in covered_classes
        ]
        classes_to_search = missing_classes[: self.most]
        deadline = problem.clock.seconds + self.share * problem.seconds
        for searched_count, name in enumerate(classes_to_search):
            now = problem.clock.seconds
            class_problem = attrs.evolve(
                problem, measure=measure.restrict_to_class(name), filters=()
            )
            best = self._find_best(
                class_problem, now + (deadline - now) / (len(classes_to_search) - searched_count)
            )
            if best and best.scores[0] > 0 and best.support[0] < problem.task.rows:
                results.append(problem.add_conclusions(best))
                missing_classes.remove(name)
        stats["classes_without_finding"] = missing_classes
        if results:
            patterns = concatenate_patterns(results)
            yield from patterns[np.argsort(-patterns.scores, kind="stable")].iter_chunks()

    def _find_best(self, problem: Problem, deadline: float) -> Patterns | None:
        exploration = self.search.start(problem)
        while not (exploration.complete or problem.cancel_event.is_set()):
            if problem.clock.seconds >= deadline:
                break
            exploration.advance(_ITERATIONS_PER_SLICE)
        return exploration.best()
