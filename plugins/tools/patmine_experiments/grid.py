"""Expands an experiment's configuration into cells, each with one validated recipe."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

from patmine import InputError, Registry
from patmine.common import format_unknown_name
from patmine.recipe import LoadedRecipe, RecipeNode, find_recipe, load_recipe, structure_node
from patmine.runtime import check_address
from patmine_experiments.config import (
    MAX_RUNS,
    Axes,
    ConfigSection,
    ExperimentConfig,
    RecipeOverrides,
)
from patmine_experiments.subsampling import Subsample

MAX_RECIPES = 10_000


@attrs.frozen(kw_only=True)
class Cell:
    """One run. `axes` maps each axis to its label, and `factor` names the one-at-a-time axis."""

    dataset: ConfigSection
    variant: str
    axes: Mapping[str, str]
    factor: str | None
    loaded: LoadedRecipe
    subsample: Subsample
    count: bool

    @property
    def seed(self) -> int:
        return self.loaded.recipe.seed

    def get_labels(self) -> dict[str, Any]:
        path = self.loaded.recipe.data.path
        labels = {"dataset": self.dataset.name or (path.name if path else "generated")}
        labels["variant"] = self.variant
        return {**labels, "axes": dict(self.axes), "factor": self.factor, "seed": self.seed}

    def __str__(self) -> str:
        return f"{_format_title(self.dataset.name, self.variant, self.axes)}, seed {self.seed}"


class _Subgrid:
    """The runs of one variant on one dataset."""

    def __init__(
        self,
        config: ExperimentConfig,
        dataset: ConfigSection,
        variant: ConfigSection,
        final_overrides: RecipeOverrides,
    ) -> None:
        self.dataset, self.variant, self._final_overrides = dataset, variant, final_overrides
        sections = config.common, dataset, variant
        self._overrides = [
            *itertools.chain(*(p.overrides for p in sections)),
            *config.quick_overrides,
        ]
        self._recipe, self._count = (
            _get_last_defined(sections, "recipe"),
            bool(_get_last_defined(sections, "count")),
        )
        self._seeds: Sequence[int] = _get_last_defined(sections, "seeds") or [0]
        fixed_keys = {
            key for key, _ in final_overrides
        }  # The labels of an overridden axis would be wrong.
        self._crossed_axes = _merge_axes(sections, "options", "one_at_a_time", fixed_keys)
        self._single_axes = _merge_axes(sections, "one_at_a_time", "options", fixed_keys)
        level_count = sum(map(len, self._single_axes.values())) or 1
        setting_count = math.prod(map(len, self._crossed_axes.values())) * level_count
        self.run_count = setting_count * len(self._seeds)
        self.recipe_count = self.run_count if dataset.seeded else setting_count

    def iter_cells(self, registry: Registry) -> Iterator[Cell]:
        all_axes = {**self._crossed_axes, **self._single_axes}
        single_settings = [
            {key: label} for key, levels in self._single_axes.items() for label in levels
        ]
        for labels in itertools.product(*self._crossed_axes.values()):
            for single_setting in single_settings or [{}]:
                axes = dict(zip(self._crossed_axes, labels, strict=True)) | single_setting
                overrides = [
                    *self._overrides,
                    *((k, all_axes[k][label]) for k, label in axes.items()),
                ]
                try:
                    for loaded, subsample in self._load_seeded_recipes(
                        [*overrides, *self._final_overrides], registry
                    ):
                        yield Cell(
                            dataset=self.dataset,
                            variant=self.variant.name,
                            axes=axes,
                            factor=next(iter(single_setting), None),
                            loaded=loaded,
                            subsample=subsample,
                            count=self._count,
                        )
                except InputError as error:
                    title = _format_title(self.dataset.name, self.variant.name, axes)
                    raise InputError(f"{error} (in {title})") from None

    def _load_seeded_recipes(
        self, overrides: list[tuple[str, RecipeNode]], registry: Registry
    ) -> Iterator[tuple[LoadedRecipe, Subsample]]:
        recipe_overrides, subsample_nodes = [], dict[str, RecipeNode]()
        for key, node in overrides:
            if key == "seed":
                raise node.make_error("an experiment's seeds are set by 'seeds:'", key)
            if key in {"extends", "example"}:
                raise node.make_error("an experiment names its recipes with 'recipe:'", key)
            if key.startswith("take."):
                subsample_nodes[key.removeprefix("take.")] = node
            elif key == "take":
                structure_node(node, Subsample, key, registry)
                subsample_nodes |= node.value or {}
            else:
                recipe_overrides.append((key, node))
        subsample = structure_node(
            self.variant.node.with_value(subsample_nodes), Subsample, "take", registry
        )
        loaded = None
        for seed in self._seeds:
            if loaded is None or self.dataset.seeded:
                seeded = [(k, self.dataset.node.with_value(str(seed))) for k in self.dataset.seeded]
                loaded = load_recipe(
                    self._find_recipe_source(registry), None, recipe_overrides + seeded, registry
                )
                self._check_address(loaded, registry)
            yield attrs.evolve(loaded, recipe=attrs.evolve(loaded.recipe, seed=seed)), subsample

    def _check_address(self, loaded: LoadedRecipe, registry: Registry) -> None:
        """Validate a cluster address from the file, which `load_recipe` trusts as an override."""
        if isinstance(loaded.recipe.workers, str) and "workers" not in dict(self._final_overrides):
            with loaded.locate_errors():
                check_address(loaded.recipe.workers, registry)

    def _find_recipe_source(self, registry: Registry) -> Any:
        if self._recipe is None or self._recipe.value is None:
            if not any(key.partition(".")[0] == "search" for key, _ in self._overrides):
                raise self.variant.node.make_error("the variant names no recipe; add 'recipe:'")
            return {}
        try:
            path = find_recipe(self._recipe.value, self._recipe.directory, registry)
        except InputError as error:
            raise self._recipe.make_error(str(error), "recipe") from None
        if not path.is_file():
            raise self._recipe.make_error(f"there is no file {path}", "recipe")
        return path


def expand_grid(
    config: ExperimentConfig,
    final_overrides: RecipeOverrides,
    only: Sequence[str],
    registry: Registry,
) -> list[Cell]:
    """Return the cells, ordered by dataset. `final_overrides` take precedence over the file."""
    names = [
        config_section.name
        for config_section in (*config.datasets, *config.variants)
        if config_section.name
    ]
    for name in only:
        if name not in names:
            raise InputError(f"--only: {format_unknown_name('dataset or variant', name, names)}")
    datasets, variants = (
        [config_section for config_section in sections if config_section.name in only] or sections
        for sections in (config.datasets, config.variants)
    )
    subgrids, run_count, recipe_count = [], 0, 0
    for dataset, variant in itertools.product(datasets, variants):
        if variant.datasets is None or dataset.name in variant.datasets:
            subgrids.append(subgrid := _Subgrid(config, dataset, variant, final_overrides))
            run_count, recipe_count = (
                run_count + subgrid.run_count,
                recipe_count + subgrid.recipe_count,
            )
            if run_count > MAX_RUNS or recipe_count > MAX_RECIPES:
                limit = f"{MAX_RUNS:,} runs" if run_count > MAX_RUNS else f"{MAX_RECIPES:,} recipes"
                raise config.common.node.make_error(
                    f"the grid has over {limit}; split the experiment"
                )
    if not subgrids:
        raise config.common.node.make_error("no variant runs on any of these datasets")
    return [cell for subgrid in subgrids for cell in subgrid.iter_cells(registry)]


def _get_last_defined(sections: Sequence[ConfigSection], name: str) -> Any:
    return next(
        (
            value
            for config_section in sections[::-1]
            if (value := getattr(config_section, name)) is not None
        ),
        None,
    )


def _merge_axes(
    sections: Sequence[ConfigSection], section: str, other_section: str, fixed_keys: set[str]
) -> Axes:
    axes: dict[str, Mapping[str, RecipeNode]] = {}
    for config_section in sections:
        axes |= {key: {} for key in getattr(config_section, other_section)} | getattr(
            config_section, section
        )
    return {key: levels for key, levels in axes.items() if levels and key not in fixed_keys}


def _format_title(dataset: str, variant: str, axes: Mapping[str, str]) -> str:
    return ", ".join(filter(None, [dataset, variant, *(f"{k}={v}" for k, v in axes.items())]))
