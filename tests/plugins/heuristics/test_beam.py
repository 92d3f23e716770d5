import itertools
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

import patmine
from patmine_heuristics.beam import search
from support.subgroup_oracle import (
    MEASURES,
    compute_jaccard,
    compute_quality,
    enumerate_extents,
    get_result_extents,
    make_noisy_table,
    run_search,
    select_rows,
    tables,
)


def iter_single_conditions(table):
    for column in table.keys() - {"y"}:
        yield {"column": column, "op": "is_missing"}
        for value in set(table[column]) - {None}:
            for op in ["=="] if isinstance(value, str) else [">=", "<="]:
                yield {"column": column, "op": op, "value": value}


@given(tables(max_rows=12), st.sampled_from(list(MEASURES)), st.integers(1, 2))
def test_depth_one_finds_best_single_condition(table, measure, min_support):
    options = {"measure": measure, "constraints": {"min_support": min_support}}
    result = run_search(table, {"use": "beam", "depth": 1}, **options)
    candidates = [select_rows(table, [])] + [
        select_rows(table, [condition]) for condition in iter_single_conditions(table)
    ]
    optimum = max(
        compute_quality(table, rows, measure) for rows in candidates if len(rows) >= min_support
    )
    assert result[0].quality == pytest.approx(optimum)


@given(tables(max_rows=12), st.sampled_from(["best", "cover"]), st.sampled_from([None, 1, 2]))
def test_patterns_are_distinct_valid_and_correctly_scored(table, selection, max_length):
    beam = {"use": "beam", "width": 2, "selection": selection}
    result = run_search(table, beam, constraints={"max_length": max_length})
    extents = get_result_extents(table, result)
    assert len(set(extents)) == len(extents)
    assert set(extents) <= enumerate_extents(table, max_length=max_length)
    assert [p.quality for p in result] == pytest.approx(
        [compute_quality(table, rows) for rows in extents]
    )


def test_wide_beam_on_nominal_columns_finds_every_extent():
    table = {name: list(map(str, cells)) for name, cells in make_noisy_table(0, 80, 4, 3).items()}
    table["y"] = list(map(int, table["y"]))
    assert set(
        get_result_extents(table, run_search(table, {"use": "beam", "width": 1000}))
    ) == enumerate_extents(table)


def test_result_count_can_exceed_beam_width():
    result = run_search(
        make_noisy_table(0, 200, 6, 20),
        {"use": "beam", "width": 2},
        filters=[{"use": "top", "k": 40}],
    )
    assert len(result) == 40


def test_cover_selection_reduces_beam_overlap(monkeypatch):
    table, overlaps = make_noisy_table(0, 300, 10, 30), []
    select_next_beam = search._BeamExploration._select_next_beam

    def record_overlap(self):
        *_, beam = select_next_beam(self)
        covers = [set(mask.nonzero()[0]) for mask in patmine.jit.unpack_bits(beam.covers(), 300)]
        overlaps.append(
            statistics.mean(itertools.starmap(compute_jaccard, itertools.combinations(covers, 2)))
        )
        yield beam

    monkeypatch.setattr(search._BeamExploration, "_select_next_beam", record_overlap)
    for selection in ("best", "cover"):
        run_search(
            table, {"use": "beam", "width": 5, "depth": 3, "selection": selection, "discount": 0.5}
        )
    assert overlaps[3] < 0.7 * overlaps[1]
