"""Laws for constraints."""

import copy

import numpy as np

from patmine.data.pattern_limits import Constraint, PatternLimits
from patmine.testing.errors import require
from patmine.testing.laws import law, report_exceptions, require_enough
from patmine.testing.sample_patterns import PatternRecord, to_records
from patmine.testing.trial import Trial


def _is_accepted(constraint: Constraint, record: PatternRecord) -> bool:
    fields = copy.deepcopy(record.fields)
    with report_exceptions(f"accepts({record})"):
        answer = constraint.accepts(fields, record.support)
    require(isinstance(answer, bool | np.bool_), f"accepts({record}) returns {answer!r}, no bool")
    require(fields == record.fields, f"accepts({record}) changes its fields")
    return answer


@law(Constraint)
def constraints_depend_on_the_pattern_alone(trial: Trial) -> None:
    """`accepts` returns a bool that is independent of earlier calls, and changes no field."""
    constraint = trial.configured_component
    batches = trial.explore(trial.problem(limits=PatternLimits()))
    records = require_enough(to_records(batches), "a pattern from the search")
    answers = [_is_accepted(constraint, record) for record in records]
    for record, expected in zip(reversed(records), reversed(answers), strict=True):
        actual = _is_accepted(constraint, record)
        require(actual == expected, f"accepts({record}) returns {expected}, and later {actual}")
