import json
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import patmine
from patmine_lattices import parents_of
from support.gradual_oracle import run_search

LOANS = {"A": [22, 24, 30, 28], "S": [1200, 1850, 2200, 3400], "L": [4, 2, 3, 1]}
TIED = {"A": [1, 1, 2], "B": [1, 2, 3]}
SINGLE_COLUMNS_INCLUDED = {"use": "gradual", "min_columns": 1}


def index_by_intent(result):
    return {"".join(pattern.fields["intent"]): pattern for pattern in result}


def format_sequences(sequences):
    return sorted("".join(map(str, sequence)) for sequence in sequences)


def test_paper_table_gives_published_supports_sequences_and_generators():
    result = run_search(
        LOANS, SINGLE_COLUMNS_INCLUDED, filters=["gradual-generators", "gradual-sequences"]
    )
    assert {
        items: (
            p.support,
            format_sequences(p.fields["sequences"]),
            format_sequences(p.fields["generators"]),
        )
        for items, p in index_by_intent(result).items()
    } == {
        "A+": (4, ["1243"], ["A+"]),
        "S+": (4, ["1234"], ["S+"]),
        "L+": (4, ["4231"], ["L+"]),
        "A+S+": (3, ["123", "124"], ["A+S+"]),
        "S+L-": (3, ["124", "134"], ["S+L-"]),
        "A+S+L-": (3, ["124", "13"], ["A+L-"]),
        "A+L+": (2, ["1", "23", "43"], ["A+L+"]),
        "A+S+L+": (2, ["1", "23", "4"], ["S+L+"]),
        "A+S-L+": (2, ["1", "2", "43"], ["A+S-"]),
    }


@pytest.mark.parametrize(("chain", "counts"), [(2, [24, 18, 12]), (3, [14, 12, 8]), (4, [6, 6, 6])])
def test_algorithm_1_loses_closed_itemsets(chain, counts):
    variants = [{"filters": []}, {"filters": [], "search": "cbo"}, {}]
    support = {"constraints.min_support": chain}
    assert [
        len(patmine.run("gradual-paper", overrides=variant | support)) for variant in variants
    ] == counts


def test_tie_mode_determines_support_and_closure():
    filters = ["gradual-closure", "gradual-sequences"]
    weak = index_by_intent(run_search(TIED, SINGLE_COLUMNS_INCLUDED, "frequent", filters=filters))
    assert (weak["A+"].support, format_sequences(weak["A+"].fields["sequences"])) == (
        3,
        ["123", "213"],
    )
    assert weak["B+"].fields["closure"] == ["A+", "B+"]
    assert (weak["A+B-"].support, weak["A+B-"].fields["closure"]) == (2, ["A+", "A-", "B-"])
    strict = index_by_intent(
        run_search(TIED, SINGLE_COLUMNS_INCLUDED | {"ties": "strict"}, "frequent", filters=filters)
    )
    assert (strict["A+"].support, strict["A+"].fields["closure"]) == (2, ["A+", "B+"])
    assert strict["B+"].fields["closure"] == ["B+"]
    descriptions = {pattern.description for pattern in run_search(TIED, "gradual")}
    assert descriptions == {"the more A, the more B", "the same A, the more B"}


def test_lattice_svg_has_one_node_per_closed_itemset(cli):
    result = patmine.run("gradual-lattice")
    assert len(result) == 20
    assert parents_of(result) == [pattern.fields["parents"] for pattern in result]
    drawn = ElementTree.fromstring(cli("run", "gradual-lattice", "--format", "svg").out)
    assert sum(group.get("class") == "node" for group in drawn.iter()) == 20


@pytest.mark.parametrize(
    ("recipe", "extra_overrides", "counts"),
    [
        ("gradual", {}, {0.2: 8, 0.1: 164, 0.05: 1969}),
        ("grite", {}, {0.2: 8, 0.1: 164, 0.05: 1969}),
        ("grite", {"language.ties": "strict"}, {0.2: 0, 0.1: 114, 0.05: 1177}),
        ("graank", {}, {0.5: 92, 0.3: 707, 0.2: 2373, 0.1: 11182}),
        ("graank", {"language.mirrors": True}, {0.5: 184, 0.3: 1414}),
        ("graank", {"search": "maximal"}, {0.5: 63, 0.3: 268, 0.2: 660, 0.1: 2124}),
    ],
)
def test_wine_pattern_counts_match_reference(reference_data, recipe, extra_overrides, counts):
    for support, count in counts.items():
        overrides = extra_overrides | {"constraints.min_support": support}
        result = patmine.run(recipe, reference_data / "gradual/wine.csv", overrides=overrides)
        assert len(result) == count


@pytest.mark.parametrize(
    "recipe", ["gradual", "grite", "graank", "gradual-rules", "gradual-basis", "gradual-mcts"]
)
def test_each_example_has_witnesses_in_its_report(recipe):
    assert "<polyline" in patmine.run(recipe).to_html().partition('id="view-witnesses"')[2]


def test_column_names_are_escaped_and_date_columns_need_a_declared_type(cli, tmp_path):
    (tmp_path / "t.csv").write_text('day,"<b>x, y"\n2020-01-01,3\n2020-01-05,2\n2021-01-01,1\n')
    result = patmine.run("gradual", "t.csv", overrides={"data.types.day": "date"})
    assert [p.description for p in result] == ['the more day, the less "<b>x, y"']
    assert "<b>x" not in result.to_html()
    assert "in days from 2020-01-01" in result.to_html()
    assert cli("run", "gradual", "--data", "t.csv", "--count").out == "0\n"


def test_a_long_output_matches_the_python_result(cli, tmp_path):
    values = np.random.default_rng(0).integers(0, 50, (120, 7))
    pl.DataFrame(values).write_csv(tmp_path / "t.csv")
    written = json.loads(cli("run", "gradual", "--data", "t.csv", "--format", "json").out)
    assert len(written["patterns"]) > 500
    assert written["patterns"] == [p.to_dict() for p in patmine.run("gradual", "t.csv")]


def test_long_chain_stores_evenly_spaced_values():
    (pattern,) = run_search({"a": range(99), "b": range(0, 198, 2)}, "gradual")
    assert pattern.fields["chain"] == list(range(1, 100))
    assert pattern.fields["chain_values"] == [*range(0, 99, 2), *range(0, 198, 4)]


def test_gradual_pairs_counts_support_in_pairs():
    table = {"a": [1, 2, 3, 4, 5], "b": [1, 2, 3, 5, 4]}
    for threshold, count in [(9, 1), (10, 0), (0.9, 1), (0.91, 0)]:
        result = run_search(table, "gradual-pairs", constraints={"min_support": threshold})
        assert [(p.support, p.quality) for p in result] == [(9, 0.9)] * count


def test_diverse_compares_the_witnesses_of_pair_patterns():
    table = {"a": range(9), "b": range(9), "c": range(9)}
    filters = ["rank", "diverse"]
    assert len(run_search(table, "gradual-pairs", "frequent", filters=filters[:1])) == 4
    assert len(run_search(table, "gradual-pairs", "frequent", filters=filters)) == 1


@pytest.mark.parametrize(
    "table", [{"a": [1], "b": [2]}, {"a": [1, 2]}, {"a": [1, 2], "b": [None] * 2}]
)
def test_single_row_or_single_usable_column_gives_no_pattern(table):
    assert not run_search(table, "gradual")


@pytest.mark.parametrize(
    ("table", "recipe_keys", "message"),
    [
        ({"a": range(50_001)}, {}, "row count .* exceeds 50,000"),
        ({f"c{n}": [1, 2] for n in range(1001)}, {}, "column count .* exceeds 1,000"),
        ({"a": range(5001)}, {"filters": ["gradual-sequences"]}, "row count .* exceeds 5,000"),
        (LOANS, {"search": "add-intent"}, "closure by rows"),
        (LOANS, {"search": "mcts", "language": "gradual-pairs"}, "step by step"),
        (LOANS, {"search": "gradual-rules", "language": "itemset"}, "the language 'gradual'"),
        (LOANS, {"search": "gradual-rules", "filters": ["gradual-closure"]}, "not rules"),
        (LOANS, {"language": "gradual-pairs", "constraints": {"min_support": 7}}, "7 pairs"),
    ],
)
def test_unsupported_size_or_combination_raises_input_error(table, recipe_keys, message):
    with pytest.raises(patmine.InputError, match=message):
        run_search(table, **{"language": "gradual"} | recipe_keys)
