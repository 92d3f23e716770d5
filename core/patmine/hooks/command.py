"""Subcommands that plugins add to the command line."""

import argparse
from abc import ABC, abstractmethod

from patmine.hooks.component import Component
from patmine.hooks.registry import Registry


class Command(Component, ABC):
    """`patmine NAME ...`. The first line of its docstring is its help."""

    kind = "command"

    @abstractmethod
    def add_arguments(self, parser: argparse.ArgumentParser) -> None: ...

    @abstractmethod
    def run(self, arguments: argparse.Namespace, registry: Registry) -> int:
        """Return the exit status. An `InputError` becomes one line and the status 2."""
