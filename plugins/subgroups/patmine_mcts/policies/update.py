"""Update policies (section 4.4.4). Rewards are never negative."""

from attrs import validators

from patmine import FIRST_CELL, MEAN, VALUE, VISITS, Update, component, native, option
from patmine.jit import Float64Matrix, Int32Array


class Mean(Update):
    """A node's value is the mean of its rewards."""

    name = "mean"

    @native
    def update(self, statistics: Float64Matrix, nodes: Int32Array, reward: float) -> None:
        for node in nodes:
            statistics[node, VALUE] = statistics[node, MEAN]


class Max(Update):
    """A node's value is its best reward."""

    name = "max"

    @native
    def update(self, statistics: Float64Matrix, nodes: Int32Array, reward: float) -> None:
        for node in nodes:
            statistics[node, VALUE] = max(statistics[node, VALUE], reward)


@component
class TopKMean(Update):
    """A node's value is the mean of its best rewards."""

    name = "top-k-mean"
    k: int = option(10, "The number of rewards.", validators.ge(1), validators.le(1000))

    def cells(self) -> int:
        return self.k

    @native
    def update(self, statistics: Float64Matrix, nodes: Int32Array, reward: float) -> None:
        for node in nodes:
            best_rewards = statistics[node, FIRST_CELL:]  # in decreasing order
            total, displaced = 0.0, reward
            for rank in range(self.k):
                best_rewards[rank], displaced = (
                    max(best_rewards[rank], displaced),
                    min(best_rewards[rank], displaced),
                )
                total += best_rewards[rank]
            statistics[node, VALUE] = total / min(self.k, statistics[node, VISITS])
