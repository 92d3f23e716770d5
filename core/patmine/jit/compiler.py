"""Compiles native functions with Numba, and caches them under keys derived from their content."""

import sys
from typing import Any

import numba
import numpy as np
from numba.core import compiler_lock, event

from patmine.common.logs import logger
from patmine.jit import inlining, lowering
from patmine.jit.cache import enable_disk_cache
from patmine.jit.fingerprint import compute_file_digest, compute_fingerprint
from patmine.jit.function import CompiledFunction, NativeFunction
from patmine.jit.types import NativeType

# No fastmath: ties and pruning depend on exact comparisons and on infinities.
_NUMBA_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def compile_cached(function: NativeFunction, signature: NativeType) -> CompiledFunction:
    with (
        compiler_lock.global_compiler_lock,
        event.install_listener("numba:compile", _CompileLogger()),
    ):
        dispatcher = numba.njit(function.python_function, nogil=True, **_NUMBA_OPTIONS)
        enable_disk_cache(dispatcher, _build_cache_key(function, signature))
        call = dispatcher.compile(lowering.to_numba_signature(signature))
    (result,) = dispatcher.overloads.values()
    address = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
    return CompiledFunction(call, address, dispatcher)


def create_callee_type(function: NativeFunction) -> Any:
    """Return the Numba type of `function` for calls from other native functions.

    A fully annotated callee is compiled once; any other, once for each tuple of argument types.
    """
    parts = tuple(part for part in function.declared_types.values() if part is not None)
    is_annotated = len(parts) == len(function.declared_types)
    signatures = (
        [lowering.to_numba_signature(NativeType("slot", parts=parts))] if is_annotated else None
    )
    options = {"forceinline": True, "pipeline_class": inlining.CalleeCompiler, **_NUMBA_OPTIONS}
    dispatcher = numba.njit(signatures, no_cpython_wrapper=True, **options)(
        function.python_function
    )
    vars(function)["_dispatcher"] = dispatcher  # Numba's type has only a weak reference.
    return numba.types.Dispatcher(dispatcher)


def get_intrinsic_type(name: str) -> Any:
    from numba.core.registry import cpu_target

    return cpu_target.typing_context.resolve_value_type(getattr(lowering, name))


class _CompileLogger(event.Listener):  # type: ignore[misc]
    """Logs one message at the first compilation, to explain the slow start."""

    has_logged = False

    def on_start(self, _: object) -> None:
        if not _CompileLogger.has_logged:
            _CompileLogger.has_logged = True
            logger.info("compiling; later runs load the result from a cache")

    def on_end(self, _: object) -> None:
        pass


def _build_cache_key(function: NativeFunction, signature: NativeType) -> str:
    versions = (sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK)
    extension_digests = map(compute_file_digest, (__file__, lowering.__file__, inlining.__file__))
    return repr((signature, versions, *extension_digests, compute_fingerprint(function)))
