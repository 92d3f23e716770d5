"""The directory that stores an experiment's runs. Every file in it is written atomically."""

import contextlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from patmine import InputError
from patmine.common import replace_atomically
from patmine_experiments.execution import FORMAT, RunFailure, SerializedRun

_KIND = "patmine experiment"
_INDEX_FILE = "experiment.json"
_LOCK_FILE = ".patmine-lock"
_TEMPORARY_FILES = ".patmine-*.tmp"
_LOCK_TIMEOUT_SECONDS = 0.2
_KEY_PATTERN = re.compile(r"[0-9a-f]{20}")
_SUMMARY_KEYS = ("stopped", "stats", "run")
_CORRUPTION_ERRORS = (ValueError, KeyError, TypeError, AttributeError, RecursionError)


class ExperimentStore:
    def __init__(self, path: Path) -> None:
        self.path = path

    def read_index(self) -> dict[str, Any] | None:
        """Return the description of the grid, or None if the directory has no experiment."""
        try:
            index = json.loads((self.path / _INDEX_FILE).read_bytes())
        except (FileNotFoundError, NotADirectoryError, ValueError, RecursionError):
            return None
        if not isinstance(index, dict) or index.get("kind") != _KIND:
            return None
        _check_format(index, self.path)
        return index

    def check_ownership(self, name: str, *, quick: bool) -> dict[str, Any] | None:
        """Return the index of the experiment `name`, or None if the directory is empty or absent.

        Raise `InputError` if it contains anything else.
        """
        index = self.read_index()
        if index is None and self.path.exists():
            paths = self.path.iterdir() if self.path.is_dir() else [self.path]
            if any(
                not path.name.startswith(".patmine-") and path.name != ".DS_Store" for path in paths
            ):
                reason = "exists and is not an experiment's directory"
                raise InputError(f"{self.path} {reason}; choose another with --output")
        if index is not None and (index.get("name"), index.get("quick")) != (name, quick):
            prefix = "the quick mode of " if index.get("quick") else ""
            owner = f"{prefix}{index.get('name')!r}"
            raise InputError(
                f"{self.path} contains {owner}; choose another directory with --output"
            )
        return index

    @contextlib.contextmanager
    def acquire_lock(self) -> Iterator[None]:
        """Exclude other processes. The system releases the lock if this process dies."""
        import filelock

        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / _LOCK_FILE).acquire(_LOCK_TIMEOUT_SECONDS)
        except filelock.Timeout:
            raise InputError(f"another experiment is running in {self.path}") from None
        except NotImplementedError as error:  # the file system has no locks
            raise InputError(f"cannot lock {self.path}: {error}") from None
        with lock:
            self.delete_temporary_files()
            yield

    def delete_temporary_files(self) -> None:
        """Delete the partial files of killed processes. The caller must have the lock."""
        for directory in ("", "runs", "summaries", "failed"):
            for path in (self.path / directory).glob(_TEMPORARY_FILES):
                path.unlink()

    def write_file(self, name: str, chunks: Iterable[bytes]) -> None:
        (path := self.path / name).parent.mkdir(exist_ok=True)
        with replace_atomically(path) as stream:
            stream.writelines(chunks)
            stream.flush()
            os.fsync(stream.fileno())

    def _write_json(self, name: str, document: Mapping[str, Any]) -> None:
        self.write_file(name, [json.dumps(document, indent=1).encode(), b"\n"])

    def write_index(self, index: Mapping[str, Any]) -> None:
        self._write_json(_INDEX_FILE, {"format": FORMAT, "kind": _KIND, **index})

    def write_run(self, key: str, run: SerializedRun) -> None:
        if (path := self.path / get_run_file(key)).exists():  # only a damaged run is repeated
            path.replace(path.with_suffix(".damaged"))
        self.write_file(get_run_file(key), run.chunks)
        (self.path / "failed" / f"{key}.json").unlink(missing_ok=True)
        summary = _select_summary(json.loads(run.summary))
        self._write_json(f"summaries/{key}.json", summary | {"file_size": path.stat().st_size})

    def write_failure(self, key: str, labels: Mapping[str, Any], failure: RunFailure) -> None:
        details = {"error": failure.message, "traceback": failure.traceback}
        self._write_json(f"failed/{key}.json", {"format": FORMAT, **labels, **details})

    def list_keys(self) -> set[str]:
        return {path.stem for path in self.path.glob("runs/*.json")}

    def read_summary(self, key: str) -> dict[str, Any] | None:
        """Return a run's `stopped`, `stats` and `run`, or None if it is absent or damaged."""
        path = self.path / get_run_file(key)
        try:
            summary = _select_summary(self._read_cached_summary(key) or _parse_run_file(path))
            _check_format(summary["run"], path)
            is_valid = all(
                isinstance(m, dict) for m in (summary["stats"], summary["run"]["figures"])
            )
        except InputError:
            raise
        except (FileNotFoundError, *_CORRUPTION_ERRORS):
            return None
        return summary if is_valid else None

    def _read_cached_summary(self, key: str) -> Mapping[str, Any] | None:
        """Avoid parsing a run's patterns, which may number millions."""
        with contextlib.suppress(FileNotFoundError, *_CORRUPTION_ERRORS):
            summary = json.loads((self.path / "summaries" / f"{key}.json").read_bytes())
            if summary["file_size"] == (self.path / get_run_file(key)).stat().st_size:
                return _select_summary(summary)
        return None

    def read_error(self, key: str) -> str | None:
        """Return the message of a failed run, or None if no failure is recorded."""
        try:
            return str(json.loads((self.path / "failed" / f"{key}.json").read_bytes())["error"])
        except (FileNotFoundError, *_CORRUPTION_ERRORS):
            return None


def get_run_file(key: str) -> str:
    """Return the path of a run's file, relative to the store."""
    if not _KEY_PATTERN.fullmatch(key):
        raise InputError(f"{_INDEX_FILE} is damaged: {key!r} is not a run's name")
    return f"runs/{key}.json"


def _parse_run_file(path: Path) -> Any:
    def drop_pattern(mapping: dict[str, Any]) -> dict[str, Any] | None:
        return None if "description" in mapping and "support" in mapping else mapping

    return json.loads(path.read_text("utf-8"), object_hook=drop_pattern)


def _select_summary(document: Mapping[str, Any]) -> dict[str, Any]:
    return {name: document[name] for name in _SUMMARY_KEYS}


def _check_format(document: Mapping[str, Any], path: Path) -> None:
    if (version := document.get("format")) != FORMAT:
        raise InputError(f"{path} has format {version!r}; this patmine reads format {FORMAT}")
