"""Each kind's package is generated, installed beside the wheel, tested and run."""

import json
import re
import shlex
import sys
from xml.etree import ElementTree

import jsonschema
import pytest
import yaml

import patmine
from patmine_authoring.scaffold import list_template_kinds
from support import clean_environment
from support.clean_environment import install_packages, run_in_environment

# Words that Python or YAML would read as something else.
AMBIGUOUS_NAMES = {
    "measure": "numpy",
    "filter": "class",
    "select": "null",
    "reward": "3d",
    "memory": "no",
}
NAMES = {kind: AMBIGUOUS_NAMES.get(kind, f"my-{kind}") for kind in list_template_kinds()}

# One process for all kinds, since loading the compiled code takes longer than the runs.
RUN_COMMANDS_SCRIPT = """
import contextlib, json, sys
from patmine.cli import main

statuses = {}
for kind, arguments in json.loads(sys.argv[1]).items():
    with open(kind + ".out", "w") as file, contextlib.redirect_stdout(file):
        statuses[kind] = main(arguments)
print(json.dumps(statuses))
"""


def run_commands(commands, directory):
    process = run_in_environment(
        "python", "-c", RUN_COMMANDS_SCRIPT, json.dumps(commands), cwd=directory
    )
    assert set(json.loads(process.stdout).values()) == {0}, process.stdout + process.stderr
    return {kind: (directory / f"{kind}.out").read_text() for kind in commands}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    clean_environment.create_environment()
    return tmp_path_factory.mktemp("plugins")


@pytest.fixture(scope="module")
def instructions(directory):
    """Generate and install a package of each kind, and return what `new-plugin` printed."""
    printed = run_commands(
        {k: ["new-plugin", name, "--kind", k] for k, name in NAMES.items()}, directory
    )
    install_packages(*(directory / name for name in NAMES.values()))
    return printed


@pytest.fixture(scope="module")
def cases(directory, instructions):
    tests = [f"{name}/tests" for name in NAMES.values()]
    run_in_environment(
        "pytest", "--rootdir=.", "--junitxml=cases.xml", *tests, cwd=directory, check=False
    )
    return list(ElementTree.parse(directory / "cases.xml").iter("testcase"))


@pytest.fixture(scope="module")
def outputs(directory, instructions):
    return run_commands(
        {k: shlex.split(text.splitlines()[-1])[1:] for k, text in instructions.items()}, directory
    )


def test_every_shipped_kind_has_a_template():
    registry = patmine.Registry()
    components = patmine.catalogue(registry, ["patmine"])["components"]
    # No shipped component is a constraint.
    expected = {component["kind"] for component in components} | {"constraint"}
    assert set(list_template_kinds()) == expected


@pytest.mark.parametrize("kind", NAMES)
def test_the_generated_tests_pass(cases, kind):
    kind_cases = [case for case in cases if case.get("classname").startswith(f"{NAMES[kind]}.")]
    failures = [failure.text for case in cases for failure in case.findall("error")]
    failures += [failure.text for case in kind_cases for failure in case.findall("failure")]
    assert not failures, "\n".join(failures)
    passed = [case.get("name") for case in kind_cases if case.find("skipped") is None]
    assert {name.startswith("test_laws") for name in passed} == {True, False}


@pytest.mark.parametrize("kind", NAMES)
def test_suggested_command_runs(directory, outputs, kind):
    expected_patterns = {
        "view": ">Columns<",
        "writer": r"\| rows \|",
        "summary": '"coverage"',
        "command": "mean",
        "constraint": r"\n *1 +\w+ [<>]?= ",
    }
    text = (directory / "report.html").read_text() if kind == "view" else outputs[kind]
    assert re.search(expected_patterns.get(kind, r"\n *1 +\d"), text)


def test_schema_includes_installed_plugins(directory, instructions):
    validator = jsonschema.Draft7Validator(
        json.loads(run_in_environment("patmine", "schema").stdout)
    )
    recipes = list(directory.glob("*/src/*/*.yaml"))
    assert len(recipes) == len(NAMES)
    for path in recipes:
        validator.validate(yaml.safe_load(path.read_text()))
    assert not validator.is_valid({"extends": "beam", "measure": {"use": "numpy", "n": 10}})


def test_generated_code_passes_ruff(directory, instructions):
    options = ["--isolated", "--no-cache", "--line-length=100", "."]
    run_in_environment(
        sys.executable, "-m", "ruff", "check", "--select=E,F,B", *options, cwd=directory
    )
    run_in_environment(sys.executable, "-m", "ruff", "format", "--diff", *options, cwd=directory)


def test_printed_instructions_run_verbatim(directory):
    printed = run_in_environment(
        "patmine", "new-plugin", "Net Gain", "--into", "a b", cwd=directory
    ).stdout
    steps = [line.strip() for line in printed.splitlines()[2:]]
    process = run_in_environment("sh", "-ec", "\n".join(steps), cwd=directory)
    assert " passed" in process.stdout
    assert "net-gain" in process.stdout.partition(" passed")[2]
