# Convex areas in which one class stands out, by Monte Carlo tree search. See docs/polygons.md.
example:
  data: {path: data/places.csv}
  target: {column: kind, value: cafe}

language: {use: polygon, min_vertices: 3}
measure: wracc
search:
  use: mcts
  select: sp-mcts
  expand: {use: widening, refinement: label, duplicates: unify}
  rollout: {use: tournament, rivals: 256}
  reward: max
  memory: {use: top-k, k: 1}
  update: max
budget: {iterations: 2000, seconds: 30, memory: 2GB}
filters: [{use: diverse, threshold: 0.1}, {use: top, k: 5}, geometry]
summaries: [diversity, {use: backdrop, max_points: 0}]
seed: 0
