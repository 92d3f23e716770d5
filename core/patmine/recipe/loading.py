"""Loads a recipe from a name, a path or a mapping, and checks it."""

import contextlib
import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from patmine.common.errors import InputError
from patmine.common.logs import logger
from patmine.data.reader import Reader, choose_reader
from patmine.hooks.registry import Registry
from patmine.patterns.language import Language
from patmine.recipe.merge import find_node, find_recipe, merge_recipe
from patmine.recipe.model import Recipe
from patmine.recipe.nodes import RecipeNode, build_node, parse_argument, parse_recipe_file
from patmine.recipe.structure import check_keys, resolve_component_class, structure_node
from patmine.runtime.executor import check_address, find_executor
from patmine.search.search import Search

RecipeSource = str | os.PathLike[str] | Mapping[str, Any] | Recipe
Overrides = Mapping[str, Any] | Sequence[str | tuple[str, RecipeNode]]


@attrs.frozen
class LoadedRecipe:
    recipe: Recipe
    root_node: RecipeNode
    path: Path | None

    @contextlib.contextmanager
    def locate_errors(self) -> Iterator[None]:
        """Prefix an error that names a recipe key with the location of that key."""
        try:
            yield
        except InputError as error:
            if error.key is None:
                raise
            node, _ = find_node(self.root_node, error.key)
            raise node.make_error(str(error), error.key) from None


def load_recipe(
    source: RecipeSource, data: object, overrides: Overrides, registry: Registry
) -> LoadedRecipe:
    """Merge and check the recipe `source`. `data` is a path or frame that replaces its data.

    If the result is invalid and a recipe in its ancestry names a `fallback` that makes it valid,
    that fallback takes the ancestor's position.
    """
    changes = parse_overrides(overrides)
    if isinstance(data, str | os.PathLike):
        changes.append(("data.path", build_node(data, "")))
    try:
        return _load_merged(source, data, changes, registry, use_fallback=False)
    except InputError as error:
        with contextlib.suppress(InputError):
            loaded = _load_merged(source, data, changes, registry, use_fallback=True)
            # After a plugin has failed to load, the fallback is not what the user asked for.
            log = logger.warning if registry.failures else logger.info
            log("using the fallback search %r (%s)", loaded.recipe.search.name, error)
            return loaded
        raise error


def _load_merged(
    source: RecipeSource,
    data: object,
    changes: Sequence[tuple[str, RecipeNode]],
    registry: Registry,
    *,
    use_fallback: bool,
) -> LoadedRecipe:
    path = None
    if isinstance(source, str | os.PathLike):
        path = find_recipe(os.fspath(source), Path(), registry)
    source_node = build_node(source, "recipe") if path is None else parse_recipe_file(path)
    merge = functools.partial(
        merge_recipe, source_node, changes, registry, use_fallback=use_fallback
    )
    merged = merge(has_data=data is not None)
    if data is None and _generates_data(merged, registry):
        merged = merge(has_data=True)
    merged = attrs.evolve(merged, location=source_node.location)
    check_keys(merged.value, [*attrs.fields_dict(Recipe), "extends", "example", "fallback"], "")
    if "search" not in merged.value:
        raise source_node.make_error("the recipe names no search; add 'search:' or 'extends:'")
    search, _ = resolve_component_class(merged.value["search"], Search, "search", registry)
    merged = merged.with_value(
        build_node(search.defaults, source_node.location).value | merged.value
    )
    merged = attrs.evolve(_infer_reader_name(merged, registry), location=source_node.location)
    loaded = LoadedRecipe(structure_node(merged, Recipe, "", registry), merged, path)
    with loaded.locate_errors():
        loaded.recipe.check_abilities()
        caller_locations = {node.location for _, node in changes} | (
            {source_node.location} if path is None else set()
        )
        workers = loaded.recipe.workers
        if isinstance(workers, str):
            find_executor(workers, registry)
            if merged.value["workers"].location not in caller_locations:
                check_address(workers, registry)
    return loaded


def _generates_data(merged: RecipeNode, registry: Registry) -> bool:
    node, value = find_node(merged, "data.reader")
    if value is None or (isinstance(value, dict) and "use" not in value):
        return False
    return not resolve_component_class(node, Reader, "data.reader", registry)[0].needs_source


def _infer_reader_name(merged: RecipeNode, registry: Registry) -> RecipeNode:
    """Return `merged` with `data.reader.use` chosen from the file, if only options are set."""
    (reader, options), (path, text) = (find_node(merged, f"data.{k}") for k in ("reader", "path"))
    if not (isinstance(options, dict) and "use" not in options and isinstance(text, str)):
        return merged
    node, value = find_node(merged, "language")
    language = (
        Language
        if value is None
        else resolve_component_class(node, Language, "language", registry)[0]
    )
    source = structure_node(path, Path, "data.path", registry)
    name = choose_reader(source, registry, language.row_type).name
    data = merged.value["data"]
    named_reader = reader.with_value(options | {"use": reader.with_value(name)})
    return merged.with_value(
        merged.value | {"data": data.with_value(data.value | {"reader": named_reader})}
    )


def parse_overrides(overrides: Overrides) -> list[tuple[str, RecipeNode]]:
    if isinstance(overrides, Mapping):
        return [(key, build_node(value, "overrides")) for key, value in overrides.items()]
    nodes = []
    for assignment in overrides:
        if not isinstance(assignment, str):
            nodes.append(assignment)
            continue
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: expected dotted.key=value")
        nodes.append((key.strip(), parse_argument(text.strip(), f"--set {assignment}")))
    return nodes
