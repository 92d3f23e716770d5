"""Reproduces a stored result.

The file is untrusted: it is validated as a recipe, and a cluster address in it is never used.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, cast

import attrs

from patmine import InputError, Recipe, Registry, Result, load, printable
from patmine.recipe import LoadedRecipe, build_node, load_recipe, structure_node
from patmine.runner import compute_checksum
from patmine_experiments.comparison import (
    iter_changed_stats,
    iter_changed_versions,
    iter_differences,
)
from patmine_experiments.execution import Job
from patmine_experiments.sources import read_source
from patmine_experiments.subsampling import Subsample

Verdict = Literal["matches", "differs", "not repeatable"]

_NONDETERMINISTIC_STOPS = {
    "seconds",
    "interrupt",
    "memory",
}  # Stop reasons that depend on the machine.
_TIME_BUDGET_FACTOR = 4  # Multiplies budget.seconds for a search that requires it.
_ONE_SLICE_SECONDS = 1e-9
_MAX_LINE_LENGTH = 400
_HEADLINES = {
    "matches": "The result matches",
    "differs": "The result differs",
    "not repeatable": "The result differs, and cannot be repeated exactly",
}


@attrs.frozen
class Reproduction:
    """A comparison. `differences` concern the result; `notes`, the data, versions and budget."""

    verdict: Verdict
    differences: tuple[str, ...]
    notes: tuple[str, ...]
    result: Result

    @property
    def matches(self) -> bool:
        return self.verdict == "matches"

    def to_dict(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "differences": self.differences, "notes": self.notes}

    def __str__(self) -> str:
        count = self.result.stats.get("count", len(self.result))
        noun = "pattern" if count == 1 else "patterns"
        suffix = f": {count:,} {noun}." if self.matches else "."
        lines = (
            f"  {printable(line)[:_MAX_LINE_LENGTH]}" for line in self.differences + self.notes
        )
        return "\n".join([_HEADLINES[self.verdict] + suffix, *lines])


def reproduce(
    result: Result | str | os.PathLike[str],
    data: object = None,
    *,
    overrides: Mapping[str, Any] | Sequence[str] = (),
    plugins: Iterable[object] | Registry = (),
    progress: bool = False,
) -> Reproduction:
    """Rerun the recipe of `result` and compare. `data`, a path or a frame, replaces its data."""
    registry = plugins if isinstance(plugins, Registry) else Registry(plugins)
    stored = result if isinstance(result, Result) else load(result)
    name = "the result" if isinstance(result, Result) else os.fspath(result)
    _validate_structure(stored, name)
    notes: list[str] = []
    loaded = _load_stored_recipe(stored, name, data, overrides, registry, notes)
    frame = None if isinstance(data, str | os.PathLike) else data
    with loaded.locate_errors():
        source = read_source(loaded.recipe, frame, registry)
    subsample = structure_node(
        build_node(stored.provenance.get("take"), name), Subsample, "take", registry
    )
    is_count = "count" in stored.stats and not stored

    def rerun(seconds: float | None) -> tuple[Result, list[str]]:
        recipe = _apply_replay_budget(loaded.recipe, stored, seconds)
        job = Job(attrs.evolve(loaded, recipe=recipe), subsample, is_count)
        reproduced = job.run(source, progress=progress)
        return reproduced, list(iter_differences(stored, reproduced))

    seconds = loaded.recipe.budget.seconds
    timed_components = _list_timed_components(loaded.recipe) if seconds else []
    reproduced, differences = rerun(seconds if timed_components else None)
    # A slower machine reaches budget.seconds before the stored iteration count.
    if differences and seconds and reproduced.stats.get("limit") == "seconds":
        reproduced, differences = rerun(
            _TIME_BUDGET_FACTOR * seconds if "timed" in loaded.recipe.search.offers else None
        )

    sha256 = source.provenance["data_sha256"]
    # A frame's checksum covers its columns, so a file saved from that frame can match it.
    is_same_data = stored.provenance.get("data_sha256") in (
        sha256,
        compute_checksum(source.dataset),
    )
    versions = list(
        iter_changed_versions(stored.provenance.get("versions", {}), registry.get_versions())
    )
    stop_reason, recipe = _get_stop_reason(stored), loaded.recipe
    is_exact = (
        stop_reason in {"complete", "iterations"}
        and recipe.workers == stored.recipe.get("workers") == 1
        and not (timed_components or versions)
    )
    if not differences:
        (differences if is_exact else notes).extend(iter_changed_stats(stored, reproduced))
    if not is_same_data:
        old_checksum = str(stored.provenance.get("data_sha256"))
        notes.insert(0, f"data: its checksum was {old_checksum[:12]} and is {sha256[:12]}")
    notes += versions
    if stop_reason in _NONDETERMINISTIC_STOPS:
        cause = "Ctrl-C" if stop_reason == "interrupt" else f"budget.{stop_reason}"
        notes.append(
            f"the run was ended by {cause}, and is repeated to its "
            f"{_get_iteration_count(stored):,} iterations"
        )
    explanation = (
        _explain_nondeterminism(timed_components, stored, reproduced, recipe)
        if differences and is_same_data
        else None
    )
    notes += filter(None, [explanation])
    verdict: Verdict = "not repeatable" if explanation else "differs" if differences else "matches"
    return Reproduction(verdict, tuple(differences), tuple(notes), reproduced)


def _validate_structure(stored: Result, name: str) -> None:
    parts = stored.recipe, stored.provenance, stored.stats
    if not (
        all(isinstance(part, Mapping) for part in parts)
        and isinstance(stored.recipe.get("data"), Mapping)
        and stored.recipe.keys().isdisjoint({"extends", "example"})
        and isinstance(stored.provenance.get("versions", {}), Mapping)
        and isinstance(stored.stats.get("iterations", 0), int)
        and isinstance(stored.stats.get("limit", stored.stopped), str)
    ):
        raise InputError(f"{name} is damaged: its recipe, provenance or stats are invalid")


def _load_stored_recipe(
    stored: Result,
    name: str,
    data: object,
    overrides: Mapping[str, Any] | Sequence[str],
    registry: Registry,
    notes: list[str],
) -> LoadedRecipe:
    document, section = dict(stored.recipe), dict(stored.recipe["data"])
    if not isinstance(workers := document.get("workers", 1), int):
        document["workers"] = thread_count = stored.stats.get("trees", 1)
        if not isinstance(thread_count, int):
            raise InputError(f"{name} is damaged: stats.trees is {thread_count!r}, not an integer")
        notes.append(f"the stored cluster, {workers}, is not used")
    is_file, had_file = isinstance(data, str | os.PathLike), bool(section.get("path"))
    if data is not None and not (is_file and _has_same_format(section.get("path"), data)):
        section |= {"path": None, "reader": None} if is_file or had_file else {}
    try:
        loaded = load_recipe(document | {"data": section}, data, overrides, registry)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    data_options = loaded.recipe.data
    if (
        data is None
        and data_options.path is None
        and (data_options.reader is None or data_options.reader.needs_source)
    ):
        raise InputError(f"{name} was mined from a frame; save it and pass --data FILE")
    for path in loaded.recipe.iter_paths():
        if not (path.is_file() or path.is_dir()):  # Reading a pipe or a device may never end.
            hint = "pass --data" if path == data_options.path else "pass --set KEY=PATH"
            raise InputError(f"{name}: there is no file {path}; if it has moved, {hint}")
    return attrs.evolve(loaded, root_node=attrs.evolve(loaded.root_node, location=name))


def _has_same_format(stored: object, new_path: Any) -> bool:
    """Return True if `new_path` has no suffix, or the same one as the path `stored`."""
    return bool(stored) and Path(new_path).suffix.lower() in {Path(str(stored)).suffix.lower(), ""}


def _get_stop_reason(stored: Result) -> str:
    return str(stored.stats.get("limit")) if stored.stopped == "budget" else str(stored.stopped)


def _get_iteration_count(stored: Result) -> int:
    return max(int(stored.stats.get("iterations", 0)), 0)


def _apply_replay_budget(recipe: Recipe, stored: Result, seconds: float | None) -> Recipe:
    """Return `recipe` with a budget that stops it where `stored` stopped, on any machine."""
    limits: dict[str, Any] = {"seconds": seconds}
    if _get_stop_reason(stored) in _NONDETERMINISTIC_STOPS:
        iterations = _get_iteration_count(stored)
        limits |= {"iterations": iterations} if iterations else {"seconds": _ONE_SLICE_SECONDS}
    elif _get_stop_reason(stored) == "disk":
        limits["output"] = max(len(stored), 1)
    return attrs.evolve(recipe, budget=attrs.evolve(cast(Any, recipe.budget), **limits))


def _list_timed_components(recipe: Recipe) -> list[tuple[str, str]]:
    components = (component for _, component in recipe.iter_components())
    return [(p.kind, p.name) for p in components if "timed" in p.offers]


def _explain_nondeterminism(
    timed_components: Sequence[tuple[str, str]], stored: Result, reproduced: Result, recipe: Recipe
) -> str | None:
    """Return why `reproduced` may legitimately differ from `stored`, or None."""
    stop_reason = _get_stop_reason(stored)
    if timed_components:
        kind, name = timed_components[0]
        return (
            f"the {kind} {name!r} depends on elapsed time, so its result varies with the machine's "
            "speed; a run with budget.seconds=null and budget.iterations can be repeated"
        )
    if stop_reason in _NONDETERMINISTIC_STOPS and not _get_iteration_count(stored):
        return "the run ended before its first iteration, so its progress is not recorded"
    if stop_reason == "memory":
        return "the run ended when memory ran out, which may be within an iteration"
    if stop_reason == "interrupt" and _list_timed_components(recipe):
        return "Ctrl-C also interrupted the stages after the search"
    if stop_reason in _NONDETERMINISTIC_STOPS and recipe.workers != 1:
        return "the run stopped early with several workers, so its result depends on their timing"
    had_cluster = isinstance(stored.recipe.get("workers"), str) and "trees" not in stored.stats
    if (
        had_cluster
        and recipe.search.uses_workers
        and "ranked" in recipe.search.offers
        and (
            stop_reason != "complete"
            or [p.quality for p in stored] == [p.quality for p in reproduced]
        )
    ):
        return "the search ran on a cluster, whose scheduling determined the order of its work"
    return None
