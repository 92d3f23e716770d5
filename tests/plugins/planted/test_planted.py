import itertools
import statistics

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import patmine
from patmine_planted.generator import Planted
from support.subgroup_oracle import TOY_TABLE, compute_jaccard, run_search


def run_planted(reader=None, **sections):
    recipe = {
        "data": {"reader": {"use": "planted"} | (reader or {})},
        "search": "mcts",
        "budget": {"iterations": 5000},
        "summaries": ["recovery"],
    }
    return patmine.run(recipe | sections)


def compute_extents(table):
    def is_covered(row, box):
        return all(0 <= row[column] - low < box.span for column, low in box.get_conditions())

    rows = table.cells.tolist()
    return [
        {index for index, row in enumerate(rows) if is_covered(row, box)} for box in table.boxes
    ]


@given(
    columns=st.integers(1, 6),
    patterns=st.integers(0, 4),
    support=st.integers(1, 20),
    noise=st.sampled_from([0, 0.3, 1]),
    outliers=st.sampled_from([0, 0.5, 2]),
    interval=st.sampled_from([None, 1, 3]),
    decoys=st.booleans(),
    background_count=st.integers(0, 70),
    seed=st.integers(0, 1000),
)
def test_generated_table_satisfies_its_options(background_count, **options):
    support, negatives = options["support"], round(options["outliers"] * options["support"])
    rows = options["patterns"] * (support + negatives) + background_count
    assume(rows >= 2)
    table = Planted(rows=rows, values=200, **options).generate()
    assert table.cells.shape == (rows, options["columns"])
    assert 0 <= table.cells.min() <= table.cells.max() < 200
    extents = compute_extents(table)
    assert len(extents) == options["patterns"]
    assert not any(first & second for first, second in itertools.combinations(extents, 2))
    for extent in extents:
        positives = int(table.labels[sorted(extent)].sum())
        assert len(extent) - positives == negatives
        assert positives in {0: [support], 0.3: range(support + 1), 1: [0]}[options["noise"]]
    assert table.labels.sum() >= options["patterns"] * support


def test_noise_and_background_rows_have_expected_rates():
    reader = Planted(rows=50_000, patterns=2, support=5000, noise=0.3, outliers=0, decoys=False)
    table = reader.generate()
    assert [len(extent) / 5000 for extent in compute_extents(table)] == pytest.approx(
        [0.7] * 2, abs=0.03
    )
    assert table.labels.sum() == pytest.approx(10_000 + 40_000 / 2, abs=400)


def test_decoys_repeat_the_other_rows():
    def count_duplicates(decoys):
        table = Planted(rows=1000, values=1000, patterns=0, decoys=decoys).generate()
        return set(np.unique(table.cells, axis=0, return_counts=True)[1].tolist())

    assert (count_duplicates(True), count_duplicates(False)) == ({100}, {1})


def test_patterns_take_every_allowed_length():
    reader = Planted(columns=8, values=500, patterns=40, support=5, min_length=2, max_length=4)
    assert {len(box.columns) for box in reader.generate().boxes} == {2, 3, 4}


def test_table_depends_on_reader_seed_only():
    checksums = [
        run_planted({"seed": table}, seed=search).provenance["data_sha256"]
        for table, search in [(0, 0), (0, 1), (1, 0)]
    ]
    assert checksums[0] == checksums[1] != checksums[2]


@pytest.mark.parametrize("language", ["table", "itemset"])
@pytest.mark.parametrize("value", [0, 1])
def test_recovery_follows_its_definition(language, value):
    reader = {"decoys": False, "min_length": 2, "seed": 3}
    target, top = {"column": "class", "value": value}, [{"use": "top", "k": 20}]
    result = run_planted(
        reader, language=language, target=target, budget={"iterations": 40}, filters=top
    )
    found_extents = [set(mask.nonzero()[0].tolist()) for mask in result.membership().T]
    best = [
        float(max(compute_jaccard(planted, rows) for rows in found_extents))
        for planted in compute_extents(Planted(**reader).generate())
    ]
    assert result.stats["recovery_by_pattern"] == pytest.approx(best)
    assert result.stats["recovery"] == pytest.approx(statistics.mean(best))
    assert 0 < result.stats["recovery"] < 1


@pytest.mark.parametrize("search", ["mcts", "cbo"])
def test_a_complete_search_recovers_every_pattern(search):
    stats = run_planted({"rows": 500}, search=search, language="itemset", budget={}).stats
    assert (stats["recovery"], stats["recovered"]) == (1, 3)


def test_interval_option_plants_recoverable_numeric_pattern():
    reader = {"columns": 2, "values": 20, "interval": 4, "patterns": 1, "support": 600}
    reader |= {"noise": 0, "outliers": 0, "min_length": 2, "decoys": False}
    result = run_planted(reader, search="exhaustive", budget={}, filters=[{"use": "top", "k": 1}])
    assert result.stats["recovery"] == 1
    assert {condition["op"] for condition in result[0].fields["conditions"]} <= {"<=", ">="}


@pytest.mark.parametrize(
    ("reader", "message"),
    [
        ({"rows": 100}, "the patterns take 330 rows"),
        ({"max_length": 6}, "max_length <= columns"),
        ({"min_length": 6}, "max_length <= columns"),
        ({"interval": 10}, "less than values"),
        ({"rows": 10**9}, "at most 200,000,000"),
        ({"noise": 2}, "noise"),
        ({"columns": 1, "values": 2}, "overlap too much"),
        ({"columns": 1, "values": 3}, "overlap too much"),
    ],
)
def test_infeasible_options_are_rejected(reader, message):
    with pytest.raises(patmine.InputError, match=message):
        run_planted(reader)


def test_recovery_and_reader_reject_other_data():
    with pytest.raises(patmine.InputError, match="needs the reader 'planted'"):
        run_search(TOY_TABLE, label="l1", summaries=["recovery"])
    with pytest.raises(patmine.InputError, match="takes no data"):
        run_search(TOY_TABLE, label="l1", data={"reader": "planted"})
    with pytest.raises(patmine.InputError, match="only target"):
        run_planted(target={"column": "x0", "value": 1})


def test_spread_reports_statistics_of_final_patterns():
    summaries = [{"use": "spread", "figures": ["support", "balance"]}]
    result = patmine.run("balancespan", overrides={"summaries": summaries})
    balances = [pattern.fields["balance"] for pattern in result]
    assert result.stats["balance_mean"] == pytest.approx(statistics.mean(balances))
    assert result.stats["balance_sd"] == pytest.approx(statistics.pstdev(balances))
    assert result.stats["balance_min"] == min(balances)
    assert result.stats["support_max"] == max(pattern.support for pattern in result)
    with pytest.raises(patmine.InputError, match="balance"):
        patmine.run("balancespan", overrides={"summaries": [{"use": "spread", "figures": ["bal"]}]})


def test_a_bounding_box_has_the_area_of_its_rows():
    table = {"a": [0, 1, 3, 9, 2, 2], "b": [0, 4, 2, 9, 1, None], "y": [1, 1, 1, 0, 0, 1]}
    result = run_search(table, filters=["bounding-box"])
    metrics = {
        frozenset(mask.nonzero()[0].tolist()): (pattern.fields["area"], pattern.fields["density"])
        for pattern, mask in zip(result, result.membership().T, strict=True)
    }
    assert metrics[frozenset({0, 1, 2, 4, 5})] == (12, 3 / 12)
    assert metrics[frozenset({0})] == metrics[frozenset({5})] == (0, 0)
    with pytest.raises(patmine.InputError, match="two numeric columns, not 3"):
        run_search(TOY_TABLE, label="l1", filters=["bounding-box"])
