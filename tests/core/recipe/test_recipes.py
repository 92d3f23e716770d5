from pathlib import Path

import pytest
import yaml

import patmine
from support.subgroup_oracle import run_search

BASE = "extends: mcts4dm\ndata: t.csv\n"
TABLE = "age,churn\n20,yes\n30,no\n40,no\n"


@pytest.fixture
def check_recipe(cli):
    def check(text, *overrides):
        Path("r.yaml").write_text(text)
        outcome = cli("check", "r.yaml", *(f"--set={override}" for override in overrides))
        assert outcome.status == 0, outcome.err
        return yaml.safe_load(outcome.out)

    return check


def test_checked_recipe_contains_defaults_and_round_trips(check_recipe):
    recipe = check_recipe("search: mcts")
    assert recipe["search"]["expand"]["duplicates"] == {"use": "unify", "ancestors": False}
    assert recipe["budget"]["iterations"] == 100_000
    assert check_recipe(yaml.safe_dump(recipe)) == recipe


def test_inherited_path_is_relative_to_parent_recipe_directory(check_recipe, tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base/b.yaml").write_text(BASE + "search: {select: {use: uct, cp: 2}}")
    recipe = check_recipe("extends: base/b.yaml\nsearch: {update: mean}\nfilters: top")
    assert recipe["data"]["path"] == str(tmp_path / "base/t.csv")
    assert recipe["search"]["select"] == {"use": "uct", "cp": 2}
    assert recipe["search"]["update"] == {"use": "mean"}
    assert recipe["filters"] == [{"use": "top", "k": 10}]


def test_the_example_applies_only_without_other_data(check_recipe):
    defaults = {"max_support": None, "require": [], "one_sided": False, "custom": []}
    expected = {"min_support": 10, "max_length": 5} | defaults
    assert check_recipe("extends: mcts4dm")["constraints"] == expected
    assert (
        check_recipe("extends: mcts4dm\nconstraints: {min_support: 3}")["constraints"][
            "min_support"
        ]
        == 3
    )
    for recipe in (check_recipe(BASE), check_recipe("extends: mcts4dm", "data.path=t.csv")):
        assert recipe["target"]["column"] is None
        assert recipe["constraints"]["min_support"] == 1


@pytest.mark.parametrize(
    ("overrides", "key", "expected"),
    [
        (["search.select.c=1e-3"], "search.select", {"use": "sp-mcts", "c": 0.001, "d": 1}),
        (["search.select.c=2", "search.select=ucb1"], "search.select", {"use": "ucb1"}),
        (["search.select.use=uct", "search.select.cp=2"], "search.select", {"use": "uct", "cp": 2}),
        (
            ["search.expand.refinement=direct", "search.expand=widening"],
            "search.expand.refinement",
            {"use": "direct"},
        ),
        (
            ["filters.1.k=5", "filters.diverse.threshold=0"],
            "filters",
            [{"use": "diverse", "threshold": 0, "min_novelty": 0}, {"use": "top", "k": 5}],
        ),
        (["filters=[]"], "filters", []),
        (
            ["budget.iterations=null"],
            "budget",
            {"iterations": None, "seconds": None, "memory": "2GB", "patterns": 10**8}
            | {"output": 10**7, "disk": "8GB"},
        ),
        (["budget.iterations=1e6"], "budget.iterations", 1_000_000),
        (["seed=010"], "seed", 10),
        (["target.value=>50K"], "target.value", ">50K"),
        (["data.header=no"], "data.header", False),
        (["data.ignore=[no, 01]"], "data.ignore", ["no", "01"]),
        (["data.types.a.b=nominal"], "data.types", {"a.b": "nominal"}),
    ],
)
def test_set_overrides_one_key(check_recipe, overrides, key, expected):
    value = check_recipe(BASE, *overrides)
    for part in key.split("."):
        value = value[part]
    assert value == expected


@pytest.mark.parametrize(
    ("cells", "yaml_value"),
    [
        (["yes", "no"], "yes"),
        (["No", "Yes"], "no"),
        (["NO", "SE"], "NO"),
        ([True, False], "yes"),
        (["01", "1"], "01"),
        ([1, 0], "01"),
        ([0.001, 1.0], "1e-3"),
        (["null", "x"], "'null'"),
        (["12:30", "750"], "12:30"),
    ],
)
def test_target_value_in_yaml_matches_data_label(tmp_path, cells, yaml_value):
    (tmp_path / "r.yaml").write_text(f"search: mcts\ntarget:\n  column: y\n  value: {yaml_value}")
    result = patmine.run(tmp_path / "r.yaml", {"x": ["first", "second"], "y": cells})
    assert result[0].description == "x = first"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("mesure: f1", "unknown key 'mesure'; did you mean 'measure'?"),
        ("measure: wrac", "measure: unknown measure 'wrac'; did you mean 'wracc'?"),
        ("search: {rollout: {use: naive, lenght: 2}}", "did you mean 'length'?"),
        ("search: {select: dfs-uct}", "'dfs-uct' needs a lectic tree"),
        ("target: {column: chrun}", "unknown column 'chrun'; did you mean 'churn'?"),
        ("target: {column: churn, value: yse}", "unknown label 'yse'; did you mean 'yes'?"),
        ("target: {column: age}", "set target.value to one class of 'age': 20, 30, 40"),
        ("budget: {iterations: many}", "expected a whole number, not 'many'"),
        ("budget: {memory: 500}", "expected a size such as 500MB"),
        ("constraints: {min_support: 2.5}", "a whole number of rows or a fraction"),
        ("filters: [{use: diverse, threshold: 2}]", "must be <= 1"),
        ("data: other.csv", "the key 'data' is given twice"),
        ("seed: !!python/object/apply:os.getpid []", "is not allowed"),
        ("seed: }", "not valid YAML"),
        ("seed: " + "[" * 5000, "30 levels"),
        ("seed: &a [*a]", "30 levels"),
    ],
    ids=lambda text: text[:40],
)
def test_invalid_recipe_line_reports_file_and_line_number(cli, line, message):
    Path("t.csv").write_text(TABLE)
    Path("r.yaml").write_text(f"{BASE}{line}\n")
    status, out, err = cli("run", "r.yaml")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith("patmine: r.yaml:3: ")
    assert message in err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the recipe is empty"),
        ("- a", "expected a mapping"),
        ("extends: r.yaml", "extends itself"),
        ("extends: mcts4md", "did you mean 'mcts4dm'?"),
        ("seed: 1", "names no search"),
        (
            "a0: &a0 x\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12)),
            "100,000 values",
        ),
    ],
    ids=lambda text: text[:20],
)
def test_invalid_recipe_structure_is_rejected(cli, text, message):
    Path("r.yaml").write_text(text)
    outcome = cli("check", "r.yaml")
    assert outcome.status == 2
    assert message in outcome.err


def test_fractional_support_has_no_rounding_error():
    table = {"x": list(range(100)), "y": [1] + [0] * 99}
    assert run_search(table, constraints={"min_support": 0.07})[0].support == 7
