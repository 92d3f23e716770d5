"""Parses the manual's code blocks, and runs them in a copy of the repository's examples.

CONTRIBUTING.md specifies what each kind of block must satisfy.
"""

import contextlib
import doctest
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

import patmine
from patmine.cli import main
from support.paths import REPOSITORY_ROOT

FENCE_PATTERN = re.compile(r"^ *```([^\n]*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
SKIPPED_COMMANDS = {
    "installs patmine": r"pip install (uv|\"?\.(\[dask\]\")?)$",
    "starts a cluster, as .ci/installs.py does": r"dask .* &$|patmine run .* workers=tcp://\S+$",
    "is a benchmark": r"uv run python (-m )?benchmarks\b",
    "would run these tests again": r"uv run pytest\b|\.ci/run$",
}


class CodeBlock(NamedTuple):
    line: int
    kind: str
    options: dict[str, str]
    text: str


def iter_code_blocks(page):
    text = page.read_text(encoding="utf-8")
    for fence in FENCE_PATTERN.finditer(text):
        kind, *options = fence[1].split() or [""]
        line = text.count("\n", 0, fence.start()) + 1
        yield CodeBlock(line, kind, dict(option.split("=") for option in options), fence[2])


def split_commands(text):
    lines = text.replace("\\\n", "").splitlines()
    return [command for line in lines if (command := re.sub(r"(^|\s+)# .*", "", line).strip())]


def matches_output(printed, expected):
    """Return True if `printed` matches `expected`, in which `...` matches any text."""
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE  # Omitted rows affect column widths.
    return doctest.OutputChecker().check_output(expected, printed, flags)


class ExampleRunner:
    def __init__(self, capfd):
        self._capfd = capfd
        self._printed = None
        self._site = Path("site").resolve()
        self.unused_files = set()
        for directory in ("recipes", "examples"):
            shutil.copytree(REPOSITORY_ROOT / directory, directory)
        Path("docs").mkdir()

    def run_block(self, block):
        self.unused_files = {name for name in self.unused_files if name not in block.text}
        if name := block.options.get("file"):
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(block.text, encoding="utf-8")
            self.unused_files.add(Path(name).parts[0])
            return
        assert hasattr(self, f"check_{block.kind}"), f"a ```{block.kind} block cannot be checked"
        self._printed = getattr(self, f"check_{block.kind}")(block.text, **block.options)

    def check_python(self, code):
        names = {"__name__": "__main__"}
        try:
            exec(code, names)
        finally:
            for value in names.values():
                if isinstance(value, type) and issubclass(value, patmine.Component):
                    patmine.unregister(value)
        printed = self._capfd.readouterr().out
        assert printed, "the example prints nothing"
        return printed

    def check_text(self, expected):
        assert self._printed, "a text block must follow the Python that prints it"
        assert matches_output(self._printed, expected), self._printed

    def check_sh(self, text):
        for command in split_commands(text):
            self._run_command(command)

    def check_console(self, text):
        preamble, *exchanges = re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.MULTILINE)
        assert not preamble
        for exchange in exchanges:
            command, _, expected = exchange.partition("\n")
            printed = self._run_command(*split_commands(command))
            assert matches_output(printed, expected), printed

    def check_yaml(self, text, extends=None):
        """Run `text` as a recipe, or as keys added to the recipe `extends`."""
        extends_line = f"extends: {extends}\n" if extends else ""
        Path("block.yaml").write_text(extends_line + text, "utf-8")
        self._run_patmine("run", "block.yaml", "--count")

    def check_json(self, text, recipe):
        """Assert that `text` is a subset of the JSON result of `recipe`."""
        written = json.loads(self._run_patmine("run", recipe, "--format", "json"))
        assert _is_subset(json.loads(text), written), written

    def check_toml(self, text):
        """Assert that `text` is a subset of a generated plugin's pyproject.toml."""
        self._run_patmine("new-plugin", "my-plugin", "--into", "toml")
        written = tomllib.loads(Path("toml/my-plugin/pyproject.toml").read_text("utf-8"))
        assert _is_subset(tomllib.loads(text), written), written

    def check_usage(self, text):
        for usage in re.split(r"^patmine ", text, flags=re.MULTILINE)[1:]:
            with contextlib.suppress(SystemExit):
                main([usage.split()[0], "--help"])
            actual = self._capfd.readouterr().out.partition("\n\n")[0]
            assert actual.startswith("usage:"), usage
            assert set(re.findall(r"--[\w-]+", usage)) == set(re.findall(r"--[\w-]+", actual)), (
                actual
            )

    def _run_command(self, command):
        if any(re.match(pattern, command) for pattern in SKIPPED_COMMANDS.values()):
            return ""
        match shlex.split(command.replace("uv run patmine ", "patmine ", 1)):
            case ["cd", directory]:
                os.chdir(directory)
                return ""
            case ["pip", "install", "-e", directory, "pytest"]:
                # Keep the plugin out of the test environment.
                options = f"--no-deps --python {shlex.quote(sys.executable)} --target"
                command = f"uv pip install {options} {shlex.quote(str(self._site))} -e {directory}"
            case ["patmine", *words] if not (self._site.exists() or {"|", ">"} & set(words)):
                return self._run_patmine(*words)
        return self._run_shell(command)

    def _run_patmine(self, *words):
        status = main(words)
        out, err = self._capfd.readouterr()
        assert status == 0, f"{words}\n{out}{err}"
        return out

    def _run_shell(self, command):
        variables = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
        variables["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{variables['PATH']}"
        if self._site.exists():
            variables["PYTHONPATH"] = os.pathsep.join([str(self._site), str(Path("src").resolve())])
        shell = ["bash", "-o", "pipefail", "-c", command]
        process = subprocess.run(shell, env=variables, capture_output=True, text=True)
        assert process.returncode == 0, f"{command}\n{process.stdout}{process.stderr}"
        return process.stdout


def _is_subset(expected, actual):
    """Return True if `expected` is `actual` less some keys, list tails or trailing decimals."""
    match expected:
        case "...":
            return True
        case dict():
            return all(
                key in actual and _is_subset(value, actual[key]) for key, value in expected.items()
            )
        case list():
            return len(expected) <= len(actual) and all(map(_is_subset, expected, actual))
        case float():
            return expected == round(actual, len(str(expected).partition(".")[2]))
    return expected == actual
