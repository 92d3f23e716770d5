import datetime
import itertools
import math

import numpy as np
import pytest
from hypothesis import given

import patmine
from patmine.data.constraints import Constraints
from patmine.data.target import Target
from patmine.runner.task_builder import create_task
from patmine_itemsets import Itemset
from patmine_measures.discriminant import WRAcc
from patmine_readers.readers import Frame
from patmine_tables import index
from patmine_tables.languages import Table
from support.subgroup_oracle import get_result_extents, run_search, select_rows, tables


def bind_space(language, table):
    data = Frame().read(table, patmine.ReadRequest())
    return language.bind(create_task(data, Target(column="y"), Constraints(), WRAcc())[0])


def get_descriptions(table, **sections):
    return {pattern.description for pattern in run_search(table, **sections)}


@given(tables())
def test_description_has_no_redundant_condition(table):
    for pattern in run_search(table):
        conditions = pattern.fields["conditions"]
        for dropped in conditions:
            other_conditions = [condition for condition in conditions if condition is not dropped]
            assert len(select_rows(table, other_conditions)) > pattern.support


def test_missing_value_satisfies_no_comparison():
    assert get_descriptions({"x": [1, 2, 3, None], "y": [1, 0, 1, 0]}) == {
        *("all rows", "x is missing", "x >= 1", "x >= 2", "x >= 3", "x <= 1", "x <= 2", "x = 2"),
    }


def test_thresholds_distinguish_adjacent_numbers():
    table = {"x": [2**60, 2**60 + 1, 2**60 + 2], "z": [0.1 + 0.2, 0.3, 0.0], "y": [0, 1, 0]}
    assert len(get_result_extents(table, run_search(table))) == 6


def test_date_column_is_ordered_and_formatted_as_dates():
    days = [datetime.date(2024, month, 1) for month in (3, 1, 2)]
    assert run_search({"day": days, "y": [1, 0, 1]})[0].description == "day >= 2024-02-01"


def test_value_containing_and_is_quoted():
    table = {"dish": ["fish and chips", "soup"], "y": [1, 0]}
    assert run_search(table)[0].description == 'dish = "fish and chips"'


def test_sparse_checkpoints_produce_exact_covers(monkeypatch):
    monkeypatch.setattr(index, "_MAX_TOTAL_CHECKPOINT_BYTES", 0)
    random = np.random.default_rng(0)
    cells = np.where(random.random(150) < 0.3, 20, random.integers(0, 40, 150)).tolist()
    table = {"x": [None, *cells], "y": random.integers(0, 2, 151).tolist()}
    assert len(bind_space(Table(), table).index.prefix_covers) <= 8
    result = run_search(table, {"use": "mcts", "memory": "none"})
    value_count = len(set(cells))
    assert len(set(get_result_extents(table, result))) == value_count * (value_count + 1) // 2 + 2


def test_itemset_items_are_true_cells_and_nominal_values():
    table = {"tea": [1, 1, 0], "milk": ["yes", "no", "no"], "shop": ["a", "b", "b"], "y": [1, 0, 0]}
    search = {"use": "mcts", "memory": "none", "expand": {"duplicates": "lectic"}}
    result = run_search(table, search, language="itemset")
    assert set(get_result_extents(table, result)) == set(
        map(frozenset, [{0, 1, 2}, {0, 1}, {0}, {1, 2}, {1}])
    )
    assert {"{}", "{tea}", "{shop = b}", "{tea, shop = b}"} < {p.description for p in result}


def test_itemset_scales_numeric_column_into_items():
    table = {"age": [20, 30], "y": [0, 1]}
    result = run_search(table, {"use": "mcts", "memory": "none"}, language="itemset")
    assert set(get_result_extents(table, result)) == set(map(frozenset, [{0, 1}, {0}, {1}]))


def test_itemset_exploration_rate_matches_proposition_11():
    space = bind_space(Itemset(), {name: [0, 1] for name in "abcdy"})
    for size in (1, 2, 3):
        for items in itertools.combinations(range(4), size):
            words = np.array([size, *items], np.int32)
            rate = math.exp(space.log_exploration_rate(words, items[-1]))
            assert rate == pytest.approx(2 ** (items[-1] + 1 - size))


def test_interval_exploration_rate_matches_proposition_12():
    space = bind_space(Table(), {"x": list(range(8)), "y": [0, 1] * 4})
    five_values = np.array([3, 0, 1, 5], np.int32)
    rates = [math.exp(space.log_exploration_rate(five_values, move)) for move in (0, 1)]
    assert rates == pytest.approx([1, 3])


@pytest.mark.parametrize("jump", [1, 5, 2000])
def test_leap_updates_cover_to_match_conditions(jump):
    random = np.random.default_rng(0)
    incomplete_values = [None if value < 0.01 else value for value in random.random(3000).tolist()]
    ties, y = random.integers(0, 700, (2, 3000))
    space = bind_space(
        Table(),
        {"x": random.random(3000), "incomplete": incomplete_values, "ties": ties, "y": y < 300},
    )
    candidate = space.candidate()
    expected = space.candidate().cover
    native_random = patmine.Random.from_seed(0)
    for _ in range(20):
        candidate.words[0] = 0
        space.cover(candidate.words, candidate.cover)
        for _ in range(30):
            space.leap(candidate, 0, jump, native_random)
            space.cover(candidate.words, expected)
            assert np.array_equal(candidate.cover, expected)
        assert candidate.words[0]
