"""A conformance kit: the laws that each kind of component must satisfy. See docs/conformance.md."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import attrs

from patmine.common.errors import InputError
from patmine.hooks.component import Component
from patmine.hooks.registry import Registry
from patmine.patterns.object_space import ObjectSpace
from patmine.testing import (
    closures,
    components,
    constraints,
    executors,
    files,
    filters,
    languages,
    measures,
    policies,
    searches,
    steps,
    trees,
)
from patmine.testing.errors import NotClaimed, UntestedError, require
from patmine.testing.laws import Law, find_return_type_error
from patmine.testing.trial import Trial

__all__ = [
    "LAWS",
    "Case",
    "NotClaimed",
    "Trial",
    "UntestedError",
    "cases",
    "check",
    "parametrize",
    "require",
]

F = TypeVar("F", bound=Callable[..., Any])
Subject = type[Component] | Component

_MODULES = (
    components,
    measures,
    languages,
    steps,
    closures,
    trees,
    searches,
    policies,
    constraints,
    filters,
    files,
    executors,
)
LAWS = tuple(
    value for module in _MODULES for value in vars(module).values() if isinstance(value, Law)
)
_CUSTOM_LAW_PREFIX = "law_"


@attrs.frozen(repr=False)
class Case:
    """One law applied to one component. Calling it runs the test."""

    trial: Trial
    law: Law

    def __repr__(self) -> str:
        return f"{self.trial.cls.__name__}-{self.law.name}"

    def __call__(self) -> None:
        __tracebackhide__ = True
        try:
            self.law.test(self.trial)
        except NotClaimed:
            raise
        except (UntestedError, InputError) as error:  # Rejecting the data violates no law.
            hint = "Pass other data, or recipe keys such as target, search or extends."
            raise UntestedError(
                self._format_message("was not tested on", f"{error}\n{hint}")
            ) from None
        except Exception as error:
            if (return_error := find_return_type_error(error)) and isinstance(
                return_error.owner, ObjectSpace
            ):
                raise UntestedError(
                    self._format_message("was not tested on", str(return_error))
                ) from return_error
            if isinstance(error, AssertionError):
                message = self._format_message("breaks", f"Counterexample: {error}")
                raise AssertionError(message) from error.__cause__
            raise AssertionError(self._format_message("breaks", f"It raised {error!r}")) from error

    def _format_message(self, verb: str, detail: str) -> str:
        trial, law = self.trial, self.law
        heading = f"The {trial.cls.kind} {trial.cls.__name__} {verb} {law.name}: {law.statement}"
        lines = detail.splitlines()
        if trial.setting:
            lines.append(f"Tried on {trial.setting}.")
        return "\n  ".join([heading, *lines])


def cases(
    *subjects: Subject,
    data: object = None,
    plugins: Iterable[object] = (),
    arguments: Sequence[object] | None = None,
    **recipe_keys: Any,
) -> list[Case]:
    """Return a case for each law of each subject. No data is read until it is called.

    `data` is a path or a frame, `plugins` adds modules with hooks to the installed ones, and
    `arguments` is a command line for a command. Any other keyword is a key of the recipe.
    """
    registry = Registry(plugins)
    trials = [Trial(subject, data, recipe_keys, registry, arguments) for subject in subjects]
    return [
        Case(trial, law)
        for trial in trials
        for law in (*LAWS, *_iter_custom_laws(trial.cls))
        if law.applies(trial)
    ]


def _iter_custom_laws(cls: type) -> Iterator[Law]:
    """Yield a law for each method `law_NAME(self, trial)` of `cls`, inherited ones included."""

    def bind_to_trial(method: Callable[[Any, Trial], None]) -> Callable[[Trial], None]:
        return functools.wraps(method)(lambda trial: method(trial.component, trial))

    for name in dir(cls):
        if name.startswith(_CUSTOM_LAW_PREFIX):
            yield Law(
                name.removeprefix(_CUSTOM_LAW_PREFIX),
                bind_to_trial(getattr(cls, name)),
                lambda _: True,
            )


def check(component: Subject, data: object = None, **recipe_keys: Any) -> list[str]:
    """Run every law that applies, and return the names of those that passed.

    Raise `AssertionError` with a counterexample to each broken law, or if one could not run.
    """
    __tracebackhide__ = True
    passed_laws, failures = [], []
    for case in cases(component, data=data, **recipe_keys):
        try:
            case()
        except NotClaimed:
            continue
        except AssertionError as error:
            failures.append(error)
        else:
            passed_laws.append(case.law.name)
    if any(not isinstance(error, UntestedError) for error in failures):
        failures = [
            failure
            for failure in failures
            if not isinstance(failure, UntestedError) or not failure.__cause__
        ]
    if failures:
        # One defect, such as a crash in `bind`, may be the counterexample to many laws.
        distinct = {str(error).partition("\n")[2]: str(error) for error in reversed(failures)}
        is_untested = all(isinstance(error, UntestedError) for error in failures)
        error_class = UntestedError if is_untested else AssertionError
        raise error_class("\n\n".join(reversed(distinct.values()))) from failures[0].__cause__
    return passed_laws


def parametrize(*subjects: Subject, data: object = None, **recipe_keys: Any) -> Callable[[F], F]:
    """Decorate `def test_laws(law): law()`, for one pytest case for each component and law."""
    import pytest

    if not subjects:
        raise TypeError("parametrize needs at least one component")
    return pytest.mark.parametrize("law", cases(*subjects, data=data, **recipe_keys), ids=repr)
