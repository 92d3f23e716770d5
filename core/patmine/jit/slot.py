"""Binds a native or plain Python method to a slot."""

from collections.abc import Callable
from typing import Any

from patmine.jit.function import Intrinsic, NativeFunction
from patmine.jit.struct import Struct, as_struct
from patmine.jit.types import NativeType, get_struct_type

_call_python: Any = Intrinsic("call_python")


class _Callback(Struct):
    function: Callable[..., Any]


@NativeFunction
def _call_callback(callback: _Callback, *arguments: Any) -> Any:
    return _call_python(callback, arguments)


def is_native_method(method: object) -> bool:
    return isinstance(getattr(method, "__func__", None), NativeFunction)


def resolve_slot(method: Any, slot: NativeType) -> tuple[int, Struct]:
    """Return the code address for `method` and the struct to pass as its first argument."""
    if is_native_method(method):
        function, owner = method.__func__, method.__self__
        state, parts = as_struct(owner), (get_struct_type(owner.__class__), *slot.parts)
    else:
        function, state = _call_callback, _Callback(function=method)
        *parameters, result = slot.parts
        # `call_python` reads the result type from this struct type, to convert the return value.
        callback_type = NativeType("struct", parts=(result,), names=("result",))
        parts = (callback_type, NativeType("star", parts=tuple(parameters)), result)
    return function.get_compiled(NativeType("slot", parts=parts)).address, state
