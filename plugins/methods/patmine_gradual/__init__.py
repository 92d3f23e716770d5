"""Gradual patterns: "the more X, the less Y" (Ayouni, Laurent, Ben Yahia and Poncelet, 2010)."""

import patmine
from patmine_gradual.filters import Closures, MaximalSequences, MinimalGenerators, SupportMaximal
from patmine_gradual.languages import Gradual, GradualPairs
from patmine_gradual.rules import GradualRules
from patmine_gradual.views import Witnesses


@patmine.hookimpl
def patmine_languages() -> list[type[patmine.Language]]:
    return [Gradual, GradualPairs]


@patmine.hookimpl
def patmine_searches() -> list[type[patmine.Search]]:
    return [GradualRules]


@patmine.hookimpl
def patmine_filters() -> list[type[patmine.Filter]]:
    return [SupportMaximal, Closures, MinimalGenerators, MaximalSequences]


@patmine.hookimpl
def patmine_components() -> list[type[patmine.Component]]:
    return [Witnesses]
