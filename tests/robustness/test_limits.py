"""docs/limits.md agrees with the code: a value links to its module, with its name as the title."""

import csv
import importlib
import re

import attrs
import pytest

from patmine.recipe.budget import Budget
from support.paths import REPOSITORY_ROOT

PAGE = REPOSITORY_ROOT / "docs" / "limits.md"
TEXT = PAGE.read_text(encoding="utf-8")
LINKED_CONSTANTS = re.findall(
    r'\[([^]]+)\]\(\.\./(?:core|plugins/\w+)/([\w/]+)\.py "(\w+)"\)', TEXT
)
UNITS = {"": 1, "MB": 10**6, "MiB": 1 << 20, "GiB": 1 << 30}


@pytest.mark.parametrize(("value", "module", "name"), LINKED_CONSTANTS)
def test_documented_limit_equals_its_constant(value, module, name):
    number, _, unit = value.replace(",", "").partition(" ")
    constant = getattr(importlib.import_module(module.replace("/", ".")), name)
    assert float(number) * UNITS[unit] == constant


def test_every_link_to_the_code_is_checked():
    assert len(LINKED_CONSTANTS) == TEXT.count("](../") > 0


def test_documented_budgets_equal_the_defaults():
    documented = dict(re.findall(r"^\| `budget\.(\w+)` \| (\S+) \|", TEXT.replace(",", ""), re.M))
    assert documented == {key: str(value) for key, value in attrs.asdict(Budget()).items() if value}


def test_documented_cell_length_equals_the_csv_module_limit():
    assert f"| {csv.field_size_limit():,} |" in TEXT
