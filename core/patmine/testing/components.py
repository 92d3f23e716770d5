"""Laws for every component, whatever its kind."""

import contextlib
import io
import pickle
import typing
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import attrs
import yaml

from patmine.hooks.component import Component, get_option_values, unstructure
from patmine.hooks.registry import Registry
from patmine.recipe.nodes import parse_argument
from patmine.recipe.structure import structure_node
from patmine.testing.errors import require
from patmine.testing.laws import law, report_exceptions
from patmine.testing.trial import Trial


@law(Component)
def can_be_registered(trial: Trial) -> None:
    """It has a name, and defines every abstract method."""
    name = getattr(trial.cls, "name", None)
    require(isinstance(name, str) and name, f"its name is {name!r}")
    missing = sorted(getattr(trial.cls, "__abstractmethods__", ()))
    require(not missing, f"it does not define {', '.join(missing)}")


@law(Component)
def options_are_declared(trial: Trial) -> None:
    """Each option is made with `patmine.option`, with its help and a type annotation."""
    hints = typing.get_type_hints(trial.cls)
    for field in attrs.fields(trial.cls):
        require(field.metadata.get("help"), f"the option {field.name!r} has no help")
        require(field.name in hints, f"the option {field.name!r} has no type annotation")


@law(Component)
def abilities_are_declared(trial: Trial) -> None:
    """`offers` is a frozenset of names, and `needs` maps each ability to its description."""
    offers, needs = trial.component.offers, trial.component.needs
    is_set = isinstance(offers, frozenset) and all(isinstance(ability, str) for ability in offers)
    require(is_set, f"offers is {offers!r}")
    has_descriptions = isinstance(needs, Mapping) and all(
        isinstance(text, str) and text for text in needs.values()
    )
    require(has_descriptions, f"needs is {needs!r}")


@law(Component)
def options_survive_a_recipe(trial: Trial) -> None:
    """Written to YAML and read back, it has the same options, so a stored result can run again."""
    component = trial.component
    with report_exceptions(f"writing {component!r} as YAML"):
        text = yaml.safe_dump(unstructure(component), default_flow_style=True, width=2**20).strip()
    with report_exceptions(f"reading {text}"):
        parsed = structure_node(
            parse_argument(text, "YAML"), trial.cls, "", _create_stub_registry(component, trial)
        )
    require(unstructure(parsed) == unstructure(component), f"{text} reads back as {parsed!r}")


def _create_stub_registry(component: Component, trial: Trial) -> Registry:
    """Return a registry that also resolves `component` and its nested components by name."""
    classes: dict[tuple[str, str], type] = {}
    pending: list[Any] = [component]
    while pending:
        if isinstance(part := pending.pop(), Component):
            classes[part.kind, part.name] = type(part)
        pending += part if isinstance(part, tuple) else get_option_values(part).values()

    def find(kind: str, name: str) -> Any:
        return classes.get((kind, name)) or trial.registry.find(kind, name)

    registry: Any = SimpleNamespace(find=find)
    return registry  # type: ignore[no-any-return]


@law(Component)
def pickles(trial: Trial) -> None:
    """It can be sent to a worker, also after it has been used in a run."""
    _require_pickling(trial.component, "pickling it")
    used = []
    with contextlib.suppress(Exception):  # Other laws report a failing run.
        if trial.cls.kind not in ("command", "executor", "writer"):
            used = [trial.configured_component]
            if trial.cls.kind == "measure":
                used.append(trial.recipe.measure)
            trial.explore(trial.problem())
            trial.result()
    for component in used:
        _require_pickling(component, "pickling it after a run")


def _require_pickling(component: object, operation: str) -> None:
    with report_exceptions(operation):
        copy = copy_by_pickle(component)
    require(copy == component, f"{component!r} is unpickled as {copy!r}")


def copy_by_pickle(value: Any) -> Any:
    """Pickle and unpickle `value`. Classes are passed by reference, so local ones work."""
    classes: list[type] = []

    class Pickler(pickle.Pickler):
        def persistent_id(self, obj: Any) -> int | None:
            if not isinstance(obj, type):
                return None
            classes.append(obj)
            return len(classes) - 1

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, pid: int) -> type:
            return classes[pid]

    stream = io.BytesIO()
    Pickler(stream).dump(value)
    return Unpickler(io.BytesIO(stream.getvalue())).load()
