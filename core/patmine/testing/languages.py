"""Laws for every language."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from patmine.jit.bitset import pack_bits
from patmine.patterns.language import Language
from patmine.patterns.object_space import ObjectSpace
from patmine.patterns.space import Space, iter_descriptions
from patmine.results.apply import NewRows, apply_patterns
from patmine.results.pattern import Pattern
from patmine.testing import closures, trees
from patmine.testing.components import copy_by_pickle
from patmine.testing.errors import NotClaimed, require
from patmine.testing.laws import (
    find_return_type_error,
    law,
    report_exceptions,
    require_enough,
    require_same,
    serialize_json,
)
from patmine.testing.sample_patterns import (
    ROOT,
    Harness,
    Words,
    create_harness,
    decode_patterns,
    encode_patterns,
    sample_indices,
    sample_steps,
    to_records,
)
from patmine.testing.trial import Trial

_PATTERNS_PER_SOURCE = 60


def _collect_patterns(trial: Trial, harness: Harness) -> list[Words]:
    """Return patterns from each ability of the language, or else from the recipe's search."""
    sources: list[list[Words]] = []
    if "steps" in harness.offers:
        sources += [[ROOT], [step.child for step in sample_steps(harness)]]
    if "closure" in harness.offers:
        closed = filter(
            None,
            (closures.compute_meet(harness, rows) for rows in closures.sample_row_sets(harness)),
        )
        sources.append(
            [words for words in closed if harness.space.is_listed(np.array(words, np.int32))]
        )
    for family in trees.get_families(harness):
        sources.append([node.words for node in trees.traverse_tree(harness, family).nodes])
    if not sources:
        found = to_records(trial.explore(harness.problem))
        harness.space = (
            found[0].space if found else harness.space
        )  # a search may encode its own results
        sources.append([record.words for record in found])
    chosen = (
        source[index]
        for source in sources
        for index in sample_indices(len(source), _PATTERNS_PER_SOURCE)
    )
    return list(dict.fromkeys(chosen))


def _sample_patterns(trial: Trial) -> tuple[Harness, list[Words]]:
    harness = create_harness(trial)
    return harness, require_enough(_collect_patterns(trial, harness), "two patterns", 2)


def _format_pattern_and_cover(harness: Harness, words: Words) -> str:
    return (
        f"{harness.format_pattern(words)} on {harness.format_rows(harness.get_covered_rows(words))}"
    )


@law(Language)
def methods_return_their_types(trial: Trial) -> None:
    """In plain Python, patterns are hashable, and `select` gives one boolean for each row."""
    try:
        harness, patterns = trial.get_cached(_sample_patterns)
        for words in patterns:
            harness.get_covered_rows(words)
    except Exception as error:
        if return_error := find_return_type_error(error):
            raise AssertionError(str(return_error)) from None
        raise


@law(Language)
def covers_are_written_whole(trial: Trial) -> None:
    """`cover` overwrites all of `out`, and sets no bit past the last row."""
    harness, patterns = trial.get_cached(_sample_patterns)
    for words in patterns:
        candidate = harness.create_candidate(words)
        expected_cover = candidate.cover.copy()
        padding_bits = expected_cover & ~pack_bits(np.ones(harness.space.rows, bool))
        require(
            not padding_bits.any(),
            f"{harness.format_pattern(words)} has a row past the last of {harness.space.rows}",
        )
        candidate.cover[:] = ~np.uint64(0)
        harness.space.cover(candidate.words, candidate.cover)
        require(
            (candidate.cover == expected_cover).all(),
            f"{harness.format_pattern(words)} has "
            f"{len(harness.read_rows(expected_cover))} rows when out starts empty, and another "
            f"cover, of {len(harness.read_rows(candidate.cover))} rows, when it starts full",
        )


@law(Language)
def descriptions_tell_patterns_apart(trial: Trial) -> None:
    """A description is text with JSON fields, and equal ones cover the same rows."""
    harness, patterns = trial.get_cached(_sample_patterns)
    seen: dict[tuple[str, str], Words] = {}
    for words in patterns:
        description = harness.space.describe(np.array(words, np.int32))
        require(isinstance(description.text, str), f"a pattern's text is {description.text!r}")
        first_match = seen.setdefault(
            (
                description.text,
                serialize_json(dict(description.fields), harness.format_pattern(words)),
            ),
            words,
        )
        differing_rows = harness.get_covered_rows(first_match) ^ harness.get_covered_rows(words)
        require(
            not differing_rows,
            f"two patterns read {description.text!r}, "
            f"but differ in {harness.format_rows(differing_rows)}",
        )


@law(Language)
def batches_read_as_single_patterns(trial: Trial) -> None:
    """`wording` describes each pattern of a batch as `describe` does individually."""
    harness, patterns = trial.get_cached(_sample_patterns)
    wording = harness.space.wording(*encode_patterns(patterns))
    if wording is None:
        raise NotClaimed("the space has no wording")
    single_descriptions = [harness.space.describe(np.array(words, np.int32)) for words in patterns]
    require_same(list(iter_descriptions(wording)), single_descriptions, ("in a batch", "alone"))


@law(Language)
def binding_repeats(trial: Trial) -> None:
    """Two spaces of one task give the same patterns in the same order."""
    samples = [trial.get_cached(_sample_patterns), _sample_patterns(trial)]
    first, second = (
        [_format_pattern_and_cover(harness, words) for words in patterns]
        for harness, patterns in samples
    )
    require_same(first, second, ("in one space", "in another"))


@law(Language)
def patterns_travel(trial: Trial) -> None:
    """What one copy of a space exports pickles, and is the same once another copy imports it."""
    harness, patterns = trial.get_cached(_sample_patterns)
    other_harness, reversed_patterns = (
        create_harness(trial),
        patterns[::-1],
    )  # Not in creation order.
    if harness.space is not harness.problem.space:
        raise NotClaimed("the search encodes the patterns, and not the language")
    with report_exceptions("export_patterns, pickling and import_patterns"):
        imported = decode_patterns(
            *other_harness.space.import_patterns(
                copy_by_pickle(harness.space.export_patterns(*encode_patterns(reversed_patterns)))
            )
        )
    require(len(imported) == len(patterns), f"{len(patterns)} patterns arrive as {len(imported)}")
    for words, imported_words in zip(patterns, reversed(imported), strict=True):
        sent = _format_pattern_and_cover(harness, words)
        with report_exceptions(f"reading {sent} in the other copy"):
            received = _format_pattern_and_cover(other_harness, imported_words)
        is_same = sent == received and harness.get_covered_rows(
            words
        ) == other_harness.get_covered_rows(imported_words)
        require(is_same, f"{sent} arrives as {received}")


@law(Language)
def conditions_select_the_cover(trial: Trial) -> None:
    """A pattern's `conditions`, applied to the data, select exactly its rows."""
    harness, patterns = trial.get_cached(_sample_patterns)
    descriptions = {words: harness.space.describe(np.array(words, np.int32)) for words in patterns}
    described_patterns = {
        words: Pattern(description.text, 0, None, description.fields, harness.task.cleaning)
        for words, description in descriptions.items()
        if "conditions" in description.fields
    }
    if not described_patterns:
        raise NotClaimed("its patterns have no field 'conditions'")
    new_rows = NewRows(trial.source, {}, trial.registry)
    selected, _ = apply_patterns(
        described_patterns.values(), trial.recipe.to_dict()["data"], new_rows
    )
    for (words, pattern), mask in zip(
        described_patterns.items(), selected[harness.task.source_rows].T, strict=True
    ):
        members = harness.space.members(harness.create_candidate(words).cover[None])[0]
        if (members != mask).any():
            raise AssertionError(
                f"{pattern.description!r} covers {members.sum()} rows, but "
                f"{pattern.fields['conditions']} select {mask.sum()}; "
                f"they differ in {harness.format_rows(np.flatnonzero(members != mask))}"
            )


def get_pattern_length(space: Space, words: Words) -> int | None:
    """Return the length that `max_length` limits, or None if the kernel cannot determine it."""
    array = np.array(words, np.int32)
    if isinstance(space, ObjectSpace):
        pattern: Any = ObjectSpace.export_patterns(space, array, np.zeros(1, np.int64))[0]
        with report_exceptions(f"length({pattern!r})"):
            return space.length(pattern)
    conditions = space.describe(array).fields.get("conditions")
    return None if conditions is None else len({condition["column"] for condition in conditions})


def require_long_pattern(lengths: Iterable[int | None]) -> None:
    known = [length for length in lengths if length is not None]
    if not known:
        raise NotClaimed("the kernel cannot determine the length of these patterns")
    if max(known) < 2:
        raise NotClaimed("with no limit, no pattern here is longer than 1")


@law(Language)
def max_length_limits_the_space(trial: Trial) -> None:
    """No pattern is longer than `max_length`. If lengths are hidden, the limit has some effect."""
    unlimited, patterns = trial.get_cached(_sample_patterns)
    if get_pattern_length(unlimited.space, patterns[-1]) is None:
        harnesses = [Harness(trial.problem(max_length=limit)) for limit in (1, None)]
        short, long = (
            [
                _format_pattern_and_cover(harness, words)
                for words in _collect_patterns(trial, harness)
            ]
            for harness in harnesses
        )
        require(
            short != long,
            lambda: (
                f"under max_length = 1 it gives the same {len(long)} patterns as with no "
                f"limit, such as {max(long, key=len)}"
            ),
        )
        return
    unlimited = Harness(trial.problem(max_length=None))
    patterns = _collect_patterns(trial, unlimited)
    require_long_pattern(get_pattern_length(unlimited.space, words) for words in patterns)
    for limit in (1, 2):
        harness = Harness(trial.problem(max_length=limit))
        for words in _collect_patterns(trial, harness):
            length = get_pattern_length(harness.space, words) or 0
            is_within_limit = length <= limit or words == ROOT
            require(
                is_within_limit,
                f"under max_length = {limit}, {harness.format_pattern(words)} has length {length}",
            )


@law(Language, offers="editing")
def log_size_bounds_the_space(trial: Trial) -> None:
    """There are at most exp(`log_size`) patterns."""
    harness, patterns = trial.get_cached(_sample_patterns)
    count, size = (
        len({harness.get_covered_rows(words) for words in patterns} - {frozenset()}),
        harness.space.log_size(),
    )
    is_bound = math.log(count) <= size + 1e-9
    require(is_bound, f"log_size() is {size:.6g}, but {count} patterns cover different rows")
