import tomllib
from importlib import metadata
from pathlib import Path

import pytest

import patmine


@pytest.mark.parametrize(
    ("argument", "directory", "name", "cls"),
    [
        (" Net  Gain ", "net-gain", "net-gain", "NetGainMeasure"),
        ("net_gain.v2", "net-gain-v2", "net-gain-v2", "NetGainV2Measure"),
        ("patmine_gain", "patmine-gain", "gain", "GainMeasure"),
        ("None", "none", "none", "NoneMeasure"),
        ("my-measure", "my-measure", "my-measure", "MyMeasure"),
        ("01", "01", "01", "Measure01"),
    ],
)
def test_unusual_name_gives_valid_identifiers(cli, argument, directory, name, cls):
    assert cli("new-plugin", argument).status == 0
    project = tomllib.loads(Path(directory, "pyproject.toml").read_text())["project"]
    assert (project["name"], project["dependencies"]) == (f"patmine-{name}", [])
    module = project["entry-points"]["patmine"][name]
    assert f"class {cls}(" in Path(directory, "src", module, "component.py").read_text()
    for path in Path(directory).rglob("*.py"):
        compile(path.read_text(), path, "exec")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["../x"], "is a path"),
        ([".."], "is a path"),
        (["a\\b"], "is a path"),
        ([""], "cannot name a package"),
        (["caf\u00e9"], "cannot name a package"),
        (['a"b'], "cannot name a package"),
        (["x" * 41], "has 41 characters; the limit is 40"),
        (["patmine"], "own name"),
        (["WRAcc"], "the measure 'wracc' is already installed"),
        (["numpy", "--kind=reader"], "the reader 'numpy'"),
        (["mcts4dm"], "the recipe 'mcts4dm'"),
        (["tables"], "the plugin 'tables'"),
        (["sklearn"], "the module 'patmine_sklearn'"),
        (["run", "--kind=command"], "the command 'run'"),
        (["x", "--kind=mesure"], "did you mean 'measure'"),
    ],
)
def test_a_bad_name_writes_nothing(cli, tmp_path, arguments, reason):
    outcome = cli("new-plugin", *arguments, "--into=inner")
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert reason in outcome.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "create_path", [Path.mkdir, Path.touch, lambda path: path.symlink_to("absent")]
)
def test_nothing_is_overwritten(cli, tmp_path, create_path):
    create_path(tmp_path / "gain")
    outcome = cli("new-plugin", "gain")
    assert (outcome.status, list(tmp_path.rglob("*.toml"))) == (2, [])
    assert "already exists" in outcome.err


def test_failed_write_leaves_no_partial_package(cli, tmp_path, monkeypatch):
    def raise_disk_full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_text", raise_disk_full)
    assert "No space left" in cli("new-plugin", "gain").err
    assert not list(tmp_path.iterdir())


def test_third_party_kind_has_no_template(cli):
    class Flavour(patmine.Component):
        kind = "flavour"

    patmine.register(Flavour)
    try:
        assert "has no template" in cli("new-plugin", "x", "--kind=flavour").err
    finally:
        patmine.unregister(Flavour)


@pytest.mark.parametrize(
    ("origin", "expected"),
    [
        (None, []),
        ('{"url": "file:///a/b", "dir_info": {}}', ["patmine @ file:///a/b"]),
        (
            '{"url": "file:///a", "vcs_info": {"vcs": "git", "commit_id": "f0"}}',
            ["patmine @ git+file:///a@f0"],
        ),
    ],
)
def test_patmine_is_never_required_by_its_bare_name(cli, monkeypatch, origin, expected):
    installed = type(metadata.distribution("patmine"))  # importing Dask swaps in a backport's class
    read = installed.read_text
    monkeypatch.setattr(
        installed,
        "read_text",
        lambda self, name: origin if name == "direct_url.json" else read(self, name),
    )
    cli("new-plugin", "gain")
    groups = tomllib.loads(Path("gain/pyproject.toml").read_text())["dependency-groups"]
    assert groups["dev"] == [*expected, "pytest"]
