"""Measures for three questions: who responds, why a metric changed, and where a model fails."""

import patmine
from patmine_questions.change import MetricChange
from patmine_questions.prediction import PredictionError
from patmine_questions.treatment import TreatmentEffect
from patmine_questions.views import Arms, Waterfall


@patmine.hookimpl
def patmine_measures() -> list[type[patmine.Measure]]:
    return [TreatmentEffect, MetricChange, PredictionError]


@patmine.hookimpl
def patmine_components() -> list[type[patmine.Component]]:
    return [Arms, Waterfall]
