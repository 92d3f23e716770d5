"""Who responds to a randomised treatment?"""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from patmine import Column, InputError, Measure, Task, component, option
from patmine.common import format_name_list, logger
from patmine.data import find_positive_rows
from patmine.hooks import Display, DisplayContext
from patmine.jit import BoolArray
from patmine_questions.arms import ArmResponse
from patmine_questions.display import declare_treatment_display
from patmine_questions.outcomes import list_levels, read_outcome, split_targets
from patmine_residual import SIGNS, ResponseMeasure

_CONTROL_PATTERN = re.compile(
    r"(control|ctrl|placebo|baseline|hold ?out|untreated|none|not?|without)([ _-].*)?"
    r"|.*[ _-]control|false|off|0|0\.0|a",
    re.IGNORECASE,
)
_IMBALANCE_Z = 3.5  # Ten findings of a randomised test exceed it in under 0.5% of runs.


@component
class TreatmentEffect(ResponseMeasure):
    """For an outcome and a treatment column: how a subgroup's effect differs from the rest's."""

    name = "treatment-effect"
    treated: str | None = option(None, "The treated arm; by default, the one that is no control.")
    control: str | None = option(None, "The control arm; by default, one named like `control`.")

    def resolve(self, targets: Sequence[Column], value: str | None) -> Measure:
        outcome, column = split_targets(targets, "treatment")
        read_outcome(outcome, value)
        levels = list_levels(column)
        if len(levels) < 2:
            message = f"the treatment column {column.name!r} has only the arm {levels[0]!r}"
            raise InputError(f"{message}; it needs a treated and a control arm", key="target")
        treated, control = (
            None if name is None else find_positive_rows(column, name)[0]
            for name in (self.treated, self.control)
        )
        others = [level for level in levels if level != treated]
        named = others if len(others) == 1 else list(filter(_CONTROL_PATTERN.fullmatch, others))
        control = control or (named[0] if len(named) == 1 else None)
        if treated is None and control is not None and len(levels) == 2:
            treated = next(level for level in levels if level != control)
        if treated is None or control is None or treated == control:
            flag = f"--treatment {column.name}=ARM" if treated is None else "--control ARM"
            message = (
                f"cannot tell the treated and the control arm among {format_name_list(levels)}"
            )
            raise InputError(f"{message}; pass {flag}", key="target")
        return self.with_options(treated=treated, control=control)

    def restrict_task(self, task: Task) -> Task:
        treated, control = (self._select_arm(task, arm) for arm in (self.treated, self.control))
        if excluded_count := task.rows - np.count_nonzero(treated | control):
            logger.info("left out %s rows of other arms", f"{excluded_count:,}")
            return task.take(np.flatnonzero(treated | control))
        return task

    def _select_arm(self, task: Task, arm: str | None) -> BoolArray:
        return find_positive_rows(task.targets[1], arm)[1]

    def build_responses(self, task: Task) -> list[ArmResponse]:
        values, positive_class = read_outcome(task.targets[0], task.target_value)
        arms, signs = self._select_arm(task, self.treated), SIGNS[self.direction]
        return [ArmResponse(values, task.weights, signs, positive_class is not None, arms=arms)]

    def explain(self, task: Task, selected: BoolArray) -> dict[str, Any]:
        (response,) = self.get_responses(task)
        assert isinstance(response, ArmResponse)
        assert response.arms is not None
        control, treated = response.summarise_arms(selected, task.weights)
        metric = "rate" if response.is_binary else "mean"
        fields = response.describe(selected) | {
            "treated_rows": treated.row_count,
            f"treated_{metric}": treated.mean,
            "control_rows": control.row_count,
            f"control_{metric}": control.mean,
            "rest_effect": response.compute_interval(~selected, task.weights).value,
            "balanced": _is_balanced(response.arms, selected),
        }
        # An arm without rows has no mean, and JSON has no NaN.
        return {name: None if math.isnan(value) else value for name, value in fields.items()}

    def overview(self, task: Task) -> dict[str, Any]:
        fields = self.explain(task, np.ones(task.rows, bool))
        del fields["rest_effect"], fields["balanced"]
        return fields | {"positive_class": read_outcome(task.targets[0], task.target_value)[1]}

    def summarise_findings(
        self, task: Task, masks: BoolArray, fields: list[dict[str, Any]]
    ) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        arms = self._select_arm(task, self.treated)
        ranks = [rank for rank, mask in enumerate(masks, 1) if not _is_balanced(arms, mask)]
        if not ranks:
            return fields, {}
        message = (
            f"in finding {format_name_list(ranks)}, the arms are not balanced as in a "
            "randomised test"
            ", so the effect may be due to who was treated"
        )
        logger.warning("%s", message)
        return fields, {"unbalanced_findings": ranks}

    @classmethod
    def declare_display(cls, context: DisplayContext) -> Display:
        return declare_treatment_display(context)


def _is_balanced(arms: BoolArray, selected: BoolArray) -> bool:
    """Return True if the treated share of the rows `selected` is plausible by chance."""
    treated_share, selected_share = arms.mean(), selected.mean()
    excess = np.count_nonzero(arms & selected) - len(arms) * treated_share * selected_share
    variance = (
        len(arms) * treated_share * (1 - treated_share) * selected_share * (1 - selected_share)
    )
    return bool(abs(excess) <= _IMBALANCE_Z * math.sqrt(variance) + 0.5)
