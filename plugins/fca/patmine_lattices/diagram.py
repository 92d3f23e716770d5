"""Line diagrams with reduced labelling, laid out by Graphviz."""

import contextlib
import html
import os
import re
import textwrap
from collections.abc import Iterator, Sequence

import numpy as np

from patmine import InputError, Pattern, Result, printable
from patmine.common import truncate_text
from patmine_lattices.order import is_ordered_by_intent, parents_of

MAX_DRAWN_CONCEPTS = 300
MAX_EDGES = 1200

_MAX_LABEL_NAMES = 8
_MAX_NUMBERED_ROWS = 30  # More row numbers would make the diagram unreadable.
_MAX_TOOLTIP_NAMES = 200
_MAX_LINE_LENGTH = 26
_MAX_NAME_LENGTH = 80
_STDERR_FD = 2
_CONJUNCT_PATTERN = re.compile(r'(?:"(?:[^"\\]|\\.)*"|(?! and ).)+|( and )', re.DOTALL)
# These fonts are equally wide, so names fit their boxes whichever one the viewer has.
_STYLE = """\
  graph [ranksep=0.55, nodesep=0.22, pad=0.2, outputorder=edgesfirst, tooltip=" "];
  node [fontname="DejaVu Sans Mono,Menlo,Courier New,monospace", fontsize=10, shape=box,
        style="rounded,filled", color="#55606e", width=0.3, height=0.25, margin="0.12,0.04"];
  edge [color="#8993a0", tooltip=" "];"""


def lattice_dot(result: Result) -> str:
    """Return the line diagram of `result` in the DOT language, general patterns first.

    Each item labels the most general pattern that has it, and each row the most specific.
    """
    if len(result) > MAX_DRAWN_CONCEPTS:
        raise _make_size_error(f"{MAX_DRAWN_CONCEPTS} patterns")
    extents = result.membership().T
    parents = parents_of(result)
    if sum(map(len, parents)) > MAX_EDGES:
        raise _make_size_error(f"{MAX_EDGES:,} lines")
    labelled_rows = extents & (bool(result.row_names) or extents.shape[1] <= _MAX_NUMBERED_ROWS)
    labelled_rows &= not is_ordered_by_intent(result)
    for child, parent_indices in enumerate(parents):
        labelled_rows[parent_indices] &= ~extents[child]
    intents = [_list_intent_terms(pattern) for pattern in result]
    lines = ["graph lattice {", _STYLE]
    if result.stopped != "complete":
        lines.append('  label="Partial: the search did not finish"; fontname=Helvetica;')
    for node, pattern in enumerate(result):
        inherited = {item for parent in parents[node] for item in intents[parent]}
        items = [item for item in intents[node] if item not in inherited]
        rows = np.flatnonzero(labelled_rows[node])
        names = [
            result.row_names[row] if result.row_names else f"row {row + 1}"
            for row in rows[:_MAX_TOOLTIP_NAMES]
        ]
        lines.append(f"  {node} [{_format_node_attributes(pattern, items, names, len(rows))}];")
    lines += [
        f"  {parent} -- {node};"
        for node, parent_indices in enumerate(parents)
        for parent in parent_indices
    ]
    return "\n".join([*lines, "}\n"])


def lattice_svg(result: Result) -> str:
    """Return the diagram of `result` as one `<svg>` element, for a file or an HTML page."""
    import pygraphviz

    graph = pygraphviz.AGraph(string=lattice_dot(result))
    with _suppress_stderr():
        document: str = graph.draw(format="svg", prog="dot").decode()
    return document[document.index("<svg") :]


@contextlib.contextmanager
def _suppress_stderr() -> Iterator[None]:
    """Hide the bundled Fontconfig's warnings about newer system settings. Errors still raise."""
    with contextlib.ExitStack() as cleanup:
        with contextlib.suppress(OSError), open(os.devnull, "wb") as null_device:  # noqa: PTH123
            saved_fd = os.dup(_STDERR_FD)
            cleanup.callback(os.close, saved_fd)
            cleanup.callback(os.dup2, saved_fd, _STDERR_FD)
            os.dup2(null_device.fileno(), _STDERR_FD)
        yield


def _make_size_error(limit: str) -> InputError:
    return InputError(
        f"a diagram of over {limit} cannot be read; raise constraints.min_support, or keep the "
        "most frequent patterns with --set 'filters=[{use: rank, k: 50}]'"
    )


def _list_intent_terms(pattern: Pattern) -> list[str]:
    """Return the terms of `pattern` that a more specific pattern inherits."""
    for field in ("intent", "items"):
        if field in pattern.fields:
            return list(map(str, pattern.fields[field]))
    if "conditions" not in pattern.fields:
        return [pattern.description]
    parts = _CONJUNCT_PATTERN.finditer(pattern.description if pattern.fields["conditions"] else "")
    return [part[0] for part in parts if not part[1]]


def _format_node_attributes(
    pattern: Pattern, items: Sequence[str], names: Sequence[str], row_count: int
) -> str:
    cells = [
        *(f'<font color="#12498c"><b>{line}</b></font>' for line in _wrap_names(items, len(items))),
        f'<font color="#55606e" point-size="9">{pattern.support:,}</font>',
        *(f'<font color="#7a3c00">{line}</font>' for line in _wrap_names(names, row_count)),
    ]
    table = "".join(f"<tr><td>{cell}</td></tr>" for cell in cells)
    label = f'<table border="0" cellspacing="0" cellpadding="0">{table}</table>'
    fill = "#e6effa" if items else "#fdf3e5" if names else "white"
    tooltip = textwrap.shorten(" | ".join([pattern.description, ", ".join(names)]), 2000)
    return f'label=<{label}>, fillcolor="{fill}", tooltip="{_escape_label(tooltip)}"'


def _wrap_names(names: Sequence[str], total_count: int) -> Iterator[str]:
    """Yield escaped label lines for `names`, the first of `total_count` names."""
    if total_count > _MAX_LABEL_NAMES:
        names = [*names[: _MAX_LABEL_NAMES - 1], f"and {total_count - _MAX_LABEL_NAMES + 1:,} more"]
    line = ""
    for name in names:
        name = truncate_text(name, _MAX_NAME_LENGTH)
        if line and len(line) + len(name) > _MAX_LINE_LENGTH:
            yield _escape_label(line + ",")
            line = ""
        name = name or '""'
        line = f"{line}, {name}" if line else name
    if line:
        yield _escape_label(line)


def _escape_label(text: str) -> str:
    """Escape the markup, entities and backslashes that Graphviz would interpret in `text`."""
    return html.escape(printable(text)).replace("\\", "\\\\")
