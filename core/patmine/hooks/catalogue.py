"""Describes the installed components, from their own fields."""

import json
import math
import types
import typing
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import attrs

from patmine.common.errors import InputError, format_unknown_name
from patmine.hooks.component import Component, get_help_text, unstructure
from patmine.hooks.registry import API_VERSION, Entry, Registry

REQUIRED = "(required)"
"""The placeholder for the default of a required option."""


class OptionSpec(NamedTuple):
    """`default` is plain data. `limits` maps a comparison, such as ">=", to its number."""

    name: str
    annotation: Any
    default: Any
    help: str
    limits: Mapping[str, float]

    @property
    def type(self) -> str:
        """The annotation and the limits, formatted for display."""
        limits = (f", {operator} {bound}" for operator, bound in self.limits.items())
        return _format_type(self.annotation) + "".join(limits)


def get_option_specs(cls: type) -> list[OptionSpec]:
    """Return the options of `cls`, a component class or a section of the recipe."""
    fields = attrs.fields(cls)
    try:
        hints = typing.get_type_hints(cls) if fields else {}
    except NameError:  # Reported when the class is used. List the other components anyway.
        hints = {}
    return [
        OptionSpec(
            field.name,
            hints.get(field.name, field.type),
            _get_default(field.default),
            field.metadata.get("help", ""),
            dict(_iter_limits(field.validator)),
        )
        for field in fields
    ]


def _get_default(default: Any) -> Any:
    if default is attrs.NOTHING:
        return REQUIRED
    return unstructure(default.factory() if hasattr(default, "factory") else default)


def _iter_limits(validator: Any) -> Iterator[tuple[str, float]]:
    """Yield the operator and bound of each comparison in `validator`, nested ones included.

    This reads private attributes of attrs' validators. tests/core/hooks/test_catalogue.py pins
    them.
    """
    if hasattr(validator, "compare_op"):
        if isinstance(validator.bound, int | float) and math.isfinite(validator.bound):
            yield validator.compare_op, validator.bound
    elif validator is not None:
        for inner in getattr(validator, "_validators", [getattr(validator, "validator", None)]):
            yield from _iter_limits(inner)


def _format_type(annotation: Any) -> str:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in {types.UnionType, typing.Union}:
        return " or ".join(map(_format_type, arguments))
    if origin is typing.Literal:
        return " or ".join(map(json.dumps, arguments))
    if origin is tuple:
        return f"list[{_format_type(arguments[0])}]"
    if origin is Mapping:
        return f"mapping[{_format_type(arguments[1])}]"
    if isinstance(annotation, typing.NewType):
        return annotation.__name__.lower()
    if not isinstance(annotation, type):
        return str(annotation)
    if issubclass(annotation, Component):
        return annotation.kind
    if attrs.has(annotation):
        return "{" + ", ".join(attrs.fields_dict(annotation)) + "}"
    return "null" if annotation is types.NoneType else annotation.__name__.lower()


def catalogue(registry: Registry, selectors: Sequence[str] = ()) -> dict[str, Any]:
    """Return the installed components that match every selector: kind, name, plugin or package."""
    packages = registry.get_packages()
    entries = [
        entry for kind in [*registry.get_kinds(), "recipe"] for entry in registry.get_entries(kind)
    ]

    def get_labels(entry: Entry) -> list[str]:
        return [entry.kind, entry.name, entry.plugin, *packages.get(entry.plugin, ())[:1]]

    for selector in selectors:
        known_labels = dict.fromkeys(label for entry in entries for label in get_labels(entry))
        if selector not in known_labels and selector not in registry.failures:
            raise InputError(format_unknown_name("kind, name or plugin", selector, known_labels))
        entries = [entry for entry in entries if selector in get_labels(entry)]
    selected_plugins = {entry.plugin for entry in entries} if selectors else packages.keys()
    origins = {
        name: {"package": package[0], "version": package[1]} for name, package in packages.items()
    }
    conflicts = (registry.get_conflict_message(entry.kind, entry.name) for entry in entries)
    return {
        "api_version": API_VERSION,
        "plugins": {name: origin for name, origin in origins.items() if name in selected_plugins},
        "failed": registry.failures,
        "clashes": list(dict.fromkeys(filter(None, conflicts))),
        "components": [
            _describe_entry(entry, origins.get(entry.plugin, {"package": None, "version": None}))
            for entry in entries
            if entry.kind != "recipe"
        ],
        "recipes": [entry.name for entry in entries if entry.kind == "recipe"],
    }


def _describe_entry(entry: Entry, origin: Mapping[str, str | None]) -> dict[str, Any]:
    cls = entry.value
    return {
        "kind": entry.kind,
        "name": entry.name,
        "plugin": entry.plugin,
        **origin,
        "help": get_help_text(cls),
        # Null where they depend on the options.
        "offers": None if isinstance(cls.offers, property) else sorted(cls.offers),
        "needs": None if isinstance(cls.needs, property) else dict(cls.needs),
        "options": {
            spec.name: {"type": spec.type, "default": spec.default, "help": spec.help}
            for spec in get_option_specs(cls)
        },
    }


def iter_catalogue_lines(listing: dict[str, Any]) -> Iterator[str]:
    yield f"plugins (API version {listing['api_version']})"
    for name, origin in listing["plugins"].items():
        yield f"  {name:<16} {origin['package']} {origin['version']}"
    for name, reason in listing["failed"].items():
        yield f"  {name:<16} failed to load: {reason}"
    if listing["clashes"]:
        yield "\nclashes\n  " + "\n  ".join(listing["clashes"])
    kind = None
    for component in listing["components"]:
        if component["kind"] != kind:
            yield f"\n{(kind := component['kind'])}"
        origin = (
            f"{component['package']} {component['version']}"
            if component["package"]
            else "not installed"
        )
        yield f"  {component['name']:<16} {component['help']} [{component['plugin']}, {origin}]"
        for name, option in component["options"].items():
            default = json.dumps(option["default"], default=str)
            yield f"      {name} ({option['type']}) = {default}: {option['help']}"
    if listing["recipes"]:
        yield "\nrecipes\n  " + ", ".join(listing["recipes"])
