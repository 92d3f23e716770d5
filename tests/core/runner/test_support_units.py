"""The support unit determines the meaning of a fractional support, and the table's heading."""

import numpy as np
import pytest

import patmine

RANDOM = np.random.default_rng(0)
TABLE = {name: RANDOM.integers(0, 4, 20) for name in "abcd"}
TUPLES = {"x": list("aaaabbccd"), "y": list("pqrspqpqp")}


def run_with_support(recipe, data, min_support, **overrides):
    return patmine.run(
        recipe, data, overrides={"constraints.min_support": min_support, **overrides}
    )


def get_headings(result):
    return str(result).splitlines()[0].split()


@pytest.mark.parametrize(
    ("recipe", "data", "unit", "count"),
    [
        ("partitions", TABLE, "columns", 4),
        ("polyadic", TUPLES, "labels", 4),
        ("n-clusters", TUPLES | {"value": [1.0] * 9}, "labels", 4),
        ({"language": "gradual-pairs", "search": "frequent"}, TABLE, "pairs", 190),
    ],
)
def test_fractional_support_is_relative_to_population_of_support_unit(
    recipe, data, unit, count, tmp_path
):
    fraction = 0.5 if count == 4 else 0.1
    result, min_support = run_with_support(recipe, data, fraction), int(fraction * count)
    unconstrained = run_with_support(recipe, data, 1)
    assert 0 < len(result) < len(unconstrained)
    assert list(result) == [pattern for pattern in unconstrained if pattern.support >= min_support]
    result.save(tmp_path / "stored.json")
    assert unit in get_headings(patmine.load(tmp_path / "stored.json"))
    with pytest.raises(patmine.InputError, match=f"{count + 1} {unit}: the data has {count}"):
        run_with_support(recipe, data, count + 1)


def test_dependency_support_counts_rows_in_partition_language():
    result = run_with_support("dependencies", TABLE, 0.6, **{"search.max_error": 0.5})
    assert min(pattern.support for pattern in result) >= 12
    assert "rows" in get_headings(result)


def test_fractional_support_is_rejected_if_concepts_count_labels():
    predictions = {"actual": list("aabb"), "predicted": list("abab")}
    with pytest.raises(patmine.InputError, match="counts labels"):
        run_with_support("debrouille", predictions, 0.75)


def test_plugin_language_support_unit_is_table_heading():
    class Tickets(patmine.Registry().find("language", "itemset")):
        """Itemsets of tickets."""

        def population(self, task, search):
            return task.rows, "tickets"

    class Plugin:
        @patmine.hookimpl
        def patmine_languages(self):
            return [Tickets]

    result = patmine.run({"language": "tickets", "search": "cbo"}, TUPLES, plugins=[Plugin()])
    assert "tickets" in get_headings(result)
