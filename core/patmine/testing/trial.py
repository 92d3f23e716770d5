"""The argument of every law: one component, in a recipe, with data."""

import functools
import itertools
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import attrs
import numpy as np

from patmine.common.errors import InputError
from patmine.data.dataset import Dataset
from patmine.data.task import Task
from patmine.hooks.component import Component
from patmine.hooks.registry import Registry
from patmine.patterns.batch import Patterns
from patmine.recipe.loading import LoadedRecipe, load_recipe
from patmine.recipe.model import Recipe
from patmine.results.result import Result
from patmine.runner.reading import read_data
from patmine.runner.run import bind_problem, start_run
from patmine.runner.task_builder import build_task
from patmine.runtime.clock import Stopwatch
from patmine.runtime.context import RunContext
from patmine.search.problem import Problem
from patmine.search.search import Exploration
from patmine.testing import recipe_builder
from patmine.testing.errors import UntestedError, require

T = TypeVar("T")

RANKING_ITERATIONS = 150
ENUMERATION_ITERATIONS = 3000
MAX_PATTERNS = 300
_MAX_BOX_LENGTH = 3
_MAX_STALLS = 10_000
_MAX_SECONDS = 60
_evolve: Any = attrs.evolve  # mypy does not see that `@component` makes an attrs class


class PreparedRun(NamedTuple):
    """The recipe, data and task of a setting that the component accepts."""

    loaded: LoadedRecipe
    frame: object
    dataset: Dataset
    recipe: Recipe
    task: Task


class Trial:
    """A component under test. Each attribute is computed on first use and shared between laws."""

    def __init__(
        self,
        subject: type[Component] | Component,
        data: object,
        keys: Mapping[str, Any],
        registry: Registry,
        arguments: Sequence[object] | None = None,
    ) -> None:
        self.subject, self.registry, self.arguments = subject, registry, arguments
        self.cls: type[Any] = subject if isinstance(subject, type) else type(subject)
        if not issubclass(self.cls, Component) or not hasattr(self.cls, "kind"):
            raise TypeError(f"expected a class or an instance of a kind of component: {subject!r}")
        self._data, self._keys = data, keys
        self._cache: dict[object, Any] = {}
        self.setting = ""
        """A description of the data and the other components, set when a law first needs them."""

    @functools.cached_property
    def component(self) -> Any:
        """The subject as an instance, without the options that `recipe` may add."""
        return recipe_builder.build_component(self.subject, self.cls, self.registry)

    def declares_ability(self, attribute: str, ability: str) -> bool:
        """Return True if `attribute`, which is "offers" or "needs", contains `ability`."""
        declared = getattr(self.cls, attribute)
        return ability in (
            getattr(self.component, attribute) if isinstance(declared, property) else declared
        )

    @property
    def address(self) -> str | None:
        """The recipe key `workers`, to which an executor connects."""
        return self._keys.get("workers")

    @functools.cached_property
    def is_nested(self) -> bool:
        """True if the component is an option of another component, as an MCTS policy is."""
        return len(recipe_builder.get_placement_keys(self.cls, self.registry) or ()) > 1

    @property
    def recipe(self) -> Recipe:
        return self.prepared_run.recipe

    @property
    def dataset(self) -> Dataset:
        return self.prepared_run.dataset

    @property
    def task(self) -> Task:
        return self.prepared_run.task

    @property
    def configured_component(self) -> Any:
        """The instance in the recipe, with the recipe's options."""
        matches = [
            part
            for _, part in self.prepared_run.loaded.recipe.iter_components()
            if type(part) is self.cls
        ]
        return matches[0] if matches else self.component

    @property
    def source(self) -> object:
        """The frame, or the file's path."""
        return self.recipe.data.path if self.prepared_run.frame is None else self.prepared_run.frame

    def get_cached(self, compute: Callable[["Trial"], T]) -> T:
        """Return `compute(self)`, which is evaluated only once."""
        if compute not in self._cache:
            self._cache[compute] = compute(self)
        value: T = self._cache[compute]
        return value

    def problem(self, **changes: Any) -> Problem:
        """Return a new problem with a new space. `changes` replaces fields of the task."""
        return _build_problem(self.recipe, attrs.evolve(self.task, **changes))

    def explore(
        self,
        problem: Problem,
        slice_size: int = 64,
        on_slice: Callable[[Exploration], None] = lambda _: None,
        iterations: int | None = None,
    ) -> list[Patterns]:
        """Run the search in slices of `slice_size` iterations. Return its unfiltered batches."""
        search, batches = self.recipe.search.start(problem), list[Patterns]()
        max_iterations, stall_count = iterations or self.recipe.budget.iterations or 0, 0
        clock = Stopwatch()
        while not search.complete and search.iterations < max_iterations:
            if clock.seconds > _MAX_SECONDS:
                raise UntestedError(f"{max_iterations} iterations take over {_MAX_SECONDS} seconds")
            start_iteration = search.iterations
            search.advance(min(slice_size, max_iterations - start_iteration))
            batches += search.drain()
            on_slice(search)
            stall_count = stall_count + 1 if search.iterations == start_iteration else 0
            require(
                stall_count < _MAX_STALLS,
                f"after {stall_count} calls of advance, "
                f"the search is still at iteration {start_iteration} "
                "and not complete",
            )
        return [batch for batch in (*batches, *search.found()) if len(batch)]

    def result(self, max_pattern_count: int = MAX_PATTERNS) -> Result:
        """Run the whole recipe, and return a result of at most `max_pattern_count` patterns."""
        loaded = self.prepared_run.loaded
        recipe = attrs.evolve(
            loaded.recipe, budget=_evolve(loaded.recipe.budget, output=max_pattern_count)
        )
        with start_run(
            attrs.evolve(loaded, recipe=recipe), self.registry, frame=self.prepared_run.frame
        ) as running:
            return running.collect()

    @property
    def prepared_run(self) -> PreparedRun:
        if isinstance(self._prepared_run_or_error, str):
            raise UntestedError(self._prepared_run_or_error)
        return self._prepared_run_or_error

    @functools.cached_property
    def _prepared_run_or_error(self) -> PreparedRun | str:
        errors: dict[str, None] = {}
        for setting in recipe_builder.iter_settings(
            self.component, self._data, self._keys, self.registry
        ):
            try:
                return self._prepare_run(setting)
            except InputError as error:
                errors[f"\n  on {setting.name}: {error}"] = None
        self.setting = ""
        reasons = "".join(list(errors)[:4]) or " there is no data"
        return f"it found no recipe to run in:{reasons}"

    def _prepare_run(self, setting: recipe_builder.Setting) -> PreparedRun:
        loaded = self._load_recipe(setting)
        parts = (loaded.recipe.language, loaded.recipe.measure, loaded.recipe.search)
        names = [
            f"{part.kind} {part.name}"
            for part in parts
            if part is not None and type(part) is not self.cls
        ]
        self.setting = f"{setting.name}, with {', '.join(names)}"
        frame = None if isinstance(setting.data, str | os.PathLike) else setting.data
        dataset, data = read_data(loaded.recipe, frame, self.registry)
        recipe = attrs.evolve(loaded.recipe, data=data)
        if self.cls.kind == "reader":  # Its dataset may be malformed, which a law reports.
            dataset, read_dataset = Dataset(0, ()), dataset
            return PreparedRun(
                loaded, frame, read_dataset, recipe, Task(dataset, (), 0, np.arange(0), 0, None)
            )
        recipe, task = build_task(recipe, dataset)
        for earlier in itertools.takewhile(
            lambda preparation: type(preparation) is not self.cls, recipe.prepare
        ):
            task = earlier.apply(task)[0]
        if self.cls.kind not in ("measure", "preparation"):
            recipe.search.start(_build_problem(recipe, task))  # Either call may reject the data.
        return PreparedRun(loaded, frame, dataset, recipe, task)

    def _load_recipe(self, setting: recipe_builder.Setting) -> LoadedRecipe:
        keys, list_key = dict(setting.keys), recipe_builder.LIST_KEYS_BY_KIND.get(self.cls.kind)
        *parent_entries, component_entry = (
            recipe_builder.get_placement_keys(self.cls, self.registry) or {"": None}
        ).items()
        if component_entry[0]:
            keys = dict(parent_entries) | keys | {component_entry[0]: self.subject}
        if self.cls.kind not in ("writer", "summary"):
            keys = {"summaries": None} | keys
        loaded = load_recipe(setting.base, setting.data, keys, self.registry)
        recipe = loaded.recipe
        if list_key:
            changes: dict[str, Any] = {list_key: self._insert_component(getattr(recipe, list_key))}
            recipe = attrs.evolve(recipe, **changes)
            recipe.check_abilities()
        return attrs.evolve(loaded, recipe=self._limit_budget(recipe))

    def _limit_budget(self, recipe: Recipe) -> Recipe:
        """Return `recipe` with a small iteration budget, unless the author set one.

        The time budget is removed, because it would make runs non-deterministic.
        """
        is_ranking, constraints = "ranked" in recipe.search.offers, recipe.constraints
        has_custom_budget = any(key.startswith("budget") for key in self._keys)
        default_iterations = RANKING_ITERATIONS if is_ranking else ENUMERATION_ITERATIONS
        iterations = (has_custom_budget and recipe.budget.iterations) or default_iterations
        if is_ranking and constraints.max_length is None and "boxes" in recipe.language.offers:
            # One iteration of a search with a proof may visit every set of columns.
            constraints = _evolve(constraints, max_length=_MAX_BOX_LENGTH)
        budget = _evolve(recipe.budget, iterations=iterations, seconds=None)
        return attrs.evolve(recipe, budget=budget, constraints=constraints)

    def _insert_component(self, parts: tuple[Component, ...]) -> tuple[Component, ...]:
        """Return `parts` with the component under test, appended if its class is absent."""
        classes = [type(part) for part in parts]
        if self.cls not in classes:
            return (*parts, self.component)
        index = classes.index(self.cls)
        return (
            parts
            if self.subject is self.cls
            else (*parts[:index], self.component, *parts[index + 1 :])
        )


def _build_problem(recipe: Recipe, task: Task) -> Problem:
    return bind_problem(attrs.evolve(recipe, seed=task.seed), task, RunContext())
