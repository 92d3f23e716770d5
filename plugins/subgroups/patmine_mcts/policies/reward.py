"""Reward aggregation policies (definition 39)."""

from attrs import validators

from patmine import Random, Reward, component, native, option
from patmine.jit import BoolArray, Float64Array, random_below
from patmine_mcts.policies.memory import keep_top_k


@native
def _choose_single(index: int, quality: Float64Array, chosen: BoolArray) -> float:
    chosen[:] = False
    chosen[index] = True
    return float(quality[index])


@native
def _compute_chosen_mean(quality: Float64Array, chosen: BoolArray) -> float:
    total, count = 0.0, 0
    for index in range(len(quality)):
        if chosen[index]:
            total, count = total + quality[index], count + 1
    return total / count


class Terminal(Reward):
    """The quality of the path's last pattern."""

    name = "terminal"

    @native
    def reward(self, quality: Float64Array, chosen: BoolArray, random: Random) -> float:
        return _choose_single(len(quality) - 1, quality, chosen)


class RandomPick(Reward):
    """The quality of one pattern drawn from the path."""

    name = "random"

    @native
    def reward(self, quality: Float64Array, chosen: BoolArray, random: Random) -> float:
        return _choose_single(random_below(random, len(quality)), quality, chosen)


class Max(Reward):
    """The best quality on the path."""

    name = "max"

    @native
    def reward(self, quality: Float64Array, chosen: BoolArray, random: Random) -> float:
        return float(max(quality))


class Mean(Reward):
    """The mean quality on the path."""

    name = "mean"

    @native
    def reward(self, quality: Float64Array, chosen: BoolArray, random: Random) -> float:
        return _compute_chosen_mean(quality, chosen)


@component
class TopKMean(Reward):
    """The mean of the best qualities on the path."""

    name = "top-k-mean"
    k: int = option(3, "The number of qualities.", validators.ge(1))

    @native
    def reward(self, quality: Float64Array, chosen: BoolArray, random: Random) -> float:
        keep_top_k(self.k, quality, chosen)
        return _compute_chosen_mean(quality, chosen)
