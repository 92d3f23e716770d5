"""The fuzzy concepts, pairs and groups, against their definitions and the thesis's example."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import patmine

CONCEPTS = {"filters": [], "summaries": [], "language.concepts": "all"}
matrices = st.integers(1, 6).flatmap(
    lambda n: st.lists(
        st.lists(st.sampled_from([0, 0, 1, 2, 5]), min_size=n, max_size=n), min_size=n, max_size=n
    )
)
thresholds = st.sampled_from(["0", "0.1", "0.25", "0.5", "1"])


def normalise_rows(counts):
    return [[Fraction(cell, sum(row) or 1) for cell in row] for row in counts]


def compute_intent(rows, labels):
    return tuple(map(min, zip(*(rows[label] for label in labels), strict=True)))


def enumerate_concepts(rows, min_score, max_generators):
    found = {}
    for size in range(1, max_generators + 1):
        for labels in itertools.combinations(range(len(rows)), size):
            common = compute_intent(rows, labels)
            extent = [i for i, row in enumerate(rows) if all(map(Fraction.__le__, common, row))]
            if sum(common) >= min_score:
                found[tuple(map(str, extent))] = float(sum(common))
    return found


def compute_cosine(rows, i, j):
    first, second = (rows[i][i], rows[i][j]), (rows[j][j], rows[j][i])
    lengths = math.hypot(*first) * math.hypot(*second)
    return float(first[0] * second[0] + first[1] * second[1]) / lengths if lengths else 0


def mine_aliases(counts=None, recipe="debrouille", **overrides):
    return patmine.run(recipe, counts, overrides=overrides)


def get_pair_names(result):
    return ["".join(pattern.fields["pair"]).replace("a", "") for pattern in result]


@given(matrices, thresholds, st.sampled_from(["all", "of-pairs"]))
def test_concepts_match_the_definition(counts, min_score, concept_family):
    result = mine_aliases(
        counts, **CONCEPTS | {"language": {"min_score": min_score, "concepts": concept_family}}
    )
    expected = enumerate_concepts(
        normalise_rows(counts), Fraction(min_score), len(counts) if concept_family == "all" else 2
    )
    assert len(result) == len(expected)
    assert {tuple(p.fields["labels"]): p.quality for p in result} == pytest.approx(expected)
    assert all(p.support == len(p.fields["labels"]) for p in result)


@given(matrices, thresholds, st.sampled_from(["all", "of-pairs"]))
def test_pairs_match_the_definition(counts, min_score, concept_family):
    rows, expected = normalise_rows(counts), {}
    for i, j in itertools.combinations(range(len(rows)), 2):
        if (score := sum(compute_intent(rows, (i, j)))) >= Fraction(min_score):
            expected[f"{i}{j}"] = pytest.approx(
                (float(score), compute_cosine(rows, i, j)), abs=1e-8
            )
    result = mine_aliases(counts, language={"min_score": min_score, "concepts": concept_family})
    found = [(pattern.quality, pattern.fields["cluster_score"]) for pattern in result]
    assert len(result) == len(expected)
    assert dict(zip(get_pair_names(result), found, strict=True)) == expected
    assert found == sorted(found, reverse=True)


@given(matrices)
def test_groups_are_disjoint_keep_their_score_and_cannot_be_joined(counts):
    rows, result = (
        normalise_rows(counts),
        mine_aliases(counts, **{"filters.alias-groups.output": "groups"}),
    )
    groups = [list(map(int, pattern.fields["labels"])) for pattern in result]
    grouped = list(itertools.chain(*groups))
    assert len(grouped) == len(set(grouped))
    for group, pattern in zip(groups, result, strict=True):
        assert pattern.quality == pytest.approx(float(sum(compute_intent(rows, group))))
        assert pattern.quality >= 0.6
    singletons = [[label] for label in range(len(rows)) if label not in grouped]
    for first, second in itertools.combinations(groups + singletons, 2):
        assert sum(compute_intent(rows, first + second)) < Fraction("0.6")


def test_thesis_example_gives_published_scores():
    result = mine_aliases()
    assert [(p.fields["pair"], p.quality, p.fields["group"]) for p in result][:3] == [
        (["a1", "a2"], 0.8, 1),
        (["a4", "a5"], 0.75, 2),
        (["a3", "a5"], 0.2, 0),
    ]
    lattice = mine_aliases(**CONCEPTS | {"language.min_score": 0})
    scores = {"".join(p.fields["labels"]).replace("a", ""): p.quality for p in lattice}
    shared = {"12": 0.8, "45": 0.75, "345": 0.2, "124": 0.05, "23": 0.05, "12345": 0}
    assert scores == dict.fromkeys("12345", 1) | shared


@given(matrices, thresholds)
def test_add_intent_finds_the_same_pairs(counts, min_score):
    language = {"min_score": min_score}
    assert mine_aliases(counts, language=language, search="add-intent").patterns == (
        mine_aliases(counts, language=language).patterns
    )


def test_paper_recipe_ranks_an_unrelated_pair_above_the_aliases():
    result = mine_aliases(recipe="debrouille-paper")
    assert get_pair_names(result) == ["14", "12", "35", "24", "23", "34", "45"]
    expected = [1, 0.999168, 0.998053, 0.997459, 0.995893, 0.982872, 0.903738]
    assert [pattern.quality for pattern in result] == pytest.approx(expected, abs=1e-6)
    assert len(mine_aliases(recipe="debrouille-paper", language={"min_score": 0})) == 10
    assert get_pair_names(mine_aliases(recipe="debrouille-paper", language={"min_score": 0.5})) == [
        "12",
        "45",
    ]


def test_rarely_used_alias_ranks_first_except_in_paper_recipe():
    counts = [[90, 10, 0], [9, 1, 0], [1, 0, 49]]
    assert get_pair_names(mine_aliases(counts))[0] == "01"
    assert "01" not in get_pair_names(mine_aliases(counts, "debrouille-paper"))


@pytest.mark.parametrize("size", [63, 64, 65])
def test_indistinguishable_labels_complete_with_all_pairs(size):
    result = mine_aliases(100 + 5 * np.eye(size)[::-1] - 50 * np.eye(size))
    assert (result.stopped, len(result)) == ("complete", size * (size - 1) // 2)


def test_planted_pairs_rank_first_in_sparse_matrix_of_5000_labels():
    labels = np.arange(5000)
    aliases = np.where(labels < 40, labels ^ 1, labels)
    noise = np.random.default_rng(0).integers(5000, size=5000)
    cells = {"predicted": np.r_[labels, aliases, noise], "count": np.repeat([4, 4, 2], 5000)}
    result = mine_aliases({"actual": np.tile(labels, 3), **cells})
    planted = {(str(label), str(label + 1)) for label in range(0, 40, 2)}
    assert {tuple(pattern.fields["pair"]) for pattern in result.patterns[:20]} == planted


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"filters": ["cluster-score"], "summaries": []}, "put the filter 'pairs' before it"),
        ({"filters": ["pairs", "pairs"]}, "only once"),
        ({"search": "mcts"}, "needs"),
        ({"language": "table", "search": "mcts"}, "the language 'fuzzy'"),
        ({"language.surrogates": 0.2}, "not a confusion matrix"),
        (
            {"filters": ["pairs", {"use": "alias-groups", "output": "groups"}, "cluster-score"]},
            "put 'alias-groups' last",
        ),
    ],
)
def test_invalid_component_combination_raises_input_error(overrides, message):
    with pytest.raises(patmine.InputError, match=message):
        mine_aliases(**overrides)
