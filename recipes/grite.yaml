# GRITE: every gradual itemset with a long enough chain of rows. See docs/gradual.md.
language: gradual
search: frequent
constraints: {min_support: {start: 1, max_patterns: 10000}}

example:
  data: {path: data/penguins.csv, ignore: [year]}
  constraints: {min_support: 0.1}
