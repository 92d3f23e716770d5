"""Parses and validates an experiment file. Recipe keys remain nodes, which keep their locations."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from patmine import InputError, Registry, option
from patmine.common import format_unknown_name
from patmine.recipe import RecipeNode, parse_recipe_file, structure_node
from patmine_recipes import get_recipe_directory

FORMAT = 1
MAX_RUNS = 100_000

RecipeOverrides = tuple[tuple[str, RecipeNode], ...]
Axes = Mapping[str, Mapping[str, RecipeNode]]  # dotted key -> label -> value

_AXIS_SECTIONS = ("options", "one_at_a_time")
_GRID_KEYS = (*_AXIS_SECTIONS, "seeds", "count")
_TOP_LEVEL_KEYS = (
    *("title", "description", "datasets", "variants", "recipe", "set", "data_dir", "workers"),
    *("report", *_GRID_KEYS),
)


@attrs.frozen(kw_only=True)
class ReportOptions:
    """The `report` section, which selects the content of the summary and the report."""

    figures: tuple[str, ...] | None = option(None, "Columns of the table.")
    x: tuple[str, ...] | None = option(None, "Axes to use as the x axis of line charts.")
    anytime: bool = option(True, "If true, draw the best quality over time.")


@attrs.frozen(kw_only=True)
class ConfigSection:
    """The run settings of the whole file, of one dataset or of one variant."""

    name: str
    node: RecipeNode
    overrides: RecipeOverrides = ()
    options: Axes = attrs.field(factory=dict)
    one_at_a_time: Axes = attrs.field(factory=dict)
    seeds: Sequence[int] | None = None
    count: bool | None = None
    recipe: RecipeNode | None = None
    datasets: tuple[str, ...] | None = None
    source: str | None = None
    seeded: tuple[str, ...] = ()


@attrs.frozen(kw_only=True)
class ExperimentConfig:
    name: str
    title: str
    description: str
    quick: bool
    common: ConfigSection
    datasets: tuple[ConfigSection, ...]
    variants: tuple[ConfigSection, ...]
    quick_overrides: RecipeOverrides
    workers: RecipeNode | None
    report_options: ReportOptions


def shipped() -> dict[str, Path]:
    """Return the paths of the built-in experiments, by name."""
    return {path.stem: path for path in sorted(get_recipe_directory().glob("experiments/*.yaml"))}


def read_config(
    file: str | os.PathLike[str], registry: Registry, *, quick: bool, data_dir: Path | None
) -> ExperimentConfig:
    path = Path(file).expanduser()
    if not (path.is_file() or path.suffix or len(path.parts) != 1):
        if path.name not in (available := shipped()):
            raise InputError(format_unknown_name("experiment", path.name, available))
        path = available[path.name]
    root = parse_recipe_file(path)
    nodes = _parse_mapping(root, "")
    if (version := nodes.pop("format", None)) and version.value != str(FORMAT):
        number = structure_node(version, int, "format", registry)
        raise version.make_error(
            f"this file has format {number}; this patmine reads format {FORMAT}"
        )
    _check_keys(nodes, (*_TOP_LEVEL_KEYS, "quick"), "")
    if quick and "quick" not in nodes:
        raise root.make_error("--quick needs a 'quick:' section, and this experiment has none")
    quick_nodes = _parse_mapping(nodes.pop("quick", None), "quick")
    _check_keys(quick_nodes, _TOP_LEVEL_KEYS, "quick")
    return _ConfigParser(root, nodes, quick_nodes if quick else {}, registry, data_dir).parse(
        path.stem, quick
    )


class _ConfigParser:
    def __init__(
        self,
        root: RecipeNode,
        nodes: dict[str, RecipeNode],
        quick: dict[str, RecipeNode],
        registry: Registry,
        data_dir: Path | None,
    ) -> None:
        self._root, self._full_nodes, self._quick_nodes, self._registry = (
            root,
            nodes,
            quick,
            registry,
        )
        self._nodes = nodes | {k: v for k, v in quick.items() if k not in {"set", *_AXIS_SECTIONS}}
        file_data_dir = self._parse_value(self._nodes, "data_dir", Path)
        self._data_dir: Path = (
            file_data_dir if "data_dir" in quick else data_dir or file_data_dir
        ) or root.directory

    def parse(self, name: str, quick: bool) -> ExperimentConfig:
        nodes = self._nodes
        common = self._parse_section(
            name, self._root, {k: nodes[k] for k in (*_GRID_KEYS, "recipe") if k in nodes}
        )
        common = attrs.evolve(
            common, overrides=self._parse_overrides(_parse_mapping(nodes.get("set"), "set"))
        )
        datasets = [
            self._parse_dataset(*named) for named in self._get_named_nodes("datasets").items()
        ]
        variants = [
            self._parse_variant(*named) for named in self._get_named_nodes("variants").items()
        ]
        if not variants:
            if common.recipe is None:
                raise self._root.make_error(
                    "the experiment names no recipe; add 'recipe:' or 'variants:'"
                )
            variants = [ConfigSection(name=Path(str(common.recipe.value)).stem, node=common.recipe)]
        datasets = datasets or [ConfigSection(name="", node=self._root)]
        common, *sections = self._apply_quick_mode([common, *datasets, *variants])
        return ExperimentConfig(
            name=name,
            title=self._parse_value(nodes, "title", str) or name,
            description=self._parse_value(nodes, "description", str) or "",
            quick=quick,
            common=common,
            datasets=tuple(sections[: len(datasets)]),
            variants=tuple(sections[len(datasets) :]),
            quick_overrides=self._parse_overrides(
                _parse_mapping(self._quick_nodes.get("set"), "quick.set")
            ),
            workers=nodes.get("workers"),
            report_options=self._parse_value(nodes, "report", ReportOptions) or ReportOptions(),
        )

    def _parse_value(self, nodes: Mapping[str, RecipeNode], key: str, expected_type: Any) -> Any:
        return (
            structure_node(nodes[key], expected_type | None, key, self._registry)
            if key in nodes
            else None
        )

    def _get_named_nodes(self, key: str) -> dict[str, RecipeNode]:
        selection = self._quick_nodes.get(key)
        if selection is None or isinstance(selection.value, dict):
            return _parse_mapping(self._nodes.get(key), key)
        available = _parse_mapping(self._full_nodes.get(key), key)
        names = structure_node(selection, tuple[str, ...], f"quick.{key}", self._registry)
        _check_keys(dict.fromkeys(names, selection), list(available), f"quick.{key}", "name")
        return {name: available[name] for name in names}

    def _parse_dataset(self, name: str, node: RecipeNode) -> ConfigSection:
        node = _rebase_paths(node, self._data_dir)
        nodes = {"data": node} if isinstance(node.value, str) else _parse_mapping(node, name)
        source = self._parse_value(nodes, "source", str)
        seeded = self._parse_value(nodes, "seeded", tuple[str, ...]) or ()
        other_nodes = {
            key: child for key, child in nodes.items() if key not in {"source", "seeded"}
        }
        return attrs.evolve(
            self._parse_section(name, node, other_nodes), source=source, seeded=seeded
        )

    def _parse_variant(self, name: str, node: RecipeNode) -> ConfigSection:
        nodes = {"recipe": node} if isinstance(node.value, str) else _parse_mapping(node, name)
        names = self._parse_value(nodes, "datasets", tuple[str, ...])
        if (datasets_node := nodes.pop("datasets", None)) and names is not None:
            available = [
                *_parse_mapping(self._full_nodes.get("datasets"), "datasets"),
                *self._get_named_nodes("datasets"),
            ]
            _check_keys(dict.fromkeys(names, datasets_node), available, "datasets", "dataset")
        return attrs.evolve(self._parse_section(name, node, nodes), datasets=names)

    def _parse_section(
        self, name: str, node: RecipeNode, nodes: dict[str, RecipeNode]
    ) -> ConfigSection:
        options, one_at_a_time = (self._parse_axes(nodes.get(key), key) for key in _AXIS_SECTIONS)
        for key in options.keys() & one_at_a_time.keys():
            raise nodes["one_at_a_time"].make_error(
                f"{key!r} is also under 'options'", "one_at_a_time"
            )
        self._parse_value(nodes, "recipe", str)
        return ConfigSection(
            name=name,
            node=node,
            overrides=self._parse_overrides(
                {k: v for k, v in nodes.items() if k not in {*_GRID_KEYS, "recipe"}}
            ),
            options=options,
            one_at_a_time=one_at_a_time,
            seeds=self._parse_seeds(nodes["seeds"]) if "seeds" in nodes else None,
            count=self._parse_value(nodes, "count", bool),
            recipe=nodes.get("recipe"),
        )

    def _parse_overrides(self, nodes: Mapping[str, RecipeNode]) -> RecipeOverrides:
        return tuple((key, self._rebase_data_paths(key, node)) for key, node in nodes.items())

    def _rebase_data_paths(self, key: str, node: RecipeNode) -> RecipeNode:
        return _rebase_paths(node, self._data_dir) if key.partition(".")[0] == "data" else node

    def _parse_axes(self, node: RecipeNode | None, section: str) -> Axes:
        """Parse the axes in `node`. A null axis has no levels, and removes an inherited one."""
        return {
            k: _parse_levels(self._rebase_data_paths(k, v), k)
            for k, v in _parse_mapping(node, section).items()
        }

    def _parse_seeds(self, node: RecipeNode) -> Sequence[int]:
        if not isinstance(node.value, list):
            if not 1 <= (count := structure_node(node, int, "seeds", self._registry)) <= MAX_RUNS:
                raise node.make_error(
                    f"expected a list, or a number from 1 to {MAX_RUNS:,}", "seeds"
                )
            return range(count)
        seeds: tuple[int, ...] = structure_node(node, tuple[int, ...], "seeds", self._registry)
        if not seeds or min(seeds) < 0 or len(set(seeds)) < len(seeds):
            raise node.make_error("expected one seed or more, all different and from 0 up", "seeds")
        return seeds

    def _apply_quick_mode(self, sections: list[ConfigSection]) -> list[ConfigSection]:
        """Apply the axes and seeds of `quick` to `sections`, whose first is the top level."""
        for section in _AXIS_SECTIONS:
            for key, levels in self._parse_axes(self._quick_nodes.get(section), section).items():
                has_axis = [
                    key in config_section.options or key in config_section.one_at_a_time
                    for config_section in sections
                ]
                for index in [index for index, is_present in enumerate(has_axis) if is_present] or [
                    0
                ]:
                    axis_section = next(
                        (s for s in _AXIS_SECTIONS if key in getattr(sections[index], s)), section
                    )
                    axes: Any = {
                        axis_section: {**getattr(sections[index], axis_section), key: levels}
                    }
                    sections[index] = attrs.evolve(sections[index], **axes)
        if "seeds" not in self._quick_nodes:
            return sections
        max_seed_count = len(sections[0].seeds or ())
        return [
            attrs.evolve(
                config_section, seeds=config_section.seeds and config_section.seeds[:max_seed_count]
            )
            for config_section in sections
        ]


def _parse_mapping(node: RecipeNode | None, key: str) -> dict[str, RecipeNode]:
    if node is None or node.value is None:
        return {}
    if not isinstance(node.value, dict):
        raise node.make_error("expected names or keys, each with a colon and its value", key)
    return dict(node.value)


def _check_keys(
    nodes: Mapping[str, RecipeNode], valid: Sequence[str], key: str, noun: str = "key"
) -> None:
    for name, node in nodes.items():
        if name not in valid:
            raise node.make_error(format_unknown_name(noun, name, valid), key)


def _parse_levels(node: RecipeNode, key: str) -> dict[str, RecipeNode]:
    if node.value is None:
        return {}
    if not node.value or isinstance(node.value, str) or "use" in node.value:
        raise node.make_error("expected a list of values, such as [1, 2], or a label for each", key)
    if isinstance(node.value, dict):
        return node.value
    levels: dict[str, RecipeNode] = {}
    for level in node.value:
        if levels.setdefault(label := _format_label(level), level) is not level:
            raise level.make_error(f"the value {label!r} is given twice", key)
    return levels


def _format_label(node: RecipeNode) -> str:
    """Format `node` on one line, with a component's options after its name."""
    if isinstance(node.value, list):
        return f"[{', '.join(map(_format_label, node.value))}]"
    if not isinstance(node.value, dict):
        return node.value or json.dumps(node.value)
    options = ", ".join(
        f"{key}={_format_label(child)}" for key, child in node.value.items() if key != "use"
    )
    name = _format_label(node.value["use"]) if "use" in node.value else ""
    return f"{name}({options})" if options or not name else name


def _rebase_paths(node: RecipeNode, directory: Path) -> RecipeNode:
    """Return `node` with its relative paths resolved against `directory`."""
    value = node.value
    if isinstance(value, list):
        value = [_rebase_paths(child, directory) for child in value]
    elif isinstance(value, dict):
        value = {key: _rebase_paths(child, directory) for key, child in value.items()}
    return attrs.evolve(node, value=value, directory=directory)
