"""Languages, spaces and measures, and batches of the patterns that they define."""

from patmine.patterns.batch import SerializedPatterns, concatenate_patterns, get_batch_size
from patmine.patterns.branching import BUFFER_FULL, CHILD_REJECTED, NO_MORE_CHILDREN, PatternFamily
from patmine.patterns.compiled_space import CompiledSpace
from patmine.patterns.descriptions import BatchDescription, TermTemplate, render_utf8
from patmine.patterns.estimate import Z_95, Estimate, compute_rate_interval, estimate_rate
from patmine.patterns.evaluator import SUMS_OFFSET, accumulate_row, score_counts, score_sums
from patmine.patterns.space import copy_candidate, copy_words

__all__ = [
    "BUFFER_FULL",
    "CHILD_REJECTED",
    "NO_MORE_CHILDREN",
    "SUMS_OFFSET",
    "Z_95",
    "BatchDescription",
    "CompiledSpace",
    "Estimate",
    "PatternFamily",
    "SerializedPatterns",
    "TermTemplate",
    "accumulate_row",
    "compute_rate_interval",
    "concatenate_patterns",
    "copy_candidate",
    "copy_words",
    "estimate_rate",
    "get_batch_size",
    "render_utf8",
    "score_counts",
    "score_sums",
]
