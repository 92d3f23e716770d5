"""The `native` decorator."""

import functools
import inspect
import threading
import time
import types
import typing
from collections.abc import Callable
from typing import Any, TypeVar, cast

from patmine.jit.struct import as_struct, check_struct
from patmine.jit.types import NativeType, check_array, get_native_type, get_struct_type

F = TypeVar("F", bound=Callable[..., Any])


class _CompilerOverhead(threading.local):
    seconds = 0.0


compiler_overhead = _CompilerOverhead()
"""Time this thread spent importing Numba, compiling and loading. Budgets exclude it."""


class CompiledFunction(typing.NamedTuple):
    call: Callable[..., Any]
    address: int
    dispatcher: object  # Keeps the machine code alive.


class NativeFunction:
    """A function that is compiled, or loaded from the disk cache, when it is first needed."""

    def __init__(self, python_function: Callable[..., Any]) -> None:
        self.python_function = python_function
        self._compiled: dict[NativeType, CompiledFunction] = {}
        self._calls: dict[type, Callable[..., Any]] = {}
        self._signatures: dict[type, NativeType] = {}
        functools.update_wrapper(self, python_function)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the Python function: machine code is specific to a process."""
        return NativeFunction, (self.python_function,)

    def __get__(self, instance: object, owner: type) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    @functools.cached_property
    def declared_types(self) -> dict[str, NativeType | None]:
        """The native type of each parameter by name, followed by that of "return"."""
        hints = typing.get_type_hints(self.python_function, include_extras=True)
        names = [*inspect.signature(self.python_function).parameters, "return"]
        return {name: get_native_type(hints.get(name, object)) for name in names}

    def get_compiled(self, signature: NativeType) -> CompiledFunction:
        """Return the machine code for `signature`, compiling or loading it on first use."""
        if signature not in self._compiled:
            start_time = time.perf_counter()
            from patmine.jit.compiler import compile_cached

            self._compiled[signature] = compile_cached(self, signature)
            compiler_overhead.seconds += time.perf_counter() - start_time
        return self._compiled[signature]

    def __call__(self, *arguments: Any) -> Any:
        names = list(self.declared_types)
        if len(arguments) != len(names) - 1:
            raise TypeError(f"{self.python_function.__qualname__} takes {', '.join(names[:-1])}")
        is_method = names[0] == "self"
        owner = type(arguments[0]) if is_method else object
        signature = self._get_signature(owner)
        native_arguments = list(arguments)
        if is_method:
            native_arguments[0] = as_struct(arguments[0])
        for name, native_type, value in zip(names, signature.parts, native_arguments, strict=False):
            if native_type.kind == "array":
                check_array(value, native_type, name)
            elif native_type.kind == "struct" and name != "self":
                check_struct(value, native_type, name)
        if owner not in self._calls:  # Hashing a nested signature costs more than most calls.
            self._calls[owner] = self.get_compiled(signature).call
        return self._calls[owner](*native_arguments)

    def _get_signature(self, owner: type) -> NativeType:
        if owner not in self._signatures:
            parts = []
            for name, declared_type in self.declared_types.items():
                native_type = get_struct_type(owner) if name == "self" else declared_type
                if native_type is None:
                    raise TypeError(
                        f"annotate {name!r} in native {self.python_function.__qualname__}"
                    )
                parts.append(native_type)
            self._signatures[owner] = NativeType("slot", parts=tuple(parts))
        return self._signatures[owner]

    @functools.cached_property
    def _numba_type_(self) -> Any:
        """The type that Numba uses when other native code calls this function."""
        from patmine.jit.compiler import create_callee_type

        return create_callee_type(self)


def native(function: F) -> F:
    """Compile a function or method with Numba on first use, with a disk cache.

    In a method, `self` exposes the numbers, arrays, structs and slots that the class annotates. In
    a component, it also exposes the properties that return a number.
    """
    return cast(F, NativeFunction(function))


class Intrinsic:
    """One machine instruction, for native code only."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, word: Any) -> int:
        raise TypeError(f"{self.name} can only be called from native code")

    @functools.cached_property
    def _numba_type_(self) -> Any:
        from patmine.jit.compiler import get_intrinsic_type

        return get_intrinsic_type(self.name)
