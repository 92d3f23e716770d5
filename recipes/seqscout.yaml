# SeqScout: sequences that set one class apart, found by a bandit. See docs/sequences.md.
data:
  reader: {use: sequences, label: detect}
language: sequence
measure: wracc
search: {use: seqscout, exploration: 0.5}
budget: {iterations: 10000}
filters: [{use: diverse, threshold: 0.5}, {use: top, k: 5}]
seed: 0

example:
  data: {path: data/visits.spmf}
  target: {value: bought}
