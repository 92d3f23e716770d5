"""Searches for a set of subgroups on the residuals of an additive model."""

import patmine
from patmine_residual.measures import (
    SIGNS,
    ClassLikelihoodRatio,
    LabelLikelihoodRatio,
    MeanLikelihoodRatio,
    ResponseMeasure,
)
from patmine_residual.responses import Interval, MeanResponse, RateResponse, Response, standardise
from patmine_residual.scores import EffectScorer, Scorer
from patmine_residual.search import Residual

__all__ = [
    "SIGNS",
    "EffectScorer",
    "Interval",
    "MeanResponse",
    "RateResponse",
    "Response",
    "ResponseMeasure",
    "Scorer",
    "standardise",
]


@patmine.hookimpl
def patmine_searches() -> list[type[patmine.Search]]:
    return [Residual]


@patmine.hookimpl
def patmine_measures() -> list[type[patmine.Measure]]:
    return [MeanLikelihoodRatio, ClassLikelihoodRatio, LabelLikelihoodRatio]
