import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import patmine
from patmine_implications import canonical_basis
from support import context_oracle as contexts


def compute_basis(matrix, **limits):
    implications = list(canonical_basis(matrix, **limits))
    assert all(
        support == contexts.compute_extent(matrix, premise).sum()
        for premise, _, support in implications
    )
    basis = {
        frozenset(premise): frozenset(premise + conclusion)
        for premise, conclusion, _ in implications
    }
    assert len(basis) == len(implications)
    return basis


@settings(max_examples=200)
@given(contexts.matrices(max_items=9), st.integers(0, 3), st.sampled_from([None, None, 1, 3]))
def test_basis_premises_equal_pseudo_intents(matrix, min_support, max_length):
    assert compute_basis(matrix, min_support=min_support, max_length=max_length) == {
        premise: closed
        for premise, closed in contexts.enumerate_pseudo_intents(matrix).items()
        if contexts.compute_extent(matrix, premise).sum() >= min_support
        and len(premise) <= (max_length or 9)
    }


@pytest.mark.parametrize("items", [63, 64, 65, 130])
def test_basis_of_wide_context_is_sound_and_complete(items):
    random = np.random.default_rng(items)
    matrix = random.random((7, items)) < 0.5
    basis = compute_basis(matrix)
    assert all(
        closed == contexts.compute_closure(matrix, premise) for premise, closed in basis.items()
    )
    assert all(
        conclusion <= premise
        for premise in basis
        for other_premise, conclusion in basis.items()
        if other_premise < premise
    )
    for size in [1, 2, 3] * 20:
        start = reached = frozenset(random.choice(items, size).tolist())
        while (
            extended := reached.union(
                *(
                    conclusion
                    for other_premise, conclusion in basis.items()
                    if other_premise <= reached
                )
            )
        ) != reached:
            reached = extended
        assert reached == contexts.compute_closure(matrix, start)


def test_basis_of_thesis_figure_1_has_expected_implications():
    frame = {
        f"m{item + 1}": column for item, column in enumerate(contexts.make_figure_1_matrix().T)
    }
    assert {pattern.description for pattern in patmine.run("implications", frame)} == {
        "{} -> {m1}",
        "{m1, m2} -> {m6}",
        "{m1, m3} -> {m5}",
        "{m1, m4} -> {m2, m6}",
        "{m1, m2, m5, m6} -> {m4}",
    }


def test_implication_membership_equals_premise_extent():
    matrix = contexts.make_figure_1_matrix()
    result = patmine.run("implications", contexts.to_frame(matrix))
    for pattern, rows in zip(result, result.membership().T, strict=True):
        assert (
            rows
            == contexts.compute_extent(
                matrix, contexts.parse_item_numbers(pattern.fields["premise"])
            )
        ).all()


def test_basis_over_item_limit_raises_input_error():
    with pytest.raises(patmine.InputError, match="20,000 items"):
        next(canonical_basis(np.ones((1, 20_001), bool)))


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("livingbeings_en", 10),
        ("planets_en", 10),
        ("bodiesofwater_en", 3),
        ("driveconcepts_en", 31),
        ("tealady", 23),
        ("seasoningplanner_de", 553),
        ("mushroom500", 2024),
        ("tictactoe", 9863),
    ],
)
def test_basis_size_matches_reference(reference_data, name, count):
    assert len(patmine.run("implications", reference_data / f"contexts/{name}.cxt")) == count
