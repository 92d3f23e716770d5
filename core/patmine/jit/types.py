"""Types shared by Python and compiled code, derived from annotations."""

import collections.abc
import functools
import inspect
import types
import typing
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# An array annotation carries its dtype and its number of dimensions. All are C-contiguous.
UInt64Array = Annotated[NDArray[np.uint64], "uint64", 1]
UInt64Matrix = Annotated[NDArray[np.uint64], "uint64", 2]
Int32Array = Annotated[NDArray[np.int32], "int32", 1]
Int32Matrix = Annotated[NDArray[np.int32], "int32", 2]
Int64Array = Annotated[NDArray[np.int64], "int64", 1]
Int64Matrix = Annotated[NDArray[np.int64], "int64", 2]
Float64Array = Annotated[NDArray[np.float64], "float64", 1]
Float64Matrix = Annotated[NDArray[np.float64], "float64", 2]
BoolArray = Annotated[NDArray[np.bool_], "bool", 1]

# These name the role of a uint64 array. A matrix has one set in each row.
Bitset = UInt64Array  # any set of integers
BitsetMatrix = UInt64Matrix
Cover = Bitset  # a set of the task's rows
CoverMatrix = BitsetMatrix


class NativeType(NamedTuple):
    """A type descriptor for compiled code. It refers to no class, so it can be in a cache key."""

    kind: str
    dtype: str = ""
    dimensions: int = 0
    parts: tuple["NativeType", ...] = ()
    names: tuple[str, ...] = ()

    @property
    def word_count(self) -> int:
        """The number of 64-bit words that a struct field of this type occupies."""
        return 2 if self.kind == "slot" else 1 + self.dimensions

    def get_field(self, name: str) -> tuple[int, "NativeType"]:
        """Return the word offset and type of the field `name`. Word 0 is the Python object."""
        index = self.names.index(name)
        return 1 + sum(part.word_count for part in self.parts[:index]), self.parts[index]


_SCALAR_DTYPES = {int: "int64", float: "float64", bool: "bool", np.uint64: "uint64"}


def get_native_type(annotation: Any) -> NativeType | None:
    """Return the native type of `annotation`, or None if compiled code cannot represent it."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation is None or annotation is types.NoneType:
        return NativeType("none")
    if origin is Annotated:
        return NativeType("array", *arguments[1:])
    if origin is tuple:
        return _build_compound_type("tuple", arguments)
    if origin is collections.abc.Callable and arguments[0] is not Ellipsis:
        return _build_compound_type("slot", (*arguments[0], arguments[1]))
    if hasattr(annotation, "__struct__"):
        return get_struct_type(annotation)
    return (
        NativeType("scalar", _SCALAR_DTYPES[annotation]) if annotation in _SCALAR_DTYPES else None
    )


def _build_compound_type(kind: str, annotations: tuple[Any, ...]) -> NativeType | None:
    parts = tuple(
        native_type for native_type in map(get_native_type, annotations) if native_type is not None
    )
    return NativeType(kind, parts=parts) if len(parts) == len(annotations) else None


@functools.cache
def get_struct_type(cls: type) -> NativeType:
    """Return the struct type made of the attributes of `cls` that compiled code can read."""
    hints = typing.get_type_hints(cls, include_extras=True)
    if not hasattr(cls, "__struct__"):  # Components are frozen: their properties are constants.
        for name, member in inspect.getmembers(cls, lambda member: isinstance(member, property)):
            if (
                hint := getattr(member.fget, "__annotations__", {}).get("return")
            ) in _SCALAR_DTYPES:
                hints[name] = hint
    native_types = {name: get_native_type(hint) for name, hint in hints.items()}
    fields = {
        name: part
        for name, part in native_types.items()
        if part and part.kind not in {"none", "tuple"}
    }
    return NativeType("struct", parts=tuple(fields.values()), names=tuple(fields))


def check_array(value: Any, native_type: NativeType, name: str) -> None:
    """Raise `TypeError` unless `value` is a C-contiguous array of type `native_type`."""
    if not (
        isinstance(value, np.ndarray)
        and value.dtype == native_type.dtype
        and value.ndim == native_type.dimensions
        and value.flags.c_contiguous
    ):
        raise TypeError(
            f"{name} must be a contiguous {native_type.dimensions}-d {native_type.dtype} array"
        )
