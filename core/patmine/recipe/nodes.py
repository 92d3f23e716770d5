"""A parsed recipe, as nodes that record their file and line.

Scalars remain text until an option's type converts them. This preserves values such as `yes`, `01`
and `1e-3`, and no YAML tag ever constructs an object.
"""

import contextlib
import itertools
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
import yaml

from patmine.common.errors import InputError
from patmine.hooks.component import Component, get_option_values

MAX_RECIPE_BYTES = 1_000_000
MAX_VALUE_COUNT = 100_000
MAX_DEPTH = 30
_NULLS = {"", "~", "null", "Null", "NULL"}
_STANDARD_TAGS = {
    f"tag:yaml.org,2002:{name}"
    for name in ("map", "seq", "str", "int", "float", "bool", "null", "timestamp", "value")
}


@attrs.frozen
class RecipeNode:
    """`value` is text, None, a list or dict of nodes, or a component class.

    An option is `inherited` when it was written for a component that a later layer replaced.
    The root of a recipe lists the `files` that it was read from.
    """

    value: Any
    location: str
    directory: Path = Path()
    inherited: bool = False
    files: tuple[Path, ...] = ()

    def with_value(self, value: Any) -> "RecipeNode":
        return attrs.evolve(self, value=value)

    def to_path(self, key: str = "") -> Path:
        """Return the value as a path from the recipe's directory. The file need not exist."""
        try:
            path = self.directory / Path(self.value).expanduser()
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                path.stat()
        except (OSError, RuntimeError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise self.make_error(f"cannot use the path {self.value!r}: {reason}", key) from None
        return path

    def make_error(self, message: str, key: str = "") -> InputError:
        return InputError(": ".join(part for part in (self.location, key, message) if part))


def parse_recipe_file(path: Path) -> RecipeNode:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_RECIPE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the recipe {path}: {error.strerror}") from None
    if len(content) > MAX_RECIPE_BYTES:
        raise InputError(f"{path}: a recipe may contain at most {MAX_RECIPE_BYTES:,} bytes")
    return attrs.evolve(
        _Parser(str(path), path.parent, has_line_numbers=True).parse(content), files=(path,)
    )


def parse_argument(text: str, location: str) -> RecipeNode:
    """Parse the `--set` value `text`: YAML if it starts with `[`, `{` or a quote, else a string."""
    if text.lstrip().startswith(("[", "{", "'", '"')):
        return _Parser(location, Path(), has_line_numbers=False).parse(text)
    return RecipeNode(None if text in _NULLS else text, location)


def build_node(value: Any, location: str) -> RecipeNode:
    """Convert `value` to nodes. A component instance becomes its class and its options."""
    value_counter = itertools.count(1)

    def convert(value: Any, depth: int) -> RecipeNode:
        _check_size(RecipeNode(None, location), next(value_counter), depth)
        if isinstance(value, RecipeNode):
            return value
        if attrs.has(type(value)):
            class_entry = {"use": type(value)} if isinstance(value, Component) else {}
            value = class_entry | get_option_values(value)
        if isinstance(value, Mapping):
            value = {str(key): convert(child, depth + 1) for key, child in value.items()}
        elif isinstance(value, list | tuple):
            value = [convert(child, depth + 1) for child in value]
        elif value is not None and not isinstance(value, type):
            value = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
        return RecipeNode(value, location)

    return convert(value, 0)


def _check_size(node: RecipeNode, value_count: int, depth: int) -> None:
    if depth > MAX_DEPTH or value_count > MAX_VALUE_COUNT:
        raise node.make_error(
            f"a recipe may contain {MAX_VALUE_COUNT:,} values in {MAX_DEPTH} levels"
        )


@attrs.define
class _Parser:
    source: str
    directory: Path
    has_line_numbers: bool
    value_count: int = 0

    def parse(self, content: bytes | str) -> RecipeNode:
        try:
            self._check_depth(yaml.parse(content, yaml.SafeLoader))
            root = yaml.compose(content, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            raise self._create_node(error.problem_mark).make_error(
                f"not valid YAML: {error.problem}"
            ) from None
        except yaml.reader.ReaderError as error:
            raise InputError(f"{self.source}: not UTF-8 text: {error.reason}") from None
        except (ValueError, OverflowError) as error:  # Such as an escape outside Unicode.
            if isinstance(error, InputError):
                raise
            raise InputError(f"{self.source}: not valid YAML: {error}") from None
        if root is None:
            raise InputError(f"{self.source}: the recipe is empty")
        return self._convert_node(root, root.start_mark, 0)

    def _check_depth(self, events: Iterator[yaml.Event]) -> None:
        """Check the limits on `events` before `yaml.compose`, which is recursive."""
        depth = node_count = 0
        for event in events:
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            node_count += isinstance(event, yaml.NodeEvent)
            _check_size(
                self._create_node(event.start_mark), node_count // 2, depth
            )  # Half may be keys.

    def _create_node(self, mark: Any) -> RecipeNode:
        location = (
            f"{self.source}:{mark.line + 1}" if self.has_line_numbers and mark else self.source
        )
        return RecipeNode(None, location, self.directory)

    def _convert_node(self, source: yaml.Node, mark: Any, depth: int) -> RecipeNode:
        node = self._create_node(mark)
        self.value_count += 1  # An alias counts at each use.
        _check_size(node, self.value_count, depth)
        if source.tag not in _STANDARD_TAGS:
            raise node.make_error(f"the YAML tag {source.tag!r} is not allowed")
        if isinstance(source, yaml.ScalarNode):
            is_null = source.style is None and source.value in _NULLS
            return node.with_value(None if is_null else source.value)
        if isinstance(source, yaml.SequenceNode):
            return node.with_value(
                [self._convert_node(child, child.start_mark, depth + 1) for child in source.value]
            )
        mapping: dict[str, RecipeNode] = {}
        for key, value in source.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._create_node(key.start_mark).make_error("a key must be plain text")
            if key.value in mapping:
                raise self._create_node(key.start_mark).make_error(
                    f"the key {key.value!r} is given twice"
                )
            mapping[key.value] = self._convert_node(value, key.start_mark, depth + 1)
        return node.with_value(mapping)
