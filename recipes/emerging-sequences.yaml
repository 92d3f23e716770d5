# The sequences that are at least twice as frequent in the target class. See docs/sequences.md.
data:
  reader: {use: sequences, label: detect}
language: sequence
measure: growth-rate
search: {use: prefixspan, frequent_in: target}
constraints: {min_support: {start: 0.1}}
filters: [{use: threshold, min_quality: 2}]

example:
  data: {path: data/visits.spmf}
  target: {value: bought}
  constraints: {min_support: 0.3}
