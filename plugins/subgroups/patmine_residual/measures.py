"""Measures that tell the residual search what to explain."""

import functools
import weakref
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from patmine import Column, Measure, Struct, SumMeasure, Task, component, native, option
from patmine.jit import BoolArray, Float64Array, Float64Matrix
from patmine.patterns import Estimate
from patmine_measures import LikelihoodRatio, MeanShift, check_numeric_target
from patmine_residual.model import Model
from patmine_residual.responses import MeanResponse, RateResponse, Response
from patmine_residual.scores import Scorer
from patmine_targets import check_classes, check_labels, extract_labels

SIGNS = {"higher": (1,), "lower": (-1,), "both": (1, -1)}


class _ChainedScorer(Struct):
    """The better of one scorer, on its block of statistics, and of the scorers after it."""

    first_quality: Callable[[Float64Array, Float64Array], float]
    next_quality: Callable[[Float64Array, Float64Array], float]
    block_width: int

    @native
    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        width = self.block_width
        quality = self.first_quality(sums[:width], totals[:width])
        if len(sums) > width:
            quality = max(quality, self.next_quality(sums[width:], totals[width:]))
        return quality


@component
class ResponseMeasure(SumMeasure):
    """Under a search other than `residual`, it scores each subgroup against the whole table."""

    offers = frozenset({"likelihood"})
    direction: Literal["higher", "lower", "both"] = option("higher", "Which change is of interest.")

    has_one_metric: ClassVar[bool] = False
    """True if the responses explain one thing: they are searched in order, each adjusted for the
    findings so far, and a subgroup is listed only once."""

    @abstractmethod
    def build_responses(self, task: Task) -> Sequence[Response]: ...

    @functools.cached_property
    def _responses_by_task(self) -> weakref.WeakKeyDictionary[Task, Sequence[Response]]:
        return weakref.WeakKeyDictionary()

    def get_responses(self, task: Task) -> Sequence[Response]:
        if task not in self._responses_by_task:
            self._responses_by_task[task] = self.build_responses(task)
        return self._responses_by_task[task]

    def summarise_findings(
        self, task: Task, masks: BoolArray, fields: list[dict[str, Any]]
    ) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        """Return the findings' final `fields`, and stats. `masks` is (finding_count, row_count)."""
        return fields, {}

    def estimate(
        self, task: Task, selected: BoolArray, fields: Mapping[str, Any]
    ) -> Estimate | None:
        for response in self.get_responses(task):
            if response.fields.items() <= fields.items():
                reference = response.compute_interval(slice(None), task.weights).value
                interval = response.compute_interval(selected, task.weights)
                return Estimate(response.estimate_name, *interval, reference)
        return None

    def _list_scorers(self, task: Task) -> list[tuple[Model, Scorer]]:
        models = (Model.from_response(r, task.weights) for r in self.get_responses(task))
        return [(model, scorer) for model in models for scorer in model.scorers.values()]

    def statistics(self, task: Task) -> Float64Matrix:
        statistics = np.hstack(
            [_compute_statistics(model) for model, _ in self._list_scorers(task)]
        )
        return statistics if task.weights is None else statistics / task.weights[:, None]

    def scorer(self, task: Task) -> Callable[[Float64Array, Float64Array], float]:
        scorers = self._list_scorers(task)
        quality = scorers[-1][1].quality
        for model, scorer in reversed(scorers[:-1]):
            quality = _ChainedScorer(
                first_quality=scorer.quality,
                next_quality=quality,
                block_width=model.statistic_count,
            ).quality
        return quality

    def quality(self, sums: Float64Array, totals: Float64Array) -> float:
        raise TypeError(f"{self.name!r} scores through its scorer for a task")

    def _choose_responses(self, task: Task, members: NDArray[np.bool_]) -> list[Response]:
        """Return the response in which each subgroup, a row of `members`, scores highest."""
        scorers, qualities = self._list_scorers(task), []
        for model, scorer in scorers:
            statistics = _compute_statistics(model)
            totals = statistics.sum(axis=0)
            qualities.append([scorer.quality(sums, totals) for sums in members @ statistics])
        return [scorers[index][0].response for index in np.argmax(qualities, axis=0)]

    def conclude(self, task: Task, members: NDArray[np.bool_]) -> Sequence[str]:
        return [r.fields[str(self.conclusion)] for r in self._choose_responses(task, members)]

    def explain(self, task: Task, selected: BoolArray) -> dict[str, Any]:
        responses = self.get_responses(task)
        if len(responses) > 1:
            responses = self._choose_responses(task, selected[None])
        return responses[0].describe(selected)


def _compute_statistics(model: Model) -> Float64Matrix:
    statistics = np.zeros((len(model.cells), model.statistic_count))
    model.write_statistics(model.full_fit, statistics)
    return statistics


class MeanLikelihoodRatio(ResponseMeasure):
    """For a number: the log-likelihood ratio of a different mean, robust to skew and outliers."""

    name = "mean-likelihood-ratio"

    def resolve(self, targets: Sequence[Column], value: str | None) -> Measure:
        check_numeric_target(self.name, targets, value)
        return self

    def build_responses(self, task: Task) -> Sequence[Response]:
        values = np.asarray(task.targets[0].values, np.float64)
        return [MeanResponse(values, task.weights, SIGNS[self.direction])]

    def explain(self, task: Task, selected: BoolArray) -> dict[str, Any]:
        return MeanShift().explain(task, selected)

    def overview(self, task: Task) -> dict[str, Any]:
        return MeanShift().overview(task)


class _MarkLikelihoodRatio(ResponseMeasure):
    """One response for each class or label."""

    @abstractmethod
    def get_marks(self, task: Task) -> Mapping[str, BoolArray]:
        """Return, by name, the rows that have each class or label."""

    def build_responses(self, task: Task) -> Sequence[Response]:
        return [
            RateResponse(
                mark.astype(np.float64),
                task.weights,
                SIGNS[self.direction],
                fields={str(self.conclusion): name},
            )
            for name, mark in self.get_marks(task).items()
        ]

    def overview(self, task: Task) -> dict[str, Any]:
        marks = self.get_marks(task).items()
        return {
            "base_rates": {name: float(np.average(m, weights=task.weights)) for name, m in marks}
        }


class ClassLikelihoodRatio(_MarkLikelihoodRatio):
    """For all classes: the likelihood ratio of the class in which the subgroup differs most."""

    name = "class-likelihood-ratio"
    conclusion = "class"

    def resolve(self, targets: Sequence[Column], value: str | None) -> Measure:
        check_classes(self.name, targets, value)
        return self

    def get_marks(self, task: Task) -> Mapping[str, BoolArray]:
        column = task.targets[0]
        values, first_rows = np.unique(column.values, return_index=True)
        names = column.take(first_rows).texts()
        return {name: column.values == value for name, value in zip(names, values, strict=True)}

    def summarise_findings(
        self, task: Task, masks: BoolArray, fields: list[dict[str, Any]]
    ) -> tuple[list[dict[str, Any]], dict[str, Any]]:
        found = {finding["class"] for finding in fields}
        names = [response.fields["class"] for response in self.get_responses(task)]
        return fields, {"classes_without_finding": [name for name in names if name not in found]}


class LabelLikelihoodRatio(_MarkLikelihoodRatio):
    """For several labels: the likelihood ratio of the label in which the subgroup differs most."""

    name = "label-likelihood-ratio"
    conclusion = "labels"

    def resolve(self, targets: Sequence[Column], value: str | None) -> Measure:
        check_labels(self.name, targets, value)
        return self

    def get_marks(self, task: Task) -> Mapping[str, BoolArray]:
        names, marks = extract_labels(task)
        return dict(zip(names, marks.T, strict=True))


def get_responses(task: Task, measure: Measure) -> Sequence[Response]:
    """Return what `measure`, which offers "likelihood", asks to explain."""
    if isinstance(measure, ResponseMeasure):
        return measure.get_responses(task)
    assert isinstance(measure, LikelihoodRatio)
    is_positive = np.arange(task.rows) < task.positives
    return [RateResponse(is_positive.astype(np.float64), task.weights, SIGNS[measure.direction])]
