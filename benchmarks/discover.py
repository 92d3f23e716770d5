"""`discover` on planted rules and real tables, beside peers, and its time on large tables.

A peer proposes candidates: every node of 50 depth-4 LightGBM trees or of a 32-leaf tree, or
pysubgroup's best 50. Forward least squares selects ten, which are significant from z = 5.
Coverage counts the intervals of significant findings.
"""

import functools
import itertools
import statistics
import timeit
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

import patmine
from benchmarks import held_out, recovery
from benchmarks.harness import (
    format_comparison,
    get_reference_path,
    options,
    print_table,
    run_fastest,
    temporary_directory,
    time_command,
)
from benchmarks.peers import PYSUBGROUP, SUBDISC
from benchmarks.rule_peers import LIGHTGBM_RULES, LIGHTGBM_WALL_TIME, PYSUBGROUP_RULES, TREE_RULES
from benchmarks.scenarios import PLANTED, SMOOTH, Case, Random, make_additive
from benchmarks.synthetic import make_planted

RULE_PEERS = {"LightGBM": LIGHTGBM_RULES, "tree": TREE_RULES, "pysubgroup": PYSUBGROUP_RULES}
TABLES = [
    ("credit-g", "class", "bad"),
    ("adult", "income", ">50K"),
    ("wdbc", "diagnosis", "malignant"),
    ("diabetes", "progression", ""),
]


def format_overlap(result: patmine.Result) -> str:
    pairs = itertools.combinations(result.membership().T, 2)
    similarities = [float((a & b).sum() / (a | b).sum()) for a, b in pairs]
    return f"{statistics.mean(similarities):.2f}" if similarities else ""


def format_cell(quality: float | None, seconds: float) -> str:
    return f"{quality:.6g} ({seconds:.3f})"


def iter_optimization_rows() -> Iterator[list[object]]:
    for name, column, value in TABLES:
        path = get_reference_path(f"tables/{name}.csv")
        peers = [peer.time(path, column, value) for peer in (PYSUBGROUP, SUBDISC)]
        seconds, best = max(peers, key=lambda run: run[1])
        overrides: dict[str, Any] = {"target": {"column": column, "value": value or None}}
        top = run_fastest("top-subgroups", path, overrides)
        # Three levels of a beam allow three conditions, as the peers do.
        overrides |= {"measure": "wracc" if value else "mean-shift", "search.depth": 3}
        beams = (
            run_fastest("beam", path, overrides | {"search.width": 2**power}) for power in range(8)
        )
        beam = next(run for run in beams if (run[0].quality or 0) >= best * (1 - 1e-6))
        beam_seconds = beam.stats["search_seconds"]
        yield [
            name,
            *(format_cell(quality, peer_seconds) for peer_seconds, quality in peers),
            f"{format_cell(beam[0].quality, beam_seconds)}, width {beam.recipe['search']['width']}",
            f"{seconds / beam_seconds:.0f}x",
            format_cell(top[0].quality, top.stats["search_seconds"]),
            len(top),
            format_overlap(top),
        ]


def run_recipe(recipe: str, cases: list[Case]) -> list[recovery.Findings]:
    mine = functools.partial(patmine.run, recipe, overrides={"target": {"column": "y"}})
    return [recovery.run_patmine(functools.partial(mine, case.frame)) for case in cases]


METHODS: dict[str, Callable[[list[Case]], list[recovery.Findings]]] = {
    **{f"`{name}`": functools.partial(run_recipe, name) for name in ("discover", "top-subgroups")},
    **{name: functools.partial(recovery.run_peer, peer) for name, peer in RULE_PEERS.items()},
}


def iter_method_runs(
    generators: Mapping[str, Callable[[Random], Case]], default_count: int
) -> Iterator[tuple[str, str, list[Case], list[recovery.Findings]]]:
    """Yield the scenario, the method, the cases and the method's findings on each case."""
    scenarios = recovery.generate_cases(generators, default_count)
    all_cases = list(itertools.chain(*scenarios.values()))
    for method, run_method in METHODS.items():
        if method in RULE_PEERS and not options.peers:
            continue
        all_runs = run_method(all_cases)  # One batch, so that a peer starts only once.
        remaining = iter(all_runs)
        for name, cases in scenarios.items():
            yield name, method, cases, list(itertools.islice(remaining, len(cases)))
        yield "**all**", method, all_cases, all_runs


def iter_recovery_rows() -> Iterator[list[object]]:
    for name, method, cases, runs in iter_method_runs(PLANTED, 1):
        yield [name, method, *recovery.format_scores(cases, runs)]


def compute_correlation(case: Case, findings: recovery.Findings) -> float:
    """Return the correlation of the true mean with a least-squares fit of `y` on `findings`."""
    if not findings.covers.size:
        return 0
    design = np.column_stack([np.ones(len(case.frame)), findings.covers])
    fitted = design @ np.linalg.lstsq(design, case.frame["y"].to_numpy())[0]
    return float(np.corrcoef(fitted, case.true_mean)[0, 1])


def iter_smooth_rows() -> Iterator[list[object]]:
    for name, method, cases, runs in iter_method_runs(SMOOTH, 2):
        correlation = statistics.mean(map(compute_correlation, cases, runs))
        yield [name, method, f"{correlation:.2f}", recovery.format_coverage(cases, runs)]


def iter_stability_rows() -> Iterator[list[object]]:
    path = get_reference_path("analysis/telco.csv.gz")
    overrides = {"target": {"column": "Churn", "value": "Yes"}}
    for recipe in ("discover", "top-subgroups"):
        results = (
            patmine.run(recipe, path, overrides=overrides | {"seed": seed})
            for seed in range(max(2, options.run_count or 4))
        )
        lists = [{pattern.description for pattern in result} for result in results]
        shares = [len(a & b) / max(len(a), len(b)) for a, b in itertools.combinations(lists, 2)]
        yield [f"`{recipe}`", f"{statistics.mean(shares):.0%}", f"{min(shares):.0%}"]


def iter_warm_time_rows(row_count: int) -> Iterator[list[object]]:
    frame = make_additive(np.random.default_rng(0), row_count).frame
    seconds = min(timeit.repeat(lambda: patmine.discover(frame, "y"), number=1, repeat=3))
    with temporary_directory() as directory:
        frame.write_parquet(directory / "table.parquet")
        peer_seconds = LIGHTGBM_WALL_TIME.time(directory / "table.parquet", runs=2).seconds
    yield list(format_comparison(peer_seconds, seconds))


def iter_large_table_rows() -> Iterator[list[object]]:
    random = np.random.default_rng(0)
    wide = {f"x{i}": random.random(1000) for i in range(5000)}
    words = pl.Series(random.integers(0, 50_000, 500_000)).cast(pl.String) + "w"
    tables: dict[str, Callable[[], pl.DataFrame]] = {
        "100,000 x 20": lambda: make_planted(100_000),
        "1,000,000 x 20": lambda: make_planted(1_000_000),
        "10,000,000 x 20": lambda: make_planted(10_000_000),
        "1,000 x 5,000": lambda: pl.DataFrame(
            wide | {"y": wide["x4321"] + random.random(1000) > 1}
        ),
        "500,000 x 21, with 50,000 words": lambda: make_planted(500_000).with_columns(word=words),
    }
    with temporary_directory() as directory:
        data, output = directory / "table.parquet", directory / "output.json"
        for name, make in tables.items():
            make().write_parquet(data)
            arguments = ("discover", data, "--target=y", "--output", output)
            wall, peak = min(time_command(*arguments) for _ in range(2))  # the first may compile
            result = patmine.load(output)
            seconds = result.stats["search_seconds"]
            yield [
                name,
                f"{seconds:.1f}",
                f"{wall:.1f}",
                f"{peak:.0f}",
                f"`{result[0].description}`",
            ]


def main() -> None:
    header = ["scenario", "method", *recovery.SCORE_HEADER]
    print_table("Planted rules", header, iter_recovery_rows())
    header = ["scenario", "method", "correlation with the true mean", "interval coverage"]
    print_table("Smooth effects", header, iter_smooth_rows())
    header = ["table", "splits", *held_out.METHODS]
    print_table("Held-out McFadden R² (findings, conditions)", header, held_out.iter_rows())
    header = ["recipe", "mean over pairs", "minimum"]
    print_table("Findings shared between seeds on Telco", header, iter_stability_rows())
    header = ["LightGBM with 100 trees, wall s", "`discover`, wall s", "ratio"]
    for row_count in (30_000, 1_000_000):
        print_table(f"Warm time at {row_count:,} x 20", header, iter_warm_time_rows(row_count))
    header = ["table", "pysubgroup", "SubDisc", "`beam`", "ratio", "`top-subgroups`"]
    header += ["findings", "mean Jaccard"]
    print_table("Beside pysubgroup and SubDisc", header, iter_optimization_rows())
    header = ["table", "search, s", "command, s", "peak MB", "first finding"]
    print_table("Large tables", header, iter_large_table_rows())
