# Balanced patterns where the two sides have different actions. See docs/sequences.md.
data:
  reader: {use: sequences, label: detect}
language: sequence
measure: balance
search: {use: prefixspan, frequent_in: each}
constraints: {min_support: {start: 0.1}}

example:
  data: {path: data/sieges.csv, reader: {window: 30}}
  target: {value: attackers}
  constraints: {min_support: 0.25}
