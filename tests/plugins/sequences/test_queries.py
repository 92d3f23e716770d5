import re

import pytest

import patmine


def mine_duels(*filters):
    overrides = {"constraints.min_support": 6, "filters": list(filters)}
    return list(patmine.run("balancespan", overrides=overrides))


def list_items(pattern):
    return [item for itemset in pattern.fields["itemsets"] for item in itemset]


def has_simultaneous_duals(pattern):
    return any(
        len({item[:-1] for item in itemset}) < len(itemset)
        for itemset in pattern.fields["itemsets"]
    )


@pytest.mark.parametrize(
    ("query", "predicate"),
    [
        (
            {"contains": ["mine-", "raid"]},
            lambda p: "mine-" in list_items(p) and "raid" in p.description,
        ),
        ({"excludes": ["mine"]}, lambda p: "mine" not in p.description),
        ({"min_length": 2, "max_length": 2}, lambda p: len(p.fields["itemsets"]) == 2),
        ({"min_size": 3, "max_size": 4}, lambda p: len(list_items(p)) in (3, 4)),
        ({"regex": r"barracks\+.*mine-"}, lambda p: re.search(r"barracks\+.*mine-", p.description)),
        ({"players": "both"}, lambda p: len({item[-1] for item in list_items(p)}) == 2),
        ({"players": "one"}, lambda p: len({item[-1] for item in list_items(p)}) == 1),
        ({"simultaneous_duals": False}, lambda p: not has_simultaneous_duals(p)),
        ({"min_balance": 0.4, "max_balance": 0.5}, lambda p: 0.4 <= p.fields["balance"] <= 0.5),
    ],
)
def test_query_keeps_exactly_the_matching_patterns(query, predicate):
    all_patterns, kept = mine_duels(), mine_duels({"use": "query", **query})
    assert kept == list(filter(predicate, all_patterns))
    assert 0 < len(kept) < len(all_patterns)


@pytest.mark.parametrize(
    ("query", "cause"),
    [({"contains": ["raids"]}, "'raid'"), ({"regex": "("}, "regular expression")],
)
def test_invalid_query_raises_input_error(query, cause):
    with pytest.raises(patmine.InputError, match=cause):
        mine_duels({"use": "query", **query})


def test_the_report_plots_each_pair_and_escapes_names():
    log = {"game": [1, 2], "player": ["a", "b"], "action": ["<b>"] * 2, "winner": ["a", "a"]}
    page = patmine.run("balancespan", log).to_html()
    assert "Support against balance" in page
    assert "the dual of &lt;{&lt;b&gt;+}&gt;" in page
    assert "Support against balance" in patmine.run("balanced-sequences").to_html()
    assert "Support against balance" not in patmine.run("prefixspan").to_html()
