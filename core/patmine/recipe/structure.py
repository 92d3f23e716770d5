"""Builds validated objects from nodes, by the annotations of their options."""

import collections.abc
import contextlib
import math
import re
import types
import typing
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

import attrs

from patmine.common.errors import InputError, format_unknown_name
from patmine.data.constraints import AutoSupport, Support, parse_support
from patmine.data.target import BOOLEAN_WORDS
from patmine.hooks.component import Component
from patmine.hooks.registry import Registry
from patmine.recipe.nodes import RecipeNode, build_node

_TYPE_DESCRIPTIONS: dict[Any, str] = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    Support: "a number",
}
_SURROGATE_PATTERN = re.compile("[\ud800-\udfff]")  # From an undecodable byte or an escape.


def structure_node(node: RecipeNode, expected_type: Any, key: str, registry: Registry) -> Any:
    """Convert `node`, at the dotted `key`, to a validated value of `expected_type`."""
    origin, arguments = typing.get_origin(expected_type), typing.get_args(expected_type)
    if AutoSupport in arguments:
        return _structure_min_support(node, key, registry)
    if origin in {types.UnionType, typing.Union}:
        return _structure_union(node, arguments, key, registry)
    if origin is tuple:
        if node.value is None:
            return ()
        items = node.value if isinstance(node.value, list) else [node]
        return tuple(
            structure_node(item, arguments[0], f"{key}.{index}", registry)
            for index, item in enumerate(items)
        )
    if origin is collections.abc.Mapping:
        return {
            name: structure_node(child, arguments[1], f"{key}.{name}", registry)
            for name, child in _require_mapping(node, key).items()
        }
    if isinstance(expected_type, type) and issubclass(expected_type, Component):
        cls, options = resolve_component_class(node, expected_type, key, registry)
        return _structure_instance(node, cls, options, key, registry)
    if attrs.has(expected_type):
        return _structure_instance(node, expected_type, _require_mapping(node, key), key, registry)
    return _structure_scalar(node, expected_type, key)


def resolve_component_class(
    node: RecipeNode, base: type[Component], key: str, registry: Registry
) -> tuple[Any, dict[str, RecipeNode]]:
    """Return the subclass of `base` that `node` names, and the option nodes in `node`."""
    options = dict(node.value) if isinstance(node.value, dict) else {"use": node}
    use = options.pop("use", None)
    if use is not None and isinstance(use.value, type) and issubclass(use.value, base):
        return use.value, options
    if use is None or not isinstance(use.value, str):
        raise node.make_error(f"expected the name of a {base.kind}, alone or after 'use:'", key)
    try:
        return registry.find(base.kind, use.value), options
    except InputError as error:
        raise use.make_error(str(error), key) from None


def _structure_min_support(node: RecipeNode, key: str, registry: Registry) -> Any:
    if not isinstance(node.value, dict) and node.value != "auto":
        return _structure_scalar(node, Support, key)
    options = dict(node.value) if isinstance(node.value, dict) else {}
    options.pop("use", None)  # Merging keeps an earlier layer's scalar under this key.
    return _structure_instance(node, AutoSupport, options, key, registry)


def _structure_union(
    node: RecipeNode, members: tuple[Any, ...], key: str, registry: Registry
) -> Any:
    if node.value is None and types.NoneType in members:
        return None
    *earlier, last = (member for member in members if member is not types.NoneType)
    for member in earlier:
        with contextlib.suppress(InputError):
            return structure_node(node, member, key, registry)
    return structure_node(node, last, key, registry)


def _require_mapping(node: RecipeNode, key: str) -> dict[str, RecipeNode]:
    if node.value is not None and not isinstance(node.value, dict):
        raise node.make_error("expected a mapping of keys to values", key)
    return node.value or {}


def check_keys(provided: dict[str, RecipeNode], valid_keys: list[str], key: str) -> None:
    for name, child in provided.items():
        if name not in valid_keys and not child.inherited:
            raise child.make_error(format_unknown_name("key", name, valid_keys), key)


def _structure_instance(
    node: RecipeNode, cls: Any, provided: dict[str, RecipeNode], key: str, registry: Registry
) -> Any:
    fields, hints = attrs.fields_dict(cls), typing.get_type_hints(cls)
    check_keys(provided, list(fields), key)
    values = {}
    for name, field in fields.items():
        child_key = f"{key}.{name}".lstrip(".")
        if name not in hints:
            raise node.make_error(f"annotate {cls.__name__}.{name} with its type, such as int", key)
        child = provided.get(name) or _build_default_node(field, node, child_key)
        if isinstance(field.default, str) and isinstance(child.value, dict):
            # Options without `use` apply to the default component.
            child = child.with_value({"use": child.with_value(field.default)} | child.value)
        values[name] = structure_node(child, hints[name], child_key, registry)
        try:
            if field.validator:
                field.validator(None, field, values[name])
        except ValueError as error:
            raise child.make_error(str(error.args[0]), child_key) from None
    try:
        return cls(**values)
    except ValueError as error:
        raise node.make_error(str(error), key) from None


def _build_default_node(field: "attrs.Attribute[Any]", parent: RecipeNode, key: str) -> RecipeNode:
    default: Any = field.default
    if default is attrs.NOTHING:
        raise parent.make_error(f"the key {key!r} is missing")
    return build_node(
        default.factory() if hasattr(default, "factory") else default, parent.location
    )


def _structure_scalar(node: RecipeNode, expected_type: Any, key: str) -> Any:
    text = node.value
    if not isinstance(text, str):
        actual = "nothing" if text is None else "a list" if isinstance(text, list) else "a mapping"
        raise node.make_error(
            f"expected {_TYPE_DESCRIPTIONS.get(expected_type, 'text')}, not {actual}", key
        )
    if typing.get_origin(expected_type) is typing.Literal:
        if text not in typing.get_args(expected_type):
            raise node.make_error(
                format_unknown_name("choice", text, typing.get_args(expected_type)), key
            )
        return text
    if expected_type is Path:
        return node.to_path(key).absolute()
    if _SURROGATE_PATTERN.search(text):
        raise node.make_error(f"{text!r} is not valid Unicode text", key)
    if expected_type is str:
        return text
    if expected_type is Support:
        try:
            return parse_support(text)
        except ValueError as error:
            raise node.make_error(str(error), key) from None
    if expected_type not in _TYPE_DESCRIPTIONS:
        raise TypeError(f"{key}: an option cannot have the type {expected_type}")
    value = (
        BOOLEAN_WORDS.get(text.casefold())
        if expected_type is bool
        else _parse_number(text, expected_type)
    )
    if value is None:
        raise node.make_error(f"expected {_TYPE_DESCRIPTIONS[expected_type]}, not {text!r}", key)
    return value


def _parse_number(text: str, expected_type: type) -> int | float | None:
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    if not number.is_finite() or not math.isfinite(number):
        return None
    if expected_type is float:
        return float(number)
    return int(number) if abs(number) < 2**63 and number == int(number) else None
