"""Objects whose attributes Python and compiled code share."""

import functools
from typing import Any, cast

import numpy as np

from patmine.jit.types import NativeType, check_array, get_struct_type


class _ScalarField:
    """A descriptor for a number stored in the struct's memory, shared with compiled code."""

    def __init__(self, offset: int, dtype: str) -> None:
        self.offset = offset
        self.dtype = dtype

    def __get__(self, struct: "Struct | None", owner: type) -> Any:
        if struct is None:
            return self
        value = vars(struct)["_views"][self.dtype][self.offset]
        return bool(value) if self.dtype == "bool" else value


class Struct:
    """A record that compiled code receives as one pointer, with no reference counting.

    Annotate numbers, arrays, other structs and `Callable`s, then pass them by keyword. Numbers
    start at zero and compiled code may assign them. A `Callable` field is a **slot**: it takes a
    native or plain Python method, and code compiled against it runs either without recompiling.
    Attributes of any other type stay visible to Python only.
    """

    __struct__ = True

    def __init__(self, **fields: Any) -> None:
        native_type = self._allocate(type(self))
        for name, part in zip(native_type.names, native_type.parts, strict=True):
            if name not in fields and part.kind != "scalar":
                raise TypeError(f"{type(self).__name__} needs its field {name!r}")
        for name, value in fields.items():
            setattr(self, name, value)

    def __init_subclass__(cls) -> None:
        owner: type = cls
        for name, (offset, native_type) in _get_fields(owner).items():
            if native_type.kind == "scalar":
                setattr(cls, name, _ScalarField(offset, native_type.dtype))

    def _allocate(self, cls: type) -> NativeType:
        native_type = get_struct_type(cls)
        memory = np.zeros(1 + sum(part.word_count for part in native_type.parts), np.int64)
        memory[0] = id(self)
        views = {dtype: memory.view(dtype).data for dtype in ("int64", "uint64", "float64")}
        views["bool"] = views["int64"]
        vars(self).update(_fields=_get_fields(cls), _views=views, _address=memory.ctypes.data)
        return native_type

    def __setattr__(self, name: str, value: Any) -> None:
        attributes = vars(self)
        if name not in attributes["_fields"]:
            attributes[name] = value
            return
        offset, native_type = attributes["_fields"][name]
        if native_type.kind == "scalar":
            attributes["_views"][native_type.dtype][offset] = (
                value if native_type.dtype == "float64" else int(value)
            )
        else:
            words, attributes[f"_{name}_owner"] = _encode_field(name, native_type, value)
            attributes[name] = value
            for index, content in enumerate(words):
                attributes["_views"]["int64"][offset + index] = content

    def __reduce__(self) -> Any:
        raise TypeError("a struct holds addresses, so it cannot be copied or pickled")


@functools.cache
def _get_fields(cls: type) -> dict[str, tuple[int, NativeType]]:
    native_type = get_struct_type(cls)
    return {name: native_type.get_field(name) for name in native_type.names}


def _encode_field(name: str, native_type: NativeType, value: Any) -> tuple[tuple[int, ...], object]:
    """Return the words that encode `value`, and the object that must outlive them, if any."""
    if native_type.kind == "array":
        check_array(value, native_type, name)
        return (value.__array_interface__["data"][0], *value.shape), None
    if native_type.kind == "struct":
        check_struct(value, native_type, name)
        return (get_address(value),), None
    from patmine.jit.slot import resolve_slot

    code, state = resolve_slot(value, native_type)
    return (code, get_address(state)), state


def get_address(struct: Struct) -> int:
    return int(vars(struct)["_address"])


def check_struct(value: Any, native_type: NativeType, name: str) -> None:
    if not isinstance(value, Struct) or get_struct_type(cast(Any, type(value))) != native_type:
        raise TypeError(f"{name} must be a struct with the fields {', '.join(native_type.names)}")


def as_struct(instance: object) -> Struct:
    """Return `instance` if it is a struct, otherwise a struct with a copy of its attributes."""
    if isinstance(instance, Struct):
        return instance
    snapshot = object.__new__(Struct)
    for name in snapshot._allocate(type(instance)).names:
        setattr(snapshot, name, getattr(instance, name))
    return snapshot
