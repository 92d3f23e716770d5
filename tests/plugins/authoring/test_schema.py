"""The schema must agree with the loader, on what an editor's YAML parser makes of a recipe."""

import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

import patmine
from patmine_authoring import recipe_schema

REGISTRY = patmine.Registry()
VALID_RECIPES = """
search: beam
{search: beam, data: a.csv, target: churn}
{extends: beam, target: {column: 2020, value: yes}}
{extends: beam, target: {value: 1.5}, data: {ignore: id, columns: null, types: {a: date}}}
{extends: beam, filters: top, budget: null, summaries: null}
{extends: beam, filters: {use: top, k: "3"}}
{extends: beam, search: {width: 3}, data: {header: "No"}}
{extends: beam, data: {path: a.csv, reader: {separator: ";"}}}
{extends: mcts4dm, budget: {iterations: 1e6, seconds: 1e-3, memory: null}}
{search: {use: mcts, select: {c: 0}, expand: {duplicates: {ancestors: on}}}}
{extends: beam, constraints: {min_support: 0.1}, example: {data: a.csv, target: churn}}
{search: {use: exhaustive, warm_start: {use: beam, width: 1}}}
"""
INVALID_RECIPES = """
{}
{serach: beam}
{search: baem}
{extends: baem}
{search: {use: baem}}
{search: {use: beam, widht: 3}}
{search: {use: beam, select: uct}}
{search: {use: beam, width: 0}}
{search: {use: beam, width: 2.5}}
{search: {use: beam, width: wide}}
{search: {use: beam, discount: 1.1}}
{search: {use: beam, selection: bset}}
{search: {use: mcts, select: {use: uct, c: 1}}}
{search: {use: mcts, expand: {refinement: lable}}}
{search: {use: exhaustive, warm_start: {use: beam, widht: 1}}}
{extends: beam, search: {widht: 3}}
{extends: beam, measure: top}
{extends: beam, language: null}
{extends: beam, filters: [diverse, {use: top, n: 3}]}
{extends: beam, data: {types: {a: number}}}
{extends: beam, data: {header: maybe}}
{extends: beam, budget: {seconds: 0}}
{extends: beam, target: {colum: a}}
{extends: beam, example: {traget: a}}
{extends: beam, seed: [1]}
"""


@pytest.fixture(scope="module")
def validator():
    return Draft7Validator(recipe_schema(REGISTRY))


def load(text, directory):
    (directory / "recipe.yaml").write_text(text)
    return patmine.recipe.load_recipe(directory / "recipe.yaml", None, (), REGISTRY)


def test_the_command_writes_a_valid_schema(cli):
    assert cli("schema", "--output=schema.json") == (0, "", "")
    schema = json.loads(Path("schema.json").read_text())
    Draft7Validator.check_schema(schema)
    assert schema == json.loads(cli("schema").out)
    assert "Patterns refined at each level." in json.dumps(schema["definitions"]["search"])
    assert cli("schema", "--output=absent/schema.json").status == 2


@pytest.mark.parametrize("entry", REGISTRY.get_entries("recipe"), ids=lambda entry: entry.name)
def test_a_shipped_recipe_is_accepted_as_written_and_with_its_defaults(validator, entry):
    validator.validate(yaml.safe_load(entry.value.read_text()))
    validator.validate(patmine.recipe.load_recipe(entry.value, None, (), REGISTRY).recipe.to_dict())


@pytest.mark.parametrize("text", VALID_RECIPES.strip().splitlines())
def test_schema_and_loader_accept_a_shorthand(validator, tmp_path, text):
    load(text, tmp_path)
    validator.validate(yaml.safe_load(text))


@pytest.mark.parametrize("text", INVALID_RECIPES.strip().splitlines())
def test_schema_and_loader_reject_an_invalid_recipe(validator, tmp_path, text):
    with pytest.raises(patmine.InputError):
        load(text, tmp_path)
    assert not validator.is_valid(yaml.safe_load(text))
