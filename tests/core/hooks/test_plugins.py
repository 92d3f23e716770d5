import json
import re
import shutil
import sys
import traceback
from pathlib import Path

import numpy as np
import pytest

import patmine
from patmine.hooks import hookspecs
from patmine.hooks.catalogue import iter_catalogue_lines
from patmine.hooks.registry import HOOK_KINDS, Registry
from support.paths import REPOSITORY_ROOT
from support.subgroup_oracle import TOY_TABLE, enumerate_extents, get_result_extents, run_search

WORD_TABLE = {"word": ["unfair", "unfit", "under", "fair", "fit", "undo"], "y": [1, 1, 0, 0, 0, 0]}
PLAIN_SEARCH = {"use": "mcts", "select": "least-visited", "expand": {"refinement": "plain"}}
GAIN_SOURCE = """
import patmine
patmine.require_api(1, 2)

@patmine.register
class NetGain(patmine.Measure):
    "Positives less negatives."
    cost: float = patmine.option(1.0, "Of a negative.")

    def score(self, positives, negatives, all_positives, all_negatives):
        return positives - self.cost * negatives
"""
DUPLICATE_NAME_SOURCE = """
import patmine

@patmine.hookimpl
def patmine_duplicates_policies():
    return [type("Twin", (patmine.Duplicates,), {}) for _ in range(2)]
"""
RESERVED_COMMAND_SOURCE = """
import patmine

@patmine.register
class Run(patmine.Command):
    add_arguments = run = print
"""


@pytest.fixture(autouse=True)
def reset_registered_components(monkeypatch):
    monkeypatch.setattr("patmine.hooks.registry._registered", {})


def run_cell(source):
    cell = {"__name__": "__main__"}
    exec(source, cell)
    return cell


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Return a function that installs a module and its metadata in a directory on `sys.path`."""
    monkeypatch.syspath_prepend(tmp_path)

    def install_module(name, source=None, plugin=None):
        if source is None:
            shutil.copy(Path(__file__).parent / "third_party" / f"{name}.py", tmp_path)
        else:
            (tmp_path / f"{name}.py").write_text(source)
        dist_info = tmp_path / f"{name}-1.2.dist-info"
        dist_info.mkdir()
        (dist_info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.2\n")
        (dist_info / "entry_points.txt").write_text(f"[patmine]\n{plugin or name} = {name}\n")
        monkeypatch.delitem(sys.modules, name, raising=False)

    return install_module


def test_plain_python_components_run_in_compiled_mcts(install):
    install("plain_plugin")
    result = run_search(TOY_TABLE, PLAIN_SEARCH, "l1", measure={"use": "laplace", "prior": 2})
    assert set(get_result_extents(TOY_TABLE, result)) == enumerate_extents(TOY_TABLE)
    assert result[0].quality == pytest.approx(4 / 6)
    assert result.provenance["versions"]["plain_plugin"] == "1.2"


@pytest.mark.parametrize("refinement", ["direct", "generator", "label", "plain"])
@pytest.mark.parametrize("memory", ["none", "all"])
def test_plain_python_language_is_searched_exhaustively(install, refinement, memory):
    install("plain_plugin")
    search = {"use": "mcts", "memory": memory, "expand": {"refinement": refinement}}
    result = run_search(WORD_TABLE, search, language="prefixes")
    assert (result.stopped, result[0].description, result[0].support) == ("complete", "unf*", 2)
    assert len(result) == 11  # all, un*, unf*, und*, f* and the six words


def test_a_plain_python_language_runs_in_a_beam(install):
    install("plain_plugin")
    assert run_search(WORD_TABLE, "beam", language="prefixes")[0].description == "unf*"


@pytest.mark.parametrize("part", ["score", "select", "refine", "language"])
def test_exception_in_plugin_keeps_its_traceback(install, monkeypatch, part):
    install("plain_plugin")
    monkeypatch.setenv("FAIL_IN", part)
    with pytest.raises(RuntimeError, match=f"injected failure in {part}") as caught:
        run_search(WORD_TABLE, PLAIN_SEARCH, language="prefixes", measure="laplace")
    frames = traceback.extract_tb(caught.value.__traceback__)
    assert [Path(frame.filename).name for frame in frames[-2:]] == ["plain_plugin.py"] * 2


def test_language_without_needed_ability_is_rejected_before_reading(install, cli):
    install("plain_plugin")
    options = ["--set=language=prefixes", "--set=search.expand.duplicates=lectic"]
    outcome = cli("run", "mcts4dm", "--data=absent.csv", *options)
    assert outcome.status == 2
    assert "'lectic' needs a language whose moves are ordered" in outcome.err


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import no_such_library", "no_such_library"),
        ("import patmine\n@patmine.hookimpl\ndef patmine_measure(): pass", "unknown hook"),
        ("import patmine\n@patmine.hookimpl\ndef patmine_measures(): return [int]", "subclasses"),
        ("import patmine\npatmine.require_api(99)\npatmine.newer", "99 of the plugin API"),
        ("import patmine\npatmine.require_api(0)", "has version 1; upgrade the plugin"),
        (DUPLICATE_NAME_SOURCE, "defines the duplicates 'twin' twice"),
        (RESERVED_COMMAND_SOURCE, "already has the command 'run'"),
    ],
)
def test_broken_plugin_is_reported_and_run_succeeds(install, cli, source, reason):
    install("broken", source)
    outcome = cli("run", "mcts4dm", "--set=budget.iterations=10")
    assert outcome.status == 0
    assert "plugin 'broken' failed to load" in outcome.err
    assert reason in json.loads(cli("plugins", "--format=json").out)["failed"]["broken"]


def test_name_conflict_is_an_error_until_one_plugin_is_disabled(monkeypatch):
    class ConflictingMeasure(patmine.Measure):
        name = "wracc"

        def score(self, positives, negatives, all_positives, all_negatives):
            return 0

    class Plugin:
        @patmine.hookimpl
        def patmine_measures(self):
            return [ConflictingMeasure]

    with pytest.raises(patmine.InputError, match="both define the measure 'wracc'"):
        Registry([Plugin()]).find("measure", "wracc")
    monkeypatch.setenv("PATMINE_DISABLE", "measures")
    assert Registry([Plugin()]).find("measure", "wracc") is ConflictingMeasure


@pytest.mark.parametrize("hook", [name for name in vars(hookspecs) if name.startswith("patmine_")])
def test_every_hook_is_used_and_documented(hook):
    class EvenSupport(patmine.Constraint):
        def accepts(self, fields, support):
            return support % 2 == 0

    class ConstraintPlugin:
        """No shipped plugin has a constraint: the built-in ones are recipe keys."""

        @patmine.hookimpl
        def patmine_constraints(self):
            return [EvenSupport]

    kinds = {"patmine_recipes": "recipe", "patmine_components": "next-cut"}
    assert Registry([ConstraintPlugin()]).get_entries(kinds.get(hook) or HOOK_KINDS[hook])
    assert f"`{hook}`" in (REPOSITORY_ROOT / "docs/plugins.md").read_text()


def test_rerun_notebook_cell_replaces_its_component():
    run_cell(GAIN_SOURCE)
    assert run_search(WORD_TABLE, "beam", measure="net-gain")[0].quality == 1
    edited = run_cell(GAIN_SOURCE.replace("return positives", "return 7 * positives"))["NetGain"]
    assert run_search(WORD_TABLE, "beam", measure={"use": "net-gain", "cost": 100})[0].quality == 7
    patmine.unregister(edited)
    with pytest.raises(patmine.InputError, match="unknown measure 'net-gain'"):
        run_search(WORD_TABLE, "beam", measure="net-gain")


def test_unregistered_class_or_instance_is_accepted():
    gain = run_cell(GAIN_SOURCE.replace("@patmine.register", ""))["NetGain"]
    for value, cost in [(gain, 1), (gain(cost=3), 3), ({"use": gain, "cost": 2}, 2)]:
        result = run_search(WORD_TABLE, "beam", measure=value)
        assert result.recipe["measure"] == {"use": "net-gain", "cost": cost}


def test_notebook_component_with_installed_name_is_rejected():
    with pytest.raises(patmine.InputError, match="'measures' already defines the measure 'lift'"):
        run_cell(GAIN_SOURCE.replace("NetGain", "Lift"))
    assert Registry().find("measure", "lift").__module__ != "__main__"


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (patmine.Duplicates(), "subclasses"),
        (patmine.Component, "subclasses"),
        (patmine.Measure, "must define score"),
    ],
)
def test_register_with_invalid_argument_raises_type_error(value, reason):
    with pytest.raises(TypeError, match=reason):
        patmine.register(value)


def test_component_registered_in_package_belongs_to_its_plugin(install, monkeypatch):
    install("gains", GAIN_SOURCE)
    (listing,) = patmine.catalogue(Registry(), ["net-gain"])["components"]
    assert (listing["plugin"], listing["package"], listing["version"]) == ("gains", "gains", "1.2")
    monkeypatch.setenv("PATMINE_DISABLE", "gains")
    assert not Registry().find_entries("measure", "net-gain")


def test_failed_plugin_adds_no_entry_and_is_named_in_lookup_error(install):
    install("gains", GAIN_SOURCE + "patmine.require_api(2)")
    with pytest.raises(patmine.InputError, match=r"'net-gain'.*'gains' failed.*upgrade patmine"):
        run_search(WORD_TABLE, "beam", measure="net-gain")


def test_plugins_with_same_name_are_qualified_by_package(install, cli, monkeypatch):
    install("first", GAIN_SOURCE, plugin="beam")
    install("second", GAIN_SOURCE, plugin="beam")
    conflict = "plugins 'first:beam' and 'second:beam' both define the measure 'net-gain'"
    assert conflict in cli("check", "beam", "--set=measure=net-gain").err
    assert "both define" in cli("plugins").out
    monkeypatch.setenv("PATMINE_DISABLE", "first:beam")
    assert cli("check", "beam", "--set=measure=net-gain").status == 0


def test_the_built_in_commands_are_all_reserved(cli):
    command_names = set(
        re.findall(r"[\w-]+", cli("absent").err.partition("choose from")[2].split(")")[0])
    )
    assert (
        command_names - {entry.name for entry in Registry().get_entries("command")}
        == patmine.hooks.BUILT_IN_COMMANDS
    )


def test_catalogue_is_filtered_by_every_selector(install):
    install("plain_plugin")
    registry = Registry()

    def get_component_names(*selectors):
        return {
            (component["kind"], component["name"])
            for component in patmine.catalogue(registry, selectors)["components"]
        }

    assert get_component_names("max") == {("reward", "max"), ("update", "max")}
    assert get_component_names("measure", "plain_plugin") == {("measure", "laplace")}
    with pytest.raises(patmine.InputError, match="did you mean 'measure'"):
        get_component_names("mesure")
    assert list(iter_catalogue_lines(patmine.catalogue(registry, ["laplace"])))[-2:] == [
        "  laplace          Precision, drawn towards one half. [plain_plugin, plain_plugin 1.2]",
        "      prior (float) = 1.0: Imaginary rows of each class.",
    ]


def test_object_space_columns_preserve_missing_values():
    class StubSpace(patmine.ObjectSpace):
        root, refine, select = (lambda _: 0), (lambda *_: []), (lambda *_: np.ones(2, bool))

    class StubLanguage(patmine.ObjectLanguage):
        space = StubSpace

    table = {
        "n": [3, None],
        "s": ["a", None],
        "d": np.array(["2020-01-02", "NaT"], "datetime64[D]"),
        "y": [True, False],
    }
    space = patmine.run({"language": StubLanguage, "search": "beam", "target": "y"}, table).space
    assert str(space.columns("numeric")) == "{'n': array([ 3., nan])}"
    assert space.column("s").tolist() == ["a", None]
    assert np.isnat(space.column("d")).tolist() == [False, True]
    assert space.length(0) == 1


def test_plugins_command_filters_by_its_arguments(cli):
    listing = json.loads(cli("plugins", "search", "beam", "--format=json").out)
    assert [part["name"] for part in listing["components"]] == ["beam"]
    assert listing["components"][0]["options"]["width"]["type"] == "int, >= 1"
    assert cli("plugins", "absent").status == 2


def test_a_subclass_of_a_shipped_component_is_stored_under_its_own_name():
    class Doubled(patmine.Registry().find("measure", "wracc")):
        pass

    result = patmine.run("beam", overrides={"measure": Doubled})
    assert result.recipe["measure"]["use"] == "doubled"


def test_option_without_annotation_is_named_in_error():
    class Untyped(patmine.Filter):
        k = patmine.option(1, "How many.")

        def apply(self, batches):
            return batches

    with pytest.raises(patmine.InputError, match=r"annotate Untyped\.k with its type"):
        patmine.run("beam", overrides={"filters": [Untyped]})


def test_broken_command_does_not_affect_other_commands(cli):
    class Broken(patmine.Command):
        def add_arguments(self, parser):
            raise RuntimeError("no arguments")

        def run(self, arguments, registry):
            return 0

    patmine.register(Broken)
    try:
        assert cli("check", "beam").status == 0
        status, _, err = cli("broken")
    finally:
        patmine.unregister(Broken)
    assert status == 2
    assert "command 'broken' is broken: RuntimeError('no arguments')" in err
