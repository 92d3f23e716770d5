"""Programs and plugins written for release 0.2.0 run unchanged.

`stored/0.2.0` contains the Python examples of that release's manual, with their documented output,
and the packages that its `new-plugin` generated.
"""

import os
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest

import patmine
from support.doc_examples import ExampleRunner, iter_code_blocks
from support.paths import REPOSITORY_ROOT

STORED_DIRECTORY = Path(__file__).parent / "stored" / "0.2.0"
PLUGIN_FILES = tomllib.loads((STORED_DIRECTORY / "plugins.toml").read_text("utf-8"))


@pytest.mark.parametrize(
    "page", sorted(STORED_DIRECTORY.glob("manual/*.md")), ids=lambda page: page.stem
)
def test_manual_examples_print_the_documented_output(page, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    runner = ExampleRunner(capfd)
    for block in iter_code_blocks(page):
        runner.run_block(block)


def test_stored_recipe_reproduces_the_stored_patterns():
    directory = REPOSITORY_ROOT / "tests/core/results/stored"
    stored = patmine.load(directory / "result-0.2.0.json")
    result = patmine.run(stored.recipe, directory / "result-0.2.0.csv")
    expected = [(pattern.description, pattern.support) for pattern in stored]
    assert [(pattern.description, pattern.support) for pattern in result] == expected != []


def write_installed_plugin(directory, kind):
    """Write the plugin of `kind`, with the metadata through which its entry point is found."""
    name, module = f"old-{kind}", f"patmine_old_{kind.replace('-', '_')}"
    metadata_directory = f"src/{module}-0.1.0.dist-info"
    files = PLUGIN_FILES[kind] | {
        f"{metadata_directory}/METADATA": f"Name: patmine-{name}\nVersion: 0.1.0\n",
        f"{metadata_directory}/entry_points.txt": f"[patmine]\n{name} = {module}\n",
    }
    for relative_path, text in files.items():
        (path := directory / relative_path).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")


@pytest.fixture(scope="module")
def plugin_test_cases(tmp_path_factory):
    """Run the tests of all stored plugins in one process, and return their JUnit elements."""
    directory = tmp_path_factory.mktemp("plugins")
    for kind in PLUGIN_FILES:
        write_installed_plugin(directory, kind)
    variables = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    search_path = filter(None, [str(directory / "src"), variables.get("PYTHONPATH")])
    variables["PYTHONPATH"] = os.pathsep.join(search_path)
    command = [sys.executable, "-m", "pytest", "--junitxml=cases.xml", "tests"]
    subprocess.run(command, cwd=directory, env=variables, capture_output=True)
    return list(ElementTree.parse(directory / "cases.xml").iter("testcase"))


@pytest.mark.parametrize("kind", PLUGIN_FILES)
def test_generated_plugin_passes_its_tests(plugin_test_cases, kind):
    module = f"tests.test_patmine_old_{kind.replace('-', '_')}"
    cases = [case for case in plugin_test_cases if case.get("classname") == module]
    failures = [error.text for case in plugin_test_cases for error in case.findall("error")]
    failures += [failure.text for case in cases for failure in case.findall("failure")]
    assert not failures, "\n".join(failures)
    passed_names = [case.get("name") for case in cases if case.find("skipped") is None]
    assert {name.startswith("test_laws") for name in passed_names} == {True, False}
