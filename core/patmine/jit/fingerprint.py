"""Cache keys for native functions: a hash of everything that Numba compiles into one."""

import enum
import functools
import hashlib
import inspect
import numbers
import types
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from patmine.jit.function import NativeFunction

_LITERAL_TYPES = (numbers.Number, str, bytes, np.generic, np.dtype, enum.Enum, types.NoneType)


def compute_fingerprint(function: NativeFunction) -> str:
    """Return a hash of the bytecode of `function`, of its callees, and of the values they read.

    Numba freezes globals, closure cells and default arguments at compile time, so all of them are
    hashed. File paths and line numbers are not: every copy of a package shares one cache entry.
    """
    tokens = _iter_value_tokens(function, (), set())
    return hashlib.sha256("\n".join(tokens).encode()).hexdigest()


@functools.cache
def compute_file_digest(path: str) -> str:
    """Return the SHA-256 of the file at `path`, or `path` itself if it is not a file."""
    return hashlib.sha256(Path(path).read_bytes()).hexdigest() if Path(path).is_file() else path


def _iter_value_tokens(
    value: object, names: tuple[str, ...], visited: set[object]
) -> Iterator[str]:
    """Yield strings that identify `value`. Of a module, only the attributes `names` are read."""
    if isinstance(value, _LITERAL_TYPES):
        yield f"{type(value).__name__} {value!r}"
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, tuple | list | frozenset):
        yield f"{type(value).__name__} {len(value)} {getattr(value, '_fields', '')}"
        for item in sorted(value, key=repr) if isinstance(value, frozenset) else value:
            yield from _iter_value_tokens(item, names, visited)
    elif isinstance(value, types.CodeType):
        parameters = value.co_varnames[: value.co_argcount]
        yield f"{value.co_code.hex()} {value.co_names} {parameters}"
        yield from _iter_value_tokens(value.co_consts, names, visited)
    elif isinstance(value, types.ModuleType):
        yield value.__name__
        if not _is_library(value.__name__) and (value, names) not in visited:
            visited.add((value, names))
            yield from _iter_namespace_tokens(vars(value), names, visited)
    elif isinstance(value, NativeFunction):
        yield repr(value.declared_types)
        yield from _iter_value_tokens(value.python_function, names, visited)
    elif isinstance(function := getattr(value, "py_func", value), types.FunctionType):
        yield f"{function.__module__}.{function.__qualname__}"
        if not _is_library(function.__module__) and function not in visited:
            visited.add(function)
            yield from _iter_function_tokens(function, visited)
    elif isinstance(value, enum.EnumMeta):
        yield from _iter_value_tokens(list[object](value), names, visited)
    else:  # A class or a library's callable, which Numba resolves by identity.
        name = getattr(value, "__qualname__", None) or getattr(value, "name", type(value).__name__)
        yield f"{name} {getattr(value, '_fields', '') if inspect.isclass(value) else ''}"


def _is_library(module_name: str | None) -> bool:
    """Return True for a module whose functions Numba replaces by its own implementations."""
    package = (module_name or "").partition(".")[0]
    return package in {"numpy", "numba", "math", "cmath", "operator", "random", "heapq"}


def _iter_function_tokens(function: types.FunctionType, visited: set[object]) -> Iterator[str]:
    names = tuple(sorted(set(_iter_referenced_names(function.__code__))))
    cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
    yield from _iter_value_tokens((function.__code__, function.__defaults__, cells), names, visited)
    yield from _iter_namespace_tokens(function.__globals__, names, visited)


def _iter_namespace_tokens(
    namespace: dict[str, object], names: tuple[str, ...], visited: set[object]
) -> Iterator[str]:
    for name in names:
        if name in namespace:
            yield name
            yield from _iter_value_tokens(namespace[name], names, visited)


def _iter_referenced_names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _iter_referenced_names(constant)
