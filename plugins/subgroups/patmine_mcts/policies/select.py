"""Upper confidence bounds (sections 4.3, 4.4.1 and 4.4.2.2)."""

import math

from attrs import validators

from patmine import LOG_RATE, VISITS, Select, component, native, option
from patmine.jit import Float64Array


@native
def _compute_uct(
    cp: float, parent_visits: float, visits: Float64Array, value: Float64Array, out: Float64Array
) -> None:
    exploration_scale = 8 * cp * cp * math.log(parent_visits)
    for child in range(len(out)):
        out[child] = value[child] + math.sqrt(exploration_scale / visits[child])


@component
class Uct(Select):
    """Q + 2 cp sqrt(2 ln N / n)."""

    name = "uct"
    cp: float = option(math.sqrt(0.5), "The weight of exploration.", validators.ge(0))

    @native
    def score(
        self,
        parent: Float64Array,
        visits: Float64Array,
        value: Float64Array,
        variance: Float64Array,
        log_rate: Float64Array,
        out: Float64Array,
    ) -> None:
        _compute_uct(self.cp, parent[VISITS], visits, value, out)


class Ucb1(Select):
    """Q + sqrt(2 ln N / n)."""

    name = "ucb1"

    @native
    def score(
        self,
        parent: Float64Array,
        visits: Float64Array,
        value: Float64Array,
        variance: Float64Array,
        log_rate: Float64Array,
        out: Float64Array,
    ) -> None:
        _compute_uct(0.5, parent[VISITS], visits, value, out)


class Ucb1Tuned(Select):
    """UCB1 that explores less where rewards vary less."""

    name = "ucb1-tuned"

    @native
    def score(
        self,
        parent: Float64Array,
        visits: Float64Array,
        value: Float64Array,
        variance: Float64Array,
        log_rate: Float64Array,
        out: Float64Array,
    ) -> None:
        log_visits = math.log(parent[VISITS])
        for child in range(len(out)):
            exploration_term = log_visits / visits[child]
            variance_bound = min(0.25, variance[child] + math.sqrt(2 * exploration_term))
            out[child] = value[child] + math.sqrt(exploration_term * variance_bound)


@component
class SpMcts(Select):
    """Single-player MCTS: Q + c sqrt(2 ln N / n) + sqrt(variance + d / n)."""

    name = "sp-mcts"
    c: float = option(0.5, "The weight of exploration.", validators.ge(0))
    d: float = option(1.0, "Inflates the variance of a rarely visited child.", validators.ge(0))

    @native
    def score(
        self,
        parent: Float64Array,
        visits: Float64Array,
        value: Float64Array,
        variance: Float64Array,
        log_rate: Float64Array,
        out: Float64Array,
    ) -> None:
        exploration_scale, d = 2 * self.c * self.c * math.log(parent[VISITS]), self.d
        for child in range(len(out)):
            inverse_visits = 1 / visits[child]
            bonus = math.sqrt(exploration_scale * inverse_visits) + math.sqrt(
                variance[child] + d * inverse_visits
            )
            out[child] = value[child] + bonus


@component
class DfsUct(Select):
    """UCT with visits weighted by the normalised exploration rate, for a lectic tree."""

    name = "dfs-uct"
    needs = {"exploration-rate": "a lectic tree: set search.expand.duplicates to lectic"}
    cp: float = option(math.sqrt(0.5), "The weight of exploration.", validators.ge(0))

    @native
    def score(
        self,
        parent: Float64Array,
        visits: Float64Array,
        value: Float64Array,
        variance: Float64Array,
        log_rate: Float64Array,
        out: Float64Array,
    ) -> None:
        exploration_scale = 8 * self.cp * self.cp * (math.log(parent[VISITS]) + parent[LOG_RATE])
        for child in range(len(out)):
            inverse_rate = math.exp(-log_rate[child])
            out[child] = value[child] + math.sqrt(exploration_scale * inverse_rate / visits[child])
