"""Seeded mutations of text and of documents. PATMINE_FUZZ=50 runs 50 times as many cases."""

import contextlib
import copy
import os
import random
import re
import warnings

from patmine import InputError

CASE_COUNT_FACTOR = float(os.environ.get("PATMINE_FUZZ", "1"))

TOKENS = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"#%&'*,-./:;<=>?@[\\]{|}~!^$()+\x0b\x0c\x1a\x1c\xff"),
    *b"-1 -2 0 1 00 1e999 -1e999 1e308 1e-999 nan inf null true 0x10 1_0 -> t10 \\u0000".split(),
    *b"9223372036854775807 9223372036854775808 -9223372036854775808 4294967296".split(),
    *b'\\ud800 \\U99999999 "" [] {} .* ^.*$ 2024-02-30 0001-01-01 25:61 Total'.split(),
    *(text.encode() for text in ("\u0663", "\u00b2", "\u2028", "\x85", "\ufeff", "\u0130")),
    b"9" * 400,
    b"9" * 5000,
]
VALUES = [None, True, 0, -1, 0.5, 2**63, 10**400, 1e308, float("inf"), float("nan"), "", "x"]
VALUES += ["\0", "\ud800", "~nobody-here/x", "a" * 5000, [], [None], [[1]], {}, {"use": None}]


def iter_mutated_texts(sample, count):
    """Yield `count` copies of `sample`, each with one to three mutations."""
    rng = random.Random(sample)
    for _ in range(int(count * CASE_COUNT_FACTOR)):
        text = sample
        for _ in range(rng.choice([1, 1, 2, 3])):
            text = _mutate_text(text, rng)
        yield text


def _mutate_text(text, rng):
    split_pattern = rng.choice([rb"[\s\S]", rb"\w+|\W", rb"\w+|\W", rb"[^\n]*\n|[^\n]+"])
    parts = re.findall(split_pattern, text) or [b""]
    index, other_part = rng.randrange(len(parts)), rng.choice(parts)
    token = rng.choice(TOKENS)
    match rng.randrange(12):
        case 0:
            return b"".join(parts[:index])
        case 1:
            return text.replace(parts[index], token)
        case operation:
            parts[index] = [b"", parts[index] * 2, other_part, token, token + parts[index]][
                operation % 5
            ]
    return b"".join(parts)


def iter_mutated_documents(sample, count):
    """Yield `count` copies of `sample`, each with one nested value removed or replaced."""
    rng = random.Random(0)
    for _ in range(int(count * CASE_COUNT_FACTOR)):
        document = copy.deepcopy(sample)
        container, key = rng.choice(list(_iter_entries(document)))
        if rng.random() < 0.15:
            del container[key]
        else:
            container[key] = rng.choice(VALUES)
        yield document


def _iter_entries(container):
    for key in container if isinstance(container, dict) else range(min(len(container), 2)):
        yield container, key
        if isinstance(container[key], dict | list):
            yield from _iter_entries(container[key])


class OutcomeCounter:
    """Counts accepted and rejected inputs. Any exception but `InputError` fails the test."""

    def __init__(self):
        self.accepted_count = self.rejected_count = 0

    @contextlib.contextmanager
    def record(self, case):
        try:
            with warnings.catch_warnings(action="error", category=RuntimeWarning):
                yield
            self.accepted_count += 1
        except InputError:
            self.rejected_count += 1
        except BaseException as error:  # A Polars panic is not an Exception.
            error.add_note(re.sub(r"(.)\1{30,}", r"\1\1\1...", f"input: {case!r}")[:600])
            raise

    def assert_both_occurred(self):
        assert self.accepted_count
        assert self.rejected_count
