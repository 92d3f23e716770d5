"""Generates a Markdown reference from the hooks, the base classes and the components' options."""

import argparse
import inspect
import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import patmine
from patmine import API_VERSION, Component, Registry
from patmine.hooks import HOOK_KINDS, REQUIRED, get_help_text, get_hook_specs
from patmine_authoring.document_command import DocumentCommand

_BUILT_IN_PACKAGE = "patmine"


class Reference(DocumentCommand):
    """Print a package's components and their options, in Markdown."""

    name = "reference"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "package",
            nargs="?",
            default=_BUILT_IN_PACKAGE,
            help="by default patmine itself, with its hooks",
        )
        super().add_arguments(parser)

    def render(self, arguments: argparse.Namespace, registry: Registry) -> str:
        return reference(registry, arguments.package)


def reference(registry: Registry, package: str = _BUILT_IN_PACKAGE) -> str:
    """Return the reference of `package`, independent of its version and of other plugins."""
    by_kind: dict[str, list[dict[str, Any]]] = {}
    for component in patmine.catalogue(registry, [package])["components"]:
        by_kind.setdefault(component["kind"], []).append(component)
    command = "patmine reference" + (f" {package}" if package != _BUILT_IN_PACKAGE else "")
    blocks = [f"# Reference\n\n`{command} --output PATH` generates this page from the code."]
    if package == _BUILT_IN_PACKAGE:
        blocks += (
            f"## Hooks\n\nThis is version {API_VERSION} of the plugin API.",
            _render_hooks(by_kind),
        )
    for kind, components in by_kind.items():
        blocks.append(f"## Kind: {kind}")
        if package == _BUILT_IN_PACKAGE:
            entry = next(
                e for e in registry.get_entries(kind) if e.plugin == components[0]["plugin"]
            )
            blocks += _render_base_class(entry.value)
        for component in sorted(components, key=lambda component: component["name"]):
            blocks += _render_component(component)
    return "\n\n".join(blocks) + "\n"


def _render_hooks(documented_kinds: Collection[str]) -> str:
    rows = []
    for hook, spec in get_hook_specs().items():
        kind = HOOK_KINDS.get(hook)
        base_name = (kind or "component").capitalize()
        returned = f"subclasses of `patmine.{base_name}`" if hook in HOOK_KINDS else "paths"
        link = f"[{kind}](#kind-{kind})" if kind in documented_kinds else kind or ""
        rows.append([f"`{hook}()`", returned, link, _escape_markdown(get_help_text(spec))])
    return _render_table(["hook", "returns", "kind", "purpose"], rows)


def _render_base_class(cls: type[Component]) -> Iterator[str]:
    """Yield the description and the method table of the base class of the kind of `cls`."""
    base = next(ancestor for ancestor in reversed(cls.__mro__) if "kind" in vars(ancestor))
    qualified_name = f"{base.__module__.partition('.')[0]}.{base.__name__}"
    yield f"Base class `{qualified_name}`. {_escape_markdown(inspect.cleandoc(base.__doc__ or ''))}"
    rows = []
    for name, member in vars(base).items():
        function = getattr(member, "fget", getattr(member, "__func__", member))
        if name.startswith("_") or not inspect.isfunction(function):
            continue
        _, *parameters = inspect.signature(function).parameters
        call = name if isinstance(member, property) else f"{name}({', '.join(parameters)})"
        is_required = getattr(function, "__isabstractmethod__", False)
        description = _escape_markdown(inspect.cleandoc(function.__doc__ or ""))
        rows.append([f"`{call}`", "yes" if is_required else "", description])
    if rows:
        yield _render_table(["method", "required", "contract"], rows)


def _render_component(component: dict[str, Any]) -> Iterator[str]:
    yield f"### {component['kind']} `{component['name']}`"
    sentences = [_escape_markdown(component["help"]), f"From the plugin `{component['plugin']}`."]
    for verb in ("offers", "needs"):
        if component[verb]:
            sentences.append(
                f"It {verb} {', '.join(f'`{ability}`' for ability in component[verb])}."
            )
    yield " ".join(sentences).strip()
    rows = [
        [
            f"`{name}`",
            f"`{option['type']}`",
            _format_default(option["default"]),
            _escape_markdown(option["help"]),
        ]
        for name, option in component["options"].items()
    ]
    if rows:
        yield _render_table(["option", "type", "default", "meaning"], rows)


def _format_default(value: Any) -> str:
    return "required" if value == REQUIRED else f"`{json.dumps(value, default=str)}`"


def _escape_markdown(text: str) -> str:
    """Join `text` into one line, and escape Markdown syntax outside code spans."""
    pieces = " ".join(text.split()).split("`")
    escapes = str.maketrans({character: f"\\{character}" for character in "*<"})
    pieces[::2] = [piece.translate(escapes) for piece in pieces[::2]]
    return "`".join(pieces)


def _render_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines
    )
