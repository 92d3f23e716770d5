"""Closed itemsets, concepts and interval patterns, in CPU seconds and without reading the file."""

from collections.abc import Iterator

from benchmarks import synthetic
from benchmarks.harness import (
    format_comparison,
    get_reference_path,
    print_table,
    temporary_directory,
    time_command,
    time_job,
)
from benchmarks.peers import ODIS, PYFIM
from benchmarks.workloads import DataFile
from patmine.runner.stream import Run

# The faster of the authors' two Java programs: whole process, on the machine of the manual.
INTERVALS = [
    ("BL.dat", 1, "row ID", 0.63),
    ("BK.dat", 80, "row ID", 0.70),
    ("AP.dat", 110, "row ID", 0.49),
    ("iris.csv", 1, "row id", 2.20),
]


def count_with_extents(run: Run) -> int:
    return int(run.collect().membership().shape[1])


def compare_itemsets() -> Iterator[list[str]]:
    for name, support in [("mushroom", 1), ("chess", 1279), ("chess", 959)]:
        path = get_reference_path(f"itemsets/{name}.dat.gz")
        peer_result = PYFIM.time(path, "c", support)
        seconds, count = time_job("concepts", path, {"constraints.min_support": support})
        assert count == peer_result.value + 1, "pyfim leaves out only the top concept"
        yield [
            f"{name} at {support}",
            f"{count:,}",
            *format_comparison(peer_result.seconds, seconds),
        ]


def compare_concepts() -> Iterator[list[str]]:
    for name in ("tictactoe", "mushroom500"):
        path = get_reference_path(f"contexts/{name}.cxt")
        peer_result = ODIS.time(path, "concepts")
        seconds, count = time_job("concepts", path, {}, count_with_extents)
        assert count == peer_result.value
        yield [name, f"{count:,}", *format_comparison(peer_result.seconds, seconds)]


def compare_intervals() -> Iterator[list[str]]:
    for name, support, id_column, peer_result in INTERVALS:
        settings = {
            "data.reader": "csv",
            "data.ignore": [id_column],
            "constraints.min_support": support,
        }
        seconds, count = time_job("intervals", get_reference_path(f"intervals/{name}"), settings)
        yield [f"{name} at {support}", f"{count:,}", *format_comparison(peer_result, seconds)]


def time_large_commands() -> Iterator[list[str]]:
    chess = [
        "--data",
        get_reference_path("itemsets/chess.dat.gz"),
        "--set=constraints.min_support=959",
    ]
    jobs = {"chess at 959, counted": [*chess, "--count"]}
    with temporary_directory() as directory:
        for suffix in ("csv", "json", "parquet", "txt"):
            jobs[f"the same, to a .{suffix} file"] = [*chess, f"--output={directory}/out.{suffix}"]
        baskets = DataFile(
            "baskets.fimi", lambda rows: synthetic.make_baskets(rows, 100_000), 1_000_000
        )
        sparse = ["--data", baskets.write(directory), "--set=constraints.min_support=10", "--count"]
        jobs["a million baskets over 100,000 items at 10, counted"] = sparse
        for job, arguments in jobs.items():
            yield [job, *time_command("run", "concepts", *arguments).format_cells()]


def main() -> None:
    header = ["data", "patterns", "peer, s", "patmine, s", "ratio"]
    print_table("Closed itemsets, beside pyfim", header, compare_itemsets())
    print_table("Concepts with extents, beside odis-python", header, compare_concepts())
    print_table("Closed intervals, beside the authors' Java", header, compare_intervals())
    print_table("Large commands", ["command", "seconds", "peak MB"], time_large_commands())
