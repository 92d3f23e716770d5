"""Strategies for the initial cuts and for the next cut (sections 5.4 and 5.5.3)."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np
from attrs import validators
from numpy.typing import NDArray

from patmine import Component, component, option
from patmine_refine_and_mine.grid import Cut, Grid

Cell = tuple[int, int, int]
"""A column, and the lowest and highest rank of one of its cells."""


class Discretisation(Component, ABC):
    """The cuts to start from."""

    kind = "discretisation"

    @abstractmethod
    def ranks(self, positives: NDArray[np.intp], negatives: NDArray[np.intp]) -> Iterable[int]:
        """Return ranks to cut below, from the counts `positives` and `negatives` of each value.

        Each rank is moved to the nearest pending cut.
        """


class NextCut(Component, ABC):
    """Chooses the next cut."""

    kind = "next-cut"

    @abstractmethod
    def choose(self, grid: Grid, borders: Sequence[Cell], random: np.random.Generator) -> Cut:
        """Return a pending cut. `borders` are the splittable border cells of the best pattern."""


@component
class EqualFrequency(Discretisation):
    """Bins with equal numbers of rows, and cuts around the extreme positive values."""

    name = "equal-frequency"
    bins: int = option(3, "Bins in each column.", validators.ge(1), validators.le(10_000))

    def ranks(self, positives: NDArray[np.intp], negatives: NDArray[np.intp]) -> Iterable[int]:
        cumulative_counts = np.cumsum(positives + negatives)
        positive_ranks = np.flatnonzero(positives).tolist()
        extremes = [*positive_ranks[:1], *(rank + 1 for rank in positive_ranks[-1:])]
        yield from (rank for rank in extremes if 0 < rank < len(positives))
        yield from 1 + np.searchsorted(
            cumulative_counts, cumulative_counts[-1] * np.arange(1, self.bins) / self.bins
        )


class NoCuts(Discretisation):
    """Start from one cell for each column."""

    name = "none"

    def ranks(self, positives: NDArray[np.intp], negatives: NDArray[np.intp]) -> Iterable[int]:
        return ()


class BoundDriven(NextCut):
    """Split, at its median row, a random border cell of the pattern with the highest bound."""

    name = "bound"

    def choose(self, grid: Grid, borders: Sequence[Cell], random: np.random.Generator) -> Cut:
        column, low, high = borders[int(random.integers(len(borders)))]
        ranks = grid.pending_ranks(column, low, high)
        cumulative_counts = grid.get_cumulative_counts(column)
        return Cut(
            column,
            ranks[
                np.abs(
                    cumulative_counts[ranks]
                    - (cumulative_counts[low] + cumulative_counts[high + 1]) / 2
                ).argmin()
            ],
        )


class RandomCut(NextCut):
    """A random cut of a random column."""

    name = "random"

    def choose(self, grid: Grid, borders: Sequence[Cell], random: np.random.Generator) -> Cut:
        columns = (int(column) for column in random.permutation(grid.columns))
        column = next(column for column in columns if len(grid.pending_ranks(column)))
        return Cut(column, random.choice(grid.pending_ranks(column)))


STRATEGIES = (EqualFrequency, NoCuts, BoundDriven, RandomCut)
