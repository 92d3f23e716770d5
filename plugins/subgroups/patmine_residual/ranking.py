"""Chooses which findings are listed, and in which order."""

import itertools
from collections.abc import Sequence

from patmine.jit import count_bits
from patmine_residual.findings import ALPHA, Finding
from patmine_residual.round_search import compute_jaccard

_BROAD_SHARE = 0.8  # A finding that covers more rows mostly says which rows it excludes.
_MIN_NARROW_COUNT = 3  # With this many other significant findings, it is not listed.
_MIN_DUPLICATE_JACCARD = 0.7


def select_findings(
    findings_by_response: Sequence[Sequence[Finding]],
    row_count: int,
    max_count: int,
    *,
    has_one_metric: bool,
) -> list[Finding]:
    """Return up to `max_count` findings, significant ones first, with the best of each response.

    Beside a significant finding, a weak one is listed only if it is plausible. With
    `has_one_metric`, findings share out one total, so no weak one or duplicate may take a part.
    """

    def is_weak(finding: Finding) -> bool:
        return bool(finding.fields["p_value"] > ALPHA)

    def is_broad(finding: Finding) -> bool:
        return count_bits(finding.pattern.cover) > _BROAD_SHARE * row_count

    def get_rank(finding: Finding) -> tuple[bool, bool, float]:
        return is_weak(finding), is_broad(finding), -finding.pattern.gain

    def is_listed(finding: Finding) -> bool:
        is_useful = finding.is_plausible and not (is_broad(finding) or has_one_metric)
        if is_weak(finding):
            return is_useful or not significant
        return not is_broad(finding) or narrow_count < _MIN_NARROW_COUNT

    significant = [f for f in itertools.chain(*findings_by_response) if not is_weak(f)]
    narrow_count = sum(not is_broad(finding) for finding in significant)
    ranked = [sorted(filter(is_listed, found), key=get_rank) for found in findings_by_response]
    leaders = sorted((finding for found in ranked for finding in found[:1]), key=get_rank)
    followers = sorted((finding for found in ranked for finding in found[1:]), key=get_rank)
    selected: list[Finding] = []
    for finding in (*leaders, *followers):
        if not (has_one_metric and any(_is_duplicate(finding, other) for other in selected)):
            selected.append(finding)
    return sorted(selected[:max_count], key=get_rank)


def _is_duplicate(first: Finding, second: Finding) -> bool:
    return compute_jaccard(first.pattern, second.pattern) >= _MIN_DUPLICATE_JACCARD
