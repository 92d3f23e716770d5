"""The base class of commands that write one generated document."""

import argparse
import sys
from abc import abstractmethod
from pathlib import Path

from patmine import Command, InputError, Registry
from patmine.common import replace_atomically


class DocumentCommand(Command):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--output", type=Path, metavar="PATH", help="write here, not to stdout")

    @abstractmethod
    def render(self, arguments: argparse.Namespace, registry: Registry) -> str: ...

    def run(self, arguments: argparse.Namespace, registry: Registry) -> int:
        content = self.render(arguments, registry).encode()
        if arguments.output is None:
            sys.stdout.buffer.write(content)
            return 0
        try:
            with replace_atomically(arguments.output) as stream:
                stream.write(content)
        except OSError as error:
            raise InputError(f"cannot write {arguments.output}: {error.strerror}") from None
        return 0
