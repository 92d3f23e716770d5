"""Derives the names of a new package from the user's input."""

import importlib.util
import re
from importlib import metadata

import attrs

from patmine import InputError, Registry
from patmine.hooks import BUILT_IN_COMMANDS

_MAX_NAME_LENGTH = 40


@attrs.frozen
class PackageNames:
    """The names of a generated package. The plugin, its component and its recipe share `name`."""

    name: str
    kind: str
    directory: str

    @classmethod
    def from_text(cls, text: str, kind: str) -> "PackageNames":
        if re.search(r"[/\\]|^\.", text):
            raise InputError(
                f"{text!r} is a path; give a name, and its parent directory with --into"
            )
        directory = "-".join(re.findall(r"[^\s_.-]+", text.lower()))
        if not re.fullmatch(r"[a-z0-9-]+", directory):
            raise InputError(f"{text!r} cannot name a package; use a to z, digits and hyphens")
        name = directory.removeprefix("patmine-")
        if name == "patmine":
            raise InputError("'patmine' is the framework's own name; choose another")
        if len(name) > _MAX_NAME_LENGTH:
            raise InputError(f"NAME has {len(name)} characters; the limit is {_MAX_NAME_LENGTH}")
        return cls(name, kind, directory)

    @property
    def package(self) -> str:
        return f"patmine-{self.name}"

    @property
    def module(self) -> str:
        """The import name. Its prefix avoids keywords and the shadowing of libraries."""
        return self.package.replace("-", "_")

    @property
    def class_name(self) -> str:
        """The component's class name. It includes the kind, to avoid keywords and imports."""
        stem = self.name.removesuffix(f"-{self.kind}")
        words = [self.kind, stem] if stem[0].isdigit() else [stem, self.kind]
        return "-".join(words).title().replace("-", "")

    def check_available(self, registry: Registry) -> None:
        """Raise `InputError` if a name is in use, since a conflict would break recipes."""
        name, kind = self.name, self.kind
        plugins = metadata.entry_points(group="patmine").names
        conflicts = {
            f"the {kind} {name!r}": registry.find_entries(kind, name)
            or (kind == "command" and name in BUILT_IN_COMMANDS),
            f"the recipe {name!r}": registry.find_entries("recipe", name),
            f"the plugin {name!r}": name in plugins,
            f"the module {self.module!r}": importlib.util.find_spec(self.module),
        }
        if conflict := next((conflict for conflict, exists in conflicts.items() if exists), None):
            raise InputError(
                f"{conflict} is already installed; choose another name, such as my-{name}"
            )
