"""The standard streams, log handler and exit statuses that all commands share."""

import contextlib
import errno
import io
import logging
import os
import sys
from collections.abc import Callable, Iterator
from typing import TextIO

from patmine.common.errors import InputError, printable
from patmine.common.logs import logger
from patmine.common.signals import handle_termination

EXIT_SUCCESS, EXIT_INPUT_ERROR, EXIT_INTERRUPTED, EXIT_PIPE_CLOSED = 0, 2, 130, 141

_DISK_FULL_ERRNOS = {errno.ENOSPC, errno.EFBIG, errno.EDQUOT}
_MAX_MESSAGE_LENGTH = 2000


class _OneLineFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        text, half_length = record.getMessage(), _MAX_MESSAGE_LENGTH // 2
        if len(text) > _MAX_MESSAGE_LENGTH:  # It quotes a long value, and ends in the hint.
            text = f"{text[:half_length]} ... {text[-half_length:]}"
        return f"patmine: {printable(text)}"


def run_command(command: Callable[[], int]) -> int:
    """Run `command` and return its exit status. Log an input or resource error as one line."""
    # The outermost block delays SIGTERM and SIGHUP until the result is flushed.
    with handle_termination(), _prepare_streams(), _log_to_stderr():
        try:
            try:
                status = command()
            except SystemExit:  # Raised by --help.
                sys.stdout.flush()
                raise
            sys.stdout.flush()
        except InputError as error:
            logger.error("%s", error)
        except MemoryError:
            logger.error("out of memory; use fewer rows or columns, or a larger machine")
        except KeyboardInterrupt:
            return EXIT_INTERRUPTED
        except BrokenPipeError:
            return EXIT_PIPE_CLOSED
        except OSError as error:
            if error.errno not in _DISK_FULL_ERRNOS:
                raise
            logger.error("cannot write %s: %s", error.filename or "the result", error.strerror)
        else:
            return status
        return EXIT_INPUT_ERROR


@contextlib.contextmanager
def _log_to_stderr() -> Iterator[None]:
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLineFormatter())
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)


@contextlib.contextmanager
def _prepare_streams() -> Iterator[None]:
    """Ensure that stdout and stderr exist, write without truncation, and are flushed on exit."""
    with contextlib.ExitStack() as stack:

        def open_stream(file: int | str, encoding: str = "utf-8") -> TextIO:
            is_path = isinstance(file, str)
            return stack.enter_context(open(file, "w", 1, encoding, closefd=is_path))

        output_stream, error_stream = (
            sys.stdout or open_stream(os.devnull),
            sys.stderr or open_stream(os.devnull),
        )
        if isinstance(
            getattr(output_stream, "buffer", None), io.FileIO
        ):  # python -u: a write may be partial
            output_stream = open_stream(output_stream.fileno(), output_stream.encoding)
        stack.enter_context(contextlib.redirect_stdout(output_stream))
        stack.enter_context(contextlib.redirect_stderr(error_stream))
        for stream in (output_stream, error_stream):
            stack.callback(_flush_or_discard, stream)
        yield


def _flush_or_discard(stream: TextIO) -> None:
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
