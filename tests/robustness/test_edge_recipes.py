"""Every recipe and measure on every edge case gives a correct result or a one-line error."""

import functools
from pathlib import Path

import pytest

import patmine
from robustness import edge_tables
from robustness.edge_checks import check_all_dependencies, check_patterns
from robustness.edge_tables import EDGE_CASES, TARGET_EDGE_CASES
from robustness.recipe_runs import (
    IMPLICATIONS_FILE,
    REGISTRY,
    list_names,
    run_recipe,
    write_implications,
)

pytestmark = pytest.mark.usefixtures("module_directory")

DATA_PATH = Path("t.csv")
SMALL_BUDGET = {"budget.iterations": 300, "budget.patterns": 60}
DOCUMENTED_LIMITS = ("63 columns at most", "2 to 32 columns")


def make_table_variant(*targets, **overrides):
    if targets:
        overrides |= {"target.column": targets[0], "target.columns": targets[1:]}
    return functools.partial(edge_tables.write_table, targets=targets), overrides


def list_input_variants(recipe_name):
    """Return a file writer and its overrides for each form of input that the recipe accepts."""
    recipe = patmine.recipe.load_recipe(recipe_name, None, (), REGISTRY).recipe
    reader, measure = getattr(recipe.data.reader, "name", None), recipe.measure
    small_classifier = {"language.trees": 2, "language.folds": 2}
    if reader == "sequences":
        return [(edge_tables.write_events, {"target.value": "p1"} if measure else {})]
    if reader == "traces":
        return [(edge_tables.write_traces, small_classifier)]
    if reader == "labelled":
        return [(edge_tables.write_matrix, {}), make_table_variant("y", **small_classifier)]
    if recipe.language.name == "array":
        return [(edge_tables.write_array, {})]
    if recipe.search.name == "violations":
        return [make_table_variant(**{"search.lhs": ["a"], "search.rhs": ["b"]})]
    if recipe.search.name == "cboi":
        write_file, overrides = make_table_variant(**{"search.implications": IMPLICATIONS_FILE})
        return [(lambda path, case: write_implications(write_file(path, case)), overrides)]
    if measure is None:
        return [make_table_variant()]
    if measure.name == "auto":
        return [make_table_variant("y"), make_table_variant("u")]
    if measure.uses_class_counts:
        return [make_table_variant("y")]
    if measure.conclusion == "labels" or measure.name in {"treatment-effect", "metric-change"}:
        return [make_table_variant("y", "z")]
    return [make_table_variant("u", "v", **{"constraints.min_support": 4})]


def check_outcome(outcome, case):
    if isinstance(outcome, patmine.InputError):
        is_limit = any(limit in str(outcome) for limit in DOCUMENTED_LIMITS)
        assert is_limit or not case.must_succeed, outcome
        return
    check_patterns(outcome, case)
    if outcome["stopped"] == "complete":
        check_all_dependencies(outcome, case)


@pytest.mark.parametrize("case_name", EDGE_CASES)
@pytest.mark.parametrize(
    ("recipe", "write_file", "overrides"),
    [
        pytest.param(recipe, *variant, id=f"{recipe}-{index}")
        for recipe in list_names("recipe")
        for index, variant in enumerate(list_input_variants(recipe))
    ],
)
def test_recipe_on_edge_case_is_correct_or_rejected(recipe, write_file, overrides, case_name):
    case = EDGE_CASES[case_name]
    check_outcome(run_recipe(recipe, write_file(DATA_PATH, case), SMALL_BUDGET | overrides), case)


def run_measure(measure, case, columns, weights=None):
    needs_polygons = "polygons" in REGISTRY.find("measure", measure).needs
    recipe = {
        "language": "polygon" if needs_polygons else "table",
        "search": "mcts",
        "measure": measure,
        "target": {"column": columns[0], "columns": list(columns[1:]), "weights": weights},
        "budget": {"iterations": 50},
        "filters": [{"use": "diverse", "min_novelty": 0.3}, {"use": "top", "k": 3}, "effect"],
    }
    return run_recipe(recipe, edge_tables.write_table(DATA_PATH, case, columns + (weights or "")))


@functools.cache
def list_supported_targets(measure):
    """Return the target columns, one letter each, that `measure` accepts on a regular table."""
    return [
        columns
        for columns in ("y", "u", "yz", "uv")
        if isinstance(run_measure(measure, EDGE_CASES["63 rows"], columns), dict)
    ]


@pytest.mark.parametrize("case_name", TARGET_EDGE_CASES)
@pytest.mark.parametrize("measure", list_names("measure"))
def test_measure_on_extreme_targets_and_weights_is_correct_or_rejected(measure, case_name):
    case, targets = TARGET_EDGE_CASES[case_name], list_supported_targets(measure)
    assert targets
    for columns in targets:
        check_outcome(run_measure(measure, case, columns), case)
    if "v" not in targets[0]:
        outcome = run_measure(measure, case, targets[0], weights="v")
        check_outcome(outcome, case._replace(must_succeed=False))
