"""A progress line on standard error."""

import contextlib
import shutil
import sys

from patmine.common.errors import printable

_MIN_LOG_INTERVAL_SECONDS = 2.0
_ERASE_LINE = "\x1b[K"


class StatusLine:
    """Redraws one line in a terminal. Elsewhere it appends lines, at increasing intervals."""

    def __init__(self, *, enabled: bool = False, redraw_interval_seconds: float = 0.2) -> None:
        self._enabled = enabled
        self._is_terminal = enabled and sys.stderr.isatty()
        self._redraw_interval_seconds = redraw_interval_seconds
        self._last_seconds = 0.0

    def is_due(self, elapsed_seconds: float) -> bool:
        """Return True if the interval since the last call of `show` has passed."""
        log_interval = max(_MIN_LOG_INTERVAL_SECONDS, self._last_seconds / 4)
        interval = self._redraw_interval_seconds if self._is_terminal else log_interval
        return self._enabled and elapsed_seconds >= self._last_seconds + interval

    def show(self, elapsed_seconds: float, fields: list[str]) -> None:
        """Write `fields` as one line, with control characters escaped."""
        self._last_seconds = elapsed_seconds
        line = printable(" | ".join(fields))
        if self._is_terminal:
            _write(f"{_ERASE_LINE}{line[: shutil.get_terminal_size().columns - 1]}\r")
        else:
            _write(f"{line}\n")

    def close(self) -> None:
        """Erase the line from a terminal. A later `show` draws it again."""
        if self._is_terminal:
            _write(_ERASE_LINE)


def _write(text: str) -> None:
    with contextlib.suppress(OSError):  # after SIGHUP the terminal is gone, but the run must finish
        print(text, end="", file=sys.stderr, flush=True)
