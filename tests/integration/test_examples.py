"""The example plugin and the tutorial, installed and run in a clean environment."""

import re
import shutil

import pytest

from support import clean_environment
from support.clean_environment import install_packages, run_in_environment
from support.paths import REPOSITORY_ROOT

TUTORIAL = (REPOSITORY_ROOT / "docs/tutorial.md").read_text()
CIRCLES = REPOSITORY_ROOT / "examples/circles"


def find_code_blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", TUTORIAL, re.DOTALL)


@pytest.fixture(autouse=True)
def environment():
    clean_environment.create_environment()


def test_tutorial_contains_the_example_source():
    assert (CIRCLES / "src/patmine_circles/language.py").read_text() in TUTORIAL


def test_tutorial_cells_run_twice_and_print_the_documented_output(tmp_path):
    cells = find_code_blocks("python")
    (tmp_path / "notebook.py").write_text("\n".join(cells * 2))  # every cell is run again
    printed = run_in_environment("python", "notebook.py", cwd=tmp_path).stdout
    assert find_code_blocks("text")
    for expected in find_code_blocks("text"):
        assert printed.count(expected) == 2, printed


def test_the_example_installs_passes_its_tests_and_runs(tmp_path):
    copy = shutil.copytree(CIRCLES, tmp_path / "circles")
    install_packages(copy)
    try:
        assert " passed" in run_in_environment("pytest", cwd=copy).stdout
        for recipe in ("circles-mcts", "circles-beam"):
            assert "bill_depth_mm) within" in run_in_environment("patmine", "run", recipe).stdout
    finally:
        # The tutorial registers the same name.
        run_in_environment("uv", "pip", "uninstall", "patmine-circles")
