"""Builds candidate recipes for a component, with other components that meet its needs."""

import contextlib
import functools
import typing
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import attrs

from patmine.common.errors import InputError
from patmine.hooks.abilities import find_unmet_needs, get_needed_abilities
from patmine.hooks.component import Component
from patmine.hooks.registry import Registry
from patmine.patterns.language import Language
from patmine.recipe.loading import load_recipe
from patmine.recipe.model import Recipe
from patmine.recipe.nodes import build_node
from patmine.recipe.structure import structure_node
from patmine.search.problem import Problem
from patmine.search.search import Exploration, Search
from patmine.testing import sample_tables

KEYS_BY_KIND = {
    "language": "language",
    "measure": "measure",
    "search": "search",
    "reader": "data.reader",
}
LIST_KEYS_BY_KIND = {"preparation": "prepare", "filter": "filters", "summary": "summaries"}
_DATA_DEPENDENT_KINDS = ("reader", "language", "search", "filter", "summary")
_DEFAULT_SEARCHES = ("beam", "cbo", "frequent")


class Setting(NamedTuple):
    """Arguments for `load_recipe`, and their name in a message."""

    name: str
    base: Mapping[str, Any]
    data: object
    keys: Mapping[str, Any]


class NullSearch(Search, Exploration):
    """A search that does nothing, for a reader or for a language that no search supports."""

    name = "no search"
    complete = True

    def start(self, problem: Problem) -> Exploration:
        return self

    def advance(self, iterations: int) -> None:
        pass


def build_component(component: object, cls: type[Component], registry: Registry) -> Any:
    """Build `component`, a class, instance or mapping, as a recipe would."""
    return structure_node(build_node(component, cls.__name__), cls, "", registry)


def get_placement_keys(cls: type[Component], registry: Registry) -> dict[str, Any] | None:
    """Return the recipe keys that select `cls`, ending with the key whose value is `cls`.

    Return None if it is not an option of the recipe, or of a search, language or measure.
    """
    if cls.kind in KEYS_BY_KIND:
        return {KEYS_BY_KIND[cls.kind]: cls}
    if cls.kind in (*LIST_KEYS_BY_KIND, "writer", "command", "executor"):
        return None
    for kind in ("search", "language", "measure"):
        for entry in registry.get_entries(kind):
            if option_path := _find_option_path(entry.value, cls, ()):
                return {kind: entry.name, f"{kind}.{option_path}": cls}
    return None


def _find_option_path(owner: type, cls: type[Component], seen: tuple[type, ...]) -> str | None:
    for name, base in _iter_component_options(owner):
        if issubclass(cls, base):
            return name
        if base not in seen and (subpath := _find_option_path(base, cls, (*seen, base))):
            return f"{name}.{subpath}"
    return None


def _iter_component_options(owner: type) -> Iterator[tuple[str, type[Component]]]:
    hints = typing.get_type_hints(owner)
    for name in attrs.fields_dict(owner):
        for member in typing.get_args(hints[name]) or [hints[name]]:
            is_single = typing.get_origin(hints[name]) is not tuple
            if is_single and isinstance(member, type) and issubclass(member, Component):
                yield name, member


def iter_settings(
    component: Component, data: object, keys: Mapping[str, Any], registry: Registry
) -> Iterator[Setting]:
    """Yield candidate settings, most likely first. `data` and `keys` always take precedence."""
    cls, provided_keys = type(component), dict(keys)
    if "extends" in provided_keys:
        yield Setting(
            f"the recipe {provided_keys['extends']}",
            {"extends": provided_keys.pop("extends")},
            data,
            provided_keys,
        )
        return
    if data is not None or "data.path" in provided_keys or not getattr(cls, "needs_source", True):
        for base, provider_keys in _iter_base_recipes(component, provided_keys, registry):
            yield Setting(
                "its own data" if data is None else "the given data",
                base,
                data,
                provider_keys | provided_keys,
            )
        return
    if not provided_keys and cls.kind in _DATA_DEPENDENT_KINDS:
        yield from _iter_example_settings(cls)
    if cls.kind == "reader":
        return
    for table, target in sample_tables.iter_tables():
        for base, provider_keys in _iter_base_recipes(component, provided_keys, registry):
            if getattr(provider_keys.get("data.reader"), "needs_source", True):
                yield Setting(
                    "the sample table",
                    {"target": target, **base},
                    table,
                    provider_keys | provided_keys,
                )
            else:
                yield Setting("generated data", base, None, provider_keys | provided_keys)
        if cls.kind != "measure" and "measure" not in provided_keys:
            break
    if not provided_keys and cls.kind == "measure":  # It rejects each sample target.
        yield from _iter_example_settings(cls)
    for name, recipe in _load_examples() if component.needs else ():
        offered = {
            ability for _, part in recipe.iter_components() for ability in (part.kind, *part.offers)
        }
        if not find_unmet_needs(component, offered | {"unweighted"}):
            yield _create_example_setting(name, provided_keys)


def _iter_base_recipes(
    component: Component, provided_keys: Mapping[str, Any], registry: Registry
) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Yield each search alone, then with each provider of an ability that `component` needs."""
    if component.kind == "reader":  # A reader's laws need only the data.
        yield {"search": NullSearch, "language": "table"}, {}
        return
    searches: list[Any] = list(_DEFAULT_SEARCHES)
    placement_keys = get_placement_keys(type(component), registry) or {}
    if "search" in placement_keys or "search" in provided_keys:
        searches = searches[:1]  # A placeholder, which is overridden.
    elif isinstance(component, Language):
        offered = {*component.offers, "measure", "unweighted"}
        compatible = [
            entry.name
            for entry in registry.get_entries("search")
            if not find_unmet_needs(entry.value, offered)
        ]
        searches = [*sorted(compatible, key=lambda name: name not in _DEFAULT_SEARCHES), NullSearch]
    needed = get_needed_abilities(component)
    for provider_keys in _iter_provider_keys(needed, registry):
        yield from (({"search": search}, provider_keys) for search in searches)


def _iter_provider_keys(needed: frozenset[str], registry: Registry) -> Iterator[dict[str, Any]]:
    yield {}
    for kind in registry.get_kinds() if needed else ():
        for entry in registry.get_entries(kind):
            if isinstance(entry.value.offers, frozenset) and entry.value.offers & needed:
                yield from filter(None, [get_placement_keys(entry.value, registry)])


def _create_example_setting(name: str, provided_keys: Mapping[str, Any]) -> Setting:
    return Setting(f"the example of the recipe {name}", {"extends": name}, None, provided_keys)


def _iter_example_settings(cls: type[Component]) -> Iterator[Setting]:
    for name, recipe in _load_examples():
        if _uses_component(recipe, cls):
            yield _create_example_setting(name, {})


def _uses_component(recipe: Recipe, cls: type[Component]) -> bool:
    if cls.kind == "reader" and recipe.data.reader is None:
        return bool(typing.cast(Any, cls).accepts(recipe.data.path))
    return any(type(part) is cls for _, part in recipe.iter_components())


@functools.cache
def _load_examples() -> list[tuple[str, Recipe]]:
    """Return the installed recipes that include data, by increasing data size."""
    registry, examples = Registry(), []
    for entry in registry.get_entries("recipe"):
        with contextlib.suppress(InputError):
            recipe = load_recipe(entry.value, None, (), registry).recipe
            if recipe.data.path is not None and recipe.data.path.exists():
                examples.append((recipe.data.path.stat().st_size, entry.name, recipe))
    return [(name, recipe) for _, name, recipe in sorted(examples, key=lambda example: example[:2])]
