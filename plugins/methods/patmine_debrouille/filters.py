"""From fuzzy concepts to ranked pairs of labels, and from pairs to groups of aliases."""

from collections.abc import Iterator
from typing import Literal

import attrs
import numpy as np

from patmine import Filter, InputError, Patterns, component, native, option
from patmine.jit import (
    CoverMatrix,
    Float64Array,
    Int32Matrix,
    find_next_set_bit,
    get_bit_mask,
    get_word_count,
    trailing_zeros,
)
from patmine.patterns import concatenate_patterns
from patmine_debrouille.confusion import ConfusionMatrix, compute_min_mass, to_score
from patmine_debrouille.label_sets import (
    LabelSetSpace,
    build_group_patterns,
    build_pair_patterns,
    get_concept_space,
    get_label_pairs,
)
from patmine_debrouille.options import FRACTION_VALIDATORS
from patmine_debrouille.space import FuzzySpace

MAX_PAIRS = 20_000_000

NEEDS_PAIRS = {"pairs": "pairs of labels: put the filter 'pairs' before it"}


class Pairs(Filter):
    """Each pair of labels that share a concept, once, best score first."""

    name = "pairs"
    offers = frozenset({"pairs", "ranked"})
    needs = {"confusion": "the language 'fuzzy'"}

    def apply(self, batches: Iterator[Patterns]) -> Iterator[Patterns]:
        space: FuzzySpace | None = None
        for batch in batches:
            if space is None:
                if not isinstance(batch.space, FuzzySpace):
                    raise InputError("'pairs' needs concepts; use it only once", key="filters")
                space = batch.space
                links = np.zeros((space.rows, get_word_count(space.rows)), np.uint64)
            _mark_label_pairs(batch[batch.support > 1].covers(), links)
        if space is None:
            return
        if (count := int(np.bitwise_count(links).sum())) > MAX_PAIRS:
            message = f"the pair count ({count:,}) exceeds {MAX_PAIRS:,}; raise language.min_score"
            raise InputError(message, key="language.min_score")
        pairs = np.empty((count, 2), np.int32)
        _write_label_pairs(links, pairs)
        patterns = build_pair_patterns(space, pairs)
        yield from patterns[np.argsort(-patterns.scores, kind="stable")].iter_chunks()


@native
def _mark_label_pairs(extents: CoverMatrix, links: CoverMatrix) -> None:
    for extent in extents:
        for word in range(len(extent)):
            later_bits = extent[word]
            while later_bits:
                row = 64 * word + trailing_zeros(later_bits)
                later_bits ^= get_bit_mask(row)
                links[row, word] |= later_bits
                for other in range(word + 1, len(extent)):
                    if extent[other]:  # Pages that are never written are not committed.
                        links[row, other] |= extent[other]


@native
def _write_label_pairs(links: CoverMatrix, pairs: Int32Matrix) -> None:
    count = 0
    for row in range(len(links)):
        other = find_next_set_bit(links[row], row)
        while other >= 0:
            pairs[count, 0], pairs[count, 1] = row, other
            count, other = count + 1, find_next_set_bit(links[row], other + 1)


@component
class ClusterScore(Filter):
    """Adds `cluster_score`: how symmetrically two labels are confused."""

    name = "cluster-score"
    needs = NEEDS_PAIRS
    above: float | None = option(
        None, "Keep the pairs that score more (lambda).", *FRACTION_VALIDATORS, relax="lower"
    )
    rank: bool = option(False, "Rank by it, as the thesis does, and make it the quality.")

    def apply(self, batches: Iterator[Patterns]) -> Iterator[Patterns]:
        if (pairs := collect_pairs(batches)) is None:
            return
        scores = compute_cluster_scores(get_concept_space(pairs).confusion, get_label_pairs(pairs))
        metrics = {**pairs.metrics, "cluster_score": scores}
        if self.rank:
            pairs = attrs.evolve(pairs, quality=scores, metrics=metrics | {"score": pairs.scores})
        else:
            pairs = attrs.evolve(pairs, metrics=metrics)
        order = np.lexsort((-scores, -pairs.scores))
        if self.above is not None:
            order = order[scores[order] > self.above]
        yield from pairs[order].iter_chunks()


def compute_cluster_scores(confusion: ConfusionMatrix, pairs: Int32Matrix) -> Float64Array:
    """Return the cosine of (C_ii, C_ij) and (C_jj, C_ji), or 0 if either is a zero vector."""
    size = len(confusion.names)
    cells = np.append(confusion.entry_rows * size + confusion.columns, size * size)
    degrees = np.append(confusion.degrees, 0).astype(float)
    i, j = pairs.T.astype(np.int64)
    keys = (row * size + column for row, column in ((i, i), (i, j), (j, j), (j, i)))
    ii, ij, jj, ji = (
        degrees[index := cells.searchsorted(key)] * (cells[index] == key) for key in keys
    )
    norms = np.hypot(ii, ij) * np.hypot(jj, ji)
    cosines: Float64Array = (ii * jj + ij * ji) / np.maximum(norms, 1)
    return cosines.round(9)


@component
class AliasGroups(Filter):
    """Merges labels into groups, best pair first, while each group keeps `min_score`."""

    name = "alias-groups"
    needs = NEEDS_PAIRS
    min_score: float = option(
        0.6, "The minimum score of a group.", *FRACTION_VALIDATORS, relax="lower"
    )
    output: Literal["pairs", "groups"] = option(
        "pairs", "The pairs, each with its `group` or 0; or one pattern for each group."
    )

    def apply(self, batches: Iterator[Patterns]) -> Iterator[Patterns]:
        if (patterns := collect_pairs(batches)) is None:
            return
        concepts, pairs = get_concept_space(patterns), get_label_pairs(patterns)
        is_close = patterns.metrics.get("score", patterns.scores) >= self.min_score
        groups, scores = _merge_groups(
            concepts.confusion, pairs[is_close], compute_min_mass(self.min_score)
        )
        if self.output == "pairs":
            group_ids = np.zeros(concepts.rows, np.int64)
            for group_id, group in enumerate(groups, 1):
                group_ids[group] = group_id
            first, second = group_ids[pairs].T
            metrics = {**patterns.metrics, "group": first * (first == second)}
            yield from attrs.evolve(patterns, metrics=metrics).iter_chunks()
        elif groups:
            yield from build_group_patterns(concepts, groups, scores).iter_chunks()


@attrs.frozen(eq=False)
class _Group:
    labels: list[int]
    degrees: dict[int, int]


def _merge_groups(
    confusion: ConfusionMatrix, pairs: Int32Matrix, min_mass: int
) -> tuple[list[list[int]], Float64Array]:
    """Return disjoint groups with a mass of at least `min_mass`, best first, and their scores."""
    group_by_label = {}
    for label in np.unique(pairs).tolist():
        cells = slice(*confusion.starts[label : label + 2])
        row = zip(confusion.columns[cells].tolist(), confusion.degrees[cells].tolist(), strict=True)
        group_by_label[label] = _Group([label], dict(row))
    for first, second in pairs.tolist():
        first_group, second_group = group_by_label[first], group_by_label[second]
        if first_group is not second_group:
            common = {
                column: min(degree, second_group.degrees[column])
                for column, degree in first_group.degrees.items()
                if column in second_group.degrees
            }
            if sum(common.values()) >= min_mass:
                merged_group = _Group(sorted(first_group.labels + second_group.labels), common)
                group_by_label |= dict.fromkeys(merged_group.labels, merged_group)
    groups = [group for group in dict.fromkeys(group_by_label.values()) if len(group.labels) > 1]
    groups.sort(key=lambda group: -sum(group.degrees.values()))
    masses = np.array([sum(group.degrees.values()) for group in groups])
    return [group.labels for group in groups], to_score(masses)


def collect_pairs(batches: Iterator[Patterns]) -> Patterns | None:
    if not (non_empty := list(filter(len, batches))):
        return None
    if not isinstance(space := non_empty[0].space, LabelSetSpace) or space.field != "pair":
        raise InputError("groups are no longer pairs; put 'alias-groups' last", key="filters")
    return concatenate_patterns(non_empty)
