# Sequences that set one class apart, by Monte Carlo tree search. See docs/sequences.md.
data:
  reader: {use: sequences, label: detect}
language: sequence
measure: wracc
search:
  use: mcts
  expand: {use: random, refinement: direct, duplicates: unify}
  rollout: tournament
budget: {iterations: 10000, memory: 2GB}
filters: [{use: diverse, threshold: 0.5}, {use: top, k: 10}]
seed: 0

example:
  data: {path: data/visits.spmf}
  target: {value: bought}
