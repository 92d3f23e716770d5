"""Sequences of itemsets: frequent, emerging and balanced ones, and SeqScout."""

import patmine
from patmine_sequences.filters import Query
from patmine_sequences.readers import Sequences
from patmine_sequences.searches import Balance, BalanceSpan, PrefixSpan
from patmine_sequences.seqscout import SeqScout
from patmine_sequences.space import Sequence
from patmine_sequences.views import BalancePlot


@patmine.hookimpl
def patmine_readers() -> list[type[patmine.Reader]]:
    return [Sequences]


@patmine.hookimpl
def patmine_languages() -> list[type[patmine.Language]]:
    return [Sequence]


@patmine.hookimpl
def patmine_measures() -> list[type[patmine.Measure]]:
    return [Balance]


@patmine.hookimpl
def patmine_searches() -> list[type[patmine.Search]]:
    return [PrefixSpan, BalanceSpan, SeqScout]


@patmine.hookimpl
def patmine_filters() -> list[type[patmine.Filter]]:
    return [Query]


@patmine.hookimpl
def patmine_components() -> list[type[patmine.Component]]:
    return [BalancePlot]
