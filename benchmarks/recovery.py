"""Lists of findings from patmine and from peers, scored against the planted truth."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

import patmine
from benchmarks.harness import options, use_cpu_clock
from benchmarks.peers import Peer
from benchmarks.rule_peers import propose_rules
from benchmarks.scenarios import Array, Case, Random, evaluate_rules

MAX_RULE_COUNT = 10
PEER_Z_THRESHOLD = 5  # Bonferroni's one-sided 5% level for about 170,000 descriptions.
SCORE_HEADER = ("recovery", "spurious per table", "interval coverage", "CPU s")


class Findings(NamedTuple):
    covers: Array
    """[rows, findings]"""
    is_significant: Array
    intervals: Array
    """[findings, 2]"""
    seconds: float


def get_seeds(default_count: int) -> range:
    return range(options.run_count or default_count)


def generate_cases(
    generators: Mapping[str, Callable[[Random], Case]], default_count: int
) -> dict[str, list[Case]]:
    """Return the cases of each generator that `--regime` selects, one per seed."""
    return {
        name: [generate(np.random.default_rng([index, seed])) for seed in get_seeds(default_count)]
        for index, (name, generate) in enumerate(generators.items())
        if not options.regimes or any(word in name for word in options.regimes)
    }


def run_patmine(mine: Callable[[], patmine.Result]) -> Findings:
    # The CPU clock keeps other processes from using up a recipe's time budget.
    with use_cpu_clock():
        start = time.process_time()
        result = mine()
        return extract_findings(result, time.process_time() - start)


def extract_findings(result: patmine.Result, seconds: float) -> Findings:
    fields = [pattern.fields for pattern in result]
    is_significant = np.array([finding["significant"] for finding in fields], bool)
    intervals = np.array([_get_interval(finding) for finding in fields], float).reshape(-1, 2)
    return Findings(result.membership(), is_significant, intervals, seconds)


def _get_interval(fields: Mapping[str, Any]) -> tuple[float, float]:
    name = next(name for name in ("effect", "change", "rate", "mean") if f"{name}_low" in fields)
    return fields[f"{name}_low"], fields[f"{name}_high"]


def select_rules(candidates: Array, response: Array, seconds: float) -> Findings:
    """Select rules by forward least squares, so that redundant candidates cost a peer nothing.

    A rule is significant if its robust z-score, given the earlier rules, reaches
    `PEER_Z_THRESHOLD`. Its interval is the plain normal one.
    """
    basis = candidates.T.astype(np.float32)
    basis -= basis.mean(axis=1, keepdims=True)
    residual = (response - response.mean()).astype(np.float32)
    is_higher = basis @ residual > 0
    squared_norms = np.einsum("ij,ij->i", basis, basis)
    directions = np.empty((0, len(response)), np.float32)
    indices, z_scores = [], []
    for _ in range(min(MAX_RULE_COUNT, len(basis))):
        gains = (is_higher & (squared_norms > 1)) * (basis @ residual)
        index = int((gains / np.sqrt(squared_norms.clip(1))).argmax())
        if gains[index] <= 0:
            break
        direction = basis[index] - (directions @ basis[index]) @ directions
        direction /= np.linalg.norm(direction)
        indices.append(index)
        z_scores.append(direction @ residual / np.linalg.norm(direction * residual))
        residual -= (direction @ residual) * direction
        squared_norms -= (basis @ direction) ** 2
        directions = np.vstack([directions, direction])
    covers = candidates[:, indices]
    samples = [response[cover] for cover in covers.T]
    margins = np.array([-1.96, 1.96])
    intervals = np.array([s.mean() + margins * s.std() / np.sqrt(len(s)) for s in samples])
    is_significant = np.array(z_scores) >= PEER_Z_THRESHOLD
    return Findings(covers, is_significant, intervals.reshape(-1, 2), seconds)


def run_peer(
    peer: Peer,
    cases: Sequence[Case],
    get_response: Callable[[Case], Array] = lambda case: case.frame["y"].to_numpy(),
) -> list[Findings]:
    proposals = propose_rules(peer, [case.frame for case in cases])
    return [
        select_rules(candidates, get_response(case), seconds)
        for case, (candidates, seconds) in zip(cases, proposals, strict=True)
    ]


def compute_jaccard(case: Case, covers: Array) -> Array:
    """Return the [rules, findings] Jaccard indices."""
    rules = evaluate_rules(case.frame, case.rules).astype(float)
    intersections = rules.T @ covers
    similarities: Array = intersections / (
        rules.sum(axis=0)[:, None] + covers.sum(axis=0) - intersections
    )
    return similarities


def format_coverage(cases: Sequence[Case], runs: Sequence[Findings]) -> str:
    """Return how many intervals of significant findings contain the true mean of their rows."""
    hits = [
        low <= case.true_mean[cover].mean() <= high
        for case, run in zip(cases, runs, strict=True)
        for cover, (low, high) in zip(
            run.covers.T[run.is_significant], run.intervals[run.is_significant], strict=True
        )
    ]
    return f"{np.mean(hits):.0%} of {len(hits)}" if hits else "no finding"


def format_seconds(runs: Sequence[Findings]) -> str:
    return f"{np.median([run.seconds for run in runs]):.2f}"


def format_scores(cases: Sequence[Case], runs: Sequence[Findings]) -> list[str]:
    """Return the cells of `SCORE_HEADER`."""
    recoveries, spurious_counts = [], []
    for case, run in zip(cases, runs, strict=True):
        similarities = compute_jaccard(case, run.covers)
        recoveries.append(similarities.max(axis=1, initial=0).mean())
        spurious_counts.append((run.is_significant & (similarities.max(axis=0) < 0.5)).sum())
    means = [f"{np.mean(values):.2f}" for values in (recoveries, spurious_counts)]
    return [*means, format_coverage(cases, runs), format_seconds(runs)]
