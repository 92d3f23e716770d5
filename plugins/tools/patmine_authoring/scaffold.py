"""`patmine new-plugin`: generates a package from the template of its kind."""

import argparse
import importlib.util
import json
import shlex
import shutil
import string
import sys
import tomllib
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from patmine import API_VERSION, Command, InputError, Registry
from patmine.common import format_name_list, format_unknown_name
from patmine_authoring.naming import PackageNames

_TEMPLATES = Path(__file__).parent / "templates"


class NewPlugin(Command):
    """Write a new plugin: a package with a component, a recipe and tests."""

    name = "new-plugin"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME", help="names the directory and the component")
        parser.add_argument(
            "--kind",
            default="measure",
            help=f"by default measure; one of {', '.join(list_template_kinds())}",
        )
        parser.add_argument(
            "--into",
            type=Path,
            default=Path(),
            metavar="FOLDER",
            help="the parent directory; by default the current one",
        )

    def run(self, arguments: argparse.Namespace, registry: Registry) -> int:
        kind = arguments.kind
        if kind not in (template_kinds := list_template_kinds()):
            if kind in registry.get_kinds():
                available = format_name_list(template_kinds)
                raise InputError(f"the kind {kind!r} has no template; these do: {available}")
            raise InputError(format_unknown_name("kind", kind, template_kinds))
        names = PackageNames.from_text(arguments.name, kind)
        names.check_available(registry)
        directory = arguments.into / names.directory
        files, usage = _render_package(names)
        _write_package(directory, files)
        print(
            f"Wrote the {kind} {names.name!r} in {directory}. Next, with this environment active:\n"
        )
        steps = [f"cd {shlex.quote(str(directory))}", _get_install_command(), "pytest", usage]
        print(*(f"  {step}" for step in steps), sep="\n")
        return 0


def list_template_kinds() -> list[str]:
    return sorted(path.stem for path in (_TEMPLATES / "kinds").glob("*.toml"))


def _read_template(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text("utf-8"))


def _render_package(names: PackageNames) -> tuple[dict[str, str], str]:
    """Return the text of each file by its path, and a command that runs the plugin."""
    values = {
        "name": names.name,
        "yaml_name": yaml.safe_dump([names.name])[2:].strip(),
        "kind": names.kind,
        "package": names.package,
        "module": names.module,
        "Class": names.class_name,
        "api": str(API_VERSION),
        "dev": json.dumps([*_get_patmine_requirements(), "pytest"]),
    }

    def substitute(text: str) -> str:
        return string.Template(text).substitute(values)

    common = _read_template(_TEMPLATES / "package.toml")
    template = common["defaults"] | _read_template(_TEMPLATES / "kinds" / f"{names.kind}.toml")
    files = common["files"] | template.pop("files", {})
    values |= {section: substitute(text).strip() for section, text in template.items()}
    values["test_imports"] = template["test_imports"]
    return {substitute(path): substitute(text) for path, text in files.items()}, values["usage"]


def _get_patmine_requirements() -> list[str]:
    """Return a requirement for the URL that patmine was installed from, if it is known.

    A bare name would be resolved on PyPI, where anyone can register it.
    """
    origin = json.loads(metadata.distribution("patmine").read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        return [f"patmine @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"]
    return [f"patmine @ {origin['url']}"] if origin else []


def _get_install_command() -> str:
    """Return the command that installs into this environment. A uv environment has no pip."""
    python = shlex.quote(sys.executable)
    has_pip = importlib.util.find_spec("pip") is not None
    installer = f"{python} -m pip install" if has_pip else f"uv pip install --python {python}"
    return f"{installer} -e . pytest"


def _write_package(directory: Path, files: dict[str, str]) -> None:
    if directory.exists() or directory.is_symlink():
        raise InputError(f"{directory} already exists; nothing was written")
    try:
        directory.mkdir(parents=True)
        try:
            for name, text in files.items():
                (directory / name).parent.mkdir(parents=True, exist_ok=True)
                (directory / name).write_text(text, "utf-8")
        except BaseException:
            shutil.rmtree(directory, ignore_errors=True)
            raise
    except OSError as error:
        raise InputError(f"cannot write {directory}: {error.strerror}") from None
