"""Compares a stored result with its reproduction."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from patmine import Pattern, Result
from patmine.common import format_name_list

_RELATIVE_TOLERANCE = 1e-9  # Another processor may sum floats in a different order.
_UNCOMPARED_STATS = {"history", "limit", "count", "iterations"}


def is_equivalent(old: Any, new: Any) -> bool:
    """Return True if `old` and `new` are equal as JSON. Keys that only `new` has are ignored."""
    if old == new:
        return True
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        new_values = {str(key): value for key, value in new.items()}
        return all(
            str(k) in new_values and is_equivalent(value, new_values[str(k)])
            for k, value in old.items()
        )
    if isinstance(old, list | tuple) and isinstance(new, list | tuple):
        return len(old) == len(new) and all(map(is_equivalent, old, new))
    if isinstance(old, float) and isinstance(new, float):
        is_close = math.isclose(
            old, new, rel_tol=_RELATIVE_TOLERANCE, abs_tol=_RELATIVE_TOLERANCE**2
        )
        return is_close or (math.isnan(old) and math.isnan(new))
    return False


def iter_differences(old: Result, new: Result) -> Iterator[str]:
    old_count, new_count = (result.stats.get("count", len(result)) for result in (old, new))
    if old_count != new_count:
        yield f"count: {old_count} patterns were stored, and {new_count} are found now"
    pairs = zip(old, new, strict=False)
    if len(old) == len(new) and all(is_equivalent(a.to_dict(), b.to_dict()) for a, b in pairs):
        return
    old_patterns, new_patterns = (
        _index_by_description(old.patterns),
        _index_by_description(new.patterns),
    )
    for patterns, other_patterns, label in (
        (old_patterns, new_patterns, "no longer found"),
        (new_patterns, old_patterns, "new"),
    ):
        if exclusive := [key[0] for key in patterns if key not in other_patterns]:
            yield f"patterns: {len(exclusive):,} {label}, such as {exclusive[0]!r}"
    common_keys = [key for key in old_patterns if key in new_patterns]
    changed: dict[str, list[str]] = {}
    for key in common_keys:
        values = new_patterns[key].to_dict()
        for name, value in old_patterns[key].to_dict().items():
            if not is_equivalent(value, values.get(name)):
                example = f"{key[0]!r} had {value!r} and has {values.get(name)!r}"
                changed.setdefault(name, []).append(example)
    for name, examples in changed.items():
        yield f"{name}: {len(examples):,} changed; {examples[0]}"
    if common_keys != [key for key in new_patterns if key in old_patterns]:
        yield "order: the patterns that both have come in another order"
    if old and new and not is_equivalent(old[0].quality, new[0].quality):
        yield f"first quality: it was {old[0].quality!r} and is {new[0].quality!r}"


def iter_changed_stats(old: Result, new: Result) -> Iterator[str]:
    for name, value in old.stats.items():
        is_compared = name in new.stats and name not in _UNCOMPARED_STATS and "seconds" not in name
        if is_compared and not is_equivalent(value, new.stats[name]):
            yield f"stats.{name}: it was {value!r} and is {new.stats[name]!r}"


def iter_changed_versions(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[str]:
    if changed := [
        f"{k} {version} is now {new[k]}"
        for k, version in old.items()
        if new.get(k, version) != version
    ]:
        yield f"versions: {', '.join(changed)}"
    if absent := [name for name in old if name not in new]:
        yield f"versions: not installed now: {format_name_list(absent)}"


def _index_by_description(patterns: Sequence[Pattern]) -> dict[tuple[str, int], Pattern]:
    """Index `patterns` by description and occurrence number, since descriptions can repeat."""
    occurrence_counts, pattern_by_key = Counter[str](), {}
    for pattern in patterns:
        text = str(pattern.description)
        occurrence_counts[text] += 1
        pattern_by_key[text, occurrence_counts[text]] = pattern
    return pattern_by_key
