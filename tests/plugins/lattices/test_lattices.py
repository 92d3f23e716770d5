import json
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import patmine
from patmine_lattices import lattice_svg, parents_of
from support import context_oracle as contexts

SVG = "{http://www.w3.org/2000/svg}"


def mine_lattice(data, search="cbo", min_support=0, **keys):
    recipe = {"search": search, "constraints": {"min_support": min_support}, **keys}
    return patmine.run(recipe, data)


@settings(max_examples=120)
@given(contexts.matrices(max_items=8), st.integers(0, 1))
def test_add_intent_and_the_cover_relation_follow_the_definitions(matrix, min_support):
    result = mine_lattice(
        contexts.to_frame(matrix), "add-intent", min_support, filters=["cover-relation"]
    )
    intents = [contexts.parse_item_numbers(pattern.fields["items"]) for pattern in result]
    assert len(set(intents)) == len(intents)
    closed = contexts.enumerate_intents(matrix)
    assert set(intents) == {
        intent for intent in closed if contexts.compute_extent(matrix, intent).sum() >= min_support
    }
    for position, (pattern, intent) in enumerate(zip(result, intents, strict=True)):
        ancestors = [other for other in intents if other < intent]
        parents = {
            other for other in ancestors if not any(other < between for between in ancestors)
        }
        assert {intents[parent] for parent in pattern.fields["parents"]} == parents
        assert pattern.fields["id"] == position
        assert pattern.support == contexts.compute_extent(matrix, intent).sum()
    assert parents_of(result) == [pattern.fields["parents"] for pattern in result]


class _Ranges(patmine.MeetSpace):
    """Boxes of two columns, pruned once they are too wide."""

    def pattern_of(self, row):
        return tuple((column.values[row],) * 2 for column in self.task.data.columns)

    def common(self, first, second):
        return tuple((min(a[0], b[0]), max(a[1], b[1])) for a, b in zip(first, second, strict=True))

    def admits(self, pattern):
        return sum(high - low for low, high in pattern) <= 5


class _PythonRanges(patmine.Language):
    name = "plain"
    offers = frozenset({"closure"})

    def bind(self, task):
        return _Ranges(task)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=7))
def test_add_intent_with_pruning_python_language_matches_brute_force(points):
    table = np.array(points)
    expected = set()
    for rows in contexts.list_subsets(range(len(table)))[1:]:
        low, high = table[list(rows)].min(axis=0), table[list(rows)].max(axis=0)
        if (high - low).sum() <= 5:
            expected.add(tuple(((low <= table) & (table <= high)).all(axis=1)))
    result = mine_lattice(
        {"x": table[:, 0], "y": table[:, 1]}, "add-intent", language=_PythonRanges()
    )
    assert sorted(map(tuple, result.membership().T)) == sorted(expected)


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=1, max_size=12), st.integers(0, 1))
def test_add_intent_agrees_with_cbo_on_intervals(points, min_support):
    frame = dict(zip("xyz", np.array(points).T, strict=True))
    results = (
        mine_lattice(frame, search, min_support, language="interval")
        for search in ("add-intent", "cbo")
    )
    add_intent_patterns, cbo_patterns = (
        sorted((pattern.description, pattern.support) for pattern in result) for result in results
    )
    assert add_intent_patterns == cbo_patterns


def test_figure_1_has_10_concepts_and_13_edges():
    result = mine_lattice(
        contexts.to_frame(contexts.make_figure_1_matrix()), filters=["cover-relation"]
    )
    parents = [pattern["parents"] for pattern in json.loads(result.to_json())["patterns"]]
    assert (len(parents), sum(map(len, parents))) == (10, 13)


@pytest.mark.parametrize(
    ("name", "count"), [("tealady", 65), ("mushroom500", 17_782), ("tictactoe", 59_505)]
)
def test_add_intent_count_matches_reference(reference_data, name, count):
    assert len(mine_lattice(reference_data / f"contexts/{name}.cxt", "add-intent")) == count


def test_cover_relation_with_equal_extents_raises_input_error():
    with pytest.raises(patmine.InputError, match="same rows"):
        mine_lattice({"a": [1, 0], "b": [1, 0]}, "frequent", 1, filters=["cover-relation"])


def get_node_labels(svg):
    nodes = [group for group in ET.fromstring(svg).iter(f"{SVG}g") if group.get("class") == "node"]
    return sorted([text.text for text in node.iter(f"{SVG}text")] for node in nodes)


def test_diagram_uses_reduced_labelling():
    frame = {"name": ["cat", "bat", "owl"], "fur": [1, 1, 0], "flies": [0, 1, 1]}
    assert get_node_labels(lattice_svg(mine_lattice(frame))) == [
        ["1", "bat"],
        ["3"],
        ["flies", "2", "owl"],
        ["fur", "2", "cat"],
    ]


@pytest.mark.parametrize(
    "name", ["<script>x</script>", "&lt;&foo;&#65;", 'a"];b', "\\N\\G\\", "é]]>'--", "a\\\\n"]
)
def test_diagram_escapes_markup_in_names(name):
    svg = lattice_svg(mine_lattice({"name": [name, "other"], name: [1, 0]}))
    assert [name, "1", name] in get_node_labels(svg)


def test_oversized_diagram_fails_without_writing_a_file(cli, tmp_path):
    (tmp_path / "big.fimi").write_text(
        "\n".join(" ".join(str(i) for i in range(40) if i != row) for row in range(40))
    )
    outcome = cli("run", "concepts", "--data", "big.fimi", "--output", "big.svg")
    assert outcome.status == 2
    assert "over 300 patterns" in outcome.err
    assert not (tmp_path / "big.svg").exists()


def test_dot_has_every_edge(cli, tmp_path):
    (tmp_path / "small.fimi").write_text("\n".join(map(" ".join, contexts.FIGURE_1)))
    outcome = cli(
        "run", "concepts", "--data=small.fimi", "--set=constraints.min_support=0", "--format=dot"
    )
    assert outcome.out.count(" -- ") == 13
