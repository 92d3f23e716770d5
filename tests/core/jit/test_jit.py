import os
import subprocess
import sys
from collections.abc import Callable

import numpy as np
import pytest

import patmine
from patmine import Struct, native
from patmine.jit import Float64Array


class TermBuffer(Struct):
    term: Callable[[int], float]
    out: Float64Array
    call_count: int


@native
def fill_buffer(buffer: TermBuffer) -> None:
    for index in range(len(buffer.out)):
        buffer.out[index] = buffer.term(index)
        buffer.call_count += 1


@patmine.component
class Scale:
    factor: float = patmine.option(2.0, "")

    @native
    def term(self, index: int) -> float:
        return self.factor * index


@pytest.mark.parametrize("term", [Scale(factor=3).term, lambda index: 3 * index])
def test_slot_accepts_native_and_plain_python_methods(term):
    buffer = TermBuffer(term=term, out=np.zeros(3))
    fill_buffer(buffer)
    assert (buffer.out.tolist(), buffer.call_count) == ([0, 3, 6], 3)


def test_slot_with_wrong_return_type_raises_type_error():
    with pytest.raises(TypeError):
        fill_buffer(TermBuffer(term=lambda index: None, out=np.zeros(1)))


@pytest.mark.parametrize(
    "array", [np.zeros(2, np.float32), np.zeros((2, 2)), np.zeros(4)[::2], [0.0]]
)
def test_array_with_wrong_type_or_layout_is_rejected(array):
    with pytest.raises(TypeError, match="contiguous 1-d float64"):
        TermBuffer(term=abs, out=array)


def call_outer(directory, cache_directory, increment):
    header = "from patmine import native\n"
    (directory / "callee.py").write_text(
        f"{header}@native\ndef inner(x: int) -> int: return x + {increment}"
    )
    if not (directory / "caller.py").exists():
        body = "from callee import inner\n@native\ndef outer(x: int) -> int: return inner(x)\n"
        (directory / "caller.py").write_text(f"{header}{body}print(outer(1))")
    environment = os.environ | {
        "PATMINE_CACHE_DIR": str(cache_directory),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    command = [sys.executable, directory / "caller.py"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def test_edit_to_callee_in_another_file_invalidates_cache(tmp_path):
    outputs = [call_outer(tmp_path, tmp_path / "cache", increment).stdout for increment in (1, 5)]
    assert outputs == ["2\n", "6\n"]
    assert not (tmp_path / "__pycache__").exists()  # so the install may be read-only


def test_an_unwritable_cache_is_not_fatal(tmp_path):
    process = call_outer(tmp_path, tmp_path / "callee.py" / "cache", 1)
    assert process.stdout == "2\n"
    assert "PATMINE_CACHE_DIR" in process.stderr
