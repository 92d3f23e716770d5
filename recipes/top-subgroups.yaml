# Ten short, different subgroups with the best score by any measure. See docs/top-subgroups.md.
example:
  data: {path: data/penguins.csv}
  target: {column: sex, value: male}

language: {use: table, value_sets: true, round: true}
prepare: [drop-identifiers, flag-leaks]
measure: {use: auto, classes: best-class, labels: label-f1}
search:
  use: portfolio
  stages:
    - search: {use: beam, width: 8, selection: cover}
      share: 0.4
    - search:
        use: mcts
        expand: {use: widening, factor: 4, refinement: best-threshold}
        rollout: climb
      iterations: 1000
      cells: 1e7
      share: 0.3
    - search: mcts
      iterations: 20000
      cells: 1e8
      share: 0.3
  sample: 50000
  prove: {use: exhaustive, warm_start: null}
constraints: {min_support: 5, max_length: 3}
budget: {seconds: 3}
filters:
  - {use: diverse, threshold: 0.8}  # so that concise does not spend itself on near copies
  - concise
  - {use: diverse, threshold: 0.35, min_novelty: 0.33}
  - {use: top, k: 10}
  - every-class
  - {use: significance, method: permutation}
  - effect
summaries: [diversity]
seed: 0
