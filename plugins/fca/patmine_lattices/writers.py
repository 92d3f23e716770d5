"""The line diagram as a file."""

from typing import BinaryIO

from patmine import Output, Result, Writer
from patmine_lattices.diagram import MAX_DRAWN_CONCEPTS, lattice_dot, lattice_svg


class Dot(Writer):
    """The patterns' line diagram, in Graphviz's language."""

    name = "dot"
    suffixes = (".dot", ".gv")
    max_patterns = MAX_DRAWN_CONCEPTS

    def write(self, result: Output, stream: BinaryIO) -> None:
        assert isinstance(result, Result)
        stream.write(lattice_dot(result).encode())


class Svg(Writer):
    """The patterns' line diagram, as a picture."""

    name = "svg"
    suffixes = (".svg",)
    max_patterns = MAX_DRAWN_CONCEPTS

    def write(self, result: Output, stream: BinaryIO) -> None:
        assert isinstance(result, Result)
        stream.write(lattice_svg(result).encode())
