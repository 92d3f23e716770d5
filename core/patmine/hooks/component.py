"""The base class of components: a name, options, and offered and needed abilities."""

import functools
import inspect
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeVar, cast, dataclass_transform

import attrs

from patmine.hooks.display import Display, DisplayContext

T = TypeVar("T")
Validator = Callable[[Any, "attrs.Attribute[Any]", Any], object]


_ABILITY_DESCRIPTIONS = {
    "steps": "a language whose patterns can be specialised step by step",
    "editing": "a language whose patterns can be edited, such as table",
    "measure": "a measure",
    "ranked": "patterns that arrive best first",
}


def needing(*abilities: str) -> dict[str, str]:
    """Return a component's `needs` mapping for `abilities` that the kernel defines."""
    return {ability: _ABILITY_DESCRIPTIONS[ability] for ability in abilities}


def option(
    default: Any,
    help: str,
    *validators: Validator,
    optional: bool = False,
    per_file: bool = False,
    relax: Literal["lower", "raise"] | None = None,
) -> Any:
    """Declare a recipe option. The field's annotation gives its type.

    An option that holds a component takes that component's name, or a mapping, as its default.
    If it is `optional`, that component's unmet needs are not an error: its owner calls `suits`.
    A reader's option is `per_file` if `Result.apply` must not reuse it on another file.
    `relax` declares a threshold, and the direction that admits more patterns. An empty result
    names it.
    """
    optional_validators = [attrs.validators.optional(validator) for validator in validators]
    return attrs.field(
        default=default,
        validator=optional_validators,
        metadata={"help": help, "optional": optional, "per_file": per_file, "relax": relax},
    )


@dataclass_transform(frozen_default=True, kw_only_default=True)
def component(cls: type[T]) -> type[T]:
    """Make a frozen attrs class whose fields are recipe options."""
    return cls if "__attrs_attrs__" in vars(cls) else attrs.frozen(cls, kw_only=True, slots=False)


def get_help_text(documented: object) -> str:
    """Return the first line of the docstring of `documented`."""
    return inspect.cleandoc(documented.__doc__ or "").partition("\n")[0]


class _DefaultName:
    def __get__(self, instance: object, owner: type) -> str:
        return re.sub(r"(?<=[a-z\d])(?=[A-Z])|_", "-", owner.__name__).strip("-").lower()


_FIELD_TYPE = type(attrs.field())


@component
class Component:
    """Base of all components. The first line of a subclass's docstring is its help."""

    kind: ClassVar[str]
    name: ClassVar[str] = cast(str, _DefaultName())
    """The name used in recipes. By default, the class `NetGain` is `net-gain`."""
    offers: ClassVar[frozenset[str]] = frozenset()
    withholds: ClassVar[frozenset[str]] = frozenset()
    """Abilities that the recipe lacks even if a component in its options offers them."""
    needs: ClassVar[Mapping[str, str]] = {}
    """The abilities that other components must offer, each with its description for error messages.

    The key "a|b" is satisfied by either ability.
    """
    added_columns: ClassVar[Mapping[str, type]] = {}
    """The metrics that a search or filter adds to each pattern, for an empty result's columns."""

    @classmethod
    def declare_display(cls, context: DisplayContext) -> Display:
        """Return how this component's fields and statistics in `context` are displayed."""
        return Display()

    def __getstate__(self) -> dict[str, Any]:
        """Omit cached properties: a copy, such as a worker's, recomputes them."""
        return {
            name: value
            for name, value in getattr(self, "__dict__", {}).items()
            if not isinstance(getattr(type(self), name, None), functools.cached_property)
        }

    def __init_subclass__(cls, **keywords: Any) -> None:
        """Derive the default name, and apply `component` if the class declares an `option`.

        An explicit `@component` is then needed only by type checkers.
        """
        super().__init_subclass__(**keywords)
        defining_class = next(base for base in cls.__mro__ if "name" in vars(base))
        if defining_class.__module__.partition(".")[0] != cls.__module__.partition(".")[0]:
            # A stored result would otherwise name the other package's component.
            cls.name = cast(str, _DefaultName())
        if any(
            isinstance(value, _FIELD_TYPE) and "help" in value.metadata
            for value in vars(cls).values()
        ):
            component(cls)


def get_option_values(value: Any) -> dict[str, Any]:
    return attrs.asdict(value, recurse=False) if attrs.has(type(value)) else {}


def unstructure(value: Any) -> Any:
    if attrs.has(type(value)):
        use_entry = {"use": value.name} if isinstance(value, Component) else {}
        return use_entry | unstructure(get_option_values(value))
    if isinstance(value, Mapping):
        return {key: unstructure(child) for key, child in value.items()}
    if isinstance(value, tuple):
        return [unstructure(child) for child in value]
    return str(value) if isinstance(value, Path) else value
