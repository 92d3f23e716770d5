"""Compiles a callee to LLVM IR only: it is always inlined, so its machine code is never run."""

from typing import Any

from llvmlite import binding
from numba.core import codegen, compiler


class _InlineOnlyLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        """Skip optimisation: the outermost caller optimises the inlined code."""

    def _finalize_final_module(self) -> None:
        """Emit only the global variables that point to each function's Numba environment."""
        module: Any = self._final_module  # type: ignore[has-type]
        common_variables = (
            variable for variable in module.global_variables if variable.linkage.name == "common"
        )
        self._final_module = self._emitted = binding.parse_assembly(
            "\n".join(map(str, common_variables))
        )
        self._emitted.triple, self._emitted.data_layout = module.triple, module.data_layout
        super()._finalize_final_module()
        self._final_module = module
        self._finalize_dynamic_globals()


class CalleeCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _InlineOnlyLibrary(
            self.state.targetctx.codegen(), function.__qualname__
        )
        return super().compile_extra(function)
