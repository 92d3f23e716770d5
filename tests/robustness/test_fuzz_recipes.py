"""A corrupt recipe or override is rejected, or gives a recipe that survives a round trip."""

import random

import pytest
import yaml

import patmine
from patmine.runner.reading import read_data
from robustness.mutations import (
    CASE_COUNT_FACTOR,
    TOKENS,
    VALUES,
    OutcomeCounter,
    iter_mutated_documents,
    iter_mutated_texts,
)
from robustness.samples import SAMPLES

REGISTRY = patmine.Registry()
RECIPE = b"""extends: beam
data: {path: a.csv, ignore: [id], types: {day: date}, reader: {separator: ",", skip_lines: [9]}}
target: &t {column: "the town", value: 'Paris'}
example: {target: *t}
constraints:
  min_support: 0.1
budget: {iterations: 1e3, memory: 2GB}
filters:
  - diverse
  - {use: top, k: 5}
"""


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_bytes(SAMPLES["csv"][1])
    (tmp_path / "r.yaml").write_bytes(RECIPE)


def check_round_trip(source, overrides=()):
    recipe = patmine.recipe.load_recipe(source, None, overrides, REGISTRY).recipe
    serialized = yaml.safe_load(yaml.safe_dump(recipe.to_dict()))
    assert patmine.recipe.load_recipe(serialized, None, (), REGISTRY).recipe == recipe
    read_data(recipe, None, REGISTRY)


def test_corrupt_text_is_loaded_or_rejected(tmp_path):
    counter = OutcomeCounter()
    for text in iter_mutated_texts(RECIPE, 150):
        (tmp_path / "r.yaml").write_bytes(text)
        with counter.record(text):
            check_round_trip("r.yaml")
    counter.assert_both_occurred()


def test_corrupt_mapping_is_loaded_or_rejected():
    counter, full_recipe = (
        OutcomeCounter(),
        patmine.recipe.load_recipe("r.yaml", None, (), REGISTRY).recipe.to_dict(),
    )
    for document in iter_mutated_documents(full_recipe | {"extends": "beam"}, 100):
        with counter.record(document):
            check_round_trip(document)
    counter.assert_both_occurred()


def test_corrupt_override_is_loaded_or_rejected():
    rng, counter = random.Random(0), OutcomeCounter()
    keys = [
        "data",
        "data.path",
        "data.reader",
        "data.types.size",
        "data.columns",
        "target.column",
        "extends",
    ]
    keys += [
        "filters",
        "filters.top.k",
        "filters.0",
        "search",
        "search.use",
        "budget.memory",
        "example",
        "seed",
    ]
    options = "encoding separator missing skip_lines header_line use"
    keys += [f"data.reader.{option}" for option in options.split()]
    values = [*TOKENS, *(str(value).encode(errors="surrogatepass") for value in VALUES)]
    cases = [
        b"%s=%s" % (rng.choice(keys).encode(), rng.choice(values))
        for _ in range(int(150 * CASE_COUNT_FACTOR))
    ]
    for case in (*cases, *iter_mutated_texts(b"filters=[{use: top, k: '5'}, diverse]", 50)):
        with counter.record(case):
            check_round_trip("r.yaml", [case.decode(errors="surrogateescape")])
    counter.assert_both_occurred()


@pytest.mark.parametrize(
    "setting",
    [
        "data=~nobody-here/x",
        "data=a\0.csv",
        "data=" + "a" * 5000,
        "data.reader.missing=\udcff",
        'target="\\U99999999"',
        'target="\\U00110000"',
    ],
    ids=lambda setting: ascii(setting[:24]),
)
def test_invalid_path_or_unicode_in_override_is_rejected(setting):
    with pytest.raises(patmine.InputError, match=r"path|Unicode|YAML"):
        check_round_trip("r.yaml", [setting])


def test_repeated_missing_value_marker_is_accepted():
    check_round_trip("r.yaml", ["data.reader.missing=['', NA, NA]"])
