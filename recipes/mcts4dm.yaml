# MCTS4DM: a diverse set of subgroups, by Monte Carlo tree search. See docs/mcts.md.
example:
  data: {path: data/penguins.csv}
  target: {column: species, value: Chinstrap}
  constraints: {min_support: 10}

language: table
measure: wracc
search:
  use: mcts
  select: sp-mcts
  expand: {use: random, refinement: label, duplicates: unify}
  rollout: tournament
  reward: max
  memory: all
  update: max
constraints: {max_length: 5}
budget: {iterations: 100000, memory: 2GB}
filters: [{use: diverse, threshold: 0.5}, {use: top, k: 50}]
seed: 0
