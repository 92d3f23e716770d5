# Trends whose longest chain runs through the target's rows, by Monte Carlo tree search.
language: gradual
measure: wracc
search:
  use: mcts
  expand: {use: random, refinement: direct, duplicates: unify}
  rollout: direct-freq
constraints: {min_support: 5, max_length: 5}
budget: {iterations: 10000, seconds: 60}
filters: [{use: diverse, threshold: 0.5}, {use: top, k: 20}]

example:
  data: {path: data/penguins.csv, ignore: [year]}
  target: {column: species, value: Gentoo}
