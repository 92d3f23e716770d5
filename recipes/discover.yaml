# A set of subgroups, in which each explains something that the others do not. See docs/discover.md.
example:
  data: {path: data/penguins.csv}
  target: {column: sex, value: male}
fallback: top-subgroups  # for a measure that is no likelihood ratio, such as wracc

language: {use: table, value_sets: true, round: true}
prepare: [drop-identifiers, flag-leaks]
measure:
  use: auto
  binary: likelihood-ratio
  numeric: mean-likelihood-ratio
  classes: class-likelihood-ratio
  labels: label-likelihood-ratio
search: residual
constraints: {min_support: 5, max_length: 3}
budget: {seconds: 300}
filters:
  - {use: top, k: 10}
  - {use: significance, method: conditional}
  - effect
seed: 0
