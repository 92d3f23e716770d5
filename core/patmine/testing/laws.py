"""The definition of a law, and the assertions that laws share."""

import contextlib
import inspect
import math
from collections.abc import Callable, Iterator, Sized
from typing import Any, TypeVar

import attrs

from patmine.hooks.abilities import split_alternatives
from patmine.hooks.component import Component
from patmine.patterns.return_checks import ReturnTypeError
from patmine.results.pattern import to_json
from patmine.testing.errors import NotClaimed, UntestedError, require
from patmine.testing.trial import Trial

S = TypeVar("S", bound=Sized)
Test = Callable[[Trial], None]

_TOLERANCE = 1e-9


@attrs.frozen
class Law:
    """`test` raises `AssertionError` with a counterexample. Its docstring states the law."""

    name: str
    test: Test
    applies: Callable[[Trial], bool]

    @property
    def statement(self) -> str:
        return " ".join(inspect.cleandoc(self.test.__doc__ or "").split())


def law(
    *bases: type[Component], offers: str = "", when: Callable[[Trial], bool] = lambda _: True
) -> Callable[[Test], Law]:
    """Declare a law for subclasses of `bases` that offer the ability `offers` ("a|b": either)."""

    def applies(trial: Trial) -> bool:
        if not issubclass(trial.cls, bases):
            return False
        is_offered = any(
            trial.declares_ability("offers", ability) for ability in split_alternatives(offers)
        )
        return (is_offered or not offers) and when(trial)

    return lambda test: Law(test.__name__, test, applies)


def require_enough(cases: S, requirement: str, min_count: int = 1) -> S:
    """Return `cases`. Raise `UntestedError` if there are fewer than `min_count`."""
    if len(cases) < min_count:
        raise UntestedError(f"it needs {requirement}, and found {len(cases)}")
    return cases


@contextlib.contextmanager
def report_exceptions(call: str) -> Iterator[None]:
    """Re-raise an unexpected exception as an `AssertionError` that names `call`."""
    try:
        yield
    except (AssertionError, NotClaimed):
        raise
    except Exception as error:
        raise AssertionError(f"{call} raised {error!r}") from error


def find_return_type_error(error: BaseException | None) -> ReturnTypeError | None:
    """Return the `ReturnTypeError` in the chain of causes of `error`, or None."""
    if error is None or isinstance(error, ReturnTypeError):
        return error
    return find_return_type_error(error.__cause__)


def is_greater(value: float, limit: float) -> bool:
    """Return True if `value` exceeds `limit` by more than `_TOLERANCE`."""
    return value > limit and not math.isclose(value, limit, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)


def is_different(first: float, second: float) -> bool:
    is_one_nan = math.isnan(first) != math.isnan(second)
    return is_one_nan or is_greater(first, second) or is_greater(second, first)


def require_same(first: list[Any], second: list[Any], labels: tuple[str, str]) -> None:
    """Raise `AssertionError` at the first difference. `labels` describes the two lists."""
    for index in range(max(len(first), len(second))):
        first_entry, second_entry = first[index : index + 1], second[index : index + 1]
        if first_entry != second_entry:
            texts = [str(entry[0]) if entry else "missing" for entry in (first_entry, second_entry)]
            raise AssertionError(
                f"entry {index + 1} is {texts[0]} {labels[0]}, but {texts[1]} {labels[1]}"
            )


def serialize_json(value: object, source: str) -> str:
    """Return `value` as JSON, as a result stores it. `source` is named in failures."""
    require(isinstance(value, dict), f"{source} returned {value!r}, but a dict is required")
    with report_exceptions(f"storing {value!r:.200} from {source} as JSON"):
        return to_json(value)
