"""Limits a listing on a terminal to one screen."""

import math
import shutil
import time
from collections.abc import Iterator

import attrs

from patmine.common.logs import logger
from patmine.patterns.batch import Patterns
from patmine.results.pattern import Pattern, PatternStream, to_json
from patmine.results.result import Result
from patmine.runner.stream import Run

_RESERVED_LINES = 8  # For the header, the summary, messages and the prompt.
_MIN_LINES = 16
_METRICS_WIDTH = 30  # An estimate of the table's width left of the description.
_COUNT_TIMEOUT_SECONDS = 1.0  # Counting the patterns that are not shown ends after this.


@attrs.frozen
class Screenful:
    """The first patterns of a run. `pattern_count` is a lower bound unless `is_count_exact`."""

    result: Result
    pattern_count: int
    is_count_exact: bool

    def log_omission(self) -> None:
        if self.pattern_count > len(self.result):
            logger.warning(
                "showing %s of %s%s patterns; to get them all, add --output FILE or pipe to less",
                len(self.result),
                f"{self.pattern_count:,}",
                "" if self.is_count_exact else " or more",
            )


def read_screenful(run: Run, *, is_table: bool) -> Screenful:
    """Read the patterns that fit on the terminal, then count the rest until the timeout."""
    size = shutil.get_terminal_size()
    remaining_lines = max(size.lines - _RESERVED_LINES, _MIN_LINES)
    text_width = max(size.columns - _METRICS_WIDTH * is_table, _METRICS_WIDTH)
    patterns = run.patterns
    assert isinstance(patterns, PatternStream)
    batches: Iterator[Patterns] = iter(patterns.batches)
    visible_patterns: list[Pattern] = []
    pattern_count = 0
    for batch in batches:
        pattern_count += len(batch)
        for pattern in PatternStream([batch]):
            text = pattern.description if is_table else to_json(pattern.to_dict())
            remaining_lines -= max(math.ceil(len(text) / text_width), 1)
            if remaining_lines < 0 and visible_patterns:
                break
            visible_patterns.append(pattern)
        if pattern_count > len(visible_patterns):
            break
    deadline, is_count_exact = time.monotonic() + _COUNT_TIMEOUT_SECONDS, True
    for batch in batches:
        pattern_count += len(batch)
        if time.monotonic() > deadline:
            is_count_exact = False
            break
    result = Result(
        run.recipe, run.provenance, run.stopped, run.stats, visible_patterns, space=run.space
    )
    return Screenful(result, pattern_count, is_count_exact)
