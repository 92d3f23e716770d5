"""A terminal gets one screen of a long listing; a pipe gets all of it."""

import contextlib
import os
import pty
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "patmine", "run"]
LINE_COUNT = 30


def run_on_terminal(*arguments):
    controller, terminal = pty.openpty()
    environment = os.environ | {"LINES": str(LINE_COUNT), "COLUMNS": "100"}
    command, content = [*COMMAND, *arguments], b""
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # Linux raises EIO once the process has exited.
            while chunk := os.read(controller, 1 << 16):
                content += chunk
    os.close(controller)
    assert process.returncode == 0, content
    return content.decode()


def write_basket(tmp_path, item_count):
    path = tmp_path / "basket.fimi"
    path.write_text(" ".join(map(str, range(item_count))) + "\n")
    return "frequent-itemsets", f"--data={path}", "--set=constraints.min_support=1"


@pytest.mark.parametrize("output_format", ["table", "csv"])
def test_a_terminal_shows_one_screen_and_the_total(tmp_path, output_format):
    text = run_on_terminal(*write_basket(tmp_path, 10), f"--format={output_format}")
    assert 10 < text.count("\n") < LINE_COUNT
    assert "of 1,024 patterns; to get them all, add --output FILE" in text


def test_huge_listing_on_terminal_reports_lower_bound_of_count(tmp_path):
    limits = "--set=budget.output=null", "--set=budget.patterns=null"
    text = run_on_terminal(*write_basket(tmp_path, 60), *limits)
    assert text.count("\n") < LINE_COUNT
    assert " or more patterns" in text


def test_short_listing_and_top_k_on_terminal_are_not_truncated(tmp_path):
    assert "showing" not in run_on_terminal(*write_basket(tmp_path, 3))
    text = run_on_terminal(*write_basket(tmp_path, 10), "--set=filters=[{use: rank, k: 60}]")
    assert text.count("{") == 60


def test_listing_on_pipe_is_not_truncated(tmp_path):
    command = [*COMMAND, *write_basket(tmp_path, 10)]
    assert subprocess.run(command, capture_output=True, check=True).stdout.count(b"{") == 1024
