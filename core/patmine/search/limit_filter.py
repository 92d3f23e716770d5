"""Applies a task's `PatternLimits` to the output of any search."""

from collections.abc import Iterator

import attrs
import numpy as np

from patmine.data.pattern_limits import PatternLimits
from patmine.patterns.batch import Patterns
from patmine.search.problem import Filter


@attrs.frozen(slots=False)
class LimitFilter(Filter):
    name = "constraints"
    limits: PatternLimits

    def apply(self, batches: Iterator[Patterns]) -> Iterator[Patterns]:
        for batch in batches:
            pairs = zip(batch.descriptions(), batch.support.tolist(), strict=True)
            is_kept = [self.limits.accepts(pattern.fields, support) for pattern, support in pairs]
            yield batch[np.array(is_kept, bool)]
