# GRAANK: every gradual itemset that enough pairs of rows respect. See docs/gradual.md.
language: gradual-pairs
search: frequent
constraints: {min_support: {start: 0.5, max_patterns: 10000}}

example:
  data: {path: data/penguins.csv, ignore: [year]}
