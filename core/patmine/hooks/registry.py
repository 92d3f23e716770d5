"""Finds the installed plugins and the components that they register."""

import functools
import inspect
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import pluggy

from patmine.common.errors import InputError, format_unknown_name
from patmine.common.logs import logger
from patmine.hooks import hookspecs
from patmine.hooks.component import Component

API_VERSION = 1
"""Incremented when a release changes a contract in a way that breaks existing plugins."""

BUILT_IN_COMMANDS = frozenset({"run", "check", "describe", "evaluate", "apply", "plugins"})

HOOK_KINDS: dict[str, str | None] = {
    "patmine_readers": "reader",
    "patmine_preparations": "preparation",
    "patmine_languages": "language",
    "patmine_refinements": "refinement",
    "patmine_measures": "measure",
    "patmine_searches": "search",
    "patmine_select_policies": "select",
    "patmine_expand_policies": "expand",
    "patmine_duplicates_policies": "duplicates",
    "patmine_rollout_policies": "rollout",
    "patmine_reward_policies": "reward",
    "patmine_memory_policies": "memory",
    "patmine_update_policies": "update",
    "patmine_filters": "filter",
    "patmine_summaries": "summary",
    "patmine_writers": "writer",
    "patmine_constraints": "constraint",
    "patmine_commands": "command",
    "patmine_executors": "executor",
    "patmine_components": None,
}
"""The `kind` of the components that each hook returns. None accepts any kind."""

C = TypeVar("C", bound=type[Component])
_INTERACTIVE_MODULE = "__main__"
_registered: dict[tuple[str, str, str], type[Component]] = {}  # by module, kind and name


class Entry(NamedTuple):
    """A registered component class, or a recipe's path."""

    kind: str
    name: str
    value: Any
    plugin: str


def require_api(*versions: int) -> None:
    """Raise `InputError` unless `API_VERSION` is in `versions`. A plugin calls it at import."""
    if API_VERSION not in versions:
        required = " or ".join(map(repr, versions))
        is_newer = any(isinstance(version, int) and version > API_VERSION for version in versions)
        raise InputError(
            f"it needs version {required} of the plugin API, and this patmine has version "
            f"{API_VERSION}; upgrade {'patmine' if is_newer else 'the plugin'}"
        )


def register(cls: C) -> C:
    """Let recipes use a component class by its name. Use it as a decorator or call it.

    It replaces what the same module or notebook registered under that name. In an installed
    plugin's package, the class belongs to that plugin, as if a hook had returned it.
    """
    kind, name, *_ = _build_component_entry(cls, None, "register takes", "")
    module = cls.__module__
    if module == _INTERACTIVE_MODULE:  # any other module may be a plugin that a registry is loading
        defining_plugins = [entry.plugin for entry in Registry().find_entries(kind, name)]
        if conflicting_plugin := next(
            (plugin for plugin in defining_plugins if plugin != module), None
        ):
            raise InputError(
                f"plugin {conflicting_plugin!r} already defines the {kind} {name!r}; "
                f"give {cls.__name__} another name"
            )
    _registered[module, kind, name] = cls
    return cls


def unregister(cls: type[Component]) -> None:
    """Undo `register`."""
    _registered.pop((cls.__module__, cls.kind, cls.name), None)


class Registry:
    """The components of the installed plugins, of `register`, and of any `extra` plugins."""

    def __init__(self, extra: Iterable[object] = ()) -> None:
        self._manager = pluggy.PluginManager("patmine")
        self._manager.add_hookspecs(hookspecs)
        self._entries: dict[str, dict[str, list[Entry]]] = defaultdict(dict)
        self._distributions: dict[str, metadata.Distribution] = {}
        self.failures: dict[str, str] = {}
        disabled = {name.strip() for name in os.environ.get("PATMINE_DISABLE", "").split(",")}
        entry_points = _find_entry_points()
        for name in entry_points:
            if name not in disabled:
                self._load_plugin(name, entry_points)
        for plugin in extra:
            self._add_entries(
                self._collect_entries(plugin, self._manager.get_canonical_name(plugin))
            )
        for (module, kind, name), cls in list(_registered.items()):
            if _find_owning_plugin(module, entry_points) is None:
                self._add_entries([Entry(kind, name, cls, module)])

    def _load_plugin(self, name: str, entry_points: dict[str, metadata.EntryPoint]) -> None:
        """Add all entries of the plugin `name`, or none if it fails to load."""
        entry_point = entry_points[name]
        try:
            entries = self._collect_entries(entry_point.load(), name)
            entries += [
                Entry(kind, component_name, cls, name)
                for (module, kind, component_name), cls in list(_registered.items())
                if _find_owning_plugin(module, entry_points) == name
            ]
            self._add_entries(entries)
        except (Exception, SystemExit) as error:
            cause = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            self.failures[name] = reason = f"{cause}{error}"
            logger.warning("plugin %r failed to load: %s", name, reason)
        else:
            if entry_point.dist is not None:
                self._distributions[name] = entry_point.dist

    def _collect_entries(self, plugin: object, name: str) -> list[Entry]:
        """Call the hooks of `plugin` alone, so that each entry records its origin."""
        self._manager.register(plugin, name)
        try:
            self._manager.check_pending()
            return [
                _build_entry(hook.name, value, name)
                for hook in self._manager.get_hookcallers(plugin) or ()
                for values in hook()
                for value in values
            ]
        finally:
            self._manager.unregister(plugin)

    def _add_entries(self, entries: Sequence[Entry]) -> None:
        values: dict[tuple[str, str], Any] = {}
        for kind, name, value, _ in entries:
            if values.setdefault((kind, name), value) != value:
                raise InputError(f"one plugin defines the {kind} {name!r} twice")
        for entry in entries:
            same_name_entries = self._entries[entry.kind].setdefault(entry.name, [])
            if all(other.value != entry.value for other in same_name_entries):
                same_name_entries.append(entry)

    def get_kinds(self) -> list[str]:
        """Return the kernel's component kinds, followed by those that plugins define."""
        kernel_kinds = list(filter(None, HOOK_KINDS.values()))
        return kernel_kinds + sorted(self._entries.keys() - {*kernel_kinds, "recipe"})

    def get_entries(self, kind: str) -> list[Entry]:
        return [
            entry
            for same_name_entries in self._entries.get(kind, {}).values()
            for entry in same_name_entries
        ]

    def find_entries(self, kind: str, name: str) -> list[Entry]:
        """Return the entries of `kind` named `name`. More than one is a conflict."""
        return list(self._entries.get(kind, {}).get(name, []))

    def get_conflict_message(self, kind: str, name: str) -> str | None:
        """Return an error message if several plugins define `name`, otherwise None."""
        plugins = [entry.plugin for entry in self.find_entries(kind, name)]
        if len(plugins) < 2:
            return None
        installed = [plugin for plugin in plugins if plugin in self._distributions]
        hint = f", or set PATMINE_DISABLE to {' or '.join(installed)}" if installed else ""
        plugin_names = " and ".join(map(repr, plugins))
        return f"plugins {plugin_names} both define the {kind} {name!r}; rename one{hint}"

    def find(self, kind: str, name: str) -> Any:
        """Return the component class, or the recipe's path, of `kind` named `name`."""
        if reason := self.get_conflict_message(kind, name):
            raise InputError(reason)
        if same_name_entries := self.find_entries(kind, name):
            return same_name_entries[0].value
        failed = "".join(
            f" (plugin {plugin!r} failed to load: {reason})"
            for plugin, reason in self.failures.items()
        )
        raise InputError(format_unknown_name(kind, name, self._entries.get(kind, {})) + failed)

    def get_default_name(self, kind: str) -> str:
        """Return the name of the only component of `kind` whose own class sets `is_default`."""
        names = [
            entry.name for entry in self.get_entries(kind) if vars(entry.value).get("is_default")
        ]
        if len(names) != 1:
            raise InputError(f"expected one default {kind}, but the plugins define {len(names)}")
        return names[0]

    def get_packages(self) -> dict[str, tuple[str, str]]:
        """Return each plugin's package name and version."""
        distributions = {
            id(distribution): distribution for distribution in self._distributions.values()
        }
        metadata_by_id = {
            key: distribution.metadata for key, distribution in distributions.items()
        }  # Read once: slow.
        metadata_by_plugin = {
            plugin: metadata_by_id[id(distribution)]
            for plugin, distribution in self._distributions.items()
        }
        return {
            plugin: (fields["Name"], fields["Version"])
            for plugin, fields in metadata_by_plugin.items()
        }

    def get_versions(self) -> dict[str, str]:
        """Return the version of each package that can affect a result."""
        versions = {name: _get_version(name) for name in ("patmine", "numpy", "numba")}
        return versions | dict(self.get_packages().values())


_get_version = functools.cache(metadata.version)  # Imported versions never change.


def _find_entry_points() -> dict[str, metadata.EntryPoint]:
    """Return entry points by plugin name. A duplicate name outside patmine is `package:name`."""
    by_name = defaultdict(list)
    for entry_point in metadata.entry_points(group="patmine"):
        by_name[entry_point.name].append(entry_point)
    entry_points = {}
    for name, same_name_entries in by_name.items():
        for entry_point in same_name_entries:
            package = (
                entry_point.dist.name
                if len(same_name_entries) > 1 and entry_point.dist
                else "patmine"
            )
            entry_points[name if package == "patmine" else f"{package}:{name}"] = entry_point
    return dict(sorted(entry_points.items(), key=lambda pair: pair[0]))


def _find_owning_plugin(module: str, entry_points: dict[str, metadata.EntryPoint]) -> str | None:
    """Return the plugin whose entry point is closest to `module`, in its top-level package."""
    parts = module.split(".")
    for depth in range(len(parts), 0, -1):
        for name, entry_point in entry_points.items():
            if entry_point.value.partition(":")[0].strip().split(".")[:depth] == parts[:depth]:
                return name
    return None


def _build_entry(hook: str, value: Any, plugin: str) -> Entry:
    if hook not in HOOK_KINDS:
        return Entry("recipe", Path(value).stem, Path(value), plugin)
    return _build_component_entry(value, HOOK_KINDS[hook], f"{hook} must return", plugin)


def _build_component_entry(value: Any, kind: str | None, message_prefix: str, plugin: str) -> Entry:
    is_component = isinstance(value, type) and issubclass(value, Component)
    if not (is_component and hasattr(value, "kind") and kind in (None, value.kind)):
        expected = kind.capitalize() if kind else "a kind's base class, such as Measure"
        raise TypeError(f"{message_prefix} subclasses of {expected}, not {value!r}")
    if inspect.isabstract(value):
        missing = ", ".join(sorted(vars(value)["__abstractmethods__"]))
        raise TypeError(f"{value.__name__} must define {missing}")
    if value.kind == "command" and value.name in BUILT_IN_COMMANDS:
        raise InputError(f"patmine already has the command {value.name!r}")
    return Entry(value.kind, value.name, value, plugin)
