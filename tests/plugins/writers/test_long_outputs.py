"""Block-wise output equals pattern-wise output."""

import io

import attrs
import numpy as np
import polars as pl
import pytest

import patmine

GENERATOR = np.random.default_rng(0)
NAMES = ['a "b"', "c,d", "é", "=e", *"fghijklm"]
FLAGS = {name: GENERATOR.random(60) < 0.55 for name in NAMES}
NUMBERS = {name: GENERATOR.integers(0, 9, 40) for name in "abcdefgh"}
SCORED_OVERRIDES = {"target": "y", "language": "itemset", "filters": [], "summaries": []}
RUNS = {
    "rules": (FLAGS, {"search.min_confidence": 0.1, "constraints.min_support": 2}),
    "graank": (NUMBERS, {"constraints.min_support": 1}),
    "gradual-rules": (NUMBERS, {"constraints.min_support": 1, "search.min_confidence": 0.1}),
    "mcts4dm": (
        FLAGS | {"y": GENERATOR.random(60) < 0.5},
        SCORED_OVERRIDES | {"budget.iterations": 5000},
    ),
}


def write_result(result, writer):
    stream = io.BytesIO()
    patmine.Registry().find("writer", writer)().write(result, stream)
    return stream.getvalue()


@pytest.mark.parametrize("recipe", RUNS)
def test_block_output_equals_pattern_output(recipe, monkeypatch):
    monkeypatch.setattr("patmine.runner.stream._MAX_EAGER_PATTERN_COUNT", 0)
    monkeypatch.setattr("patmine.results.pattern._MIN_BULK_FORMAT_SIZE", 1)
    monkeypatch.setattr("patmine_writers.terminal._ALIGNMENT_SAMPLE_SIZE", 5)
    data, overrides = RUNS[recipe]
    result = patmine.run(recipe, data, overrides=overrides | {"budget.output": 1500})
    blocks = patmine.results.iter_blocks(result.patterns, 5, with_metrics=True)
    assert (
        sum(len(block) for block in blocks if isinstance(block, patmine.results.FormattedBlock))
        > 100
    )
    materialised = attrs.evolve(result, patterns=tuple(result))
    for writer in ("table", "csv", "json"):
        assert write_result(result, writer) == write_result(materialised, writer)
    block_frame, pattern_frame = (
        pl.read_parquet(write_result(output, "parquet")) for output in (result, materialised)
    )
    assert (block_frame.schema, block_frame.rows()) == (pattern_frame.schema, pattern_frame.rows())


def test_rule_description_matches_premise_and_conclusion():
    data = {"a": [1, 1, 1], "b": [1, 0, 0], "c": [0, 1, 0], "d": [0, 0, 1], "e": [0, 0, 1]}
    rules = patmine.run("implications", data)
    for rule in rules:
        premise, conclusion = (", ".join(rule.fields[side]) for side in ("premise", "conclusion"))
        has_empty_cover = not rule.support and len(rule.fields["conclusion"]) > 1
        expected_conclusion = "everything" if has_empty_cover else f"{{{conclusion}}}"
        assert rule.description == f"{{{premise}}} -> {expected_conclusion}"
    assert {"{} -> {a}", "{a, b, c} -> everything"} <= {rule.description for rule in rules}


@pytest.mark.parametrize(
    ("recipe", "heading"),
    [("graank", "pairs"), ("partitions", "columns"), ("keys", "rows"), ("polyadic", "labels")],
)
def test_support_heading_names_the_support_unit(recipe, heading):
    assert str(patmine.run(recipe)).splitlines()[0].split()[-2] == heading
