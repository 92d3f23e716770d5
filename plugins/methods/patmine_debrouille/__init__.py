"""Débrouille: finds the labels that stand for one identity by mining a confusion matrix."""

from patmine import Component, Filter, Language, Reader, Summary, hookimpl
from patmine_debrouille.evaluation import AliasEvaluation
from patmine_debrouille.filters import AliasGroups, ClusterScore, Pairs
from patmine_debrouille.language import Fuzzy
from patmine_debrouille.readers import EventLog, Labelled, Traces
from patmine_debrouille.view import Aliases, AliasScores

__all__ = [
    "AliasEvaluation",
    "AliasGroups",
    "ClusterScore",
    "EventLog",
    "Fuzzy",
    "Labelled",
    "Pairs",
    "Traces",
]


@hookimpl
def patmine_readers() -> list[type[Reader]]:
    return [Labelled, Traces, EventLog]


@hookimpl
def patmine_languages() -> list[type[Language]]:
    return [Fuzzy]


@hookimpl
def patmine_filters() -> list[type[Filter]]:
    return [Pairs, ClusterScore, AliasGroups]


@hookimpl
def patmine_summaries() -> list[type[Summary]]:
    return [AliasEvaluation]


@hookimpl
def patmine_components() -> list[type[Component]]:
    return [Aliases, AliasScores]
