"""Each public name of the kernel is exported by one module, from which plugins import it."""

import ast
import importlib
from collections import Counter

import pytest

import patmine
from support.paths import REPOSITORY_ROOT

LAYERS = sorted(
    f"patmine.{path.parent.name}"
    for path in REPOSITORY_ROOT.glob("core/patmine/*/__init__.py")
    if path.parent.name != "testing"
)
EXPORTS = {module: importlib.import_module(module).__all__ for module in ["patmine", *LAYERS]}
MAX_TOP_LEVEL_NAMES = 90


@pytest.mark.parametrize("module", EXPORTS)
def test_exported_names_exist(module):
    imported = importlib.import_module(module)
    assert [name for name in EXPORTS[module] if not hasattr(imported, name)] == []


def test_no_name_is_exported_twice():
    counts = Counter(name for names in EXPORTS.values() for name in names)
    assert [name for name, count in counts.items() if count > 1] == []


def test_top_level_namespace_is_small():
    assert len(patmine.__all__) <= MAX_TOP_LEVEL_NAMES


def test_plugins_import_only_exported_names():
    imports = {
        (node.module, alias.name)
        for path in REPOSITORY_ROOT.glob("plugins/**/*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module in EXPORTS
        for alias in node.names
    }
    assert len(imports) > len(EXPORTS)
    assert {(module, name) for module, name in imports if name not in EXPORTS[module]} == set()
