"""Numba extensions for structs, slots and bit counting, written against its low-level API."""

import functools
import hashlib
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils
from numba.core.typing import templates
from numba.extending import NativeValue, box, intrinsic, models, register_model, unbox
from numba.np import arrayobj

from patmine.jit.types import NativeType

_WORD = ir.IntType(64)
_SCALAR_TYPES = {
    "int64": types.int64,
    "int32": types.int32,
    "uint64": types.uint64,
    "uint8": types.uint8,
    "float64": types.float64,
    "bool": types.boolean,
}


def _format_type_name(native_type: NativeType) -> str:
    return f"{native_type.kind}_{hashlib.sha256(repr(native_type).encode()).hexdigest()[:12]}"


class StructType(types.Type):  # type: ignore[misc]
    """A pointer to a struct's words."""

    def __init__(self, native_type: NativeType) -> None:
        self.native_type = native_type
        super().__init__(_format_type_name(native_type))


class SlotType(types.Callable):  # type: ignore[misc]
    """A pointer to two words: a function, and the struct to pass as its first argument."""

    def __init__(self, native_type: NativeType) -> None:
        self.native_type = native_type
        super().__init__(_format_type_name(native_type))

    def get_call_type(self, context: Any, arguments: Any, keywords: Any) -> Any:
        signature = to_numba_signature(self.native_type)
        is_compatible = not keywords and context.resolve_overload(self, [signature], arguments, {})
        return signature.replace(recvr=self) if is_compatible else None

    def get_call_signatures(self) -> Any:
        return [to_numba_signature(self.native_type)], False

    def get_impl_key(self, signature: Any) -> Any:
        return SlotType


@functools.cache
def to_numba_type(native_type: NativeType) -> Any:
    match native_type.kind:
        case "scalar":
            return _SCALAR_TYPES[native_type.dtype]
        case "array":
            return types.Array(
                numba.from_dtype(np.dtype(native_type.dtype)), native_type.dimensions, "C"
            )
        case "struct":
            return StructType(native_type)
        case "slot":
            return SlotType(native_type)
        case "tuple":
            return types.Tuple([to_numba_type(part) for part in native_type.parts])
        case "star":
            return types.StarArgTuple.from_types(
                [to_numba_type(part) for part in native_type.parts]
            )
    return types.none


def to_numba_signature(slot: NativeType) -> Any:
    *parameters, result = map(to_numba_type, slot.parts)
    return result(*parameters)


@register_model(StructType)
@register_model(SlotType)
class _PointerModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, struct: StructType) -> None:
        super().__init__(manager, struct, _WORD.as_pointer())


def _get_word_pointer(builder: Any, struct: Any, offset: int, value_type: Any = _WORD) -> Any:
    return builder.bitcast(builder.gep(struct, [_WORD(offset)]), value_type.as_pointer())


def _load_word(builder: Any, struct: Any, offset: int, value_type: Any = _WORD) -> Any:
    return builder.load(_get_word_pointer(builder, struct, offset, value_type))


@unbox(StructType)
def _unbox(_: StructType, instance: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(instance, "_address")
    pointer = c.builder.bitcast(c.pyapi.long_as_voidptr(address), _WORD.as_pointer())
    c.pyapi.decref(address)
    return NativeValue(pointer)


@box(StructType)
def _box(_: StructType, struct: Any, c: Any) -> Any:
    instance = _load_word(c.builder, struct, 0, c.pyapi.pyobj)
    c.pyapi.incref(instance)
    return instance


@templates.infer_getattr
class _StructAttributes(templates.AttributeTemplate):  # type: ignore[misc]
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        return (
            to_numba_type(struct.native_type.get_field(name)[1])
            if name in struct.native_type.names
            else None
        )


@imputils.lower_getattr_generic(StructType)
def _get_field(context: Any, builder: Any, struct_type: StructType, struct: Any, name: str) -> Any:
    offset, native_type = struct_type.native_type.get_field(name)
    field_type = to_numba_type(native_type)
    if native_type.kind == "slot":
        return _get_word_pointer(builder, struct, offset)
    if native_type.kind == "array":
        return _make_array_view(context, builder, field_type, struct, offset)
    if field_type == types.boolean:
        return builder.icmp_signed("!=", _load_word(builder, struct, offset), _WORD(0))
    return _load_word(builder, struct, offset, context.get_value_type(field_type))


def _make_array_view(context: Any, builder: Any, array_type: Any, struct: Any, offset: int) -> Any:
    """Return a non-owning array view. The struct's Python object keeps the memory alive."""
    item_type = context.get_data_type(array_type.dtype)
    shape = [_load_word(builder, struct, offset + 1 + axis) for axis in range(array_type.ndim)]
    strides = [_WORD(context.get_abi_sizeof(item_type))]
    for extent in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], extent))
    array = context.make_array(array_type)(context, builder)
    data = _load_word(builder, struct, offset, item_type.as_pointer())
    arrayobj.populate_array(array, data, shape, strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


@imputils.lower_setattr_generic(StructType)
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    offset, native_type = signature.args[0].native_type.get_field(name)
    if native_type.kind != "scalar":
        raise TypeError(
            f"compiled code can assign only numbers, but {name!r} is of kind {native_type.kind!r}"
        )
    storage_type = types.float64 if native_type.dtype == "float64" else types.int64
    value = context.cast(builder, arguments[1], signature.args[1], storage_type)
    builder.store(value, _get_word_pointer(builder, arguments[0], offset, value.type))


@imputils.lower_builtin(SlotType, SlotType, types.VarArg(types.Any))
def _call_slot(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    slot, *values = arguments
    parameters = (types.CPointer(types.int64), *signature.args[1:])
    function_type = context.call_conv.get_function_type(signature.return_type, parameters)
    function = _load_word(builder, slot, 0, function_type.as_pointer())
    state = _load_word(builder, slot, 1, _WORD.as_pointer())
    status, result = context.call_conv.call_function(
        builder, function, signature.return_type, parameters, [state, *values]
    )
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)
    return result


@intrinsic
def call_python(_: Any, callback: Any, arguments: Any) -> Any:
    """Call `callback.function` under the GIL. An exception stays pending and unwinds the engine.

    `objmode` would do the same at several times the cost of a call.
    """
    slot_result = to_numba_type(callback.native_type.parts[0])

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        python_api = context.get_python_api(builder)
        gil = python_api.gil_ensure()
        context.nrt.incref(builder, arguments, values[1])  # Boxing steals this reference.
        argument_tuple = python_api.from_native_value(
            arguments, values[1], context.get_env_manager(builder)
        )
        function = python_api.object_getattr_string(
            _load_word(builder, values[0], 0, python_api.pyobj), "function"
        )
        return_value = python_api.call(function, argument_tuple)
        python_api.decref(function)
        python_api.decref(argument_tuple)
        result = cgutils.alloca_once_value(builder, context.get_constant_null(slot_result))
        if slot_result != types.none:
            with builder.if_then(cgutils.is_not_null(builder, return_value)):
                builder.store(python_api.to_native_value(slot_result, return_value).value, result)
        python_api.decref(return_value)
        has_failed = python_api.c_api_error()
        python_api.gil_release(gil)
        with cgutils.if_unlikely(builder, has_failed):
            context.call_conv.return_exc(builder)
        return builder.load(result)

    return slot_result(callback, arguments), generate


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@intrinsic
def trailing_zeros(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.uint64), generate
