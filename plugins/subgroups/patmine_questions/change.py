"""Why did a metric change between two periods?"""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, cast

import attrs
import numpy as np

from patmine import Column, InputError, Measure, Task, component, option
from patmine.common import format_name_list, logger
from patmine.hooks import Display, DisplayContext
from patmine.jit import BoolArray, Float64Array
from patmine.patterns import Estimate
from patmine_questions.arms import ArmResponse
from patmine_questions.display import declare_change_display
from patmine_questions.outcomes import list_levels, read_outcome, split_targets
from patmine_questions.periods import choose_later_period, determines_period, select_later_rows
from patmine_residual import SIGNS, RateResponse, Response, ResponseMeasure, standardise


@attrs.frozen(eq=False, slots=False)
class _ChangeResponse(ArmResponse):
    """Subgroups whose metric changed differently from that of the rest."""

    covariates: BoolArray | None = attrs.field(default=None, kw_only=True)  # (count, row_count)

    estimate_name = "change"

    def adjust_for(self, masks: BoolArray) -> Response:
        """Return a copy with `masks` as covariates.

        Without them, subgroups whose share changed would seem to change less than the table.
        """
        return attrs.evolve(self, covariates=masks) if len(masks) else self

    @functools.cached_property
    def working_values(self) -> Float64Array:
        values = standardise(self.values)
        if self.covariates is None:
            return values
        design = np.vstack([np.ones(len(values)), np.asarray(self.arms), self.covariates])
        weighted = design if self.weights is None else design * self.weights
        coefficients = np.linalg.lstsq(weighted @ design.T, weighted @ values, rcond=1e-12)[0]
        return np.asarray(values - coefficients[2:] @ design[2:])


@attrs.frozen(eq=False, slots=False)
class _MixResponse(RateResponse):
    """Subgroups whose share of the rows changed. The values mark the later period."""

    outcome: ArmResponse

    estimate_name = "later_share"

    def describe(self, selected: BoolArray) -> dict[str, Any]:
        return Response.describe(self, selected)

    def get_relevance(self, selected: BoolArray) -> float:
        """Return half the squared z-score of the metric of the rows `selected` against the rest.

        A change of share affects the overall metric only if these two differ.
        """
        by_membership = attrs.evolve(self.outcome, arms=selected)
        rest, subgroup = by_membership.summarise_arms(slice(None), self.weights)
        variance = max(rest.variance + subgroup.variance, 1e-300)
        return (subgroup.mean - rest.mean) ** 2 / (2 * variance)


@component
class MetricChange(ResponseMeasure):
    """For a metric and a period column: subgroups whose metric or whose share changed."""

    name = "metric-change"
    conclusion = "kind"
    has_one_metric = True
    direction: Literal["higher", "lower", "both"] = option("both", "Which change is of interest.")
    later: str | None = option(None, "The later period, or the date or number at which it starts.")

    def resolve(self, targets: Sequence[Column], value: str | None) -> Measure:
        outcome, column = split_targets(targets, "period")
        read_outcome(outcome, value)
        later = choose_later_period(column, self.later)
        select_later_rows(column, later)
        return self.with_options(later=later)

    def restrict_task(self, task: Task) -> Task:
        is_later = select_later_rows(task.targets[1], str(self.later))
        names = [c.name for c in task.data.columns if determines_period(c, is_later)]
        columns = tuple(column for column in task.data.columns if column.name not in names)
        if names and not columns:
            raise InputError("every column only restates the period", key="data")
        if names:
            logger.info("left out %s, which only restate the period", format_name_list(names))
        return attrs.evolve(task, data=attrs.evolve(task.data, columns=columns))

    def _get_change_response(self, task: Task) -> ArmResponse:
        return cast(ArmResponse, self.get_responses(task)[-1])

    def _build_change_response(self, task: Task) -> ArmResponse:
        values, positive_class = read_outcome(task.targets[0], task.target_value)
        is_later = select_later_rows(task.targets[1], str(self.later))
        # A subgroup and its complement tie, and the first sign wins: that of the total change.
        total_sign = 1 if values[is_later].mean() >= values[~is_later].mean() else -1
        signs = tuple(sorted(SIGNS[self.direction], key=lambda sign: sign != total_sign))
        is_binary, fields = positive_class is not None, {"kind": "rate"}
        return _ChangeResponse(values, task.weights, signs, is_binary, arms=is_later, fields=fields)

    def build_responses(self, task: Task) -> list[Response]:
        change = self._build_change_response(task)
        periods = np.asarray(change.arms, np.float64)
        return [
            _MixResponse(periods, task.weights, (1, -1), change, fields={"kind": "mix"}),
            change,
        ]

    def explain(self, task: Task, selected: BoolArray) -> dict[str, Any]:
        response = self._get_change_response(task)
        before, after = response.summarise_arms(selected, task.weights)
        shares = [np.average(selected, weights=w) for w in _split_weights(response)]
        is_later = np.asarray(response.arms)[selected]
        weights = None if task.weights is None else task.weights[selected]
        metric = "rate" if response.is_binary else "mean"
        fields = response.describe(selected) | {
            f"{metric}_before": before.mean,
            f"{metric}_after": after.mean,
            "share_before": float(shares[0]),
            "share_after": float(shares[1]),
            "later_share": float(np.average(is_later, weights=weights)),
        }
        del fields["kind"]
        return {name: None if math.isnan(value) else value for name, value in fields.items()}

    def estimate(
        self, task: Task, selected: BoolArray, fields: Mapping[str, Any]
    ) -> Estimate | None:
        return super().estimate(task, selected, {"kind": "rate"})

    def overview(self, task: Task) -> dict[str, Any]:
        fields, column = self.explain(task, np.ones(task.rows, bool)), task.targets[1]
        del fields["share_before"], fields["share_after"]
        others = [level for level in list_levels(column) if level != self.later]
        periods = [f"before {self.later}", f"from {self.later} on"]
        if column.type == "nominal" or len(others) == 1:
            periods = [others[0] if len(others) == 1 else "the other periods", str(self.later)]
        positive_class = read_outcome(task.targets[0], task.target_value).positive_class
        return fields | {"periods": periods, "positive_class": positive_class}

    def summarise_findings(
        self, task: Task, masks: BoolArray, fields: list[dict[str, Any]]
    ) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        response = self._get_change_response(task)
        total = response.compute_interval(slice(None), task.weights).value
        mix_parts, rate_parts = _decompose_change(response.values, masks, *_split_weights(response))

        def get_share(change: float) -> float | None:
            return float(change / total) if total else None

        final_fields = [
            {
                "kind": found["kind"],
                "contribution": get_share(mix + rate),
                "mix_contribution": get_share(mix),
                "rate_contribution": get_share(rate),
                **self.explain(task, mask),
                # The interval of a finding about the rate allows for the search.
                **{key: found[key] for key in ("change_low", "change_high") if key in found},
                "p_value": found["p_value"],
            }
            for mask, found, mix, rate in zip(masks, fields, mix_parts, rate_parts, strict=True)
        ]
        return final_fields, {"remainder": get_share(total - mix_parts.sum() - rate_parts.sum())}

    @classmethod
    def declare_display(cls, context: DisplayContext) -> Display:
        return declare_change_display(context)


def _split_weights(response: ArmResponse) -> tuple[Float64Array, Float64Array]:
    """Return each row's weight in the earlier and in the later period, 0 in the other."""
    later = np.asarray(response.arms, np.float64)
    weights = 1.0 if response.weights is None else response.weights
    return (1 - later) * weights, later * weights


def _decompose_change(
    values: Float64Array, masks: BoolArray, *period_weights: Float64Array
) -> tuple[Float64Array, Float64Array]:
    """Return each subgroup's mix and rate part of the change of the mean (Oaxaca and Blinder).

    In each period, the mean is an intercept plus each subgroup's share times its least-squares
    coefficient, so overlapping subgroups do not count a row twice.
    """
    design = np.vstack([np.ones(len(values), bool), masks])
    shares, coefficients = [], []
    for weights in period_weights:
        weighted = design * (weights / weights.sum())
        shares.append(weighted.sum(axis=1)[1:])
        solution = np.linalg.lstsq(weighted @ design.T, weighted @ values, rcond=1e-12)[0]
        coefficients.append(solution[1:])
    # A subgroup that is absent from one period has no change of rate, only of share.
    before = np.where(shares[0] > 0, coefficients[0], coefficients[1])
    after = np.where(shares[1] > 0, coefficients[1], coefficients[0])
    mix = (shares[1] - shares[0]) * (before + after) / 2
    return mix, (after - before) * (shares[0] + shares[1]) / 2
