"""A run gives the correct result in every state of the compile cache."""

import hashlib
import pickle
import stat
import sys

import pytest

from support.processes import start_process, wait_for_process

FUNCTION_COUNT = 6
SOURCE = "import logging, patmine\nlogging.basicConfig(level='INFO')\n" + "".join(
    f"@patmine.native\ndef add{n}(x: int) -> int: return x + {n}\nprint(add{n}(10))\n"
    for n in range(FUNCTION_COUNT)
)
EXPECTED_OUTPUT = "".join(f"{10 + n}\n" for n in range(FUNCTION_COUNT))


@pytest.fixture
def start_script(tmp_path):
    (tmp_path / "sums.py").write_text(SOURCE)
    program, cache = [sys.executable, tmp_path / "sums.py"], tmp_path / "cache"
    return lambda **options: start_process(
        program=program, environment={"PATMINE_CACHE_DIR": cache}, **options
    )


def test_concurrent_cold_runs_and_corrupt_entries_give_correct_output(start_script, tmp_path):
    for process in [start_script(), start_script()]:
        assert wait_for_process(process) == (0, EXPECTED_OUTPUT, [])
    entries = sorted((tmp_path / "cache").iterdir())
    assert len(entries) == FUNCTION_COUNT

    contents = [entry.read_bytes() for entry in entries]
    flipped = bytearray(contents[2])
    flipped[flipped.index(b"\x7fELF") + 70] ^= 0xFF  # in the machine code
    corrupt_contents = [b"", contents[1][:-100], flipped, bytes(len(contents[3])), contents[5]]
    for entry, content in zip(entries, corrupt_contents, strict=False):
        entry.write_bytes(content)
    assert wait_for_process(start_script()) == (0, EXPECTED_OUTPUT, [])
    # The repaired cache needs no compilation.
    assert start_script().communicate() == (EXPECTED_OUTPUT, "")


def test_full_disk_gives_correct_output_and_one_warning(start_script, tmp_path):
    status, out, (message,) = wait_for_process(start_script(limits={"FSIZE": 1000}))
    assert (status, out) == (0, EXPECTED_OUTPUT)
    assert "PATMINE_CACHE_DIR" in message
    assert not list((tmp_path / "cache").iterdir())


@pytest.mark.parametrize("writable", ["directory", "entries"])
@pytest.mark.parametrize("permission", [stat.S_IWGRP, stat.S_IWOTH])
def test_cache_writable_by_another_user_is_not_loaded(start_script, tmp_path, writable, permission):
    start_script().communicate()
    cache, marker = tmp_path / "cache", tmp_path / "executed"
    payload = pickle.dumps(TouchOnUnpickle(marker))
    for entry in cache.iterdir():
        entry.write_bytes(hashlib.sha256(entry.name.encode() + payload).digest() + payload)
    for path in [cache] if writable == "directory" else list(cache.iterdir()):
        path.chmod(path.stat().st_mode | permission)
    status, output, messages = wait_for_process(start_script())
    assert (status, output) == (0, EXPECTED_OUTPUT)
    assert not marker.exists()
    assert any("another user" in message for message in messages) == (writable == "directory")


class TouchOnUnpickle:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize(
    ("definition", "expression"),
    [
        ("VALUE = ({}, 0)", "constants.VALUE[0]"),
        ("VALUE = 'x' * {}", "len(constants.VALUE)"),
        ("import numpy\nVALUE = numpy.array([0] * 5000 + [{}] + [0] * 5000)", "VALUE[5000]"),
        ("import numba\nVALUE = numba.njit(lambda: {})", "VALUE()"),
        ("import enum\nVALUE = enum.IntEnum('VALUE', dict(A={}))", "VALUE.A.value"),
    ],
    ids=["tuple", "string", "array", "numba-function", "enum"],
)
def test_edited_global_invalidates_entry(start_script, tmp_path, definition, expression):
    (tmp_path / "sums.py").write_text(
        "import sys\nsys.dont_write_bytecode = True\n"
        "import constants, patmine\nfrom constants import VALUE\n"
        f"@patmine.native\ndef read() -> int: return {expression}\nprint(read())\n"
    )
    for value in (3, 4):
        (tmp_path / "constants.py").write_text(definition.format(value))
        assert wait_for_process(start_script()) == (0, f"{value}\n", [])


def test_entry_is_shared_by_copies_of_a_module(start_script, tmp_path):
    start_script().communicate()
    (copy := tmp_path / "copy").mkdir()
    (copy / "sums.py").write_text(f"# Shifts every line.\n{SOURCE}")
    environment = {"PATMINE_CACHE_DIR": tmp_path / "cache"}
    process = start_process(program=[sys.executable, copy / "sums.py"], environment=environment)
    assert process.communicate() == (EXPECTED_OUTPUT, "")
