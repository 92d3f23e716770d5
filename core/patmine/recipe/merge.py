"""Merges a recipe with those that it extends, its example, and overrides."""

from collections.abc import Sequence
from pathlib import Path

import attrs

from patmine.common.errors import InputError, format_unknown_name
from patmine.hooks.registry import Registry
from patmine.recipe.nodes import MAX_DEPTH, RecipeNode, parse_recipe_file

_SHORTHANDS = {"data": "path", "target": "column"}


def find_recipe(name: str, directory: Path, registry: Registry) -> Path:
    """Return the file `name` relative to `directory`, or else the shipped recipe `name`."""
    path = RecipeNode(name, "", directory).to_path()
    if path.is_file() or path.suffix or len(Path(name).parts) != 1:
        return path
    return Path(registry.find("recipe", name))


def merge_recipe(
    recipe: RecipeNode,
    overrides: Sequence[tuple[str, RecipeNode]],
    registry: Registry,
    *,
    has_data: bool,
    use_fallback: bool = False,
) -> RecipeNode:
    """Merge `recipe` with its ancestors and `overrides`, and with its example if it has no data."""
    layers = _load_ancestors(recipe, registry, (), use_fallback)
    files = tuple(path for layer, _ in layers for path in layer.files)
    return attrs.evolve(_merge_with_examples(layers, overrides, has_data=has_data), files=files)


def _merge_with_examples(
    layers: list[tuple[RecipeNode, RecipeNode | None]],
    overrides: Sequence[tuple[str, RecipeNode]],
    *,
    has_data: bool,
) -> RecipeNode:
    without_examples = _merge_layers([layer for layer, _ in layers], overrides)
    if has_data or find_node(without_examples, "data.path")[1] is not None:
        return without_examples
    merged = _merge_layers(
        [node for pair in layers for node in pair if node is not None], overrides
    )
    recipe_column, recipe_value = (
        find_node(without_examples, f"target.{key}")[1] for key in ("column", "value")
    )
    example_columns = [find_node(example, "target.column")[1] for _, example in layers if example]
    if recipe_column is not None and recipe_value is None and recipe_column not in example_columns:
        # The example's target.value belongs to another column.
        return _merge_layers([merged], [("target.value", RecipeNode(None, ""))])
    return merged


def find_node(root: RecipeNode, key: str) -> tuple[RecipeNode, object]:
    """Return the deepest node on the path to the dotted `key`, and the key's value or None."""
    node = root
    for part in key.split("."):
        children = node.value
        if isinstance(children, list):
            children = {str(index): child for index, child in enumerate(children)}
        if not isinstance(children, dict) or part not in children:
            return node, None
        node = children[part]
    return node, node.value


def _load_ancestors(
    recipe: RecipeNode, registry: Registry, visited_paths: tuple[Path, ...], use_fallback: bool
) -> list[tuple[RecipeNode, RecipeNode | None]]:
    """Return `recipe` and its ancestors, each with its example, the root ancestor first."""
    sections = _get_sections(recipe)
    parent, example = sections.pop("extends", None), sections.pop("example", None)
    layer = (recipe.with_value(sections), example and example.with_value(_get_sections(example)))
    if (fallback := sections.pop("fallback", None)) is not None and use_fallback:
        parent, layer = fallback, (attrs.evolve(recipe, value={}), None)
    if parent is None:
        return [layer]
    if not isinstance(parent.value, str):
        raise parent.make_error("expected a recipe's name or path", "extends")
    try:
        path = find_recipe(parent.value, parent.directory, registry)
        if path.resolve() in visited_paths or len(visited_paths) >= MAX_DEPTH:
            raise InputError(f"{path} extends itself, or over {MAX_DEPTH} recipes")
        inherited = parse_recipe_file(path)
    except InputError as error:
        raise parent.make_error(str(error), "extends") from None
    return [
        *_load_ancestors(inherited, registry, (*visited_paths, path.resolve()), use_fallback),
        layer,
    ]


def _get_sections(recipe: RecipeNode) -> dict[str, RecipeNode]:
    if not isinstance(recipe.value, dict):
        raise recipe.make_error("expected a mapping with keys such as data, target and search")
    return {key: _expand_shorthand(key, node) for key, node in recipe.value.items()}


def _expand_shorthand(key: str, node: RecipeNode) -> RecipeNode:
    """Expand a shorthand such as `data: x.csv` to `data: {path: x.csv}`."""
    is_shorthand = key in _SHORTHANDS and isinstance(node.value, str)
    return node.with_value({_SHORTHANDS[key]: node}) if is_shorthand else node


def _merge_layers(
    layers: list[RecipeNode], overrides: Sequence[tuple[str, RecipeNode]]
) -> RecipeNode:
    merged = layers[0]
    for layer in layers[1:]:
        merged = _merge_nodes(merged, layer)
    for key, value in overrides:
        parts = key.split(".", 2 if key.startswith("data.types.") else MAX_DEPTH)
        merged = _apply_override(merged, parts, _expand_shorthand(key, value))
    return merged


def _get_children(node: RecipeNode) -> dict[str, RecipeNode] | None:
    """Return the children of `node`, or None. A bare name is short for `{use: name}`."""
    if isinstance(node.value, str | type):
        return {"use": node}
    return node.value if isinstance(node.value, dict) else None


def _merge_nodes(old: RecipeNode, new: RecipeNode) -> RecipeNode:
    old_children, new_children = _get_children(old), _get_children(new)
    if (
        old_children is None
        or new_children is None
        or (not isinstance(old.value, dict) and new_children.keys() == {"use"})
    ):
        return new
    if not isinstance(new.value, dict) and "use" not in old_children:
        return new
    if "use" in new_children and (
        "use" not in old_children or old_children["use"].value != new_children["use"].value
    ):
        old_children = {
            key: attrs.evolve(node, inherited=True) for key, node in old_children.items()
        }
    merged = {
        key: _merge_nodes(old_children[key], node) if key in old_children else node
        for key, node in new_children.items()
    }
    return (new if "use" in new_children else old).with_value(old_children | merged)


def _apply_override(node: RecipeNode | None, parts: list[str], value: RecipeNode) -> RecipeNode:
    if not parts:
        return value if node is None else _merge_nodes(node, value)
    head, *rest = parts
    if node is not None and isinstance(node.value, list):
        items = list(node.value)
        index = _find_item_index(items, head, value)
        items[index] = _apply_override(items[index], rest, value)
        return node.with_value(items)
    child = ((node and _get_children(node)) or {}).get(head)
    if head == "use" or child is None:
        change = value.with_value({head: _apply_override(None, rest, value)})
        return change if node is None else _merge_nodes(node, change)
    assert node is not None
    return node.with_value(
        (_get_children(node) or {}) | {head: _apply_override(child, rest, value)}
    )


def _find_item_index(items: list[RecipeNode], part: str, value: RecipeNode) -> int:
    """Return the index of the item that `part` names, by index or by component name."""
    names = [str(find_node(item, "use")[0].value) for item in items]
    indices = [str(index) for index in range(len(items))]
    for choices in (indices, names):
        if part in choices:
            return choices.index(part)
    raise value.make_error(format_unknown_name("list item", part, names + indices))
