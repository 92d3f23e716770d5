import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import patmine
from patmine import FIRST_CELL, LOG_RATE, MEAN, VALUE, VARIANCE, VISITS
from patmine_mcts.policies import memory, reward, select, update
from support.subgroup_oracle import TOY_TABLE, run_search

PATH_QUALITIES = [0.2, 0.9, 0.1, 0.5]
EXPLORATION_TERM = math.log(10) / 2


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (select.Ucb1(), 2.017427),
        (select.Uct(), 2.645966),
        (select.Ucb1Tuned(), 0.5 + math.sqrt(EXPLORATION_TERM / 4)),
        (select.SpMcts(d=8), 0.5 + 0.5 * math.sqrt(2 * EXPLORATION_TERM) + math.sqrt(0.04 + 4)),
        (select.DfsUct(cp=0.5), 0.5 + math.sqrt(2 * math.log(10 * 3) / (2 * 4))),
    ],
)
def test_select_score_matches_formula(policy, expected):
    parent, out = np.zeros(FIRST_CELL), np.empty(1)
    parent[VISITS], parent[LOG_RATE] = 10, math.log(3)
    policy.score(parent, *np.array([[2.0], [0.5], [0.04], [math.log(4)]]), out)
    assert out[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("policy", "expected", "expected_indices"),
    [
        (reward.Terminal(), 0.5, [3]),
        (reward.Max(), 0.9, [0, 1, 2, 3]),
        (reward.Mean(), 0.425, [0, 1, 2, 3]),
        (reward.TopKMean(k=2), 0.7, [1, 3]),
        (reward.TopKMean(k=9), 0.425, [0, 1, 2, 3]),
    ],
)
def test_reward_aggregates_path_qualities(policy, expected, expected_indices):
    chosen = np.ones(4, bool)
    assert policy.reward(np.array(PATH_QUALITIES), chosen, patmine.Random()) == pytest.approx(
        expected
    )
    assert list(np.flatnonzero(chosen)) == expected_indices


def test_random_reward_can_draw_every_step():
    random, path = patmine.Random.from_seed(0), np.array(PATH_QUALITIES)
    draws = {reward.RandomPick().reward(path, np.ones(4, bool), random) for _ in range(60)}
    assert draws == set(PATH_QUALITIES)


@given(
    st.lists(st.tuples(st.sampled_from([-math.inf, 0, 1, 2, math.inf]), st.booleans()), min_size=1),
    st.integers(1, 5),
)
def test_top_k_memory_keeps_best_chosen_patterns(path, k):
    quality, chosen = np.array([q for q, _ in path], float), np.array([c for _, c in path])
    expected = sorted(sorted(np.flatnonzero(chosen), key=lambda step: -quality[step])[:k])
    memory.TopK(k=k).keep(quality, chosen)
    assert list(np.flatnonzero(chosen)) == expected


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (update.Mean(), [0.2, 0.55, 0.4, 0.425]),
        (update.Max(), [0.2, 0.9, 0.9, 0.9]),
        (update.TopKMean(k=2), [0.2, 0.55, 0.55, 0.7]),
    ],
)
def test_update_aggregates_rewards_into_value(policy, expected):
    statistics, values = np.zeros((1, FIRST_CELL + policy.cells())), []
    for visits in range(1, 5):
        statistics[0, [VISITS, MEAN]] = visits, np.mean(PATH_QUALITIES[:visits])
        policy.update(statistics, np.zeros(1, np.int32), PATH_QUALITIES[visits - 1])
        values.append(statistics[0, VALUE])
    assert values == pytest.approx(expected)


@pytest.mark.parametrize("ancestors", [True, False])
def test_each_ancestor_is_updated_once(ancestors):
    calls = []

    class Spy(patmine.Update):
        name = "spy"

        def update(self, statistics, nodes, reward):
            calls.append((nodes.tolist(), reward, statistics[0].copy()))

    duplicates = {"use": "unify", "ancestors": ancestors}
    search = {
        "use": "mcts",
        "update": Spy(),
        "expand": {"refinement": "direct", "duplicates": duplicates},
    }
    table = {"x": [1, 2, 3], "y": [0, 1, 0]}
    run_search(table, search)
    assert all(len(nodes) == len(set(nodes)) for nodes, _, _ in calls)
    # The middle value has two parents, and they share the root.
    assert max(len(nodes) for nodes, _, _ in calls) == (4 if ancestors else 3)
    rewards, root = [reward for _, reward, _ in calls], calls[-1][2]
    expected = [len(rewards), np.mean(rewards), np.var(rewards)]
    assert root[[VISITS, MEAN, VARIANCE]] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("rollout", "expected_max_length"),
    [
        ({"use": "naive", "length": 2}, 3),
        ("direct-freq", 39),
        ({"use": "large-freq", "jump": 1}, 39),
    ],
)
def test_max_path_length_matches_rollout_policy(rollout, expected_max_length):
    lengths = []

    class Spy(patmine.Memory):
        name = "spy"

        def keep(self, quality, chosen):
            lengths.append(len(quality))

    search = {
        "use": "mcts",
        "rollout": rollout,
        "memory": Spy(),
        "expand": {"refinement": "direct"},
    }
    run_search({"x": list(range(40)), "y": [0, 1] * 20}, search, budget={"iterations": 50})
    assert max(lengths) == expected_max_length


def test_memory_policy_adds_path_patterns_to_result():
    def count_patterns(policy):
        search = {"use": "mcts", "memory": policy, "rollout": "direct-freq", "reward": "max"}
        return len(run_search(TOY_TABLE, search, "l1", budget={"iterations": 4}))

    assert count_patterns("none") < count_patterns("top-k") < count_patterns("all")
