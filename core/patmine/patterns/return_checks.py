"""Errors that name the component method whose return value has the wrong type."""

import reprlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

from patmine.jit.slot import is_native_method

F = TypeVar("F", bound=Callable[..., float])


class ReturnTypeError(TypeError):
    """A method in plain Python returned what its contract does not allow."""

    owner: object = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the message only, without `owner`."""
        return type(self), self.args


def make_return_type_error(
    owner: object, method: str, expected: str, value: object
) -> ReturnTypeError:
    name = f"{type(owner).__name__}.{method}"
    error = ReturnTypeError(f"{name} must return {expected}, not {reprlib.repr(value)}")
    error.owner = owner
    return error


def require_numeric_return(method: F, owner: object, name: str) -> F:
    """Wrap `method` to raise `ReturnTypeError` unless it returns a number.

    A slot's own conversion error would not name `owner` and the method's `name`.
    """
    if is_native_method(method):
        return method

    def call_and_check(*arguments: Any) -> float:
        value = method(*arguments)
        try:
            return value.__float__()  # Unlike `float`, this rejects strings.
        except (AttributeError, TypeError):
            raise make_return_type_error(owner, name, "a number", value) from None

    return cast(F, call_and_check)
