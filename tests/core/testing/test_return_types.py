"""A method that returns the wrong type is named in the error, in a run and by the kit."""

import pytest

import patmine
from core.testing.stubs import (
    BINARY_TABLE,
    BINARY_TABLE_KEYS,
    ColumnSum,
    CountDifference,
    Sets,
    SetSpace,
)
from patmine import testing


def run_beam(**recipe_keys):
    return patmine.run({"search": "beam", "target": "label", **recipe_keys}, BINARY_TABLE)


@pytest.mark.parametrize("value", [None, "1"])
@pytest.mark.parametrize(
    ("base", "method", "target"),
    [
        (CountDifference, "score", "label"),
        (CountDifference, "score", {"column": "label", "weights": "a"}),
        (ColumnSum, "quality", "label"),
    ],
)
def test_measure_returning_non_number_raises_type_error(base, method, target, value):
    measure = type("Custom", (base,), {method: lambda *_: value})
    with pytest.raises(TypeError, match=f"Custom.{method} must return a number, not {value!r}"):
        run_beam(measure=measure, target=target)


@pytest.mark.parametrize(
    ("method", "value", "expected"),
    [
        ("refine", [["a"]], "hashable patterns"),
        ("refine", None, "an iterable"),
        ("root", [], "hashable patterns"),
        ("select", [0, 3], "one boolean for each row"),
    ],
)
def test_space_returning_invalid_type_is_named_by_run_and_kit(method, value, expected):
    space = type("Custom", (SetSpace,), {method: lambda *_: value})
    language, message = (
        type("Customs", (Sets,), {"space": space}),
        f"Custom.{method} must return {expected}",
    )
    with pytest.raises(TypeError, match=message):
        run_beam(language=language)
    with pytest.raises(AssertionError, match=message) as failure:
        testing.check(language, **BINARY_TABLE_KEYS)
    (failure_message,) = (part for part in str(failure.value).split("\n\n") if message in part)
    assert "breaks methods_return_their_types" in failure_message
