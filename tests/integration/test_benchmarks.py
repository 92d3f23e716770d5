import subprocess
import sys

from support.paths import REPOSITORY_ROOT

SELECT_RECIPES_SCRIPT = """
from benchmarks import recipes
print(len(recipes.select_recipes()))
del recipes.WORKLOADS["beam"]
recipes.select_recipes()
"""


def test_every_shipped_recipe_must_have_a_workload():
    root = REPOSITORY_ROOT
    process = subprocess.run(
        [sys.executable, "-c", SELECT_RECIPES_SCRIPT], cwd=root, capture_output=True, text=True
    )
    assert process.stderr == "benchmarks/workloads.py has no workload for beam\n"
    assert int(process.stdout) == len(list(root.glob("recipes/*.yaml")))
