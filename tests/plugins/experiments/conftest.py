import shutil
import textwrap

import pytest

from support.paths import REPOSITORY_ROOT

DATA = REPOSITORY_ROOT / "recipes" / "data"
PENGUINS = """\
datasets:
  birds: {data: penguins.csv, target: {column: species, value: Adelie}}
"""


@pytest.fixture
def write_experiment(tmp_path, monkeypatch):
    """Return a function that writes an experiment file, by default on the penguins data."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(DATA / "penguins.csv", tmp_path)

    def write(text, name="study"):
        text = textwrap.dedent(text).lstrip("\n")
        path = tmp_path / f"{name}.yaml"
        path.write_text(text if "datasets:" in text.splitlines() else f"{text}\n{PENGUINS}")
        return path

    return write
