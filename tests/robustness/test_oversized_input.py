"""Expansion bombs, deep nesting and very long lines are handled under CPU and memory limits."""

import gzip
import json
import sys
from pathlib import Path

import pytest

import patmine
from patmine_readers.text import MAX_LINE_BYTES
from robustness.samples import SAMPLES
from support.processes import start_process, wait_for_process

RESOURCE_LIMITS = {"DATA": 1500 << 20, "CPU": 60}
RUN_COMMANDS_SCRIPT = """import json, sys
from patmine.cli import main
for command in json.loads(sys.argv[1]):
    print("status", main(command), file=sys.stderr)"""


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_commands(commands):
    """Run `commands` in one resource-limited process. Return each status and last message."""
    threads = {"POLARS_MAX_THREADS": 2, "OPENBLAS_NUM_THREADS": 1}  # their stacks count too
    options = {
        "program": [sys.executable, "-c", RUN_COMMANDS_SCRIPT],
        "limits": RESOURCE_LIMITS,
        "environment": threads,
    }
    status, _, lines = wait_for_process(start_process(json.dumps(commands), **options))
    assert status == 0, lines[-5:]
    assert all(len(line) < 2100 and "out of memory" not in line for line in lines)
    pairs = zip(["", *lines], lines, strict=False)
    results = [
        (int(line[7:]), previous_line)
        for previous_line, line in pairs
        if line.startswith("status ")
    ]
    assert len(results) == len(commands)
    return results


def make_read_command(file_format, index, content):
    name, _, options = SAMPLES[file_format]
    path = Path(f"{index}{name}.gz")
    path.write_bytes(gzip.compress(content, 1))
    settings = [f"--set={key}={json.dumps(value)}" for key, value in options.items()]
    return ["describe", str(path), "--recipe=concepts", *settings]


def test_oversized_recipes_are_rejected():
    alias_bomb = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(25))
    recipes = {
        f"a0: &a0 x\n{alias_bomb}": "100,000 values",
        "search: &a [*a]": "30 levels",
        "search: " + "[" * 400_000: "30 levels",
        "".join(f"{' ' * n}a:\n" for n in range(1000)): "30 levels",
        "- " * 400_000: "30 levels",
        "search: " + "a" * 900_000: "unknown search",
        "a" * 2_000_000: "1,000,000 bytes",
        "extends: 7.yaml": "extends itself",
        "{search: cbo, seed: 1e999999999}": "whole number",
    }
    for index, text in enumerate(recipes):
        Path(f"{index}.yaml").write_text(text)
    commands = [["check", f"{index}.yaml"] for index in range(len(recipes))]
    commands += [["check", "beam", "--set=filters=" + "[" * 50_000]]
    commands += [["check", "beam", "--set=" + "a." * 20_000 + "a=1"]]
    expected_messages = [*recipes.values(), "30 levels", "unknown key"]
    for (status, message), expected in zip(run_commands(commands), expected_messages, strict=True):
        assert status == 2
        assert expected in message


def test_expansion_bomb_in_a_mapping_is_rejected():
    bomb = ["x"]
    for _ in range(25):
        bomb = [bomb] * 9
    with pytest.raises(patmine.InputError, match="100,000 values"):
        patmine.run({"search": "cbo", "filters": bomb})


def test_line_over_the_limit_is_rejected():
    line = b"a" * (MAX_LINE_BYTES + 1) + b"\n"
    commands = [
        make_read_command(file_format, n, SAMPLES[file_format][1] + line)
        for n, file_format in enumerate(SAMPLES)
    ]
    for file_format, (status, message) in zip(SAMPLES, run_commands(commands), strict=True):
        assert status == 2
        assert (
            f"line {len(SAMPLES[file_format][1].splitlines()) + 1}: the line is over 16 MiB"
            in message
        )


def test_long_lines_under_the_limit_are_read_or_rejected():
    size = 1_000_000
    keys = b",".join(b'"k%d":1' % n for n in range(120_000))
    cases = [
        ("jsonl", b'{"%s":1}' % (b"a." * size), 0),
        ("jsonl", b"{%s}" % keys, 2),
        ("jsonl", b'{"%s":{%s}}' % (b"a" * size, keys), 2),
        ("jsonl", b'{"a":' * size + b"1" + b"}" * size, 2),
        ("letters", b"," * size + b"\n" + SAMPLES["letters"][1] * 3, 2),
        ("matrix", b",a\na," + b"7" * size, 2),
        ("traces", b"a,t1," + b",".join(b"e%d" % n for n in range(120_000)), 2),
        ("arff", b"@attribute a {%s}\n@data\nb\n" % (b"a" * size), 2),
        ("csv", b"a,b\n1,%s\n" % (b"x" * size), 0),
        ("csv", b'a,b\n1,"%s\n' % (b"x" * size), 2),
        ("csv", b"a," * size + b"\n1\n", 2),
        ("cxt", b"B\n1\n1\na\nb\n" + b"X" * size, 2),
        ("fimi", b"1 " * size, 0),
        ("spmf", b"1 -1 " * (size // 4) + b"-2", 0),
    ]
    results = run_commands(
        [
            make_read_command(file_format, n, content)
            for n, (file_format, content, _) in enumerate(cases)
        ]
    )
    assert [status for status, _ in results] == [status for *_, status in cases]


def test_out_of_memory_gives_a_one_line_error():
    Path("a.csv.gz").write_bytes(gzip.compress(b"1,2\n" * (1 << 22), 1) * 200)
    threads = {"POLARS_MAX_THREADS": 2, "OPENBLAS_NUM_THREADS": 1}
    process = start_process("describe", "a.csv.gz", limits={"DATA": 600 << 20}, environment=threads)
    status, _, (message,) = wait_for_process(process)
    assert status == 2
    assert "out of memory" in message
