"""A failed write prints at most one line, and leaves the existing file unchanged."""

import contextlib
import os
import resource
import signal
import sys
import time
from pathlib import Path

import polars as pl
import pytest

import patmine
from patmine.cli import main
from support.processes import PATMINE, start_process, wait_for_process

WRITERS = [entry.name for entry in patmine.Registry().get_entries("writer")]
SUBGROUPS = ["beam", "--set=search.depth=1"]
RUN_ARGUMENTS = {"sql": SUBGROUPS, "geojson": ["polygon-mcts", "--set=budget.iterations=20"]}
COMMANDS = [
    ["--help"],
    ["run", "--help"],
    ["plugins"],
    ["plugins", "--format=json"],
    ["check", "beam"],
    ["schema"],
    ["reference", "patmine"],
    ["experiment", "t.yaml", "--dry-run"],
    ["describe", "t.csv"],
    ["discover", "t.csv", "--target=y", "--print-recipe"],
    ["run", "concepts"],
    ["run", "concepts", "--count"],
]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("x,y\n1,a\n2,b\n2,b\n")
    Path("t.yaml").write_text("recipe: concepts")


def read_output_files():
    return {path.name: path.read_text() for path in Path().iterdir() if path.stem != "t"}


def open_closed_pipe():
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    return os.fdopen(write_descriptor, "w")


@contextlib.contextmanager
def limit_file_size(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("writer", WRITERS)
def test_full_disk_gives_an_error_and_keeps_the_old_file(writer, capsys):
    """`capsys` captures the messages in memory, where the file size limit does not apply."""
    arguments = ["run", *RUN_ARGUMENTS.get(writer, ["concepts"]), f"--format={writer}"]
    for name in ("out", "out.gz"):
        assert main([*arguments, f"--output={name}"]) == 0
        size = Path(name).stat().st_size
        Path(name).write_text("old")
        for max_bytes, output in ((0, name), (size * 3 // 4, name), (10**9, "/dev/full")):
            capsys.readouterr()
            with limit_file_size(max_bytes):
                status = main([*arguments, f"--output={output}"])
            assert (status, read_output_files()) == (2, {name: "old"})
            assert capsys.readouterr().err.splitlines()[-1].startswith("patmine: cannot write")
        Path(name).unlink()


def test_save_on_a_full_disk_raises_and_keeps_the_old_file():
    result = patmine.run("concepts")
    Path("out").write_text("old")
    with limit_file_size(100), pytest.raises(OSError, match="too large"):
        result.save("out")
    with pytest.raises(FileNotFoundError, match="absent/out"):
        result.save("absent/out")
    assert read_output_files() == {"out": "old"}


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_closed_pipe_exits_silently_and_full_stdout_gives_an_error(command, capsys, monkeypatch):
    with open_closed_pipe() as closed, Path("/dev/full").open("w") as full:
        monkeypatch.setattr(sys, "stdout", closed)
        assert (main(command), capsys.readouterr().err) == (141, "")
        monkeypatch.setattr(sys, "stdout", full)
        assert main(command) == 2
    assert capsys.readouterr().err == "patmine: cannot write the result: No space left on device\n"


@pytest.mark.parametrize("writer", WRITERS)
def test_writer_on_a_closed_pipe_exits_with_141(writer, monkeypatch):
    with open_closed_pipe() as closed:
        monkeypatch.setattr(sys, "stdout", closed)
        arguments = ["run", *RUN_ARGUMENTS.get(writer, ["concepts"]), f"--format={writer}"]
        assert main(arguments) == 141


@pytest.mark.parametrize("command", [["--help"], ["check", "beam"]], ids=" ".join)
def test_interpreter_exit_after_a_closed_pipe_prints_nothing(command):
    process = start_process(*command)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 141)


def test_truncated_unbuffered_output_gives_an_error():
    with Path("out").open("w") as out:
        options = {"limits": {"FSIZE": 50}, "environment": {"PYTHONUNBUFFERED": 1}, "stdout": out}
        status, _, messages = wait_for_process(start_process("check", "beam", **options))
    assert (status, messages) == (2, ["patmine: cannot write the result: File too large"])


def test_a_run_needs_no_standard_streams():
    shell = ["sh", "-c", '"$@" >&- 2>&-', "sh", *PATMINE]
    assert (
        wait_for_process(
            start_process("run", "concepts", "--count", "--output=n.txt", program=shell)
        )[0]
        == 0
    )
    assert read_output_files() == {"n.txt": "17\n"}


@pytest.mark.parametrize(
    ("signal_number", "name"), [(signal.SIGTERM, "o.csv"), (signal.SIGHUP, "o.parquet")]
)
def test_a_termination_signal_completes_a_streamed_output_file(
    signal_number, name, tmp_path, request
):
    # Under nohup the child would inherit an ignored SIGHUP, which patmine respects.
    previous_handler = signal.signal(signal_number, signal.SIG_DFL)
    request.addfinalizer(lambda: signal.signal(signal_number, previous_handler))
    Path(name).write_text("old")
    Path("t.csv").write_text(" ".join(map(str, range(40))))
    arguments = [
        "run",
        "frequent-itemsets",
        "--data=t.csv",
        "--set=data.reader=fimi",
        "--output",
        name,
    ]
    process = start_process(
        *arguments, "--set=constraints.min_support=1", environment={"TMPDIR": tmp_path}
    )

    def is_writing():
        opened = (path.resolve() for path in Path(f"/proc/{process.pid}/fd").iterdir())
        open_file_count = sum(path.parent == tmp_path and path.name != "t.csv" for path in opened)
        return open_file_count == 2 or any(
            temporary_path.stat().st_size for temporary_path in Path().glob(".patmine*")
        )

    while process.poll() is None:
        with contextlib.suppress(FileNotFoundError):
            if is_writing():
                break
        time.sleep(0.05)
    process.send_signal(signal_number)
    assert wait_for_process(process)[0] == -signal_number
    assert {path.name for path in Path().iterdir() if path.stem != "t"} == {name}
    table = pl.read_csv(name) if name.endswith(".csv") else pl.read_parquet(name)
    assert table["support"].unique().to_list() == [1]


def test_a_termination_signal_outside_a_search_removes_the_temporary_file():
    Path("out").write_text("old")
    script = (
        "import pathlib, signal, patmine\n"
        "with patmine.common.replace_atomically(pathlib.Path('out')): "
        "signal.raise_signal(signal.SIGTERM)"
    )
    status = wait_for_process(start_process("-c", script, program=[sys.executable]))[0]
    assert (status, read_output_files()) == (-signal.SIGTERM, {"out": "old"})


def test_atomic_write_restores_the_signal_handlers():
    with patmine.common.replace_atomically(Path("a")), patmine.common.replace_atomically(Path("b")):
        assert signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


@pytest.mark.parametrize("recipe_file", ["child.yaml", "parent.yaml", "grandparent.yaml"])
def test_output_that_is_a_loaded_recipe_is_rejected(cli, recipe_file):
    Path("grandparent.yaml").write_text("extends: concepts")
    Path("parent.yaml").write_text("extends: grandparent.yaml")
    Path("child.yaml").write_text("extends: parent.yaml")
    before = read_output_files()
    outcome = cli("run", "child.yaml", "--format=json", "--output", recipe_file)
    assert (outcome.status, read_output_files()) == (2, before)
    assert "would overwrite" in outcome.err


@pytest.mark.parametrize("output", [".", "a" * 300, "t.csv/a", "loop/a"], ids=lambda text: text[:9])
def test_invalid_output_path_gives_a_one_line_error(cli, output):
    Path("loop").symlink_to("loop")
    outcome = cli("run", "concepts", "--format=json", "--output", output)
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)


@pytest.mark.parametrize("writer", ["table", "json", "csv", "sql", "html"])
def test_non_unicode_data_file_name_is_supported(cli, writer):
    data = Path("t.csv").rename(os.fsdecode(b"caf\xe9.csv"))
    arguments = [
        "run",
        "beam",
        f"--data={data}",
        "--set=target=y",
        f"--format={writer}",
        "--output=o",
    ]
    assert cli(*arguments).status == 0
    assert writer != "json" or patmine.load("o").recipe["data"]["path"] == str(data.absolute())
