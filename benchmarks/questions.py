"""`--treatment`, `--compare` and `--prediction` on planted and real tables, beside peers.

A peer's ten rules are selected from its candidates as in the section `discover`.
"""

import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

import patmine
from benchmarks import recovery
from benchmarks.calibration import Regime, count_false_positives, toss_ames_coins, toss_coins
from benchmarks.harness import options, print_table
from benchmarks.rule_peers import CAUSAL_TREE, DIVEXPLORER, SLICELINE
from benchmarks.scenarios import (
    Array,
    Case,
    Random,
    build_binary_case,
    draw_columns,
    draw_rules,
    evaluate_rules,
    read_table,
)

Generators = Mapping[str, Callable[[Random], Case]]


def make_responders(random: Random, rule_count: int, is_numeric: bool = False) -> Case:
    """Return a randomized test in which one more rule, and `x2`, only predict the outcome."""
    frame = draw_columns(random, 20_000)
    predictor, *rules = draw_rules(random, frame, rule_count + 1)
    baseline = 0.05 + 0.15 * frame["x2"].to_numpy() + 0.2 * evaluate_rules(frame, [predictor])[:, 0]
    effect = 0.02 + 0.25 * evaluate_rules(frame, rules).any(axis=1)
    treated = toss_coins(random, len(frame))
    mean = baseline + treated * effect
    outcome = random.normal(mean, 0.4) if is_numeric else (random.random(len(frame)) < mean) * 1
    return Case(frame.with_columns(treated=treated, y=outcome), rules, np.asarray(effect))


def transform_outcome(case: Case) -> Array:
    """Return a response whose mean in any subgroup estimates the treatment effect there."""
    outcome, treated = case.frame["y"].to_numpy(), case.frame["treated"].to_numpy()
    response: Array = 4 * (outcome - outcome.mean()) * (treated - 0.5)
    return response


def make_change(random: Random, kinds: tuple[str, ...]) -> Case:
    """Return two periods with one rule per kind: its rate rises, or its share of rows doubles."""
    frame = draw_columns(random, 20_000)
    rules = draw_rules(random, frame, len(kinds))
    covers, is_mix = evaluate_rules(frame, rules), np.array(kinds) == "mix"
    in_mix_rule = covers[:, is_mix].any(axis=1)
    is_later = random.random(len(frame)) < np.where(in_mix_rule, 2 / 3, 1 / 2)
    change = 0.25 * covers[:, ~is_mix].any(axis=1)
    frame = frame.with_columns(period=np.where(is_later, "after", "before"))
    rate = 0.1 + 0.35 * in_mix_rule + is_later * change
    return build_binary_case(random, frame, rules, rate)._replace(true_mean=np.asarray(change))


def make_error_slices(random: Random, row_count: int, is_aligned: bool) -> Case:
    """Return a table whose `y` marks errors. Aligned slices need only levels and quartiles."""
    levels = pl.Series(list("abcd"))
    frame = pl.DataFrame(
        {f"x{index}": random.random(row_count).round(4) for index in range(5)}
        | {f"c{index}": levels.gather(random.integers(0, 4, row_count)) for index in range(5)}
    )
    aligned = [
        "c0 = 'a' AND x0 > 0.75",
        "c1 = 'b' AND c2 = 'c'",
        "c3 = 'd' AND x1 <= 0.25 AND x2 > 0.75",
    ]
    rules = aligned if is_aligned else draw_rules(random, frame, 3)
    rate = (evaluate_rules(frame, rules) * [0.3, 0.3, 0.5]).max(axis=1) + 0.08
    return build_binary_case(random, frame, rules, rate)


def run_discover(frame: pl.DataFrame, **arguments: Any) -> recovery.Findings:
    return recovery.run_patmine(functools.partial(patmine.discover, frame, "y", **arguments))


def iter_responder_rows() -> Iterator[list[object]]:
    generators: Generators = {
        "one rule": functools.partial(make_responders, rule_count=1),
        "three rules": functools.partial(make_responders, rule_count=3),
        "two rules, numeric": functools.partial(make_responders, rule_count=2, is_numeric=True),
    }
    for name, cases in recovery.generate_cases(generators, 5).items():
        runs = [run_discover(case.frame, treatment="treated") for case in cases]
        yield [name, "`--treatment`", *recovery.format_scores(cases, runs)]
        if options.peers:
            runs = recovery.run_peer(CAUSAL_TREE, cases, transform_outcome)
            yield [name, "EconML causal tree", *recovery.format_scores(cases, runs)]


def iter_false_positive_rows() -> Iterator[list[object]]:
    regime = Regime(toss_ames_coins, 200, {"target": "y", "treatment": "treated"})
    run_count = options.run_count or regime.run_count
    yield ["Ames house prices", f"{count_false_positives(regime, run_count)} of {run_count}"]


def iter_hillstrom_rows() -> Iterator[list[object]]:
    frame = read_table("analysis/hillstrom.csv.gz").drop("conversion", "spend")
    frame = frame.filter(pl.col("segment") != "Mens E-Mail")
    for pattern in patmine.discover(frame, "visit", treatment="segment"):
        fields = pattern.fields
        effect = "{effect:+.1%} ({effect_low:+.1%} to {effect_high:+.1%})".format_map(fields)
        rest_effect = f"{fields['rest_effect']:+.1%}"
        yield [f"`{pattern.description}`", effect, rest_effect, fields["significant"]]


def iter_change_rows() -> Iterator[list[object]]:
    planted_kinds = {" and ".join(k): k for k in (("rate",), ("mix",), ("rate", "mix"))}
    generators = {
        name: functools.partial(make_change, kinds=kinds) for name, kinds in planted_kinds.items()
    }
    for name, cases in recovery.generate_cases(generators, 5).items():
        runs, matches, errors = [], [], []
        for case in cases:
            result = patmine.discover(case.frame, "y", compare="period")
            runs.append(recovery.extract_findings(result, result.stats["search_seconds"]))
            kinds = np.array([pattern.fields["kind"] for pattern in result], str)
            similarities = recovery.compute_jaccard(case, runs[-1].covers)
            for kind, row in zip(planted_kinds[name], similarities, strict=True):
                matches.append(any((row >= 0.5) & (kinds == kind) & runs[-1].is_significant))
            total = sum(pattern.fields["contribution"] for pattern in result)
            errors.append(abs(total + result.stats["remainder"] - 1))
        scores = recovery.format_scores(cases, runs)[:2]
        yield [name, *scores, f"{sum(matches)} of {len(matches)}", f"{max(errors):.0e}"]


def run_prediction(case: Case) -> recovery.Findings:
    """Mine random labels and a prediction that is wrong where the case's `y` is 1."""
    labels = toss_coins(np.random.default_rng(0), len(case.frame))
    frame = case.frame.with_columns(y=labels, predicted=labels ^ case.frame["y"].to_numpy())
    run_discover(frame.head(1000), prediction="predicted")  # Load compiled code before timing.
    return run_discover(frame, prediction="predicted")


def iter_slice_rows() -> Iterator[list[object]]:
    generators: Generators = {
        f"{name}, {row_count:,} x 10": functools.partial(
            make_error_slices, row_count=row_count, is_aligned=name == "aligned"
        )
        for name, row_count in (("aligned", 10_000), ("any bounds", 10_000), ("aligned", 50_000))
    }
    peers = {"sliceline": SLICELINE, "DivExplorer": DIVEXPLORER} if options.peers else {}
    for name, cases in recovery.generate_cases(generators, 1).items():
        runs = [run_prediction(case) for case in cases]
        yield [name, "`--prediction`", *recovery.format_scores(cases, runs)]
        for method, peer in peers.items():
            yield [name, method, *recovery.format_scores(cases, recovery.run_peer(peer, cases))]


def main() -> None:
    header = ["scenario", "method", *recovery.SCORE_HEADER]
    print_table("Planted responders", header, iter_responder_rows())
    print_table("Planted error slices", header, iter_slice_rows())
    header = ["table", "runs with a significant finding"]
    print_table("False alarms with a coin toss as treatment", header, iter_false_positive_rows())
    header = ["finding", "effect on visits", "effect in the other rows", "significant"]
    print_table("Hillstrom, women's e-mail against none", header, iter_hillstrom_rows())
    header = ["planted", *recovery.SCORE_HEADER[:2], "found with its kind", "error in the sum"]
    print_table("Planted changes", header, iter_change_rows())
