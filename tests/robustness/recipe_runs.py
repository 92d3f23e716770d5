"""Many short runs in one process, which share a registry and the datasets that they load."""

import warnings

import attrs

import patmine
from patmine.common import suppress_logs
from patmine.recipe import load_recipe
from patmine.runner import build_problem, execute, load_dataset
from patmine.runtime import open_context, open_workers
from robustness.edge_checks import parse_strict_json

REGISTRY = patmine.Registry()
IMPLICATIONS_FILE = "known.implications"
_DATASET_CACHE = {}


def list_names(kind):
    return sorted(entry.name for entry in REGISTRY.get_entries(kind))


def run_recipe(recipe, path, overrides=()):
    """Return the result's parsed JSON, or the `InputError` that rejects the input.

    Assert that an error has one line, and that the run emits no Python warning.
    """
    with warnings.catch_warnings(record=True) as caught, suppress_logs(lambda _: True):
        warnings.simplefilter("always", RuntimeWarning)  # NumPy reports overflows this way.
        try:
            outcome = parse_strict_json(_run_steps(recipe, path, overrides).to_json())
        except patmine.InputError as error:
            outcome = error
    assert not caught, [str(warning) for warning in caught]
    assert isinstance(outcome, dict) or "\n" not in str(outcome)
    return outcome


def _run_steps(recipe_source, path, overrides):
    loaded = load_recipe(recipe_source, path, overrides, REGISTRY)
    recipe = loaded.recipe
    with (
        loaded.locate_errors(),
        open_context(open_workers(recipe.workers), recipe.budget.memory_bytes) as context,
        execute(build_problem(recipe, _load_cached_dataset(recipe), context)) as run,
    ):
        return run.collect()


def _load_cached_dataset(recipe):
    options = attrs.evolve(recipe.data, path=None), recipe.target, recipe.language.row_type
    key = recipe.data.path.read_bytes(), repr(options)
    if key not in _DATASET_CACHE:
        _DATASET_CACHE[key] = load_dataset(recipe, REGISTRY)
    return _DATASET_CACHE[key]


def write_implications(path):
    """Write the implications among the first items of the table at `path`, and return `path`."""
    context = run_recipe("context", path)
    rows = [set(row["items"]) for row in context["patterns"]] if isinstance(context, dict) else []
    items = sorted(set().union(*rows))[:8]
    pairs = ((a, b) for a in items for b in items if all(b in row for row in rows if a in row))
    path.with_name(IMPLICATIONS_FILE).write_text("".join(f"{a}\t{b}\n" for a, b in pairs))
    return path
