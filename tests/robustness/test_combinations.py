"""Any combination of components gives a correct result, or an error that names the unmet need."""

import functools
import json
from pathlib import Path

import pytest

import patmine
from robustness import edge_tables
from robustness.edge_checks import check_patterns
from robustness.recipe_runs import (
    IMPLICATIONS_FILE,
    REGISTRY,
    list_names,
    run_recipe,
    write_implications,
)

pytestmark = pytest.mark.usefixtures("module_directory")

TABLE = edge_tables.EDGE_CASES["duplicate rows"]
SEARCHES, LANGUAGES, MEASURES = map(list_names, ("search", "language", "measure"))
BASELINE_MEASURES = (None, "wracc")
REQUIRED_OPTIONS = {
    "violations": {"lhs": ["a"], "rhs": ["b"]},
    "cboi": {"implications": IMPLICATIONS_FILE},
}
LANGUAGE_ABILITIES = {name: REGISTRY.find("language", name)().offers for name in LANGUAGES}
MEASURE_ABILITIES = {
    ability
    for cls in (entry.value for entry in REGISTRY.get_entries("measure"))
    for ability in (cls() if isinstance(cls.offers, property) else cls).offers
}
EXTRA_KEYS = {
    **{f"filter:{name}": {"filters": [name]} for name in list_names("filter")},
    **{f"summary:{name}": {"summaries": [name]} for name in list_names("summary")},
    "min-novelty": {"filters": [{"use": "diverse", "min_novelty": 0.5}]},
    "weights": {"weights": "v"},
}
POLICY_OPTIONS = {
    f"{kind}:{name}": {kind: name}
    for kind in ("select", "expand", "rollout", "reward", "memory", "update")
    for name in list_names(kind)
} | {
    f"{kind}:{name}": {"expand": {"use": "random", kind: name}}
    for kind in ("duplicates", "refinement")
    for name in list_names(kind)
}


def iter_input_variants(language, search, measure, weights):
    """Write each candidate input file, and yield its path and the recipe keys that read it."""
    path = Path("t.csv")
    if language == "sequence":
        reader = {"use": "sequences", "signed": search == "balancespan"}
        yield edge_tables.write_events(path, TABLE), {"data": {"reader": reader}}
    elif language == "fuzzy":
        yield edge_tables.write_matrix(path, TABLE), {"data": {"reader": "labelled"}}
    elif language == "array":
        yield edge_tables.write_array(path, TABLE), {}
    elif search == "cboi":
        yield write_implications(edge_tables.write_table(path, TABLE)), {}
    elif measure is None:
        target = {"weights": weights or None}
        yield edge_tables.write_table(path, TABLE, weights), {"target": target}
    else:
        is_binary = REGISTRY.find("measure", measure).uses_class_counts
        for columns in ["y"] if is_binary else ["yz", "uv", "u", "y"]:
            target = {"column": columns[0], "columns": [*columns[1:]], "weights": weights or None}
            yield edge_tables.write_table(path, TABLE, columns + weights), {"target": target}


def check_combination(search, language, measure=None, options=None, weights="", **keys):
    """Check the result or the error of a combination. Return True if it runs on some input."""
    search_node = {"use": search, **REQUIRED_OPTIONS.get(search, {}), **(options or {})}
    recipe = {"language": language, "search": search_node, "measure": measure, **keys}
    return _check_recipe(json.dumps(recipe), weights)


@functools.cache  # Several tests need the same combination.
def _check_recipe(recipe_json, weights):
    recipe = json.loads(recipe_json)
    if message := get_validation_error(recipe):
        assert " needs " in message or " takes no " in message, message
        return False
    budget = {"budget": {"iterations": 40, "patterns": 10}}
    components = recipe["language"], recipe["search"]["use"], recipe["measure"]
    for path, input_keys in iter_input_variants(*components, weights):
        document = run_recipe(recipe | input_keys | budget, path)
        if isinstance(document, dict):
            check_patterns(document, TABLE, max_count=2)
            return True
    return False


def get_validation_error(recipe):
    try:
        patmine.recipe.load_recipe(recipe, None, (), REGISTRY)
    except patmine.InputError as error:
        return str(error)


def may_be_compatible(search, language):
    """Return False if `search` has a need that neither `language` nor any measure meets."""
    offered = {"language", "measure", "unweighted", *LANGUAGE_ABILITIES[language]}
    offered |= MEASURE_ABILITIES
    needs = REGISTRY.find("search", search).needs
    return isinstance(needs, property) or all(offered & {*need.split("|")} for need in needs)


def list_languages(search):
    return [language for language in LANGUAGES if may_be_compatible(search, language)]


def select_languages(search, offset):
    """Return one compatible language for each ability. `offset` rotates the preference order."""
    languages, selected, covered = list_languages(search), [], set()
    offset %= len(languages)
    for language in languages[offset:] + languages[:offset]:
        if not LANGUAGE_ABILITIES[language] <= covered:
            selected.append(language)
            covered |= LANGUAGE_ABILITIES[language]
    return selected


def iter_baseline_measures(search, language):
    return (name for name in BASELINE_MEASURES if check_combination(search, language, name))


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("search", SEARCHES)
def test_search_runs_only_on_a_language_that_meets_its_needs(search, language):
    measures = list(iter_baseline_measures(search, language))
    assert not measures or may_be_compatible(search, language)


@pytest.mark.parametrize(
    ("search", "language", "measure"),
    [
        (search, language, measure)
        for search in SEARCHES
        for index, measure in enumerate(MEASURES)
        for language in select_languages(search, index)
    ],
)
def test_measure_gives_correct_patterns_or_a_clear_error(search, language, measure):
    check_combination(search, language, measure)


@pytest.mark.parametrize("search", SEARCHES)
def test_search_runs_in_some_combination(search):
    assert any(
        check_combination(search, language, measure)
        for measure in (*BASELINE_MEASURES, *MEASURES)
        for language in list_languages(search)
    )


@pytest.mark.parametrize("extra", EXTRA_KEYS)
@pytest.mark.parametrize(
    ("search", "language"),
    [(search, language) for search in SEARCHES for language in list_languages(search)],
)
def test_extra_key_gives_correct_patterns_or_a_clear_error(search, language, extra):
    for measure in iter_baseline_measures(search, language):
        check_combination(search, language, measure, **EXTRA_KEYS[extra])


@pytest.mark.parametrize("language", LANGUAGES)
def test_language_runs_with_some_extra_key(language):
    assert any(
        check_combination(search, language, measure, **keys)
        for search in SEARCHES
        for measure in iter_baseline_measures(search, language)
        for keys in EXTRA_KEYS.values()
    )


@pytest.mark.parametrize("policy", POLICY_OPTIONS)
@pytest.mark.parametrize("language", list_languages("mcts"))
def test_policy_gives_correct_patterns_or_a_clear_error(language, policy):
    check_combination("mcts", language, "wracc", POLICY_OPTIONS[policy])


@pytest.mark.parametrize("language", list_languages("mcts"))
def test_language_runs_with_most_policies(language):
    policies = POLICY_OPTIONS.values()
    run_count = sum(check_combination("mcts", language, "wracc", options) for options in policies)
    assert run_count > len(policies) / 2
