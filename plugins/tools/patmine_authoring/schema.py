"""Generates a JSON Schema for recipes from the options of the installed components.

patmine converts each scalar from text according to its option, but an editor validates the types of
its YAML parser. So `value: 1` must be valid as text, and `iterations: 1e6` as a number.
"""

import argparse
import json
import types
import typing
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs
import yaml

from patmine import Component, Recipe, Registry
from patmine.data import Support
from patmine.hooks import REQUIRED, OptionSpec, get_help_text, get_option_specs
from patmine_authoring.document_command import DocumentCommand

Json = dict[str, Any]

_TEXT: Json = {"type": ["string", "number", "boolean"]}
_NULL: Json = {"type": "null"}
_NUMBER_PATTERN = r"^ *[-+]?([0-9][0-9_]*\.?[0-9_]*|\.[0-9_]+)([eE][-+]?[0-9]+)? *$"
_BOOLEAN_WORDS = [
    case(word)
    for word in ("true", "false", "yes", "no", "on", "off")
    for case in (str.lower, str.title, str.upper)
]
_SCALARS: dict[Any, Json] = {
    str: _TEXT,
    Path: _TEXT,
    types.NoneType: _NULL,
    int: {"type": ["integer", "string"], "pattern": _NUMBER_PATTERN},
    float: {"type": ["number", "string"], "pattern": _NUMBER_PATTERN},
    bool: {"type": ["boolean", "string"], "pattern": f"^({'|'.join(_BOOLEAN_WORDS)})$"},
}
_SCALARS[Support] = {"type": ["number", "string"], "pattern": f"{_NUMBER_PATTERN[:-1]}%?$|^auto$"}
_BOUND_KEYWORDS = {
    ">=": "minimum",
    ">": "exclusiveMinimum",
    "<=": "maximum",
    "<": "exclusiveMaximum",
}
_SHORTHAND_KEYS = ("data", "target")  # A scalar is shorthand for data.path or target.column.


class Schema(DocumentCommand):
    """Print a JSON Schema for recipes, for an editor."""

    name = "schema"

    def render(self, arguments: argparse.Namespace, registry: Registry) -> str:
        return json.dumps(recipe_schema(registry), indent=1, default=str) + "\n"


def recipe_schema(registry: Registry | None = None) -> Json:
    """Return the schema for `registry` in draft 7, which editors support best."""
    builder = _SchemaBuilder(registry or Registry())
    keys = builder.build_options(Recipe)["properties"]
    for key in _SHORTHAND_KEYS:
        keys[key]["type"] = [*keys[key]["type"], *_TEXT["type"]]
    builder.definitions["keys"] = {"properties": keys}
    shared = {key: {"$ref": f"#/definitions/keys/properties/{key}"} for key in keys}
    recipe_names = [entry.name for entry in builder.registry.get_entries("recipe")]
    extends = {
        "description": "The recipe to start from: an installed one's name, or a path.",
        "anyOf": [*_make_enum_schemas(recipe_names), {"type": "string", "pattern": r"[./\\]"}],
    }
    fallback = extends | {"description": "Replaces this recipe if later keys make it invalid."}
    example = {"description": "Keys that apply only when no data is given."} | _make_closed_object(
        shared
    )
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "patmine recipe",
        **_make_closed_object(
            {"extends": extends, "fallback": fallback, **shared, "example": example}
        ),
        "anyOf": [{"required": ["search"]}, {"required": ["extends"]}],
        "definitions": builder.definitions,
    }


def _make_closed_object(properties: Json) -> Json:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _make_enum_schemas(words: Iterable[str]) -> list[Json]:
    return [{"enum": _list_yaml_values(word)} for word in dict.fromkeys(words)]


def _list_yaml_values(word: str) -> list[Any]:
    """Return `word`, and the number or boolean that a YAML parser may convert it to."""
    try:
        parsed = yaml.safe_load(word)
    except (yaml.YAMLError, ValueError):
        return [word]
    return [word, parsed] if isinstance(parsed, int | float) else [word]


@attrs.define
class _SchemaBuilder:
    registry: Registry
    definitions: Json = attrs.field(factory=dict)

    def build_options(self, cls: type) -> Json:
        """Return the schema of the options of `cls`, all optional since a parent may set them."""
        return _make_closed_object(
            {option.name: self._build_option(option) for option in get_option_specs(cls)}
        )

    def _build_option(self, option: OptionSpec) -> Json:
        annotations = {"description": option.help}
        annotations |= {} if option.default in (REQUIRED, None) else {"default": option.default}
        limits = {_BOUND_KEYWORDS[operator]: bound for operator, bound in option.limits.items()}
        return annotations | self._build_type(option.annotation) | limits

    def _build_type(self, annotation: Any) -> Json:
        origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
        if origin in {types.UnionType, typing.Union}:
            return {"anyOf": [self._build_type(member) for member in arguments]}
        if origin is typing.Literal:
            return {"enum": [value for word in arguments for value in _list_yaml_values(str(word))]}
        if origin is tuple:
            item = self._build_type(arguments[0])
            return {"anyOf": [{"type": "array", "items": item}, item, _NULL]}
        if origin is Mapping:
            return {
                "type": ["object", "null"],
                "additionalProperties": self._build_type(arguments[1]),
            }
        if isinstance(annotation, type) and issubclass(annotation, Component):
            # Beside a bare $ref, draft 7 ignores the option's description.
            return {"allOf": [self._build_kind_reference(annotation.kind)]}
        if isinstance(annotation, type) and attrs.has(annotation):
            return self.build_options(annotation) | {"type": ["object", "null"]}
        return _SCALARS.get(annotation, {})

    def _build_kind_reference(self, kind: str) -> Json:
        if kind not in self.definitions:
            self.definitions[kind] = {}  # Ends the recursion when a search contains a search.
            self.definitions[kind] = self._build_components(kind)
        return {"$ref": f"#/definitions/{kind}"}

    def _build_components(self, kind: str) -> Json:
        """Return the schema of a name or a mapping. Without `use`, any component may match."""
        classes = {entry.name: entry.value for entry in self.registry.get_entries(kind)}
        if not classes:
            return {"not": {}}
        schemas = {name: self.build_options(cls) for name, cls in classes.items()}
        names = [
            {"enum": _list_yaml_values(name), "description": get_help_text(classes[name])}
            for name in schemas
        ]
        cases = [
            {
                "if": {"properties": {"use": {"enum": _list_yaml_values(name)}}},
                "then": _make_closed_object({"use": {}, **options["properties"]}),
            }
            for name, options in schemas.items()
        ]
        mapping = {
            "properties": {"use": {"description": f"Which {kind}.", "anyOf": names}},
            "if": {"required": ["use"]},
            "then": {"allOf": cases},
            "else": {"anyOf": list(schemas.values())},
        }
        # Under an `else`, editors would not offer the names.
        return {"anyOf": [*names, {"type": "object"}], "if": {"type": "object"}, "then": mapping}
