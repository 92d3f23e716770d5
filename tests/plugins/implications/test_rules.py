import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import patmine
from support import context_oracle as contexts


@settings(max_examples=80)
@given(
    contexts.matrices(max_items=6),
    st.sampled_from([0, 0.5, 0.8, 1]),
    st.sampled_from([0, 1, 1.1]),
    st.sampled_from([1, 2, None]),
    st.sampled_from(["frequent", "closed", "maximal"]),
)
def test_rules_match_brute_force(matrix, confidence, lift, max_conclusion, family):
    min_support = 1 + len(matrix) // 10
    support = {
        itemset: contexts.compute_extent(matrix, itemset).sum()
        for itemset in contexts.list_subsets(range(matrix.shape[1]))
    }
    frequent = [items for items in support if support[items] >= min_support]
    itemsets = {
        "frequent": frequent,
        "closed": [items for items in frequent if contexts.compute_closure(matrix, items) == items],
        "maximal": [items for items in frequent if not any(items < other for other in frequent)],
    }
    expected = {}
    for items in itemsets[family]:
        for conclusion in contexts.list_subsets(items)[1:-1]:
            joint_support, premise_support = support[items], support[items - conclusion]
            metrics = (
                joint_support,
                joint_support / premise_support,
                joint_support * len(matrix) / (premise_support * support[conclusion]),
            )
            if (
                len(conclusion) <= (max_conclusion or 6)
                and metrics[1] >= confidence
                and metrics[2] >= lift
            ):
                expected[items - conclusion, conclusion] = metrics
    search = {"min_confidence": confidence, "min_lift": lift, "max_conclusion": max_conclusion}
    recipe = {
        "search": {"use": "rules", "itemsets": family, **search},
        "constraints": {"min_support": min_support},
    }
    result = patmine.run(recipe, contexts.to_frame(matrix))
    assert len(result) == len(expected)
    for rule, rows in zip(result, result.membership().T, strict=True):
        key = tuple(
            contexts.parse_item_numbers(rule.fields[side]) for side in ("premise", "conclusion")
        )
        assert (rule.support, rule.fields["confidence"], rule.fields["lift"]) == expected[key]
        assert rows.sum() == rule.support


def test_rules_never_relate_two_bounds_of_one_column():
    frame = {"age": [20, 30, 40, 20], "size": ["s", "m", "l", "s"]}
    result = patmine.run("rules", frame, overrides={"language.order.size": ["s", "m", "l"]})
    assert "{age <= 20} -> {size <= s}" in [rule.description for rule in result]
    for rule in result:
        left, right = (
            [item.split()[:2] for item in rule.fields[side]] for side in ("premise", "conclusion")
        )
        assert right[0][0] not in [column for column, _ in left]
        assert len(set(map(tuple, left))) == len(left)


def test_rules_with_zero_min_support_raise_input_error():
    with pytest.raises(patmine.InputError, match="undefined at min_support 0"):
        patmine.run("rules", overrides={"constraints.min_support": 0})


def test_rules_of_huge_basket_stop_at_pattern_limit(caplog):
    frame = {f"m{item}": [True] for item in range(60)}
    result = patmine.run("rules", frame, overrides={"budget.patterns": 1000})
    assert (len(result), result.stopped) == (1000, "budget")
    assert "partial" in caplog.text


PASSENGERS = {
    "deck": ["upper"] * 3 + ["lower"] * 3,
    "age": ["child", "child", "adult", "adult", "adult", "child"],
    "survived": ["yes"] * 3 + ["no"] * 3,
}


@pytest.mark.parametrize("value", ["yes", None])
def test_rules_with_a_target_are_those_that_conclude_on_it(value):
    def get_rules(**overrides):
        overrides |= {"constraints.min_support": 2, "language.scale": "nominal"}
        result = patmine.run("rules", PASSENGERS, overrides=overrides)
        return {(rule.description, rule.support, rule.fields["lift"]) for rule in result}

    expected = {rule for rule in get_rules() if f"-> {{survived = {value or ''}" in rule[0]}
    assert ("{deck = upper} -> {survived = yes}", 3, 2.0) in expected
    assert get_rules(target={"column": "survived", "value": value}) == expected


def test_rules_on_order_lines_conclude_on_target():
    frame = {"order": [1, 1, 2, 3], "item": ["tea", "jam", "tea", "jam"], "paid": [1, 1, 1, 0]}
    overrides = {"constraints.min_support": 2, "target.column": "paid"}
    result = patmine.run("rules", frame, overrides=overrides)
    assert [rule.description for rule in result] == ["{tea} -> {paid = 1}"]
