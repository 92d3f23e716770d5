"""Loads each dataset once for all its runs, and computes the checksums that identify a run."""

import functools
import hashlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import attrs

from patmine import InputError, Reader, Recipe, Registry
from patmine.runner import LoadedDataset, load_dataset
from patmine_experiments.fingerprints import compute_fingerprint
from patmine_experiments.grid import Cell

_MAX_CACHED_BYTES = 500e6  # Datasets beyond this total are read again before their runs.
_MAX_LISTED_FILES = 8


def read_source(recipe: Recipe, frame: object, registry: Registry) -> LoadedDataset:
    """Load the dataset, and raise `InputError` if a file changes meanwhile."""

    def get_file_versions() -> list[tuple[int, int]]:
        stats = [path.stat() for path in recipe.iter_paths() if path.is_file()]
        return [(stat.st_mtime_ns, stat.st_size) for stat in stats]

    versions = get_file_versions()
    source = load_dataset(recipe, registry, frame)
    if get_file_versions() != versions:
        raise InputError(f"{source.data.path} changed while it was read", key="data.path")
    # A remote worker may have no access to these files.
    return attrs.evolve(source, dataset=attrs.evolve(source.dataset, files=()))


def replace_paths(value: Any, replace: Callable[[Path], Path]) -> Any:
    """Return the recipe or option `value` with `replace` applied to each path in it."""
    if isinstance(value, Path):
        return replace(value)
    if isinstance(value, tuple):
        return tuple(replace_paths(child, replace) for child in value)
    if not attrs.has(type(value)):
        return value
    options = attrs.asdict(value, recurse=False)
    return attrs.evolve(
        value, **{name: replace_paths(value, replace) for name, value in options.items()}
    )


def list_auxiliary_files(recipe: Recipe) -> list[Path]:
    """Return the files that `recipe` reads besides its data, such as a list of implications."""
    return list(attrs.evolve(recipe, data=type(recipe.data)()).iter_paths())


def hash_json(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


class DatasetCache:
    """The datasets of a grid. The constructor loads them all, so bad data fails before any run."""

    def __init__(self, cells: Sequence[Cell], registry: Registry) -> None:
        _check_files(cells)
        self._registry, self._cached_datasets = registry, dict[str, LoadedDataset]()
        self._remaining_bytes = _MAX_CACHED_BYTES
        self._sha256, self._readers = dict[str, str](), dict[str, Reader | None]()
        self._group_keys: dict[tuple[int, int, str], str] = {}
        self._checksums: dict[int, dict[str, str]] = {}
        self.read_file = functools.cache(Path.read_bytes)
        self._hash_file = functools.cache(lambda p: hashlib.sha256(self.read_file(p)).hexdigest())
        self._get_version: Callable[[type], str] = functools.cache(self._compute_version)
        packages = registry.get_packages()
        self._packages = {
            entry.value: packages.get(entry.plugin, ())
            for kind in registry.get_kinds()
            for entry in registry.get_entries(kind)
        }
        for group in self.group_by_dataset(cells):
            source = self._load_dataset(group[0])
            for cell in {cell.subsample: cell for cell in group}.values():
                try:
                    cell.subsample.check(source.dataset, cell.loaded.recipe)
                except InputError as error:
                    raise cell.dataset.node.make_error(f"{error} (in {cell})") from None
            group_key = self._get_group_key(group[0])
            self._sha256[group_key] = source.provenance["data_sha256"]
            self._readers[group_key] = source.data.reader
            byte_count = sum(c.values.nbytes + c.missing.nbytes for c in source.dataset.columns)
            if byte_count <= self._remaining_bytes:
                self._cached_datasets[group_key], self._remaining_bytes = (
                    source,
                    self._remaining_bytes - byte_count,
                )

    def group_by_dataset(self, cells: Sequence[Cell]) -> list[list[Cell]]:
        groups: dict[str, list[Cell]] = {}
        for cell in cells:
            groups.setdefault(self._get_group_key(cell), []).append(cell)
        return list(groups.values())

    def get_dataset(self, cell: Cell) -> LoadedDataset:
        source = self._cached_datasets.pop(self._get_group_key(cell), None) or self._load_dataset(
            cell
        )
        if source.provenance["data_sha256"] != self._sha256[self._get_group_key(cell)]:
            path = cell.loaded.recipe.data.path
            raise InputError(f"{path} changed during the experiment; run it again")
        return source

    def get_checksums(self, cell: Cell) -> dict[str, str]:
        """Return short checksums of the recipe, data and code of `cell`, independent of paths."""
        if (key := id(cell.loaded.root_node)) not in self._checksums:  # seeds share it
            self._checksums[key] = self._compute_checksums(cell)
        return self._checksums[key]

    def _compute_checksums(self, cell: Cell) -> dict[str, str]:
        data = attrs.evolve(
            cell.loaded.recipe.data, reader=self._readers[self._get_group_key(cell)]
        )
        recipe = attrs.evolve(cell.loaded.recipe, data=data)
        pathless_recipe = replace_paths(recipe, lambda _: Path()).to_dict() | {"seed": None}
        versions = {self._get_version(type(component)) for _, component in recipe.iter_components()}
        parts = {
            "recipe": [pathless_recipe, attrs.asdict(cell.subsample), cell.count],
            "data": [
                self._sha256[self._get_group_key(cell)],
                *map(self._hash_file, list_auxiliary_files(recipe)),
            ],
            "versions": sorted(versions),
        }
        return {name: hash_json(value)[:16] for name, value in parts.items()}

    def _compute_version(self, cls: type) -> str:
        return " ".join([*self._packages.get(cls, ()), compute_fingerprint(cls)])

    def _get_group_key(self, cell: Cell) -> str:
        recipe = cell.loaded.recipe
        row_type = recipe.language.row_type
        key = (id(recipe.data), id(recipe.target), row_type)  # seeds share them
        if key not in self._group_keys:
            document = recipe.to_dict()
            self._group_keys[key] = hash_json(
                [document["data"], document["target"] | {"value": None}, row_type]
            )
        return self._group_keys[key]

    def _load_dataset(self, cell: Cell) -> LoadedDataset:
        with cell.loaded.locate_errors():
            return read_source(cell.loaded.recipe, None, self._registry)


def _check_files(cells: Sequence[Cell]) -> None:
    """Raise one `InputError` that lists the missing files of `cells` and their sources."""
    distinct_cells = {id(cell.loaded.root_node): cell for cell in cells}.values()
    dataset_by_path = {
        path: cell.dataset for cell in distinct_cells for path in cell.loaded.recipe.iter_paths()
    }
    missing = [(path, dataset) for path, dataset in dataset_by_path.items() if not path.exists()]
    if not missing:
        return
    descriptions = [
        f"{p} ({dataset.source})" if dataset.source else str(p) for p, dataset in missing
    ]
    remainder_text = (
        f" and {len(descriptions) - _MAX_LISTED_FILES} more"
        if len(descriptions) > _MAX_LISTED_FILES
        else ""
    )
    raise missing[0][1].node.make_error(
        f"there is no file {', nor '.join(descriptions[:_MAX_LISTED_FILES])}{remainder_text}; "
        "--data-dir names the data directory, --only selects datasets, and docs/claims.md lists "
        "the sources for the built-in experiments"
    )
