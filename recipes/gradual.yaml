# Closed gradual patterns, "the more X, the less Y", by longest chain. See docs/gradual.md.
language: gradual
search: cbo
constraints: {min_support: {start: 1, max_patterns: 10000}}

example:
  data: {path: data/penguins.csv, ignore: [year]}
  constraints: {min_support: 0.1}
