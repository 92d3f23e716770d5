"""Checks that import-linter cannot make: which names one plugin imports from another."""

import ast
import importlib
import subprocess
import sys
import tomllib

import pytest

from support.paths import REPOSITORY_ROOT

DIRECTORIES = {
    path.parent.name: path.parent for path in REPOSITORY_ROOT.glob("plugins/*/*/__init__.py")
}
PLUGINS = sorted(DIRECTORIES)


def iter_private_imports(source, importing_package):
    """Yield the imports in `source` that the imported plugin does not list in `__all__`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            paths = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            paths = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for path in paths:
            package, *subpath = path.split(".")
            if package in PLUGINS and package != importing_package and subpath:
                public = getattr(importlib.import_module(package), "__all__", ())
                if subpath[0] not in public or subpath[-1].startswith("_"):
                    yield path


@pytest.mark.parametrize("plugin", PLUGINS)
def test_plugin_imports_only_exported_names(plugin):
    for path in DIRECTORIES[plugin].rglob("*.py"):
        assert not list(iter_private_imports(path.read_text("utf-8"), plugin)), path


def test_every_form_of_private_import_is_detected():
    source = """
import patmine_readers.text
from patmine_readers import Csv, layout
def late():
    from patmine_readers.source_location import about
"""
    assert len(list(iter_private_imports(source, "patmine_tables"))) == 3


@pytest.mark.parametrize("plugin", PLUGINS)
def test_plugin_exports_exist_and_plugin_has_a_layer(plugin):
    module = importlib.import_module(plugin)
    for name in getattr(module, "__all__", ()):
        assert hasattr(module, name) or importlib.import_module(f"{plugin}.{name}")
    linter_config = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text("utf-8"))["tool"][
        "importlinter"
    ]
    assert plugin in linter_config["root_packages"]
    assert any(plugin in layer.split(" | ") for layer in linter_config["contracts"][0]["layers"])


def test_loading_the_plugins_loads_no_heavy_library():
    program = "import sys, patmine; patmine.Registry().get_entries('reader'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "patmine_readers" in loaded
    assert {"polars", "numba", "scipy", "sklearn"}.isdisjoint(loaded)
