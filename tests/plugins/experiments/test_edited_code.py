"""An edit that can change a result invalidates the stored runs, and no other edit does."""

import importlib
import sys
import types
from pathlib import Path

import pytest

import patmine
from patmine_experiments import fingerprints, run_experiment
from patmine_experiments.fingerprints import compute_fingerprint

SCRIPT = """
import functools
import numpy as np
import patmine

SHARES = np.array([0.25, 0.5])
KINDS = {"numeric", "date", "nominal"}

@functools.cache
def margin():
    return 0

@patmine.native
def shifted(cut: float) -> float:
    return cut + 0.0

def below(cells, cut, slack=0):
    return cells <= cut + slack + margin()

class Base(patmine.ObjectSpace):
    def root(self):
        return ()

    @property
    def max_length(self):
        return 1

class Cuts(Base):
    def setup(self):
        self.cells = self.columns(max(KINDS))
        assert shifted

    def refine(self, cuts):
        columns = self.cells.items() if len(cuts) < self.max_length else ()
        return [((k, float(v)),) for k, cells in columns for v in np.nanquantile(cells, SHARES)]

    def select(self, cuts):
        tests = [below(self.cells[name], cut) for name, cut in cuts]
        return np.all([np.ones(self.rows, bool), *tests], axis=0)

class Custom(patmine.ObjectLanguage):
    space = Cuts
    depth: int = patmine.option(1, "Unused.")
"""


def define_in_main(text):
    """Execute `text` as a notebook cell, which has no source file, and return its class."""
    scope = {"__name__": "__main__"}
    exec(compile(text, "<cell>", "exec"), scope)
    return scope["Custom"]


@pytest.mark.slow
def test_a_class_from_main_is_always_rerun(write_experiment):
    file, language = write_experiment("recipe: beam"), define_in_main(SCRIPT)
    languages = language, language, define_in_main(SCRIPT.replace("cells <=", "cells >="))
    outcomes = [run_experiment(file, overrides={"language": cls}) for cls in languages]
    assert [(outcome.ran, outcome.failed) for outcome in outcomes] == [(1, 0)] * 3
    first, second, edited = (outcome.runs["best_quality"][0] for outcome in outcomes)
    assert first == second != edited


def test_a_class_defined_in_a_function_has_a_random_fingerprint():
    class Local(patmine.Summary):
        pass

    assert compute_fingerprint(Local) != compute_fingerprint(Local)


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Return a function that writes the files of an editable package and reimports it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "custom_plugin").mkdir()

    def unload_modules():
        for name in [name for name in sys.modules if name.startswith("custom_")]:
            del sys.modules[name]
        importlib.invalidate_caches()

    def load(files):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        unload_modules()
        return importlib.import_module("custom_plugin").Custom

    yield load
    unload_modules()


FILES = {
    "custom_plugin/__init__.py": """
import patmine
from custom_plugin.early import cost

class Custom(patmine.Measure):
    def score(self, p, n, ps, ns):
        from . import late
        return p - n * cost() * late.COST
""",
    "custom_plugin/early.py": "def cost(): return 1",
    "custom_plugin/late.py": "COST = 1",
    "custom_plugin/costs.csv": "1",
}


@pytest.mark.parametrize("name", list(FILES)[1:])
def test_editing_any_package_file_changes_the_fingerprint(package, name):
    before = compute_fingerprint(package(FILES))
    assert compute_fingerprint(package({})) == before
    assert compute_fingerprint(package({name: FILES[name].replace("1", "2")})) != before


@pytest.mark.slow
def test_a_module_edited_after_its_import_runs_in_its_fingerprinted_version(
    package, write_experiment
):
    stale_class = package(FILES)
    Path("custom_plugin/early.py").write_text("def cost(): return 0")
    outcome = run_experiment(write_experiment("recipe: beam"), overrides={"measure": stale_class})
    assert outcome.runs["best_quality"][0] == 152  # every Adelie, since negatives cost nothing


def test_editing_an_editable_patmine_changes_the_fingerprint(tmp_path, monkeypatch):
    (clone := tmp_path / "clone.py").write_text("one")
    monkeypatch.setitem(sys.modules, "clone", types.SimpleNamespace(__file__=clone))
    monkeypatch.setattr(fingerprints, "_list_patmine_packages", lambda: {"patmine", "clone"})
    monkeypatch.setattr(fingerprints, "_hash_patmine", fingerprints._hash_patmine.__wrapped__)
    beam = patmine.Registry().find("search", "beam")
    before = compute_fingerprint(beam)
    Path(clone).write_text("two")
    assert compute_fingerprint(beam) != before
