"""Where does a model fail?"""

from collections.abc import Sequence
from typing import Any, Literal

import attrs
import numpy as np
from attrs import validators

from patmine import Column, InputError, Measure, Task, component, option
from patmine.common import logger
from patmine.hooks import Display, DisplayContext
from patmine.jit import BoolArray, Float64Array
from patmine_questions.display import declare_prediction_display
from patmine_questions.outcomes import split_targets
from patmine_questions.predictions import align_predictions
from patmine_residual import SIGNS, MeanResponse, RateResponse, Response, ResponseMeasure

Loss = Literal[
    "error", "false-positive", "false-negative", "log-loss", "brier", "absolute", "squared", "bias"
]
_BINARY_LOSSES: tuple[Loss, ...] = ("error", "false-positive", "false-negative")
_LOSSES_BY_KIND: dict[str, tuple[Loss, ...]] = {  # The first is the default.
    "probabilities": ("log-loss", "brier", "bias", *_BINARY_LOSSES),
    "two classes": _BINARY_LOSSES,
    "classes": ("error",),
    "numbers": ("absolute", "squared", "bias"),
}
_MIN_PROBABILITY = 1e-6  # Keeps the log-loss of a confident error finite.


@component
class PredictionError(ResponseMeasure):
    """For a target and a model's prediction of it: subgroups with a higher loss."""

    name = "prediction-error"
    loss: Loss | None = option(
        None, "By default error for classes, log-loss for probabilities and absolute for numbers."
    )
    threshold: float = option(
        0.5,
        "The probability from which a row is predicted positive.",
        validators.gt(0),
        validators.le(1),
    )
    metrics: tuple[Literal["auc", "calibration"], ...] = option(
        (), "More metrics of each finding, for probabilities."
    )

    def resolve(self, targets: Sequence[Column], value: str | None) -> Measure:
        predictions = align_predictions(*split_targets(targets, "prediction"), value)
        losses = _LOSSES_BY_KIND[predictions.kind]
        subject = f"the prediction {targets[1].name!r} contains {predictions.kind}"
        if self.loss not in (None, *losses):
            message = f"{subject}, so loss must be one of {', '.join(losses)}, not {self.loss}"
            raise InputError(message, key="measure.loss")
        if self.metrics and predictions.kind != "probabilities":
            message = f"{subject}, but {self.metrics[0]} needs probabilities"
            raise InputError(message, key="measure.metrics")
        return self.with_options(loss=self.loss or losses[0])

    def restrict_task(self, task: Task) -> Task:
        """Return `task` with aligned numeric targets, on the rows where the error can occur."""
        _, truth, predicted, positive_class = align_predictions(
            task.targets[0], task.targets[1], task.target_value
        )
        targets = tuple(
            Column(column.name, "numeric", values, column.missing)
            for column, values in zip(task.targets, (truth, predicted), strict=True)
        )
        task = attrs.evolve(task, targets=targets, target_value=positive_class)
        if self.loss in ("false-positive", "false-negative"):
            rows = np.flatnonzero(truth == (self.loss == "false-negative"))
            logger.info("a %s can occur on %s rows; the others are left out", self.loss, len(rows))
            return task.take(rows)
        return task

    def _compute_losses(self, task: Task) -> Float64Array:
        truth, predicted = (column.values for column in task.targets)
        if self.loss in _BINARY_LOSSES:
            labels = predicted if task.target_value is None else predicted >= self.threshold
            return np.asarray(labels != truth, np.float64)
        if self.loss == "log-loss":
            likelihoods = np.where(truth > 0, predicted, 1 - predicted)
            return np.asarray(-np.log(np.maximum(likelihoods, _MIN_PROBABILITY)))
        errors = np.asarray(predicted - truth, np.float64)
        return (
            errors
            if self.loss == "bias"
            else np.abs(errors) ** (1 if self.loss == "absolute" else 2)
        )

    def build_responses(self, task: Task) -> list[Response]:
        losses = self._compute_losses(task)
        if losses.min() == losses.max():
            message = f"the {self.loss} loss is {losses[0]:g} on every row, so no subgroup differs"
            raise InputError(message, key="target")
        response = RateResponse if self.loss in _BINARY_LOSSES else MeanResponse
        return [response(losses, task.weights, SIGNS[self.direction])]

    def explain(self, task: Task, selected: BoolArray) -> dict[str, Any]:
        fields = self.get_responses(task)[0].describe(selected)
        truth, predicted = (column.values[selected] for column in task.targets)
        weights = np.ones(len(truth)) if task.weights is None else task.weights[selected]
        if task.target_value is not None and self.loss not in _BINARY_LOSSES[1:]:
            is_wrong = (predicted >= self.threshold) != truth
            for name, rows in (
                ("false_positive_rate", truth == 0),
                ("false_negative_rate", truth == 1),
            ):
                fields[name] = (
                    float(np.average(is_wrong[rows], weights=weights[rows])) if rows.any() else None
                )
        if "auc" in self.metrics:
            from sklearn.metrics import roc_auc_score

            has_both = 0 < truth.mean() < 1
            fields["auc"] = (
                float(roc_auc_score(truth, predicted, sample_weight=weights)) if has_both else None
            )
        if "calibration" in self.metrics:
            fields["predicted_rate"] = float(np.average(predicted, weights=weights))
            fields["observed_rate"] = float(np.average(truth, weights=weights))
        return fields

    def overview(self, task: Task) -> dict[str, Any]:
        fields = self.explain(task, np.ones(task.rows, bool))
        fields = {
            name: value for name, value in fields.items() if not name.endswith(("_low", "_high"))
        }
        fields.pop("lift", None)
        if "rate" in fields:
            fields["base_rate"] = fields.pop("rate")
        return fields | {"loss": self.loss, "positive_class": task.target_value}

    @classmethod
    def declare_display(cls, context: DisplayContext) -> Display:
        return declare_prediction_display(context)
